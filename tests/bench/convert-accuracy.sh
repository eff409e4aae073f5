#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: convert-accuracy.sh [WORKLOAD]...
# The overlap of our line counts with exact ones from callgrind, for each method, with and without
# weighting or inference. "Shares" is the range, over the functions with 1% of the exact counts, of
# their share of the profile over their true share.
# Where a program counts its own commands, each one's share of the calls
# follows, beside its share of the profile's function entries. A server is attached to while it is
# under load. Needs `make test-build`. From the environment, besides the settings of cache.sh:
#
#   METHODS          lookahead and timer; "callgrind" takes exact counts again, as a control
#   TRAIN_RUNS       runs of a program in each recording (6)
#   RECORD_SECONDS   how long a server is recorded (20)
#   RECORD_OPTIONS   more options for `record`
#   LIST_WORKERS     yes: give -p the server's children too
#   KEEP             a folder, by its full path, that gets the recordings, profiles and messages
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=cache.sh
. "$SRC/tests/bench/cache.sh"
# shellcheck source=server.sh
. "$SRC/tests/bench/server.sh"
# shellcheck source=exact.sh
. "$SRC/tests/bench/exact.sh"

: "${METHODS:=lookahead timer}" "${TRAIN_RUNS:=6}" "${RECORD_SECONDS:=20}"
read -ra options <<<"${RECORD_OPTIONS:-}"
need valgrind objcopy jq
[ $# != 0 ] || set -- lua duktape sqlite locks memcached redis postgresql

# count_exactly OUT
count_exactly() {
	if is_server "$name"; then
		executed_by_server "$name" "$CACHE/$name" >"$1"
	else
		executed "$name" "$binary" >"$1"
	fi
}

# record_program and record_server write $result.data, and in $result.calls what the program counted.
record_program() {
	local command
	command=$(workload "$name" command train "$binary")
	perf-autofdo record --no-profile --method "$method" -o "$result.data" "${options[@]}" -- \
		sh -c "for i in \$(seq $TRAIN_RUNS); do $command; done" >output 2>"$result.log" ||
		fail "$(cat "$result.log")"
	[ "$name" != locks ] || mv output "$result.calls"
}

record_server() {
	local pids workers
	server__start "$name" "$CACHE/$name"
	server__start_load
	pids=$server_pid
	if [ "${LIST_WORKERS:-no}" = yes ] && workers=$(pgrep -d, -P "$server_pid"); then
		pids+=,$workers
	fi
	server__calls | awk '{ print $1, -$2 }' >"$result.calls"
	"${AS_USER[@]}" perf-autofdo record --no-profile --method "$method" -o "$result.data" \
		-p "$pids" --duration "$RECORD_SECONDS" "${options[@]}" 2>"$result.log" ||
		fail "$(cat "$result.log")"
	server__calls >>"$result.calls"
	server__stop
}

# overlap PROFILE
overlap() {
	perf-autofdo diff --json "$CACHE/$name.exact" "$1" | jq .overlap | xargs printf %.3f
}

# convert OUT [OPTION...]: print the overlap, or a dash if the recording gives no profile.
convert() {
	if perf-autofdo convert --json -i "$result.data" --binary "$binary" -o "$@" >"$1.json" \
		2>>"$result.log"; then
		overlap "$1"
	else
		echo -
	fi
}

# shares PROFILE
shares() {
	local profile
	for profile in "$CACHE/$name.exact" "$1"; do
		perf-autofdo report --json "$profile" |
			jq '(.functions | map(.total) | add) as $all | .functions | map({ (.symbol): (.total / $all) }) | add'
	done | jq -rs '.[1] as $ours | [.[0] | to_entries[] | select(.value >= 0.01) |
		($ours[.key] // 0) / .value] | "\(min) \(max)"' | xargs printf %.2f-%.2f
}

compare_entries() {
	perf-autofdo report --json "$result.profile" |
		jq -r '.functions[] | "\(.symbol) \(.entries)"' >entries
	awk '
		FILENAME == "entries" { entries[$1] = $2; next }
		!($1 in calls) { names[n++] = $1 }
		{ calls[$1] += $2; all_calls += $2 }
		END {
			for (name in calls)
				all_entries += entries[name]
			for (i = 0; i < n; i++) {
				truth = calls[names[i]] / all_calls
				share = all_entries ? entries[names[i]] / all_entries : 0
				printf "    %-18s %.4f of calls, %.4f of entries", names[i], truth, share
				if (truth)
					printf ", ratio %.2f\n", share / truth
				else
					printf " (%d)\n", entries[names[i]]
			}
		}' entries "$result.calls"
}

row() {
	printf '%-10s %-10s %8s %10s %8s %8s %8s %7s\n' "$@"
}

measure() {
	local raw weighted
	if is_server "$name"; then record_server; else record_program; fi
	raw=$(convert "$result.raw" --raw)
	weighted=$(convert "$result.profile")
	# shellcheck disable=SC2046 # three columns
	row "$name" "$method" "$weighted" "$(shares "$result.profile")" "$raw" $(jq -r '.samples, .used, .profiles[0].enough' \
		"$result.profile.json")
	[[ ! -s $result.calls || ! -e $result.profile ]] || compare_entries
}

control() {
	count_exactly "$result.counts"
	"$TOOLS/count/exact" "$binary" "$result.profile" <"$result.counts"
	row "$name" "$method" "$(overlap "$result.profile")"
}

row workload method overlap shares raw samples used enough
for name; do
	plain_build "$name"
	binary=$CACHE/$name
	# shellcheck source=/dev/null
	! is_server "$name" || { . "$SRC/tests/bench/workloads/$name/server.sh" && binary+=/$server_binary; }
	cached "$CACHE/$name.counts" count_exactly
	[[ -e $CACHE/$name.exact && ! $TOOLS/count/exact -nt $CACHE/$name.exact ]] ||
		"$TOOLS/count/exact" "$binary" "$CACHE/$name.exact" <"$CACHE/$name.counts"

	for method in $METHODS; do
		result=$name-$method
		mkdir "$TMP/$result"
		cd "$TMP/$result"
		if [ "$method" = callgrind ]; then control; else measure; fi
		[ -z "${KEEP:-}" ] || { mkdir -p "$KEEP" && cp "$result".* "$KEEP"; }
		cd "$TMP"
		rm -rf "$result"
	done
done
