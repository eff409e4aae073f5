#!/bin/bash
# autofdo: look-ahead works where perf_event_open is denied, and falls back (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

need perf
need_preemption
build_victim -pie -fPIE

DENIED="./deny perf_event_open"

stops_only() {
	[ "$3" = eintr ] || need_long
	WRAP=$DENIED survives "$@"
	same "$(grep -c 'perf_event_open is denied .*, so each sample stops' err)" 1
}
for mode in eintr masked forks threads slow-server; do
	test_case "every sample a stop: $mode" stops_only 10 ./victim $mode
done
# Nearly all of its requests end before a stop can be made.
test_case 'every sample a stop: server' stops_only 1 ./victim server

# Most stops find these in the call, and cut it short.
transfers_are_whole() {
	[ "$1" = write ] || need_long
	WRAP=$DENIED survives 0 -F 5000 ./victim "$1" apart
	holds "$(share 'in a system call') > 10"
}
for mode in write writev sendmsg waitall recvmsg control descriptors splice batches zeros; do
	test_case "a transfer that a stop cuts is finished: $mode" transfers_are_whole $mode
done

ignored_signals() {
	WRAP=$DENIED survives 0 ./victim ignored
	# The other ticks are of the child that sends the signals, whose share depends on the machine's load.
	holds "$(share 'interrupted another thread') > 10 * $(share 'in a brief stop')"
	has err 'cannot be stopped without disturbing another'
	WRAP=$DENIED survives 0 ./victim wakes
	WRAP=$DENIED survives 10 ./victim paused
}
test_case 'a thread is left alone while an ignored signal could interrupt another' ignored_signals

forking_thread() {
	WRAP=$DENIED survives 0 -F 5000 ./victim forking
	holds "$(share 'interrupted another thread') > 0"
}
test_case 'also one that may be in the middle of a fork' forking_thread

no_samples() {
	sleep 30 &
	run 0 ./deny perf_event_open perf-autofdo record -q --no-profile --method lookahead -p $! --duration 0.1
	kill $!
	run 0 perf-autofdo inspect
	lacks out 'cut short'
	lacks err 'cut short'
	perf report -f --header-only >header
	has header '^# cmdline'
}
test_case 'a recording with no samples is a whole file' no_samples

# A thread blocks all signals until it first runs, which must not pass for its own choice.
new_threads() {
	gcc -O2 -pthread -DBUDGET_US=8000 -DTHREADS=1 -DCHILDREN=1 -o brief "$SOURCES/victim.c"
	for _ in {1..40}; do
		run 0 ./deny perf_event_open perf-autofdo record -q --no-profile --method lookahead ./brief ignored
	done
}
test_case 'also when that one has only just been created' new_threads

keeps_privilege() {
	[ "$(id -u)" = 0 ] || skip "needs root"
	gcc -O2 -o setuid "$SOURCES/setuid.c"
	# Outside $TMP's files, which as_user hands over.
	privileged=$(mktemp "${TMPDIR:-/tmp}/autofdo-setuid.XXXXXX")
	install -o 65533 -m 4755 setuid "$privileged"
	prepare_user
	expected=$("${AS_USER[@]}" ./setuid "$privileged" 60)
	# An ordinary user's filter would itself take the privilege away, so root installs it.
	run 0 ./deny perf_event_open "${AS_USER[@]}" perf-autofdo record -q --no-profile \
		--method lookahead -F 5000 ./setuid "$privileged" 60
	rm -f "$privileged"
	same "$(cat out)" "$expected"
}
test_case 'a set-uid program that is stopped in its exec keeps its privilege' keeps_privilege

own_mappings() {
	WRAP=$1 survives 10 sh -c './victim sigprof; true'
	perf report -f -b --stdio --sort comm,symbol_from >table 2>warnings
	lacks warnings .
	has table '^ *([7-9][0-9]|100)\.[0-9]*% *victim .* collatz'
}
test_case 'the mapping records are ours' own_mappings "$DENIED"
test_case 'also where the kernel cannot be asked for one mapping' own_mappings "$DENIED,ioctl"

# Some of these exit as soon as they are let go.
short_lives() {
	need jq
	gcc -O2 -g -o prefork "$PROGRAMS/record/prefork.c"
	run 0 ./deny perf_event_open perf-autofdo record -q --no-profile --method lookahead -F 1000 -- \
		sh -c '(sleep 2; touch stop) & exec ./prefork 2 10 0'
	perf-autofdo inspect --json >inspected
	holds "$(jq .samples inspected) > 0"
	same "$(jq .unmapped inspected)" 0
	perf script -f -F comm >names
	lacks names '^ *:[0-9]'
}
test_case 'and short-lived processes have them too' short_lives

whole_loop() {
	run 0 as_user ./deny perf_event_open perf-autofdo record --json ./victim masked
	has err '"method": *"lookahead"'
	has err 'fauto-profile'
	has victim.afdo collatz
}
test_case 'the whole loop' whole_loop

no_stops_either() {
	run 1 as_user ./deny perf_event_open perf-autofdo record --method lookahead --no-stop \
		./victim masked
	has err 'needs a brief stop, which --no-stop forbids'
	lacks out ok
	run 1 as_user ./deny perf_event_open,ptrace perf-autofdo record --method lookahead ./victim masked
	has err 'seccomp filter'
}
test_case 'with no stops either, it refuses' no_stops_either

# As in some package builds. Nothing preempts, so the timer serves or, without that, stops do.
under_sched_idle() {
	need_user_perf_events
	! as_user chrt --idle 0 chrt --other 0 true 2>/dev/null || skip "may leave SCHED_IDLE"
	# A short program, as on a busy machine that policy gets 0.3% of a CPU.
	echo 'int main(void) { for (volatile int i = 0; i < 30000000; i++); puts("ok"); }' |
		gcc -O1 -include stdio.h -o brief -x c -
	run 0 as_user chrt --idle 0 perf-autofdo record --json --no-profile ./brief
	has err '"method": *"lbr"|SCHED_IDLE.*cannot preempt'
	lacks err '"method": *"lookahead"'
	WRAP="chrt --idle 0 $DENIED" survives 1 ./brief
}
test_case 'under SCHED_IDLE' under_sched_idle

no_ptrace() {
	need_holding
	run 0 ./deny ptrace perf-autofdo record -v --no-profile --method lookahead ./victim masked
	same "$(share 'in a brief stop')" 0
	holds "$(runs) > 0"
}
test_case 'with no ptrace, threads are still held' no_ptrace

no_sandbox() {
	need_perf_events
	run 0 ./deny seccomp perf-autofdo record --json --no-profile ./victim masked
	lacks err '"method": *"lookahead"'
	has err '"method": *"lbr"|cannot have a seccomp filter'
	run 1 ./deny seccomp perf-autofdo record --method lookahead ./victim masked
	same "$(grep -c 'cannot have a seccomp filter' err)" 1
}
test_case 'with no way to confine it, the next method serves, and one line says why' no_sandbox
