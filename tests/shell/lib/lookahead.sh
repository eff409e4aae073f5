# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the look-ahead tests; source it after common.sh.

need_zydis
need gcc
SOURCES=$PROGRAMS/lookahead
# A copy, which an ordinary user can reach.
cp "$TOOLS/lookahead/deny" .

# judge [--stopped] SAMPLES DEPTH GAP_US CMD...: every branch that look-ahead gives for CMD must be one that
# single-stepping takes. Sets $full, the share of samples that reached DEPTH.
judge() {
	local samples branches wrong
	"$TOOLS/lookahead/oracle" "$@" >verdict
	read -r samples full branches wrong <verdict
	[ "$1" != --stopped ] || shift
	echo "${*:4}: $samples samples, $full full, $branches branches, $wrong wrong"
	same "$samples" "$1"
	same "$wrong" 0
	holds "$branches >= $samples * ${LEAST_BRANCHES:-5}"
	full=$(awk "BEGIN { print $full / $samples }")
}

# runs: how many the `record -v` whose messages are in ./err has made.
runs() {
	awk '/ runs of up to / { print $3 }' err
}

# share REGEX: the percentage that `record -v` gave in ./err for that fate of a tick or a run.
share() {
	awk -v what="$1" '$2 ~ /%$/ && $0 ~ what { sum += $2 } END { print sum + 0 }' err
}

# need_holding: the kernel lets the worker of an ordinary user preempt a thread at once.
need_holding() {
	need_perf_events
	printf '6.12\n%s\n' "$(uname -r)" | sort -CV || skip "needs Linux 6.12"
	need_user_perf_events
	need_preemption
}

# build_victim FLAG...
build_victim() {
	gcc -O2 -g -fno-ipa-cp -pthread -o victim "$SOURCES/victim.c" "$@"
}

# survives LEAST ARG...: `record ARG...`, after the words in $WRAP, as an ordinary user. The
# program must print "ok" in every recording, and the last must run ahead at least LEAST times. How many
# ticks are in time depends on the machine and its load, so $TIMES_AS_LONG has the program work longer each time.
# Sets $times to its last value.
survives() {
	local least=$1 deadline=$((SECONDS + 60))
	times=1
	shift
	while true; do
		# shellcheck disable=SC2086 # a command and its arguments
		TIMES_AS_LONG=$times run 0 as_user ${WRAP:-} perf-autofdo record -v --json --no-profile \
			--method lookahead -F 500 --depth 500 "$@"
		same "$(cat out)" ok
		# The JSON repeats the messages, which callers count in the text.
		sed -i '$s/, "warnings": .*/}/' err
		[ "$(runs)" -lt "$least" ] || return 0
		[ "$SECONDS" -lt "$deadline" ] ||
			fail "under $least samples of $*, under $(chrt --pid $$):"$'\n'"$(cat err)"
		times=$((times < 16 ? 2 * times : 16))
	done
}
