#!/bin/bash
# autofdo: look-ahead works where perf_event_open is denied, and falls back
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

need perf
need_preemption
build_victim -pie -fPIE

# Every sample is a stop. Short writes are then possible, so tests/bench measures them.
WRAP="./deny perf_event_open"
for mode in eintr masked forks threads; do
	survives 10 ./victim $mode
done
survives 1 ./victim server
same "$(grep -c 'perf_event_open is denied .*, so each sample stops' err)" 1

# The mapping records are ours, also where the kernel cannot be asked for one mapping.
for WRAP in "./deny perf_event_open" "./deny perf_event_open,ioctl"; do
	survives 10 sh -c './victim sigprof; true'
	perf report -f -b --stdio --sort comm,symbol_from >table 2>warnings
	lacks warnings .
	has table '^ *([7-9][0-9]|100)\.[0-9]*% *victim .* collatz'
done

# The whole loop.
run 0 as_user ./deny perf_event_open perf-autofdo record --json ./victim masked
has err '"method": *"lookahead"'
has err 'fauto-profile'
has victim.afdo collatz

run 1 as_user ./deny perf_event_open perf-autofdo record --method lookahead --no-stop \
	./victim masked
has err 'needs a brief stop, which --no-stop forbids'
lacks out ok
run 1 as_user ./deny perf_event_open,ptrace perf-autofdo record --method lookahead ./victim masked
has err 'seccomp filter'

need_perf_events
# Workers that cannot get onto the thread's CPU in time stop it instead.
run 0 ./deny sched_setaffinity,sched_setattr perf-autofdo record -v --json --no-profile \
	--method lookahead -F 1000 ./victim masked
holds "$(samples) >= 10"

# Under SCHED_IDLE, as in some package builds, nothing preempts: stops serve, or else the timer.
if as_user perf-autofdo record --method timer --no-profile -q true 2>/dev/null &&
	! as_user chrt --idle 0 chrt --other 0 true 2>/dev/null; then
	# A short program, as on a busy machine that policy gets 0.3% of a CPU.
	echo 'int main(void) { for (volatile int i = 0; i < 30000000; i++); puts("ok"); }' |
		gcc -O1 -include stdio.h -o brief -x c -
	WRAP="chrt --idle 0"
	survives 5 ./brief
	has err 'SCHED_IDLE.*, so each sample stops'
	same "$(share 'was held')" 0
	[ "$(share dropped)" != 0 ] || lacks err 'too late'
	run 0 as_user chrt --idle 0 perf-autofdo record --json --no-profile --no-stop ./brief
	has err '"method": *"lbr"|SCHED_IDLE.*--no-stop forbids'
	lacks err '"method": *"lookahead"'

	# A thread that never runs for long without sleeping is not stopped, and a warning says so.
	echo 'int main(void) { while (clock() < 40000) { for (volatile int i = 0; i < 20000; i++); usleep(1); } }' |
		gcc -O1 -include time.h -include unistd.h -o restless -x c -
	run 0 as_user chrt --idle 0 perf-autofdo record -v --no-profile --method lookahead -F 500 ./restless
	# On a crowded machine it may instead be stopped while it waits for a CPU.
	if awk "BEGIN { exit !($(share dropped) > 51) }"; then
		has err 'of the ticks came too late under SCHED_IDLE; --method timer'
	fi
fi

# With no ptrace, threads are still held.
run 0 ./deny ptrace perf-autofdo record -v --json --no-profile --method lookahead ./victim masked
same "$(share 'in a brief stop')" 0

# With no way to read memory, the next method serves, and one line says why.
run 0 ./deny process_vm_readv perf-autofdo record --json --no-profile ./victim masked
lacks err '"method": *"lookahead"'
has err '"method": *"lbr"|may not be read'
run 1 ./deny process_vm_readv perf-autofdo record --method lookahead ./victim masked
same "$(grep -c 'may not be read' err)" 1
