#!/bin/bash
# autofdo: build --symbols keeps each binary's debug information, and ships what the project would
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

need make gcc readelf objcopy jq

# stored FOLDER BINARY [SUFFIX]: the path of its file in a folder of symbols.
stored() {
	readelf -n "$2" | sed -En "s#.*Build ID: (..)(.*)#$1/.build-id/\1/\2${3:-.debug}#p"
}

# What a binary has of symbols, debug information and probes.
contents() {
	readelf -SW "$1" | sed -En 's/.* (\.symtab|\.debug_info|\.pseudo_probe) .*/\1/p' | sort | xargs
}

text() {
	objcopy -O binary -j .text "$1" text.bin
	cksum <text.bin
}

# ships_like_plain NAME MAKE_ARGUMENT...: the tree is built as usual first, so it is up to date.
ships_like_plain() {
	project "$1" Makefile
	make -s "${@:2}"
	cp app plain
	run 0 perf-autofdo build --symbols symbols --json -- make "${@:2}"
	same "$(jq -c '[.symbols, .stale]' out)" '[["app"],[]]'
	same "$(contents app)" "$(contents plain)"
	same "$(./app)" "$(./plain)"
	same "$(text "$(stored symbols app)")" "$(text app)"
	addr2line -e "$(stored symbols app)" "$(nm "$(stored symbols app)" | sed -n 's/ [Tt] main_work//p')" >line
	has line '(main\.c|work\.h):[0-9]'
	same "$(awk '$1 == "source" { print $2 }' "$(stored symbols app .sources)" | sort -u | xargs)" \
		'library.c main.c work.h'
}

with_gcc() {
	ships_like_plain "$@"
	same "$(text app)" "$(text plain)"
}
test_case 'no debug information is shipped unasked' with_gcc none
test_case 'a link that strips' with_gcc stripped 'CFLAGS=-O2 -g' LDFLAGS=-s
test_case 'a link that strips only debug information' with_gcc debug 'CFLAGS=-O2 -g' LDFLAGS=-Wl,-O1,-S
test_case 'LTO stays' with_gcc lto 'CFLAGS=-O2 -flto'

own_options() {
	with_gcc own "CFLAGS=-O2 -g3 -ffile-prefix-map=$TMP/own=/src"
	cmp app plain
}
test_case "the project's own -g and prefix map stay" own_options

mixed() {
	project mixed
	mkdir build
	cd build
	run 0 perf-autofdo build --symbols symbols -- sh -c \
		'gcc -O2 -c ../main.c && gcc -O2 -g -c ../library.c && gcc -o app main.o library.o -ldl'
	same "$(contents app)" '.debug_info .symtab'
}
test_case 'one source with -g is enough, also outside the folder' mixed

probes() {
	need clang-19
	ships_like_plain "$@" CC=clang-19
	same "$(contents "$(stored symbols app)")" '.debug_info .pseudo_probe .symtab'
}
test_case "Clang's probes are kept and not shipped" probes clang
test_case 'the same with -g' probes clang-g 'CFLAGS=-O2 -g'

new_folder() {
	cd "$TMP/none"
	run 0 perf-autofdo build --symbols other --json -- make
	same "$(jq .calls out)" 0
	cmp "$(stored other app)" "$(stored symbols app)"

	# A second release joins the first.
	sed -i 's/16/17/' library.c
	run 0 perf-autofdo build --symbols other -- make
	same "$(find other -name '*.debug' | wc -l)" 2
	run 3 perf-autofdo build --symbols other --strict -- make
	run 1 perf-autofdo build --symbols Makefile -- make
	has err Makefile
}
test_case 'a new folder is filled from a tree that is up to date' new_folder

split_dwarf() {
	need llvm-dwp
	project split Makefile
	run 0 perf-autofdo build --symbols symbols -- make 'CFLAGS=-O2 -g -gsplit-dwarf'
	same "$(contents app)" '.debug_info .symtab'
	has "$(stored symbols app .debug.dwp)" main_work
}
test_case 'split DWARF is collected' split_dwarf

rust() {
	need cargo
	project rust
	mkdir -p src
	cp "$PROGRAMS/optimize/steps.rs" src
	{ echo 'mod steps;' && cat "$PROGRAMS/optimize/main.rs"; } >src/main.rs
	printf '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[profile.release]\n%s\n' "$1" >Cargo.toml
	run 0 perf-autofdo build --symbols symbols -- cargo build --release --offline
	same "$(contents target/release/app)" "$2"
	same "$(contents "$(stored symbols target/release/app)")" '.debug_info .symtab'
	has "$(stored symbols target/release/app .sources)" '^source src/main\.rs '
}
test_case 'cargo strips' rust 'strip = true' ''
test_case 'cargo asks for no debug information' rust 'strip = false' .symtab

go_strips() {
	need_long
	need_go
	project go
	rm ./*.c ./*.cc
	cp "$PROGRAMS/optimize/main.go" .
	printf 'module example.org/app\n\ngo 1.21\n' >go.mod
	go build -trimpath -ldflags='-s -w' -o plain
	run 0 perf-autofdo build --symbols symbols -- go build -trimpath -ldflags='-s -w'
	cmp app plain
	same "$(contents "$(stored symbols app)")" '.debug_info .symtab'
	has "$(stored symbols app .sources)" '^source main\.go '
	same "$(readelf -SW "$(stored symbols app)" | grep ' \.text')" "$(readelf -SW app | grep ' \.text')"
}
test_case 'go strips' go_strips
