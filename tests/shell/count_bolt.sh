#!/bin/bash
# autofdo: llvm-bolt uses both of BOLT's forms
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/count.sh
. "$SRC/tests/shell/lib/count.sh"

need_long
need llvm-bolt-19
need_perf_events

# graph FUNCTION: BOLT's control-flow graph of it, from ./out. A sample may also fall in the code
# that starts or ends the program, so the checks name the functions that they mean.
graph() {
	sed -n "/^Binary Function \"$1[/\"(]/,/^End of Function/p" out
}

executions() {
	graph "$1" | sed -n 's/^ *Exec Count *: //p' | sed -n 1p
}

for layout in -no-pie -pie; do
	cc -O1 -g0 -fpie $layout -Wl,--emit-relocs -o loop "$PROGRAMS/count/loop.c"
	for method in timer lookahead; do
		[ $method = timer ] || [ "$(uname -m)" = x86_64 ] || continue
		[ $method = timer ] || can_decode || continue
		perf-autofdo record -q --method $method --no-profile ./loop 20000000
		run 0 perf-autofdo convert --format bolt --json
		mapfile -t flags < <(jq -r '.profiles[0].flags[]' out)
		run 0 llvm-bolt-19 loop -o loop.opt "${flags[@]}" --print-cfg
		holds "$(executions common) > 0 && $(executions rare) > 0"
		has out 'basic block reordering modified layout of'
		lacks out 'invalid \(possibly stale\) profile'
		./loop.opt 100
		[ $method = lookahead ] || continue
		# From addresses alone, whether BOLT finds a better order is a matter of chance.
		has out 'basic block reordering modified layout of [1-9]'
		has out 'traces mismatching disassembled function contents: 0'
		holds "$(executions common) / $(executions rare) > 6.8"
		holds "$(executions common) / $(executions rare) < 7.2"
	done
done

# The profile's default name is one that people also give to BOLT's result.
cp loop.opt loop.bolt
run 1 perf-autofdo convert --format bolt -o loop.bolt
has err 'will not replace loop.bolt, which is a program'
cmp loop.opt loop.bolt
rm loop.bolt

# lay_out OUT: give BOLT the original and the last conversion's flags, and print its graphs to ./out.
lay_out() {
	mapfile -t flags < <(jq -r '.profiles[0].flags[]' out)
	run 0 llvm-bolt-19 loop -o "$1" "${flags[@]}" --print-cfg "${@:2}"
	lacks out 'invalid \(possibly stale\) profile'
}

# edges: each count in the graph of main() as a share of them all, in BOLT's order.
edges() {
	graph main | grep '^  Successors:' | grep -Eo 'count: [0-9]+' |
		awk '{ count[NR] = $2; sum += $2 } END { for (i = 1; i <= NR; i++) print count[i] / sum }'
}

# translates LINK_FLAG...
translates() {
	need_zydis
	cc -O1 -g "$@" -o loop "$PROGRAMS/count/loop.c"
	perf-autofdo record -q --method lookahead --no-profile ./loop 20000000
	run 0 perf-autofdo convert --format bolt --json
	lay_out first --enable-bat
	edges >direct

	perf-autofdo record -q --method lookahead --no-profile ./first 20000000
	run 0 perf-autofdo convert --format bolt --json
	has err 'first went through BOLT. The profile is translated'
	lay_out second
	./second 100
	holds "$(executions common) / $(executions rare) > 6.8"
	holds "$(executions common) / $(executions rare) < 7.2"
	holds "$(edges | paste - direct | awk '{ sum += $1 < $2 ? $1 : $2 } END { print sum }') > 0.97"
	run 1 perf-autofdo convert
	has err 'went through BOLT, also give llvm-bolt --update-debug-sections'

	perf-autofdo record -q --method timer --no-profile ./second 20000000
	run 0 perf-autofdo convert --format bolt --json
	objdump -d loop >code
	while read -r _ name offset _; do
		start=$(nm loop | awk -v name="${name%/*}" '$3 == name { print $1 }')
		has code "^ *$(printf %x $((0x$start + 0x$offset))):.*	[a-z]"
	done < <(grep '^1 ' second.fdata)
	# A tick may fall in start-up code too, so the rest is left out.
	sed -i -E '2,${/^1 (common|rare)/!d}' second.fdata
	lay_out third
	has out ' 2 out of [0-9]+ functions in the binary .* have non-empty execution profile'
}
test_case 'a binary that went through BOLT' translates -pie -fpie -Wl,--emit-relocs
test_case 'one that BOLT changed in place' translates -no-pie

without_table() {
	perf-autofdo record -q --method timer --no-profile ./loop.opt 2000000
	run 1 perf-autofdo convert --format bolt --binary loop.opt
	has err 'went through BOLT without --enable-bat'
}
test_case 'one with no address translation' without_table
