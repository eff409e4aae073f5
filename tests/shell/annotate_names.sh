#!/bin/bash
# autofdo: C++ names, clones, parts and folded functions, under each linker
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/annotate.sh
. "$SRC/tests/shell/lib/annotate.sh"
need g++

expected='_Z5scaleIdET_S0_ 60
_Z5scaleIiET_S0_ 60
_Z6twin_ai 60
_Z6twin_bi 60
_Z8complaini 2
_Z9with_coldi 60
_ZL13with_constantii 60
_ZN12_GLOBAL__N_16hiddenEi 80
_ZN7C4ShapeC2Ei 60
_ZN7C4ShapeD2Ev 60
_ZZ4mainEN5Local6memberEi 60'

# check_names CXX FLAG...
check_names() {
	"$@" -O2 -g -o app "$PROGRAMS/annotate/clones.cc"
	exact app.txt text ./app
	# Newer releases of GCC mark a static function with L even in an anonymous namespace.
	same "$(heads app.txt | sed 's/_N_1L/_N_1/' | grep -Ev '^(main|_Z9with_parti) ')" "$expected"
	has app.txt ': _ZN5SmallC2Ei:'
	part_of app.txt _Z9with_coldi >part
	has part '^ 3(\.[0-9]+)?: 2 _Z8complaini:2$'
}

gcc_clones() {
	check_names g++
	nm app >symbols
	has symbols '_Z9with_coldi\.cold'
	has symbols '_ZL13with_constantii\.constprop'
	has symbols '_Z9with_parti\.part'
	# The rebuild annotates the function before it splits it, so the profile has it in one piece.
	part_of app.txt _Z9with_parti >part
	has part '^_Z9with_parti:[0-9]+:60$'
	has part '^ 2(\.[0-9]+)?: 60$'
	has part '^ 5(\.[0-9]+)?: 20$'
	lacks app.txt ': _Z9with_parti:'
}

clang_names() {
	need clang++
	check_names clang++ -fdebug-info-for-profiling
}

linked_by() {
	need "ld.$1"
	check_names g++ -fuse-ld="$1"
	# Folded by the linker, each twin gets the counts of both.
	expected=${expected//i 60$'\n'_Z6twin_bi 60/i 120$'\n'_Z6twin_bi 120}
	check_names g++ -fuse-ld="$1" -fno-ipa-icf -ffunction-sections -Wl,--icf=all
}

renamed_statics() {
	# Link-time optimization renames static functions of one name; none of their counts is lost.
	gcc -O2 -g -flto -o app "${COUNTED[@]}"
	exact app.txt text ./app
	has app.txt '^work:[0-9]+:400$'
	exact app.afdo 16 ./app
	has app.afdo 'counted\.c.*other\.c'

	# A stripped program with its debug file gives the same profile.
	objcopy --only-keep-debug app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app bare
	exact bare.txt text ./bare
	cmp bare.txt app.txt
}

test_case "GCC's clones and parts" gcc_clones
test_case 'Clang' clang_names
test_case 'a static link' check_names g++ -static
test_case 'code and data in one segment' check_names g++ -no-pie -Wl,-z,noseparate-code
for linker in gold lld mold; do
	test_case "linked by $linker" linked_by $linker
done
test_case 'link-time optimization, and a debug file' renamed_statics
