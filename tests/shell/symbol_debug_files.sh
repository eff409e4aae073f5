#!/bin/bash
# autofdo: debug files are found by link, build id, cache and debuginfod, also after dwz
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/symbol.sh
. "$SRC/tests/shell/lib/symbol.sh"
need gcc objcopy objdump dwz "${SYMBOLIZER:-llvm-symbolizer}"

sources=("$PROGRAMS/annotate/counted.c" "$PROGRAMS/annotate/other.c")
id=ab12345678901234
gcc -O2 -g -Wl,--build-id=0x$id -o full "${sources[@]}"
check_stacks full
objcopy --only-keep-debug full debug
objcopy --strip-all full bare

# found_at PATH BINARY [SYMFS]: with the debug file at PATH, and only then, BINARY reads as before.
found_at() {
	local path=$1
	shift
	run 1 our_stacks "$@"
	has err 'has no debug information; install its debug file'
	install -D debug "$path"
	our_stacks "$@" >ours
	same_stacks ours theirs
	rm "$path"
}

found_at "root/usr/lib/debug/.build-id/ab/${id#ab}.debug" bare root
found_at "$PERF_BUILDID_DIR/.build-id/ab/${id#ab}/debug" bare
found_at "$PERF_BUILDID_DIR/.build-id/ab/${id#ab}/elf" bare
mkdir -p bin root/opt
objcopy --add-gnu-debuglink=debug bare bin/linked
found_at bin/debug bin/linked
found_at bin/.debug/debug bin/linked
cp bin/linked root/opt
found_at root/usr/lib/debug/opt/debug root/opt/linked root

from_debuginfod() {
	PATH=$PATH:/sbin ldconfig -p | grep libdebuginfod.so.1 >/dev/null || skip "needs libdebuginfod"
	DEBUGINFOD_URLS=file://$TMP/server DEBUGINFOD_CACHE_PATH=$TMP/fetched
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH
	install -D debug "server/buildid/$id/debuginfo"
	our_stacks bare >ours
	same_stacks ours theirs
	unset DEBUGINFOD_URLS
	run 1 our_stacks bare
}
test_case 'from debuginfod' from_debuginfod

# The debug file of another build is not used, with build ids or without.
for ids in sha1 none; do
	gcc -O1 -g -Wl,--build-id=$ids -o other "${sources[@]}"
	gcc -O2 -g -Wl,--build-id=$ids -o this "${sources[@]}"
	objcopy --only-keep-debug this this.dbg
	objcopy --strip-all --add-gnu-debuglink=this.dbg this
	run 0 our_stacks this
	objcopy --only-keep-debug other this.dbg
	run 1 our_stacks this
done

# As distributions ship it: what two debug files share is in a third.
for option in '' --dwarf-5; do
	store=root/usr/lib/debug
	mkdir -p "$store/.dwz" "$store/.build-id/ab"
	cp debug "$store/.build-id/ab/${id#ab}.debug"
	cp debug sibling
	dwz $option -m "$store/.dwz/common" -M /usr/lib/debug/.dwz/common sibling \
		"$store/.build-id/ab/${id#ab}.debug"
	our_stacks bare root >ours
	same_stacks ours theirs
	rm "$store/.dwz/common"
	run 1 our_stacks bare root
	has err 'part of its debug information in /usr/lib/debug/.dwz/common, which is missing'
done

# A kernel module is not linked: its code is laid out, and its debug information relocated.
gcc -O2 -g -fno-reorder-functions -r -o module.ko "${sources[@]}"
# llvm-symbolizer mixes up the symbols of different sections there: leave out the outermost name.
unnamed() {
	sed -E 's/[^ ]+( [0-9]+ [0-9]+ [0-9]+;)$/\1/'
}
instructions module.ko >addresses
their_stacks module.ko | unnamed >theirs
gzip module.ko
our_stacks module.ko.gz | unnamed >ours
same_stacks ours theirs

head -c 3000 full >short
run 1 our_stacks short
has err 'short is cut short'
run 1 our_stacks addresses
has err 'addresses is not an ELF file'
gcc -O2 -o plain "${sources[@]}"
run 1 our_stacks plain
has err 'plain has no debug information; add -g'
