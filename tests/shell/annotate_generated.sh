#!/bin/bash
# autofdo: each compiler finds our counts in lambdas, coroutines and OpenMP regions
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/annotate.sh
. "$SRC/tests/shell/lib/annotate.sh"
need_long
need jq

program=$PROGRAMS/annotate/generated.cc
kinds=(called inlined outer generic pointer coroutine region inherited large)

# build CXX FLAG...: make ./app and ./app.profile, which must fit it.
build() {
	"$@" -std=c++20 -O2 -g -fopenmp -c -o app.o "$program"
	"$1" -o app app.o
	exact app.profile auto ./app
	perf-autofdo merge -q --format llvm-text -o app.txt app.profile
	holds "$(perf-autofdo report --json --binary app app.profile | jq .fit) >= 0.99"
}

# stores VARIABLE: the largest count, in GCC's dump, of a block that stores to it.
stores() {
	awk -v variable="$1" '
		/^;; +basic block / { count = $0; sub(/.* count /, "", count) }
		$1 == variable && $2 ~ /^=/ && count + 0 > most { most = count + 0 }
		END { printf "%.0f\n", most }' dump
}

with_gcc() {
	local kind
	need_gcc "$1"
	build "$GXX"
	"$GXX" -std=c++20 -O2 -fopenmp "${flags[@]}" -fdump-ipa-afdo-details-blocks=dump -S "$program"
	for kind in "${kinds[@]}"; do
		# GCC 16 finds no constructor that it inlines early, under any name.
		[ "$1 $kind" != '16 inherited' ] || continue
		same "$kind $(awk "BEGIN { printf \"%.0f\", 70 * $(stores "${kind}_rare") / \
			($(stores "${kind}_often") + 0.01) }")" "$kind 10"
	done
	# No line of a generated function has gone to another, or kept its absolute number.
	lacks app.txt '^ +[2-9][0-9](\.[0-9]+)?: [1-9][0-9]+$'
}

# applied VARIABLE: what Clang's remarks say of the line that stores to it.
applied() {
	local line
	line=$(grep -n "$1 = " "$program" | cut -d: -f1)
	sed -n "s/.*generated.cc:$line:.* Applied \([0-9]*\) samples.*/\1/p" remarks | sort -n | tail -n 1
}

with_clang() {
	local kind
	need "$1"
	build "$@"
	"$1" -std=c++20 -O2 -g -fopenmp "${flags[@]}" -Rpass-analysis=sample-profile -S "$program" \
		2>remarks
	for kind in "${kinds[@]}"; do
		same "$kind $(applied "${kind}_rare") $(applied "${kind}_often")" "$kind 10 70"
	done
	# The call that resumes the coroutine is not one that starts it.
	part_of app.txt _Z6resume4Task >part
	has part ' _Z9coroutinev\.resume:81$'
}

# The call that resumes the coroutine has no probe, and must not get another function's.
by_probe() {
	need clang++-19
	build clang++-19 -fpseudo-probe-for-profiling
	part_of app.txt _Z6resume4Task >part
	has part 'doneEv:82$'
	lacks part coroutinev
	clang++-19 -std=c++20 -O2 -fopenmp "${flags[@]}" -S -emit-llvm "$program"
	has generated.ll '^define .*@_Z9coroutinev.resume.* !prof '
}

for release in 12 13 14 15 16; do
	test_case "GCC $release" with_gcc $release
done
test_case 'Clang, by line' with_clang clang++-19 -fdebug-info-for-profiling -fno-unroll-loops
test_case 'Clang, by probe' by_probe
