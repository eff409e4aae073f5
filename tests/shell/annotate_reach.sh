#!/bin/bash
# autofdo: each compiler says that it applied our counts where we put them
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/annotate.sh
. "$SRC/tests/shell/lib/annotate.sh"
need_long
need python3 c++filt

# The aim is 97%. Where a case asks for less, compilers.txt says why, and it must not fall further.
EARLY=(--param=max-inline-insns-{single,auto,small}'=0' -fno-partial-inlining
	-fno-inline-functions-called-once)
WORDS=(-O2 -std=c++20 "$PROGRAMS/annotate/words.cc")

# reaches PERCENT COMPILER FLAG... SOURCE...: build, with ${recorded[@]} too, count exactly,
# rebuild, and read the evidence. It ends in the folder that has all that.
reaches() {
	cd "$(mktemp -d -p "$TMP")"
	"${@:2}" -g "${recorded[@]}" -o app
	exact app.prof auto ./app
	evidence_flags "$2"
	"${@:2}" -g "${flags[@]}" "${evidence[@]}" -o fast
	reach app.prof app . | tee shares
	holds "$(jq .reached shares) >= $1 && $(jq .no_place shares) < 33"
}
recorded=()

# gcc_reaches RELEASE PERCENT
gcc_reaches() {
	need_gcc "$1"
	reaches 97 "$GCC" -O2 "${COUNTED[@]}"
	recorded=("${EARLY[@]}")
	reaches "$2" "$GXX" "${WORDS[@]}"
	lacks err 'better profile'
	# The rebuild has no symbols for the local functions that it inlined.
	perf-autofdo report --json --binary fast app.prof | jq .fit | tee fit
	holds "$(cat fit) > 0.9"
}

ordinary_cxx_build() {
	need_gcc "$1"
	reaches 85 "$GXX" "${WORDS[@]}"
	same "$(sed -n 's/.*but not to the rebuild: //p' err)" "${EARLY[*]}"
}

# Two files each inline lambdas, which all have one name.
namesakes_reach() {
	local file
	need_gcc 16
	for file in one two; do
		sed "s/visit_all/$file/" "$PROGRAMS/annotate/visits.cc" >"$TMP/$file.cc"
	done
	cat >"$TMP/main.cc" <<-EOF
		#include <signal.h>
		#include <unistd.h>
		volatile int sink;
		void one(int), two(int);
		int main() { raise(SIGURG); one(300); two(100); _exit(0); }
	EOF
	reaches 97 "$GXX" -O2 "$TMP"/{main,one,two}.cc
	has reach.txt '^  [0-9.]+: operator\(\):'
	run 0 "$GXX" -O2 -g "${flags[@]}" -Wauto-profile -c "$TMP/one.cc"
	lacks err 'instead of symbol name'
}

rust_reaches() {
	need rustc
	rustc --version >/dev/null 2>&1 || skip "needs a Rust toolchain"
	export RUSTC_BOOTSTRAP=1
	local option build
	option=-Z$(rustc -Zhelp | grep -Eo 'debug-?info-for-profiling' | sed -n 1p)
	build=(rustc -O -Csymbol-mangling-version=v0 "$option" "$PROGRAMS/annotate/words.rs")
	reaches 80 "${build[@]}"

	# Cargo's -Cmetadata changes with a crate's version, and renames the crate's functions.
	mkdir renamed
	"${build[@]}" -g -Cmetadata=2 -o renamed/app "${flags[@]}" -Cremark=sample-profile-impl \
		-Zremark-dir=renamed
	lacks <(cat renamed/*.yaml) "NumSamples: +'[1-9]"
	holds "$(perf-autofdo report --json --binary renamed/app app.prof | jq .fit) < 0.1"
}

clang_reaches() {
	need clang-19
	reaches 97 clang-19 -O2 -fdebug-info-for-profiling "${COUNTED[@]}"
	reaches 97 clang++-19 -fdebug-info-for-profiling "${WORDS[@]}"
}

# Counts that lie three lines off do not pass.
measure_can_fail() {
	ordinary_cxx_build 12
	awk '/^ +[0-9.]+: [0-9]/ { sub(/[0-9]+/, int($1) + 3) } 1' reach.txt >shifted.txt
	reach shifted.txt app . >shares
	holds "$(jq .reached shares) < 80 || $(jq .no_place shares) > 33"
}

# Offline copies are for GCC alone: they add no counts to a report, and a merge makes them anew.
copies_count_once() {
	need_gcc 12
	"$GXX" -g "${WORDS[@]}" -o app
	exact app.afdo auto ./app
	perf-autofdo merge -q --gcc 12 -o again.afdo app.afdo
	cmp app.afdo again.afdo
	perf-autofdo merge -q -o twice.afdo app.afdo app.afdo
	"$BUILD/compat/dump_gcov" twice.afdo >dump
	has dump '^next_word total:[0-9]+ head:240$'
	perf-autofdo merge -q --format llvm-text -o app.txt app.afdo
	lacks app.txt '^next_word'
	has <(perf-autofdo report --json app.afdo | jq .total) "^$(perf-autofdo report --json app.txt | jq .total)$"
}

for release in 12 13 14 15; do
	test_case "GCC $release: C, and C++20 recorded with early inlining" gcc_reaches $release 97
done
test_case 'GCC 16: C, and C++20 recorded with early inlining' gcc_reaches 16 95
test_case 'GCC 12: an ordinary build of C++20, and counts on the wrong lines' measure_can_fail
test_case 'GCC 15: an ordinary build of C++20' ordinary_cxx_build 15
test_case 'GCC 16: an ordinary build of C++20' ordinary_cxx_build 16
test_case 'GCC 16: lambdas in two files' namesakes_reach
test_case 'Clang 19: C and C++20' clang_reaches
test_case "rustc, and report's verdict on a new version of a crate" rust_reaches
test_case 'offline copies count once' copies_count_once
