#!/bin/bash
# autofdo: GCC's own dumps show our counts on the right blocks
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/annotate.sh
. "$SRC/tests/shell/lib/annotate.sh"
need gcc

GCC=gcc
release=$(gcc -dumpversion | cut -d. -f1)
[ "$release" -ge 12 ] || skip "needs GCC 12 or later"
check_gcc "$release"

# The profile does not depend on the version of DWARF.
cp app.afdo default.afdo
for version in 3 4 5; do
	gcc -O2 -gdwarf-$version -o app "${COUNTED[@]}"
	exact app.afdo auto ./app
	cmp app.afdo default.afdo
done

# The file's version follows the compiler; one that it will refuse gets a warning.
version_of() {
	od -An -tu4 -j4 -N4 "$1" | xargs
}
same "$(version_of app.afdo)" $((release < 16 ? 2 : 3))
exact old.afdo 11 ./app
same "$(version_of old.afdo)" 1
has err "was built by GCC $release, which will refuse this profile \(gcov 1"

# Loop passes that only -fauto-profile turns on are turned off again; the user's own stay.
exact app.afdo 12 ./app
has out '^-fno-unroll-loops$'
has out '^--param=inline-heuristics-hint-percent='
gcc -O3 -g -o app "${COUNTED[@]}"
exact app.afdo 12 ./app
same "${flags[*]}" '-fauto-profile=app.afdo --param=max-early-inliner-iterations=10'

# The head of a loop at a function's first instruction is not a call.
gcc -Os -g -o loops "$PROGRAMS/annotate/loops.c"
exact loops.txt text ./loops
part_of loops.txt drain >part
has part '^drain:[0-9]+:1$'
lacks part ' drain:'

# Up to GCC 15, the counts of what the link inlined are lost.
lacks err flto
gcc -O2 -g -flto -o app "${COUNTED[@]}"
exact app.afdo auto ./app
same "$(grep -c 'record a build without -flto' err)" $((release < 16))

gcc -O0 -g -o app "${COUNTED[@]}"
exact app.afdo auto ./app
has err 'built without optimization'

# line_count RELEASE: the largest count that the line of check() gets.
line_count() {
	exact mixed.afdo "$1" ./mixed
	perf-autofdo merge -q --format llvm-text -o mixed.txt mixed.afdo
	part_of mixed.txt check | awk '$1 ~ /^2[.:]/ && $2 > most { most = $2 } END { print most }'
}

hot_and_cold_on_one_line() {
	gcc -O2 -g -o mixed "$PROGRAMS/annotate/mixed-line.c"
	same "$(line_count 12)" ''
	has mixed.txt '^check:'
	has mixed.txt '^terse:100:100$'
	same "$(line_count 13)" 100
}
test_case 'a line with hot and cold code is left out for GCC 12 only' hot_and_cold_on_one_line
