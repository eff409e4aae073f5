#!/bin/bash
# autofdo: report and diff take result folders, and show the source lines of pseudo probes
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"
need jq

results=$SRC/tests/release/0.2.0/results
cp -R "$results/gcc/autofdo" old

# A later result: the source was edited, a flag went, a program came, and nothing was measured.
cp -R old new
rm new/measurement.json
printf 'choose:100:1\n 1: 100\n' | merge --gcc 12 -o new/app.afdo -
merge --gcc 12 -o new/tool.afdo "$FIXTURES/nested.prof"
sed -i -e 's/ -fno-peel-loops//' -e 's/^source paths.c [0-9a-f]*/source paths.c 00000001/' \
	-e '/^profile /a profile tool.afdo gcc 12.2.0' -e '/^link /i source tool.c 00000002 tool.afdo' new/manifest

reports() {
	run 0 perf-autofdo report old
	has out '^old: a result for 1 source file; 3.000 times as fast as the plain build'
	has out '^  layout order app.afdo'
	same "$(sed -n '/^old\/app.afdo/,$p' out)" "$(perf-autofdo report old/app.afdo)"
	run 0 perf-autofdo report --json new
	same "$(json '[.speedup, .sources, .profiles[].path]')" '[null,2,"new/app.afdo","new/tool.afdo"]'
	run 0 perf-autofdo report --json -S choose new
	same "$(json '[.profiles[].path]')" '["new/app.afdo"]'
	run 1 perf-autofdo report -S nothing new
	run 0 perf-autofdo report --html page.html old
	has page.html choose
	run 1 perf-autofdo report --html page.html new
	has err 'has 2; name one'
	run 0 perf-autofdo report "$results/go/autofdo"
	has out 'main.go:16 in main.main'
}
test_case report reports

compares() {
	run 0 perf-autofdo diff old new
	has out '^B: not measured'
	has out '^  removed  profile app.afdo .*-fno-peel-loops'
	has out '^  changed  paths.c'
	has out "^$(perf-autofdo diff old/app.afdo new/app.afdo | sed -n 1p)\$"
	run 0 perf-autofdo diff --json old new
	same "$(json .sources)" '{"removed":[],"added":["tool.c"],"changed":["paths.c"]}'
	same "$(json .files)" '{"removed":[],"added":["tool.afdo"],"changed":["app.afdo"]}'
	same "$(json '.profiles[0].overlap')" "$(perf-autofdo diff --json old/app.afdo new/app.afdo | jq .overlap)"

	cp -R old crlf
	sed -i 's/$/\r/' crlf/{manifest,app.afdo.order}
	jq -S . old/measurement.json >crlf/measurement.json
	run 0 perf-autofdo diff old crlf
	has out '^B: 3.000 times'
	has out 'have the same settings'
	echo other >>crlf/app.afdo.order
	run 0 perf-autofdo diff old crlf
	has out '^  changed  app.afdo.order'

	cp -R "$results/clang/autofdo" by-line
	merge --format llvm -o by-line/app.prof "$FIXTURES/branchy.prof"
	run 0 perf-autofdo diff "$results/clang/autofdo" by-line
	has out 'cannot be compared'
}
test_case diff compares

refuses() {
	run 1 perf-autofdo report .
	has err 'has no manifest'
	run 1 perf-autofdo diff old old/app.afdo
	has err 'name a profile in it'
	cp -R old linked
	ln -sf ../old/app.afdo linked/app.afdo
	run 1 perf-autofdo report linked
	has err 'symbolic link'
}
test_case 'bad input' refuses

# store PROGRAM SOURCE: build it with probes, keep it in the folder of symbols, and strip it.
store() {
	local id
	clang-19 -O2 -g -fpseudo-probe-for-profiling -Wl,--build-id -o "$1" "$2"
	id=$(readelf -n "$1" | sed -n 's/.*Build ID: //p')
	mkdir -p "symbols/.build-id/${id:0:2}"
	cp "$1" "symbols/.build-id/${id:0:2}/${id:2}.debug"
	strip "$1"
}

probes_have_lines() {
	need clang-19 strip readelf
	local result=$results/clang/autofdo
	cp "$results/clang/paths.c" .
	store other "$SRC/Documentation/examples/app.c"
	run 0 perf-autofdo report --symbols symbols --json "$result/app.prof"
	same "$(json '.fit')" 0

	# The folder also holds a later release, in which the hottest function has changed.
	store app paths.c
	sed 's/^\tif (__builtin_expect/\tif (sink == 77) puts("");\n&/' paths.c >edited.c
	store later edited.c
	run 0 perf-autofdo report -a --json --symbols symbols "$result"
	same "$(json '.profiles[0].fit')" 1
	# Each call stands beside the line that spells it.
	same "$(json '[.profiles[0].functions[].listing[] | .text as $text | .calls[]? | select(.count > 0) |
		.name as $name | select($text // "" | contains($name + "(")) | .name] | unique')" \
		'["choose","often","seldom"]'
	same "$(json '.profiles[0] | [.functions[].listing[].count] | add')" "$(json '.profiles[0].total')"

	run 0 perf-autofdo report --binary app --symbols symbols "$result"
	has out " paths.c:$(grep -n '^\s*often();' paths.c | cut -d: -f1) in choose"
	run 0 perf-autofdo report -S choose --binary later --symbols symbols "$result"
	has out 'the function has changed, so the lines of its probes are unknown'
	has out ' probe 2$'

	printf 'unrelated:9:1\n 1: 9\n' >unrelated.prof
	run 1 perf-autofdo report --symbols symbols unrelated.prof
	has err 'no binary in symbols has the functions of unrelated.prof'
}
test_case 'the lines of pseudo probes' probes_have_lines

binary_among_several() {
	need gcc
	gcc -O2 -g -o plain "$results/gcc/paths.c"
	run 0 perf-autofdo report --json --binary plain --binary /bin/true new
	same "$(json '.profiles[0].binary')" '"plain"'
}
test_case 'each profile is shown with its own binary' binary_among_several
