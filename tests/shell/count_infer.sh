#!/bin/bash
# autofdo: sampled addresses give consistent counts, calls and a verdict
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/count.sh
. "$SRC/tests/shell/lib/count.sh"

need objdump
can_decode || skip 'needs Zydis'
cc -O1 -g -no-pie -o loop "$PROGRAMS/count/loop.c"
use_marked loop

# addresses FUNCTION: of its instructions.
addresses() {
	objdump -d --no-show-raw-insn --disassemble="$1" loop | sed -n 's/^ *\([0-9a-f]*\):.*/0x\1/p'
}

# recording COUNT: that many samples, drawn evenly from what eight turns run in the two callees.
# None falls in main(), and a stall takes 30 more on one instruction of rare().
recording() {
	{
		echo 'event cpu-clock type=1'
		mapped 1 7
		{
			addresses rare
			for _ in 1 2 3 4 5 6 7; do
				addresses common
			done
		} | awk -v n="$1" '{ at[NR] = $1 } END {
			for (seed = i = 1; i <= n; i++) {
				seed = seed * 16807 % 2147483647
				print "sample 2 7", at[1 + seed % NR]
			}
			print "sample 2 7", at[20], "times=30"
		}'
		echo "sample 2 7 $(addresses main | sed -n 1p)"
	} | forge >perf.data
	run 0 perf-autofdo convert --format llvm-text -o profile.txt --json
}

# number REGEX [GROUP]: the most that the group matches in the profile.
number() {
	sed -En "s/$1/\\${2:-1}/p" profile.txt | sort -n | tail -n 1
}

recording 300
same "$(jq -c '.profiles[0] | [.counts, .enough, .run_longer > 1]' out)" '["inferred",false,true]'
has err 'Not enough data yet: .* Run about [0-9]+ times as long'
rare=$(number '^rare:.*:([0-9]+)$') common=$(number '^common:.*:([0-9]+)$')
holds "$common > 4 * $rare && $common < 9 * $rare"
# Code with no branch has one count, whichever instructions were hit.
same "$(sed -n '/^rare:/,/^[^ r]/s/^ .*: //p' profile.txt | sort -u)" "$rare"

recording 20000
same "$(jq -c '.profiles[0] | [.enough, .run_longer]' out)" '[true,1]'
has err 'Enough data'

# A jump table's cases, one of which another falls into, add up to the calls of their function.
cat >pick.c <<-'END'
	#define WORK(label) asm volatile(#label ": .rept 40\nnop\n.endr")
	void pick(int i) {
		switch (i) {
		case 0: WORK(case0);
		case 1: WORK(case1); break;
		case 2: WORK(case2); break;
		case 3: WORK(case3); break;
		case 4: WORK(case4); break;
		case 5: WORK(case5); break;
		}
	}
END
for layout in -fno-pic -fpic; do
	[ "$(uname -m)" = x86_64 ] || break
	build_marked pick pick.c $layout
	{
		echo 'event cpu-clock type=1'
		mapped 1 7
		for i in {0..39}; do
			echo "sample 2 7 $(($(at case0) + i)) times=10"
			echo "sample 2 7 $(($(at case1) + i)) times=40"
			echo "sample 2 7 $(($(at case2) + i)) times=20"
		done
	} | forge >perf.data
	run 0 perf-autofdo convert --format llvm-text -o profile.txt
	first=$(number '^ 2(\.[0-9]+)?: ([0-9]+)' 2) second=$(number '^ 3(\.[0-9]+)?: ([0-9]+)' 2)
	third=$(number '^ 4(\.[0-9]+)?: ([0-9]+)' 2) entries=$(number '^pick:.*:([0-9]+)$')
	holds "$first > 0 && $second > 2 * $first"
	holds "$entries > 0.98 * ($second + $third) && $entries < 1.02 * ($second + $third)"
	same "$(number '^ 5(\.[0-9]+)?: ([0-9]+)' 2)" 0
done

# A real run: the calls agree with the entries, and the test before them with their sum.
need_perf_events
perf-autofdo record -q --method timer --no-profile ./loop 20000000
run 0 perf-autofdo convert --binary loop --format llvm-text -o profile.txt
rare=$(number '.* rare:([0-9]+).*') common=$(number '.* common:([0-9]+).*')
holds "$rare > 0 && $common > 2 * $rare"
holds "$(number '^common:.*:([0-9]+)$') > $(number '^rare:.*:([0-9]+)$')"
tested=$(sed -En '/^main:/,/^[^ m]/s/^ 6(\.[0-9]+)?: ([0-9]+).*/\2/p' profile.txt | sort -n | tail -n 1)
holds "$tested > 0.98 * ($rare + $common) && $tested < 1.02 * ($rare + $common)"
