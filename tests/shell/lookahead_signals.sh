#!/bin/bash
# autofdo: look-ahead leaves job control, debuggers and privileges alone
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

# attach [WRAPPER...]: as $recorder, to $program, each of whose samples needs a stop.
attach() {
	rm -f perf.data
	"$@" perf-autofdo record -q --no-profile --method lookahead -F 2000 --depth 1000 \
		-p "$program" 2>err &
	recorder=$!
	wait_for has_samples
}

./kinds x87 &
program=$!
if ! perf-autofdo record --no-profile --method lookahead --duration 0.01 -p "$program" 2>err; then
	has err 'may not be read'
	skip "may not attach to a process"
fi

# The process that traces is the recorder's child; kill it at any moment.
rounds=4
[ -z "${PERF_AUTOFDO_LONG:-}" ] || rounds=40
for ((i = 0; i < rounds; i++)); do
	attach env
	kill -KILL "$(tr -d ' ' <"/proc/$recorder/task/$recorder/children")"
	wait "$recorder" || true
	wait_for is_free "$program"
done

# Stopping and continuing, as Ctrl-Z and fg do, with either timer.
for wrapper in env "./deny perf_event_open"; do
	# shellcheck disable=SC2086 # a command and its arguments
	attach $wrapper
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
done
kill "$program"

# The end of a thread that is stopped or about to be is still reported to its parent.
for wrapper in env "./deny perf_event_open"; do
	# shellcheck disable=SC2086,SC2016
	run 137 $wrapper perf-autofdo record -q --no-profile --method lookahead -F 5000 bash -c '
		for i in 1 2 3 4 5 6 7 8; do
			./kinds x87 & sleep 0.02; kill -KILL $!; wait $!; [ $? = 137 ] || exit 1
		done 2>/dev/null
		(sleep 0.05; kill -KILL $$) & exec ./kinds x87'
done

need_holding
# LeakSanitizer traces its own process.
if gcc -O2 -fsanitize=leak -pthread -o leak-checked "$SOURCES/victim.c" 2>/dev/null &&
	./leak-checked masked >/dev/null; then
	survives 10 ./leak-checked masked
fi

if command -v gdb >/dev/null; then
	./kinds jumps &
	program=$!
	attach env
	# It is refused if it comes during a stop.
	wait_for gdb -nx -batch -p "$program" -ex stepi -ex backtrace >out 2>&1
	has out ' in main '
	kill -TERM "$recorder"
	wait "$recorder"
	kill "$program"
fi

if [ "$(id -u)" = 0 ]; then
	# Outside $TMP's files, which as_user hands over.
	privileged=$(mktemp "${TMPDIR:-/tmp}/autofdo-id.XXXXXX")
	install -o 65533 -m 4755 "$(command -v id)" "$privileged"
	expected=$(as_user "$privileged" -u)
	run 0 as_user perf-autofdo record -q --no-profile --method lookahead -F 2000 \
		sh -c "./victim floats >/dev/null; $privileged -u"
	rm -f "$privileged"
	same "$(cat out)" "$expected"
fi
