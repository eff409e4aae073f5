#!/bin/bash
# autofdo: look-ahead leaves job control, debuggers and privileges alone (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

need_perf_events
build_victim -pie -fPIE
gcc -O2 -o kinds "$SOURCES/kinds.c" -lm -ldl -pthread

state() {
	awk '$1 == "State:" { print $2 }' "/proc/$1/status"
}

is_free() {
	[ "$(state "$1")" = R ] && grep -q '^TracerPid:.0$' "/proc/$1/status"
}

is_stopped() {
	[ "$(state "$1")" = T ]
}

has_samples() {
	[ -e perf.data ] && [ "$(stat -c %s perf.data)" -gt 50000 ]
}

# attach [WRAPPER...]: as $recorder, to $program.
attach() {
	rm -f perf.data
	"$@" perf-autofdo record -q --no-profile --method lookahead -F 2000 --depth 1000 \
		-p "$program" 2>err &
	recorder=$!
	wait_for has_samples
}

rounds=4
[ -z "${PERF_AUTOFDO_LONG:-}" ] || rounds=40

# start KIND: as $program. Under Yama, only root may attach to a process that it did not start.
start() {
	local scope=/proc/sys/kernel/yama/ptrace_scope
	[ "$(id -u)" = 0 ] || [ ! -e $scope ] || [ "$(cat $scope)" = 0 ] ||
		skip "may not attach to a process"
	./kinds "$1" &
	program=$!
}

# The process that traces is the recorder's child.
survives_killed_tracer() {
	start x87
	for ((i = 0; i < rounds; i++)); do
		attach ./deny perf_event_open
		kill -KILL "$(tr -d ' ' <"/proc/$recorder/task/$recorder/children")"
		wait "$recorder" || true
		wait_for is_free "$program"
	done
	kill "$program"
}
test_case 'the program runs on when its tracer is killed' survives_killed_tracer

# keeps_job_control WRAPPER...
keeps_job_control() {
	start x87
	attach "$@"
	for ((i = 0; i < rounds; i++)); do
		kill -STOP "$program"
		wait_for is_stopped "$program"
		sleep 0.02
		wait_for is_stopped "$program"
		kill -CONT "$program"
		wait_for is_free "$program"
	done
	kill -TERM "$recorder"
	wait "$recorder"
	wait_for is_free "$program"
	kill "$program"
}
test_case 'it stops and continues, as by Ctrl-Z and fg' keeps_job_control env
test_case 'and so without perf_event_open' keeps_job_control ./deny perf_event_open

# reports_end WRAPPER...
reports_end() {
	# shellcheck disable=SC2016
	run 137 "$@" perf-autofdo record -q --no-profile --method lookahead -F 5000 bash -c '
		for i in 1 2 3 4 5 6 7 8; do
			./kinds x87 & sleep 0.02; kill -KILL $!; wait $!; [ $? = 137 ] || exit 1
		done 2>/dev/null
		(sleep 0.05; kill -KILL $$) & exec ./kinds x87'
}
test_case 'the end of a sampled thread is reported to its parent' reports_end env
test_case 'and so without perf_event_open' reports_end ./deny perf_event_open

# LeakSanitizer traces its own process.
allows_leak_check() {
	need_holding
	gcc -O2 -fsanitize=leak -pthread -o leak-checked "$SOURCES/victim.c"
	./leak-checked masked >/dev/null || skip "needs LeakSanitizer"
	survives 10 ./leak-checked masked
}
test_case 'a program can check itself for leaks' allows_leak_check

allows_debugger() {
	need_holding
	need gdb
	start jumps
	attach env
	gdb -nx -batch -p "$program" -ex stepi -ex backtrace >out 2>&1
	has out ' in main '
	kill -TERM "$recorder"
	wait "$recorder"
	kill "$program"
}
test_case 'a debugger can attach' allows_debugger

keeps_privilege() {
	need_holding
	[ "$(id -u)" = 0 ] || skip "needs root"
	# Outside $TMP's files, which as_user hands over.
	privileged=$(mktemp "${TMPDIR:-/tmp}/autofdo-id.XXXXXX")
	install -o 65533 -m 4755 "$(command -v id)" "$privileged"
	expected=$(as_user "$privileged" -u)
	run 0 as_user perf-autofdo record -q --no-profile --method lookahead -F 2000 \
		sh -c "./victim floats >/dev/null; $privileged -u"
	rm -f "$privileged"
	same "$(cat out)" "$expected"
}
test_case 'a set-uid program keeps its privilege' keeps_privilege
