#!/bin/bash
# autofdo: optimize lays out the best build, with the project's own linker
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

need_long
need gcc jq objdump
need_zydis

# laid_out VARIANT BUILD: optimize in a new folder, where each new build scores more than the last.
laid_out() {
	cd "$(mktemp -d "$TMP/project.XXXXXX")" || exit
	chmod 755 .
	cp "$PROGRAMS/layout/paths.c" .
	cat >bench <<-'EOF'
		sum=$(cksum <app)
		grep -qsx "$sum" seen || echo "$sum" >>seen
		grep -nx "$sum" seen | cut -d: -f1
	EOF
	optimize 0 app './app 50000000' --variant "$1" --bench 'sh bench' --build "$2"
	lacks err warning:
	kept "$1"
	cp out out.optimize
	cp app winner
	rm -f app ./*.o
	build 0 sh -c "$2"
	cmp app winner
}

functions() {
	nm -n app | grep -Eo ' (main|choose|often|seldom|never|unused_.)$' | xargs
}

# function_order LINKER [FLAG]
function_order() {
	need "ld.$1"
	laid_out order "gcc -O2 ${2:-} -c paths.c && gcc -O2 ${2:-} -fuse-ld=$1 -o app paths.o"
	has <(functions) 'main choose often seldom'
	same "$(echo autofdo/app*)" 'autofdo/app.afdo autofdo/app.afdo.lines autofdo/app.afdo.order'
	has autofdo/manifest '^layout order app.afdo$'
}

other_linker_and_later_result() {
	need ld.gold
	function_order bfd
	sed -i 's/$/\r/' autofdo/app.afdo.order
	build 0 gcc -O2 -fuse-ld=gold -o app paths.c
	has <(functions) 'main choose often seldom'

	mv autofdo/app.afdo.order aside
	build 1 gcc -O2 -o app paths.c
	has err 'app.afdo.order.*restore it'
	mv aside autofdo/app.afdo.order

	optimize 0 app './app 50000000' --build 'gcc -O2 -g -o app paths.c' --bench 'sh bench'
	same "$(echo autofdo/app*)" 'autofdo/app.afdo autofdo/app.afdo.lines'
	lacks <(functions) 'main choose often seldom'
}

# propeller LINKER [FLAG]
propeller() {
	need clang-19 "ld.$1"
	laid_out propeller "clang-19 -O2 -Werror ${2:-} -c paths.c && clang-19 -O2 -Werror ${2:-} -fuse-ld=$1 -o app paths.o"
	same "$(jq -c '[.variants[].name]' out.optimize)" '["probes","propeller"]'
	has <(objdump -d --disassemble=choose.cold app) 'call.*<never>'
	has <(functions) 'main choose often'
}

shipped_with_map() {
	local command="clang-19 -O2 $1 -c paths.c && clang-19 -O2 $1 -fuse-ld=lld -o app paths.o"
	propeller lld "$1"
	run 0 as_user perf-autofdo build --symbols symbols -- sh -c "$command"
	same "$(objdump -d app | cksum)" "$(cp winner app && objdump -d app | cksum)"
	readelf -SW symbols/.build-id/*/*.debug >sections
	has sections llvm_bb_addr_map
}

layout_survives_edits() {
	propeller bfd
	sed -i 's|^NOINLINE void choose|/* A comment. */\n&|; s/argc > 1/argc > 1 \&\& *argv[1]/' paths.c
	build 0 clang-19 -O2 -o app paths.c
	has <(objdump -d --disassemble=choose.cold app) 'call.*<never>'

	# Its blocks may have other numbers now.
	sed -i 's/round > 0) {/round > 0 \&\& sink != 5) {/' paths.c
	build 0 clang-19 -O2 -o app paths.c
	has err 'the source has drifted'
	lacks <(nm app) 'choose\.cold'
	has <(functions) 'main choose often'
}

test_case 'function order, by GNU ld; then by another linker, and replaced' other_linker_and_later_result
test_case 'function order, by lld' function_order lld
test_case 'function order, by gold with -flto' function_order gold -flto
test_case 'only an edited function loses the order of its blocks' layout_survives_edits
test_case 'Propeller with ThinLTO' propeller lld -flto=thin
test_case '--symbols keeps the map of blocks, and changes no code' shipped_with_map -flto=thin
