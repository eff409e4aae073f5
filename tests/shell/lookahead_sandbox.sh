#!/bin/bash
# autofdo: look-ahead runs a program's code confined, and within bounds (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

need_holding
need jq pgrep
gcc -O2 -g -o kinds "$SOURCES/kinds.c" -lm -ldl -pthread

find_sandbox() {
	sandbox=$(pgrep -x -P "$(pgrep -P "$front")" lookahead-box) &&
		[ "$sandbox" != "${1:-}" ] && grep -q '^Seccomp:.2' "/proc/$sandbox/status"
}

# has_grown BYTES
has_grown() {
	[ -e perf.data ] && [ "$(stat -c %s perf.data)" -gt "$1" ]
}

# Sets $front, and $sandbox once it has been given the program's files.
start() {
	rm -f perf.data
	perf-autofdo record -v --method lookahead -F 500 --depth 2000 -- ./kinds jumps 2>err &
	front=$!
	wait_for has_grown 500000
	wait_for find_sandbox
}

finish() {
	kill -TERM "$front"
	wait "$front" || true
}

is_confined() {
	local status
	start
	for status in "/proc/$sandbox/task"/*/status; do
		has "$status" '^Seccomp:.2'
		has "$status" '^NoNewPrivs:.1'
		has "$status" '^CapPrm:.0+$'
		lacks "$status" '^Uid:.0'
		same "$(chrt --pid "$(basename "${status%/*}")" | grep -c 'SCHED_OTHER')" 1
	done
	finish
}
test_case 'it has no privileges, a filter and no real-time priority' is_confined

has_little() {
	[ "$(id -u)" = 0 ] || skip "needs root"
	start
	cp "/proc/$sandbox/maps" maps
	# A thread's files come and go with each job.
	find "/proc/$sandbox/fd" -type l -printf '%l\n' 2>/dev/null | grep . >descriptors || true
	has descriptors '^socket:'
	finish
	lacks maps '^[^ ]* .wx'
	lacks maps '^[^ ]* .w.*lookahead-code'
	lacks maps perf_event
	grep -Ev '^(socket:|/memfd:lookahead-code|/proc/[0-9]+/task/)' \
		descriptors >others || true
	lacks others .
}
test_case 'no writable code, and no other descriptors' has_little

# recovers SIGNAL
recovers() {
	start
	kill -"$1" "$sandbox"
	wait_for find_sandbox "$sandbox"
	wait_for has_grown $(($(stat -c %s perf.data) + 2000000))
	finish
	has err 'sandbox ended or hung 1 times, and was started again'
	has err '^autofdo: Wrote kinds.afdo .* branch stacks'
}
test_case 'the recording goes on when it is killed' recovers KILL

# The sandbox that had root's files is never given another user's, nor the other way round.
owners_stay_apart() {
	local first
	[ "$(id -u)" = 0 ] || skip "needs root"
	chmod a+rx .
	rm -f perf.data
	mkfifo go
	perf-autofdo record -v --method lookahead -F 500 --depth 2000 -- bash -c '
		until read -rt 0; do :; done <>go
		exec setpriv --reuid=65534 --regid=65534 --clear-groups ./kinds jumps' 2>err &
	front=$!
	wait_for has_grown 500000
	wait_for find_sandbox
	first=$sandbox
	echo >go
	wait_for find_sandbox "$first"
	wait_for has_grown $(($(stat -c %s perf.data) + 2000000))
	finish
	lacks err 'ended or hung'
	has err '^autofdo: Wrote kinds.afdo .* branch stacks'
}
test_case "each owner's code gets a sandbox of its own" owners_stay_apart

realtime_never_waits() {
	gcc -O2 -g -o realtime "$SOURCES/realtime.c"
	./realtime >out || skip "may not use SCHED_FIFO"
	run 0 perf-autofdo record --method lookahead -F 1000 ./realtime
	same "$(cat out)" ok
	has err 'Wrote realtime.afdo .* sampled addresses'
	run 0 ./deny perf_event_open perf-autofdo record --no-profile -F 1000 ./realtime
	same "$(cat out)" ok
}
test_case 'a real-time thread is never stopped, and still gets a profile' realtime_never_waits
