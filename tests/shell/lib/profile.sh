# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the tests of profile files; follows common.sh.

FIXTURES=$PROGRAMS/profile
PATH=$BUILD/compat:$PATH

merge() {
	perf-autofdo merge -q "$@"
}

# as_text PROFILE...: print their sum in LLVM's text form.
as_text() {
	merge --format llvm-text -o - "$@"
}

# json FILTER: apply it to ./out.
json() {
	jq -c "$1" out
}

# many_targets: branchy.prof times 1,000, with 50,000 more targets that are each called once.
many_targets() {
	as_text -w "1000,$FIXTURES/branchy.prof" |
		awk '/ second:/ { printf "%s", $0; for (i = 0; i < 50000; i++) printf " t%d:1", i; $0 = "" } 1'
}

# gcc_takes_branch PROFILE: $GCC finds that choose() takes its branch 9 times in 10.
gcc_takes_branch() {
	"$GCC" -O2 -fauto-profile="$1" -fdump-tree-optimized=optimized -c "$FIXTURES/branchy.c"
	sed -n '/^;; Function choose/,/^}/p' optimized >choose
	has choose 'goto <bb [0-9]+>; \[(90\.00|89\.99)%\]'
}

# gcc_uses_profiles RELEASE: $GCC uses the counts and targets that we write, however large or many.
gcc_uses_profiles() {
	merge --gcc "$1" -o plain.afdo "$FIXTURES/branchy.prof"
	gcc_takes_branch plain.afdo
	merge --gcc "$1" --fit -o huge.afdo -w "900000000000000,$FIXTURES/branchy.prof"
	gcc_takes_branch huge.afdo
	many_targets | merge --gcc "$1" --fit -o many.afdo -
	gcc_takes_branch many.afdo
	# GCC 11 crashes on call targets, so it is given none.
	[ "$1" -lt 12 ] || has optimized 'if \(handler.* == second\)'
}

# clang_uses PROFILE: $CLANG finds the same branch, and calls second() directly.
clang_uses() {
	local weights
	"$CLANG" -O2 -g -fprofile-sample-use="$1" -S -emit-llvm -o branchy.ll "$FIXTURES/branchy.c"
	weights=$(sed -n '/^define.*@choose/,/^}/s/^ *br i1.*!prof \(![0-9]*\).*/\1/p' branchy.ll)
	weights=$(sed -n "s|^$weights = .*i32 \([0-9-]*\), i32 \([0-9-]*\)}|\1 / \2|p" branchy.ll)
	holds "$weights > 8.9 && $weights < 9.1"
	has branchy.ll 'icmp eq .*@second'
}

# clang_uses_profiles: so it does with every form that we write.
clang_uses_profiles() {
	merge --format llvm-text -o text.prof "$FIXTURES/branchy.prof"
	merge --format llvm -o binary.prof text.prof
	merge --compress -o zlib.prof text.prof
	profile_merger --is_llvm --output_file raw.prof text.prof
	merge --format llvm --fit -o huge.prof -w 900000000000000,text.prof
	many_targets | merge --format llvm --fit -o many.prof -
	for form in text binary zlib raw huge many; do
		clang_uses $form.prof
	done
}

# use_recipes: make "perf autofdo" work without perf.
use_recipes() {
	mkdir bin
	printf '#!/bin/sh\nshift\nexec perf-autofdo "$@"\n' >bin/perf
	chmod +x bin/perf
	PATH=$TMP/bin:$PATH
}

# recipe NAME: run that listing of the manual's.
recipe() {
	awk -v anchor="[[$1]]" '$0 == anchor { found = 1; next } found && /^----$/ { if (++rules == 2) exit; next } found' \
		"$SRC/Documentation/recipes.txt" >recipe.sh
	has recipe.sh 'perf autofdo'
	run 0 bash -e recipe.sh
}

# hostile_names: write hostile.prof, whose names would be markup if they were not kept as text.
hostile_names() {
	printf '%b:9:1\n 1: 9 %b:9\n' '</script><img src=x onerror=alert(1)>' '<b>"q"' \
		'a\xff\033[2J<!--<script>&amp;' 'x' >hostile.prof
}
