#!/bin/bash
# autofdo: look-ahead counts track executions, not time
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/count.sh
. "$SRC/tests/shell/lib/count.sh"

# Two loops turn equally often, and one has so much more code that it gets ten times the ticks.
cat >pad.c <<-'END'
	void slow(void) { asm volatile("slow_top: .rept 600\nnop\n.endr\nslow_end: nop"); }
	void fast(void) { asm volatile("fast_top: .rept 20\nnop\n.endr\nfast_end: nop"); }
END
[ "$(uname -m)" = x86_64 ] || skip 'needs x86-64'
build_marked app pad.c
loop() {
	local entry
	entry=$(stack "$1_end:$1_top")
	echo "sample 2 7 $(at "$1_top") times=$2 $(printf "$entry%.0s" {1..256})"
}
printf '%s\n' 'event lookahead type=1 branches=9' "$(mapped 1 7)" "$(loop slow 100)" "$(loop fast 10)" |
	forge >perf.data
same "$(inspected '.events[0].content')" '"lookahead"'

ratio() {
	perf-autofdo convert -q --format bolt -o - "$@" | awk -v slow="$(at slow_end | cut -c3-)" '
		$1 == "B" { count[$2 == slow] = $4 } END { print count[1] / count[0] }'
}
same "$(ratio --raw)" 10
holds "$(ratio) > 0.8 && $(ratio) < 1.25"

# The samples all have one time, so they are one tick's, and cannot vouch for each other.
run 0 perf-autofdo convert --format bolt --json
same "$(jq -c '.profiles[0] | [.halves_overlap, .enough]' out)" '[0,false]'
