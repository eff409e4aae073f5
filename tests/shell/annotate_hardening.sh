#!/bin/bash
# autofdo: calls and counts survive folding, control-flow integrity and retpolines
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/annotate.sh
. "$SRC/tests/shell/lib/annotate.sh"
need_long
need clang-19 ld.lld-19 jq

program=$PROGRAMS/annotate/indirect.c
clang=(clang-19 -O2 -g -fuse-ld=lld)
probes=-fpseudo-probe-for-profiling

# targets FUNCTION: its call targets in ./app.txt, sorted by name.
targets() {
	part_of app.txt "$1" | awk '/^ / { for (i = 3; i <= NF; i++) print $i }' | sort | xargs
}

folded() {
	"${clang[@]}" "$@" -ffunction-sections -Wl,--icf=all -o app "$program"
	same "$(nm app | awk '/_twin$/ { print $1 }' | uniq | wc -l)" 1
	exact app.txt text ./app
	same "$(heads app.txt | grep _twin | xargs)" 'busy_twin 160 idle_twin 160'
	same "$(targets twin_by_pointer)" 'busy_twin:40 idle_twin:40'
	same "$(targets twin_by_name)" ''
	exact app.prof auto ./app
	"${clang[@]}" "${flags[@]}" -ffunction-sections -Wno-unused-command-line-argument -S "$program"
	has indirect.s 'text\.hot\.busy_twin'
}

integrity() {
	"${clang[@]}" "$@" -flto -fvisibility=hidden -fsanitize=cfi-icall -fno-sanitize-ignorelist \
		-o app "$program"
	exact app.txt text ./app
	lacks app.txt 'typeid|\.cfi'
	same "$(heads app.txt | grep -E '^(add|flip) ' | xargs)" 'add 70 flip 10'
	same "$(targets mostly_add)" 'add:70 flip:10'
	same "$(targets tail_call)" scale:80
}

# Only whole branch stacks tell which call site a thunk was serving.
retpolines() {
	local add flip
	need_zydis
	need_perf_events
	need_preemption
	"$@" -O2 -g -o app "$program"
	run 0 perf-autofdo record --method lookahead --format llvm-text --profile app.txt -- ./app 2000000
	lacks err 'no debug information'
	same "$(targets tail_call | tr -d 0-9)" scale:
	same "$(targets mostly_add | tr -d 0-9)" 'add: flip:'
	read -r add flip < <(targets mostly_add | tr -d a-z:)
	holds "$add > 5 * $flip && $add < 9 * $flip"
	holds "($add / $(heads app.txt | awk '$1 == "add" { print $2 }') - 1) ^ 2 < 0.01"
}

test_case 'folded, by line' folded
test_case 'folded, by probe' folded $probes
test_case 'control-flow integrity, by line' integrity
test_case 'control-flow integrity, by probe' integrity $probes
test_case 'jump tables that are not canonical' integrity -fno-sanitize-cfi-canonical-jump-tables
test_case 'jump tables with landing pads' integrity -fcf-protection
test_case "GCC's retpolines" retpolines gcc -mindirect-branch=thunk -mfunction-return=thunk \
	-fcf-protection=none -fno-ipa-icf
test_case "Clang's retpolines" retpolines clang-19 -mretpoline
test_case "Clang's retpolines, by probe" retpolines clang-19 -mretpoline $probes
