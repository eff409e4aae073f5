#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# CPU time (the least of three runs) and peak memory of merge, report and diff, on profiles of 5,000
# and 50,000 functions, and the size of the HTML page.
#
#	tests/bench/profile-scale.sh [gcov|llvm|llvm-text]
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"

need python3 /usr/bin/time
for size in 5000 50000; do
	mkdir $size
	for seed in a b; do
		"$SRC/tests/perfdata/big-profile.py" $size $seed |
			perf-autofdo merge -q --format "${1:-llvm}" -o $size/$seed -
	done
done

# measure SIZE COMMAND: "SECONDS MB". The small profile is run ten times over, for the clock's sake.
measure() {
	local runs=$((50000 / $1))
	for _ in 1 2 3; do
		(cd "$1" && /usr/bin/time -f '%U %S %M' sh -c "for _ in \$(seq $runs); do perf-autofdo $2; done" 2>&1 >/dev/null)
	done | awk -v runs=$runs '{ print ($1 + $2) / runs, int($3 / 1024) }' | sort -n | sed -n 1p
}

for command in 'merge -q -o sum a b' 'report a' 'report -q --html page a' 'diff a b'; do
	echo "$(measure 5000 "$command") $(measure 50000 "$command")" | awk -v command="$command" \
		'{ printf "%-24s %.3f s, %d MB; %.2f s, %d MB: %.1f times as long\n", command, $1, $2, $3, $4, $3 / $1 }'
done
du -k --apparent-size {5000,50000}/page
