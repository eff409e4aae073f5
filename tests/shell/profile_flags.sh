#!/bin/bash
# autofdo: the response file beside a profile holds all of its flags
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

need gcc jq objdump
project "it's here"
mkdir deeper

# record_with COMPILER FLAG...
record_with() {
	need "$1"
	"$@" -g -o app main.c library.c -ldl
	run 0 perf-autofdo record --json -- ./app 200
	flags_file=$(tail -n 1 err | jq -r '.profiles[0].flags_file')
	mapfile -t flags < <(tail -n 1 err | jq -r '.profiles[0].flags[]')
}

# same_as_printed COMPILER SUFFIX
same_as_printed() {
	record_with "$1" -O2
	same "$flags_file" "$PWD/app.$2.flags"
	"$1" -O2 "${flags[@]}" -c library.c -o printed.o
	(cd deeper && "$1" -O2 -Werror "@$flags_file" -c ../library.c)
	is_hot deeper/library.o library_work
	cmp <(objdump -d <printed.o /dev/stdin) <(objdump -d <deeper/library.o /dev/stdin)
	same "$(wc -l <"$flags_file")" ${#flags[@]}
	cp "$flags_file" recorded
	rm "$flags_file"
	run 0 perf-autofdo convert
	cmp recorded "$flags_file"
}

link_gets_its_options() {
	need_long
	need ld.lld
	record_with clang-19 -O2 -flto -fuse-ld=lld
	clang-19 -O2 -flto -Werror "@$flags_file" -c main.c library.c
	run 0 clang-19 -v -O2 -flto -Werror -fuse-ld=lld "@$flags_file" main.o library.o -ldl
	has err 'ld.lld.* -plugin-opt=-inline-enable-cost-benefit-analysis'
}

merge_carries_flags() {
	record_with gcc -O3
	run 0 perf-autofdo merge -o deeper/sum.afdo app.afdo app.afdo
	has err "@$PWD/deeper/sum.afdo.flags\$"
	same "$(tail -n +2 deeper/sum.afdo.flags)" "$(tail -n +2 app.afdo.flags)"
	lacks deeper/sum.afdo.flags no-unroll-loops
	rm app.afdo
	gcc -O3 @deeper/sum.afdo.flags -c library.c
	is_hot library.o library_work

	run 0 perf-autofdo merge --format llvm -o other.prof deeper/sum.afdo
	has other.prof.flags '^-fprofile-sample-use=/.*/other.prof$'
	lacks other.prof.flags param
	run 0 perf-autofdo merge --gcc 12 -o usual.afdo other.prof
	has usual.afdo.flags '^-fno-unroll-loops$'
}

only_beside_files() {
	record_with gcc -O2
	rm ./*.flags
	run 0 perf-autofdo convert -o -
	run 0 perf-autofdo merge -o /dev/stdout app.afdo
	run 0 "$BUILD/compat/create_gcov" --binary app --profile perf.data --gcov app.gcov
	same "$(find . /dev/ -maxdepth 1 -name '*.flags')" ''
	mkdir app.afdo.flags
	run 0 perf-autofdo convert
	has err 'warning: .*app.afdo.flags'
}

test_case GCC same_as_printed gcc afdo
test_case Clang same_as_printed clang prof
test_case 'with LTO it has the options for the link' link_gets_its_options
test_case 'merge carries the flags over' merge_carries_flags
test_case 'a stream gets none' only_beside_files
