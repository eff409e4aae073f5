#!/bin/bash
# autofdo: -gsplit-dwarf, from .dwo files and from a .dwp
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/symbol.sh
. "$SRC/tests/shell/lib/symbol.sh"
packer=$(command -v llvm-dwp-19 llvm-dwp | sed -n 1p) || true
need gcc clang objdump "${SYMBOLIZER:-llvm-symbolizer}" "${packer:-llvm-dwp}"

sources=("$PROGRAMS/annotate/other.c" "$PROGRAMS/annotate/counted.c")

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

one_unit_lost() {
	# shellcheck source=lib/count.sh
	. "$SRC/tests/shell/lib/count.sh"
	gcc -O1 -g -gsplit-dwarf -fno-pic -fcf-protection=none -c "$PROGRAMS/count/marked.c"
	echo 'int lost(int x) { return x + 1; }' >lost.c
	gcc -O1 -g -gsplit-dwarf -c lost.c
	gcc -nostdlib -static -no-pie -Wl,-e,work -Wl,--build-id -o both marked.o lost.o
	use_marked both
	printf '%s\n' 'event branches branches=9' "$(mapped 1 7)" "sample 2 7 $(at top) times=5 $(turns)" \
		"sample 3 7 $(at top) times=5 $(stack again:lost lost:top)" | forge >perf.data
	rm lost.dwo
	same "$(counts)" "$(turned 5)"
	has err 'warning: the profile lacks 1 compilation unit, with [0-9]+% of what ran: .*lost.dwo is missing'
	rm marked.dwo
	run 1 perf-autofdo convert
	has err 'marked.dwo is missing'
}
test_case 'a missing .dwo costs only its own unit' one_unit_lost
