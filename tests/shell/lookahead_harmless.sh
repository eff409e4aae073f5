#!/bin/bash
# autofdo: a program that look-ahead holds sees nothing of it (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

need_holding
build_victim -no-pie

# Each runs for 0.5 s of CPU time, which is 250 ticks.
for mode in eintr shortio masked sigprof threads forks jit server ignored; do
	test_case "$mode" survives 40 ./victim $mode
done

memory_is_fresh() {
	need perf
	survives 40 --no-stop ./victim fresh
	stale=$(nm victim | awk '$3 == "stale" { sub(/^0*/, ""); print $1 }')
	perf script -f -F brstack >stacks
	holds "$(grep -c "/0x$stale/" stacks || true) <= $(runs) / 20"
}
test_case 'memory is as it was when the registers were sampled' memory_is_fresh

# A worker that comes late, or a run that lacks registers, is no reason for a stop either.
never_traces() {
	need strace
	local wrapper
	for wrapper in env './deny sched_setaffinity,sched_setattr'; do
		# shellcheck disable=SC2086 # a command and its arguments
		run 0 strace -f -qq -e trace=ptrace -e signal=none --seccomp-bpf -o calls $wrapper \
			perf-autofdo record -q --no-profile --method lookahead -F 500 ./victim floats
		lacks calls ptrace
	done
}
test_case 'ptrace is never called' never_traces

unknown_values() {
	survives 40 ./victim sums
	holds "$(share 'unknown registers') < 10"
	survives 60 ./victim floats
	holds "$(share 'unknown registers') > 90"
	has err 'depends on vector registers'
}
test_case 'a run ends only where a branch depends on vector registers' unknown_values

# What a second mapping of a ring buffer is charged stays so until the user's last process ends.
locked_memory_is_returned() {
	need perf
	[ "$(id -u)" = 0 ] || skip "needs root"
	USER_ID=$((61400 + $$ % 500)) run 0 as_user sh -ec 'ulimit -l 64
		perf record -q -N -e cpu-clock:u -o /dev/null -- true
		perf-autofdo record -q --no-profile --method lookahead ./victim masked
		perf record -q -N -e cpu-clock:u -o /dev/null -- true'
}
test_case "the user's allowance of locked memory is whole afterwards" locked_memory_is_returned

files_are_read() {
	head -c 4096 /dev/zero >mapped
	survives 40 ./victim mapped
	holds "$(share 'cannot be read') < 10"
}
test_case "a file's pages are read" files_are_read

test_case 'pages that a child shares with its parent are not copied' survives 40 ./victim shared

userfaultfd_is_left_alone() {
	./victim userfaultfd >out || ! grep -q 'failed: .*SYS_userfaultfd' out || skip "needs userfaultfd"
	survives 20 ./victim userfaultfd
	holds "$(share 'cannot be read') > 50"
}
test_case 'userfaultfd is neither asked nor waited for' userfaultfd_is_left_alone
