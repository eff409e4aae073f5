#!/bin/bash
# autofdo: Clang uses our line, flow-sensitive and probe profiles
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/annotate.sh
. "$SRC/tests/shell/lib/annotate.sh"
need objdump

each_kind_of_profile() {
	check_clang "$cc" -fdebug-info-for-profiling
	has other.ll '"function_entry_count", i64 40[01]\}'
	# The symbol list names the functions that have no counts.
	has app.prof _start
	exact app.txt text ./app
	part_of app.txt twice >part
	same "$(grep -Ec '^ 2\.[0-9]+: mark:' part)" 2
	# Its return is copied into both paths, and the copies add up.
	has <(part_of app.txt guarded) '^ 3: 100$'

	# Unique names keep two static functions apart.
	check_clang "$cc" -fdebug-info-for-profiling -funique-internal-linkage-names
	has other.ll '"function_entry_count", i64 30[01]\}'

	check_clang "$cc" -fdebug-info-for-profiling -mllvm -enable-fs-discriminator
	has out '^-enable-fs-discriminator$'
	exact app.txt text ./app
	has out '^-profile-isfs$'

	check_clang "$cc" -fpseudo-probe-for-profiling
	has out '^-fpseudo-probe-for-profiling$'
	exact app.txt text ./app
	has app.txt '^ !CFGChecksum: [0-9]+$'
}

unrolled_loops() {
	# A count is multiplied by the times that the loop was unrolled and vectorized.
	"$cc" -O2 -g -fdebug-info-for-profiling -o loops "$PROGRAMS/annotate/loops.c"
	exact loops.txt text ./loops
	part_of loops.txt add >part
	has part '^ 3: 1024$'
}

# Two calls that were merged into one each get their targets, and are promoted.
merged_calls() {
	"$cc" -O2 -g "$1" -o merged "$PROGRAMS/annotate/merged.c"
	same "$(objdump -d --disassemble=choose merged | grep -c call)" 1
	exact merged.txt text ./merged
	same "$(part_of merged.txt choose | sed -n 's/.*callee.*://p' | sort -n | xargs)" '20 80'
	run 0 "$cc" -O2 -g "${flags[@]}" -Rpass=pgo-icall-prom -c "$PROGRAMS/annotate/merged.c"
	has err 'Promote indirect call to .*callee.* with count 80 out of 80'
	has err 'Promote indirect call to .*callee.* with count 20 out of 20'
	# The flags are also given to the link, which must not find them unused.
	"$cc" -Werror "${flags[@]}" merged.o
}

without_discriminators() {
	"$cc" -O2 -g -o app "${COUNTED[@]}"
	exact app.txt text ./app
	has err 'For a better profile, add .*-fdebug-info-for-profiling'
	# Code with no line is where Clang looks it up: at line 0, counted from the function's first.
	start=$(grep -n 'void branchy' "${COUNTED[0]}" | cut -d: -f1)
	part_of app.txt branchy >part
	has part "^ $((65536 - start)): 100$"
	exact app.afdo 12 ./app
	has err 'was built by Clang, which cannot read a gcov profile'
	lacks err flto
}

# Under LTO the link inlines too, and gets the same options as the compiler.
link_time_options() {
	local link
	"$cc" -O2 -g -flto -fuse-ld=lld -o app "${COUNTED[@]}"
	exact app.prof auto ./app
	link=$(sed -n 's/.*With -flto, also give the link: //p' err)
	same "$link" "-Wl$(sed -n '/-mllvm/d; s/^-Xclang=/,-plugin-opt=/p' out | tr -d '\n')"
	"$cc" -O2 -g -flto -fuse-ld=lld -Werror "${flags[@]}" "$link" -o fast "${COUNTED[@]}"
	./fast
}

line_tables_only() {
	"$cc" -O2 -gline-tables-only -o app "${COUNTED[@]}"
	run 1 "$TOOLS/annotate/exact" none.prof auto ./app
	has err 'does not say where its functions start; build with -g'
	[ ! -e none.prof ] || fail "a profile was written"
}

with_compiler() {
	[ "$cc" = clang ] || need_long
	need "$cc"
	"$@"
}

# clang_case NAME CMD...
clang_case() {
	test_case "$cc: $1" with_compiler "${@:2}"
}

for cc in clang clang-19; do
	clang_case 'each kind of profile' each_kind_of_profile
	clang_case 'unrolled loops' unrolled_loops
	clang_case 'merged calls, by line' merged_calls -fdebug-info-for-profiling
	clang_case 'a build without discriminators' without_discriminators
	clang_case 'a build with line tables only' line_tables_only
done
clang_case 'merged calls, by probe' merged_calls -fpseudo-probe-for-profiling
clang_case 'options for link-time optimization' link_time_options

most_counts_choose_the_compiler() {
	need gcc clang
	gcc -O2 -g -DHOTTEST -c -o hottest.o "$PROGRAMS/annotate/two-compilers.c"
	clang -O2 -g -o app hottest.o "$PROGRAMS/annotate/two-compilers.c"
	exact app.prof auto ./app
	same "${flags[0]}" -fprofile-sample-use=app.prof
}
test_case 'the compiler of most counts, not of the hottest function' most_counts_choose_the_compiler
