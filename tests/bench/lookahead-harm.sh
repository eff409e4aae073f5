#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: lookahead-harm.sh [calls|stops|memory|waits|latency]...
# What a program can notice of look-ahead, beside a control that is not recorded. "denied" is
# without perf_event_open. All but the real-time thread run as an ordinary user.
#
#   calls     system calls that fail with EINTR or are cut short, in RUNS runs (20)
#   stops     ignored signals that give EINTR and, under root, set-uid programs that lose their rights
#   memory    the private memory, huge pages and page faults of a child that only reads
#   waits     how long an ordinary thread and, under root, a real-time thread are kept waiting
#   latency   Redis's 99th percentile, in ROUNDS rounds (15); cache.sh has more settings
#
# The last two need an idle machine.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=../shell/lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"
# shellcheck source=cache.sh
. "$SRC/tests/bench/cache.sh"
# shellcheck source=server.sh
. "$SRC/tests/bench/server.sh"

: "${RUNS:=20}" "${ROUNDS:=15}"
need jq
[ $# != 0 ] || set -- calls stops memory waits latency

record="perf-autofdo record -v --json --no-profile --method lookahead"
declare -A wrappers=([control]=env [recorded]=$record [denied]="./deny perf_event_open $record")

# The tries at a run in the recording whose messages are in ./err; the control has none.
samples_taken() {
	awk '/ ticks, which took / { n = $3 } END { print n + 0 }' err
}

# compare TITLE RUNNER PROGRAM [ARG]: print what a program of harm/ says under each wrapper.
compare() {
	local variant
	echo "$1"
	[ -e "$3" ] || gcc -O2 -g -D_GNU_SOURCE -pthread -o "$3" "$SRC/tests/bench/harm/$3.c"
	for variant in control recorded denied; do
		# shellcheck disable=SC2086 # a command and its arguments
		run 0 "$2" ${wrappers[$variant]} "./$3" "${@:4}"
		printf '  %-10s %s; %d samples\n' $variant "$(<out)" "$(samples_taken)"
	done
}

measure_calls() {
	local mode variant options samples noticed i
	build_victim -pie -fPIE
	for mode in eintr shortio; do
		echo "System calls, $mode"
		for variant in control recorded denied; do
			samples=0 noticed=0 options="-F 1000 --depth 500"
			[ $variant != control ] || options=
			for ((i = 0; i < RUNS; i++)); do
				# shellcheck disable=SC2086 # a command and its arguments
				as_user ${wrappers[$variant]} $options ./victim $mode >out 2>err ||
					has out '^EINTR|were short'
				samples=$((samples + $(samples_taken)))
				noticed=$((noticed + $(awk '/^EINTR/ { n = $3 + $5 + $7 + $9 }
					/were short/ { n = $1 } END { print n + 0 }' out)))
			done
			printf '  %-10s noticed %d times; %d samples\n' $variant $noticed $samples
		done
	done
}

# An ordinary user's filter would itself take the privilege away, so root installs it.
as_user_with_setuid() {
	prepare_user
	if [ "$1" = ./deny ]; then "${@:1:2}" "${AS_USER[@]}" "${@:3}"; else as_user "$@"; fi
}

measure_stops() {
	local privileged
	compare "A thread beside one that is stopped" as_user ignored
	[ "$(id -u)" = 0 ] || return 0
	# Outside $TMP's files, which as_user hands over.
	privileged=$(mktemp "${TMPDIR:-/tmp}/autofdo-setuid.XXXXXX")
	gcc -O2 -o setuid "$SOURCES/setuid.c"
	cp setuid "$privileged"
	chown 65533 "$privileged"
	chmod 4755 "$privileged"
	compare "Set-uid programs" as_user_with_setuid setuid "$privileged" 1000
	rm "$privileged"
}

measure_memory() {
	compare "A forked child that reads 256 MB" as_user prefork
}

measure_waits() {
	compare "An ordinary thread" as_user waits ordinary
	if [ "$(id -u)" = 0 ]; then
		compare "A real-time thread, recorded by root" env waits realtime
	else
		echo "A real-time thread needs root"
	fi
}

# Three servers take turns at the same requests, and one of them is recorded throughout.
measure_latency() {
	local variant round
	plain_build redis
	mkdir plain control recorded
	for variant in plain control recorded; do
		cd "$TMP/$variant"
		server__start redis "$CACHE/redis"
	done
	server__start_recording --json --no-profile --method lookahead
	for ((round = 0; round < ROUNDS; round++)); do
		for variant in $(shuf -e plain control recorded); do
			cd "$TMP/$variant"
			redis_benchmark -t set -c 8 -n 200000 |
				awk -F '"' 'END { print "'"$variant"'", 1000 * $14 }' >>../latencies
		done
	done
	kill -INT "$record_pid"
	wait "$record_pid" || fail "$(cat "$TMP/recorded/record.log")"
	for variant in plain control recorded; do
		cd "$TMP/$variant"
		server__stop
	done
	cd "$TMP"
	echo "Redis's p99 latency in us, from 8 clients with no pipeline;" \
		"$(jq .samples recorded/record.out) samples"
	sort latencies | awk -v format=%.0f -f "$SRC/tests/bench/spread.awk"
}

for part; do
	"measure_$part"
done
