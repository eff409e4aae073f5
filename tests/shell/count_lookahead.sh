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

# Today's recordings have a third event, and cycles in their entries. Here those say that both loops
# are equally fast, and then measured rates say that the first one turns four times as often.
run_of() {
	local entry
	entry=$(stack "$1_end:$1_top:$((5 << 4))")
	for time in {10..49}; do
		echo "sample $((2 * time + $2)) 7 $(at "$1_top") $(printf "$entry%.0s" {1..64})"
	done
}
recording() {
	printf '%s\n' 'event lookahead type=1 branches=9' 'event cpu-clock:u type=1 branches=9' \
		'event rate type=5 period=0 branches=9' "$(mapped 1 7)"
	{ run_of slow 0 && run_of fast 1 && cat; } | sort -n -k 2
}
recording </dev/null | forge >perf.data
holds "$(ratio) > 0.95 && $(ratio) < 1.05"
for time in {20..99..4}; do
	echo "sample $time 7 $(at slow_end) event=2 period=4000"
	echo "sample $time 7 $(at fast_end) event=2 period=1000"
done | recording | forge >perf.data
holds "$(ratio) > 3.3 && $(ratio) < 4.2"
run 0 perf-autofdo convert --format bolt --json
same "$(jq .used out)" 120

# One run covers the hot loop, but hundreds of ticks gave none. The profile is made from those.
printf '%s\n' 'event lookahead type=1 branches=9' 'event cpu-clock:u type=1 branches=9' "$(mapped 1 7)" \
	"$(loop slow 1)" "sample 3 7 $(at slow_end) event=1 times=300" | forge >perf.data
run 0 perf-autofdo convert --format llvm-text --json
has err 'branch stacks reach too little'
