#!/bin/bash
# autofdo: a result is not trusted, and leaves no path of ours behind
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/recipe.sh
. "$SRC/tests/shell/lib/recipe.sh"

need gcc make
enter first layout/paths.c
keep app 50000000 'gcc -O2 -o app paths.c' --variant order
optimized=$(code app)

copy() {
	cp -r "$TMP/first" "$TMP/$1"
	cd "$TMP/$1"
	rm app
}

unknown_flag() {
	copy flag
	sed -i 's/^profile .*/& -include stdio.h/' autofdo/manifest
	run 1 perf-autofdo build -- gcc -O2 -o app paths.c
	has err "manifest:[0-9]+: '-include' is not a flag that a result may give to GCC"
	[ ! -e app ]
}

order_is_only_names() {
	copy order
	printf '%s\n' 'x") } } INCLUDE missing.ld /*' 'INCLUDE(missing.ld)' '' '*' >>autofdo/app.afdo.order
	run 0 perf-autofdo build -- gcc -O2 -o app paths.c
	has err 'app.afdo.order is not the file that was measured'
	same "$(code app)" "$optimized"
}

crlf_checkout() {
	copy crlf
	sed -i 's/$/\r/' autofdo/{manifest,app.afdo.order,measurement.json} paths.c
	run 0 perf-autofdo build -- gcc -O2 -o app paths.c
	lacks err warning:
	same "$(code app)" "$optimized"
}

swapped_profile() {
	copy swapped
	printf 'other:1000:1\n 2: 1000\n' |
		perf-autofdo merge -q --gcc "$(gcc -dumpversion | cut -d. -f1)" -o autofdo/app.afdo -
	run 0 perf-autofdo build -- gcc -O2 -o app paths.c
	has err 'app.afdo is not the file that was measured'
}

# dependency_file LINKER OPTION
dependency_file() {
	need "ld.$1"
	copy "dependencies-$1"
	printf 'CFLAGS = -O2\napp: paths.o\n\tgcc -fuse-ld=%s %s -o $@ paths.o\n-include app.d\n' "$1" "$2" >Makefile
	run 0 perf-autofdo build -- make CC=gcc
	has <(nm -n app | grep -Eo ' (main|choose|often|seldom)$' | xargs) 'main choose often seldom'
	has app.d paths.o
	lacks app.d '/proc/|perf-autofdo'
	make -q
}

test_case 'a flag that we never write is refused' unknown_flag
test_case 'an order cannot hold a linker script' order_is_only_names
test_case 'a checkout with CRLF line ends is the same result' crlf_checkout
test_case 'a swapped profile is noticed' swapped_profile
test_case "GNU ld's dependency file" dependency_file bfd -Wl,--dependency-file=app.d
test_case "gold's dependency file" dependency_file gold -Wl,--dependency-file,app.d
test_case "lld's dependency file" dependency_file lld '-Xlinker --dependency-file -Xlinker app.d'
