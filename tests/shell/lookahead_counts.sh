#!/bin/bash
# autofdo: look-ahead gives counts, not time, and no path that never ran (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

need_long
need_holding
need jq
gcc -O2 -g -D_GNU_SOURCE -fno-ipa-cp -o equal "$SOURCES/equal.c"
gcc -O2 -g -D_GNU_SOURCE -no-pie -pthread -o races "$SOURCES/races.c"

# entries PROFILE FUNCTION
entries() {
	perf-autofdo report --json "$1" |
		jq --arg name "$2" '[.functions[] | select(.symbol == $name).entries] | add + 0'
}

# median_is_within LOW HIGH COUNT KIND MS: after COUNT more recordings, by the median of all so far.
median_is_within() {
	for _ in $(seq "$3"); do
		perf-autofdo record -q --method lookahead -F 1000 --depth 1000 --profile equal.prof -- \
			./equal "$4" "$5"
		echo "$((100 * $(entries equal.prof "$4") / ($(entries equal.prof cheap) + 1)))"
	done >>percents
	xargs <percents
	sort -n percents | awk -v low="$1" -v high="$2" '{ all[NR] = $1 }
		END { median = all[(NR + 1) / 2]; exit median < low || median > high }'
}

# is_near KIND MS: it gets within three times the entries of the cheap function, while its share of the
# time is 3 to 100 times as large. One recording is noisy, so a result near a bound takes more of them.
is_near() {
	: >percents
	median_is_within 50 200 3 "$@" || median_is_within 33 300 8 "$@"
}
for kind in divides:25 copies:10 fills:10 misses:10 reads_clock:15 reads_tsc:25 calls_system:10; do
	test_case "a function that ${kind%:*} is counted as a cheap one is" is_near "${kind%:*}" "${kind#*:}"
done

# blind KIND OPTION...
blind() {
	run 0 perf-autofdo record --json --method lookahead --profile equal.prof "${@:2}" -- \
		./equal "$1" 100
	has err "could not follow the code that takes [0-9]+% of the time \\(in $1\\); its counts are inferred"
	perf-autofdo report --json equal.prof >report.json
	holds "$(jq --arg name "$1" '.functions[] | select(.symbol == $name).total' report.json) > 0"

	# Where nothing may be inferred, the verdict says what is missing, and what would help.
	run 0 perf-autofdo convert --json --raw -o raw.prof
	same "$(jq -c '.profiles[0] | [.enough, .blind_functions[0]]' out)" "[false,\"$1\"]"
	has err 'convert with -e cpu-clock'
	lacks err 'times as long'
	run 0 perf-autofdo convert --json --raw -e cpu-clock -o raw.prof
	has raw.prof "$1"
}
test_case 'code that no run can follow gets counts from the ticks' blind unknowable

is_credited() {
	run 0 perf-autofdo record --json --method lookahead -- ./equal reads_clock 25
	tail -n 1 err >summary
	same "$(jq '.used + (.left_out | add) == .samples' summary)" true
	holds "$(jq '.profiles[0].samples' summary) > 0"
	same "$(jq -r '.profiles[0].counts' summary)" traced
}
test_case 'samples count for the code that they cover' is_credited

no_false_path() {
	local broken
	survives 100 -F 1000 ./races "$1"
	perf-autofdo convert -q --raw --binary races --format bolt -o races.bolt
	broken=$(nm races | awk '$3 == "broken" { sub(/^0+/, "", $1); print $1 }')
	lacks races.bolt "^B [^ ]* $broken "
	# The code around the check is seen all the same.
	perf-autofdo convert -q --binary races -o races.prof
	holds "$(entries races.prof "by_$1") > 0"
}
for kind in mutex rwlock spinlock atomic sequence alias; do
	test_case "no false path: $kind" no_false_path $kind
done
