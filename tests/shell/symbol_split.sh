#!/bin/bash
# autofdo: -gsplit-dwarf, from .dwo files and from a .dwp
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/symbol.sh
. "$SRC/tests/shell/lib/symbol.sh"
packer=$(command -v llvm-dwp-19 llvm-dwp | sed -n 1p) || true
need gcc clang objdump "${SYMBOLIZER:-llvm-symbolizer}" "${packer:-llvm-dwp}"

sources=("$PROGRAMS/shape/other.c" "$PROGRAMS/shape/counted.c")

for build in {gcc,clang}\ -gdwarf-{4,5}{,\ -ffunction-sections}; do
	rm -rf build moved app.dwp
	mkdir build moved
	$build -O2 -o whole "${sources[@]}"
	check_stacks whole
	(cd build && $build -O2 -gsplit-dwarf -c "${sources[@]}" && $build -o ../app other.o counted.o)
	our_stacks app >ours
	same_stacks ours theirs

	cp app build/*.dwo moved
	rm -r build
	our_stacks moved/app >ours
	same_stacks ours theirs

	"$packer" -o app.dwp moved/*.dwo
	our_stacks app >ours
	same_stacks ours theirs
done

rm app.dwp
run 1 our_stacks app
has err 'was built with -gsplit-dwarf, and (other|counted).dwo is missing; put that file, or app.dwp, beside it'
(cd moved && gcc -O1 -gdwarf-5 -gsplit-dwarf -c "${sources[1]}")
run 1 our_stacks moved/app
has err 'counted.dwo is from another build than moved/app'
