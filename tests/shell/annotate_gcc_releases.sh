#!/bin/bash
# autofdo: GCC 13 to 16 each use the profile that is made for them
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/annotate.sh
. "$SRC/tests/shell/lib/annotate.sh"
need_long
need jq nm

uses_our_counts() {
	need_gcc "$1"
	check_gcc "$1"
	# Every call was seen, so cloning stays on.
	lacks out clone
}

# GCC 16 notes in its discriminators how it copied and vectorized a loop: the count is the source's.
copied_loops() {
	need_gcc 16
	"$GCC" -O3 -g -o loops "$PROGRAMS/annotate/loops.c"
	exact loops.txt text ./loops
	part_of loops.txt add >part
	holds "$(awk '$1 ~ /^3[.:]/ && $2 > most { most = $2 } END { print most + 0 }' part) >= 960"
	lacks part '^ [0-9]+\.([3-9][0-9][0-9]|[0-9]{4,}):'
}

# GCC 16 would clone a function for a call that no sample saw, and take the clone for cold.
unseen_calls() {
	need_gcc 16
	need_perf_events
	"$GCC" -O2 -g -o once "$PROGRAMS/annotate/once.c"
	perf-autofdo record -q --method timer --no-profile ./once 100000000
	run 0 perf-autofdo convert --json
	mapfile -t flags < <(jq -r '.profiles[0].flags[]' out)
	"$GCC" -O2 "${flags[@]}" -c "$PROGRAMS/annotate/once.c"
	same "$(nm once.o | grep -o 'work.*')" work
}

# They share a format. GCC 12 does not read the numbers.
another_release() {
	need_gcc 13
	"$GCC" -O2 -g -o app "${COUNTED[@]}"
	exact app.afdo 14 ./app
	has err 'built by GCC 13; GCC 14 numbers the blocks of a line differently'
	exact app.afdo 12 ./app
	lacks err 'warning:'
}

for release in 13 14 15 16; do
	test_case "GCC $release" uses_our_counts $release
done
test_case 'a profile for another release' another_release
test_case 'loops that GCC 16 copied' copied_loops
test_case 'no clones for calls that were not seen' unseen_calls
