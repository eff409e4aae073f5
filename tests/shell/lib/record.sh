# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the tests of the recorder: builds ./busy (tests/programs/record/busy.c).

need gcc perf jq
need_perf_events
gcc -O2 -g -pthread -o busy "$PROGRAMS/record/busy.c" -ldl

# summary KEY: from the JSON on the last line of ./err.
summary() {
	tail -n 1 err | jq -r ".$1"
}

# samples_in SYMBOL [FILE]: how many stock perf finds there. It must have nothing to warn of.
samples_in() {
	perf script -f -i "${2:-perf.data}" -F ip,sym >script.out 2>script.err
	lacks script.err .
	grep -c " $1\$" script.out || true
}

# start CMD...: in the background as $job, until `busy` under it is ready as $busy, a child
# of $parent. finish STATUS then waits for the job.
# shellcheck disable=SC2034
start() {
	rm -f ready stop
	"$@" >job.out 2>job.err &
	job=$!
	wait_for test -e ready
	read -r busy parent <ready
}

finish() {
	local status=0
	wait "$job" || status=$?
	[ "$status" = "$1" ] || fail "exit status $status, not $1: $(cat job.err)"
}

is_gone() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

is_larger() {
	[ -e "$1" ] && [ "$(stat -c %s "$1")" -gt "$2" ]
}
