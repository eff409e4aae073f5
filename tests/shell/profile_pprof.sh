#!/bin/bash
# autofdo: report, diff and merge read pprof files
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/count.sh
. "$SRC/tests/shell/lib/count.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

forge_pprof() {
	"$SRC/tests/profile/forge-pprof.py" "$@"
}

# owns PROFILE: each function that has counts on its own lines, with their sum.
owns() {
	perf-autofdo report --json "$1" | jq -r '[.functions[] | select(.own > 0) | "\(.name)=\(.own)"] | join(" ")'
}

forge_pprof samples/count cpu/nanoseconds >raw <<END
6 60 leaf:2+work:4 main:3
3 30 work:5 main:3
1 10 0x1000 main:6
END
gzip <raw >own.pprof
printf 'line %s\n' 1 2 3 4 5 6 >main.go
build_marked app
printf '%s\n' 'event branches branches=9' "$(mapped 1 7)" "sample 2 7 $(at top) times=50 $(turns)" |
	forge >perf.data
perf-autofdo convert -q --format pprof

reports() {
	same "$(owns raw)" 'leaf=6 work=3 [unknown]=1'
	same "$(owns - <own.pprof)" "$(owns raw)"
	run 0 perf-autofdo report own.pprof
	has out '60.00% +6  main.go:2 in leaf'
	run 0 perf-autofdo report -a own.pprof
	has out '30.00% +3 +5  line 5'
	has out 'inlines leaf \(6\)'
	has out 'calls work \(9\)'

	run 0 perf-autofdo report --json app.pprof
	same "$(json '.functions[] | select(.name == "leaf") | .entries')" 100
	run 0 perf-autofdo report -S work app.pprof
	has out 'calls leaf \(100\)'
	run 1 perf-autofdo report --binary app app.pprof
	has err 'drop --binary'
}
test_case report reports

compares() {
	forge_pprof samples/count >other <<<$'2 leaf:2+work:4\n2 work:6'
	run 0 perf-autofdo diff --json own.pprof other
	same "$(json .overlap)" 0.5
}
test_case diff compares

merges() {
	merge -o sum.pprof own.pprof -w 3,raw
	gzip -t <sum.pprof
	same "$(owns sum.pprof)" 'leaf=24 work=12 [unknown]=4'
	same "$(merge --format pprof -o - - <raw | owns -)" "$(owns raw)"
	merge -o most.pprof -w 18446744073709551615,raw raw
	has <(perf-autofdo report most.pprof) ' 9223372036854775807  main.go:2'

	run 0 perf-autofdo merge -o both.pprof app.pprof -w 10,own.pprof
	has err "Go's have 50.0% of the sum"
	same "$(owns both.pprof)" 'leaf=160 work=30 [unknown]=10'
}
test_case merge merges

# refused REGEX: standard input, as a file.
refused() {
	cat >bad
	run 1 perf-autofdo merge -o kept own.pprof bad
	has err "bad: .*$1"
	[ ! -e kept ]
	run 0 perf-autofdo merge --skip-bad -o skipped.pprof own.pprof bad
	same "$(owns skipped.pprof)" "$(owns raw)"
}

refuses() {
	refused 'cut short' < <(head -c -9 own.pprof)
	refused 'string that it lacks' < <(head -c -6 raw)
	refused 'not cat' < <(cat own.pprof own.pprof)
	refused 'no CPU profile' < <(forge_pprof alloc_space/bytes <<<'1 f:1')
	refused 'negative' < <(forge_pprof samples/count <<<'-1 f:1')
	refused 'not a pprof file' <"$FIXTURES/branchy.prof"
	refused 'is empty' </dev/null
	run 1 perf-autofdo merge --format llvm -o kept own.pprof
	has err 'pprof file, which is for Go'
	run 1 perf-autofdo report --html own.pprof raw
	has err 'will not replace own.pprof'
}
test_case 'bad input' refuses
