#!/bin/bash
# autofdo: recipes hold under link-time optimization
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/recipe.sh
. "$SRC/tests/shell/lib/recipe.sh"

need_long
need gcc

# gcc_links NAME BUILD
gcc_links() {
	enter "$1" recipe/{main,hot}.c
	keep app '' "$2"
	./app
}

# thin_lto NAME LINK: compile to bitcode, and link with that command.
thin_lto() {
	need clang-19 ld.lld-19 llvm-ar-19
	enter "$1" recipe/{main,hot}.c
	printf '%s\n' 'set -e' 'C="clang-19 -O2 -Werror"' 'L="$C -flto=thin -fuse-ld=lld -Wl,--fatal-warnings"' \
		'$C -flto=thin -c main.c hot.c' "$2" >build
	keep app '' 'sh build' --variant propeller
	has autofdo/manifest '^layout propeller'
	has <(nm app) 'step\.llvm\.[0-9]+\.cold$'
	has <(nm -n app | grep -Eo ' (_start|step.llvm.[0-9]+)$' | xargs) 'step.*_start'
}

edit_gets_no_stale_blocks() {
	thin_lto edited '$L main.o hot.o -o app'
	sed -i 's/state != 2000/state == 3000/' hot.c
	run 0 perf-autofdo build -- sh build
	has <(nm app) ' step'
	lacks <(nm app) 'step.*\.cold'
}

test_case 'GCC, with one file at -O0' gcc_links mixed \
	'gcc -O0 -flto -c main.c && gcc -O2 -flto -c hot.c && gcc -O2 -flto main.o hot.o -o app'
test_case 'GCC, with such an object in a call that also compiles' gcc_links compiling \
	'gcc -O0 -flto -c main.c && gcc -O2 -flto main.o hot.c -o app'
test_case 'GCC, with -fwhole-program' gcc_links whole \
	'gcc -O2 -flto -fwhole-program -c main.c hot.c && gcc -O2 -flto -fwhole-program main.o hot.o -o app'
test_case 'ThinLTO, with its cache' thin_lto cache '$L -Wl,--thinlto-cache-dir=cache main.o hot.o -o app'
test_case 'ThinLTO, from a library' thin_lto library 'llvm-ar-19 crs libhot.a hot.o; $L main.o -L. -lhot -o app'
test_case 'ThinLTO, from a thin archive' thin_lto thin \
	'mkdir -p lib; llvm-ar-19 crsT lib/hot.a hot.o; $L main.o lib/hot.a -o app'
test_case 'ThinLTO, with distributed back ends' thin_lto distributed '$L -Wl,--thinlto-index-only main.o hot.o
	for name in main hot; do $C -x ir $name.o -fthinlto-index=$name.o.thinlto.bc -c -o $name.native; done
	$C -fuse-ld=lld main.native hot.native -o app'
test_case 'ThinLTO, after an edit' edit_gets_no_stale_blocks
