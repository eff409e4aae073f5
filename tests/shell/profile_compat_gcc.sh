#!/bin/bash
# autofdo: the drop-ins serve GCC's bootstrap, and the short programs of its test suite
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"

need gcc make
need_perf_events
PATH=$BUILD/compat:$PATH

entries() {
	dump_gcov "$1" | sed -n "s/^$2:* total:[0-9]* head:\([0-9]*\).*/\1/p"
}

# short_program FLAG...
short_program() {
	need_zydis
	gcc -O2 -fno-ipa-icf -g "$@" -o short "$PROGRAMS/profile/short.c"
	run 5 gcc-auto-profile --all -m8 ./short
	same "$(cat out)" 300
	run 0 create_gcov --binary short --gcov short.afdo
	has err 'all the branches of the run'
	# A branch at which a long trace is split into two samples counts twice.
	holds "$(entries short.afdo before) == 300 || $(entries short.afdo before) == 301"
	holds "$(entries short.afdo after) == 7 || $(entries short.afdo after) == 8"
}
test_case 'a short program gets its exact counts' short_program
test_case 'a static one too' short_program -static

with_iostream() {
	need_zydis
	need g++
	g++ -O2 -fno-ipa-icf -g -include iostream -o short -x c++ "$PROGRAMS/profile/short.c"
	run 5 sh -c 'gcc-auto-profile ./short >/dev/null'
	run 0 create_gcov --binary short --gcov short.afdo
	holds "$(entries short.afdo _Z5afterv) == 7 || $(entries short.afdo _Z5afterv) == 8"
}
test_case 'so does one in C++ that prints to /dev/null' with_iostream

let_go() {
	need_zydis
	gcc -O2 -g -o short "$PROGRAMS/profile/short.c"
	for mode in trap:305 fork:300 read:365; do
		run 5 gcc-auto-profile ./short "${mode%:*}" <<<A
		same "$(cat out)" "${mode#*:}"
		run 1 perf-autofdo convert -e short-run --binary short
		has err 'no samples'
	done
}
test_case 'one that cannot be traced to its end runs unharmed, and leaves no trace' let_go

period() {
	# shellcheck source=lib/sim.sh
	. "$SRC/tests/shell/lib/sim.sh"
	run 0 on skylake gcc-auto-profile --all -c 10000000 --dry-run
	has out 'sample_period: 10000000,.*branch_sample_type'
	run 0 on no-pmu gcc-auto-profile --all --dry-run
	mv out usual
	run 0 on no-pmu gcc-auto-profile --all -m8 -c 5000 --dry-run
	same "$(cat out)" "$(cat usual)"
	run 0 on no-pmu gcc-auto-profile -e cpu-clock -c 500000 --dry-run
	has out 'sample_period: 500000,'
}
test_case '-c counts taken branches, and is no time for other methods' period

# These are the commands of GCC 14's Makefiles, with the example as each of the compilers.
bootstrap() {
	local app=$SRC/Documentation/examples/app.c
	mkdir stage1-gcc prev-gcc prev-libcpp gcc
	gcc -O0 -g -o stage1-gcc/cc1plus "$app"
	gcc -O1 -g -o stage1-gcc/lto1 "$app"
	gcc -O2 -g -o stage1-gcc/cc1 "$app"
	gcc -Os -g -o prev-gcc/cc1 "$app"
	printf '%s\n' 'done: ; ../stage1-gcc/cc1plus 2000000; ./cc1 3000000; touch done' >prev-gcc/Makefile
	printf '%s\n' 'all: ;' >prev-libcpp/Makefile
	cat >gcc/Makefile <<-'END'
		MAKEOVERRIDES =
		all: cc1.fda cc1plus.fda lto1.fda
		%.fda:
		> create_gcov -binary ../stage1-gcc/$* -gcov $*_gcc.fda -profile ../prev-gcc/$(PERF_DATA) -gcov_version 2
		> create_gcov -binary ../stage1-gcc/$* -gcov $*_libcpp.fda -profile ../prev-libcpp/$(PERF_DATA) -gcov_version 2
		> profile_merger $*_gcc.fda $*_libcpp.fda --output_file $@ -gcov_version 2
	END
	sed -i 's/^> /\t/' gcc/Makefile
	[ "$(gcc -dumpversion | cut -d. -f1)" -lt 16 ] || sed -i 's/-gcov_version 2/-gcov_version 3/' gcc/Makefile
	# The later rounds are those of a build that is resumed.
	for component in gcc libcpp gcc libcpp gcc; do
		(cd prev-$component && run 0 gcc-auto-profile --all -c 10000000 make CFLAGS_FOR_TARGET=-O2 TFLAGS=)
	done
	run 0 make -C gcc STAGEautofeedback_CFLAGS=-O2 PERF_DATA=perf.data
	lacks err 'error|Rebuild|enough'
	holds "$(dump_gcov gcc/cc1plus.fda | grep -c total:) > 0"
	same "$(entries gcc/cc1.fda '.*')$(entries gcc/lto1.fda '.*')" ''
	gcc -O2 -fauto-profile=gcc/lto1.fda -c "$app"

	run 255 create_gcov -binary stage1-gcc/lto1 -gcov none -profile prev-gcc/perf.data
	run 1 profile_merger gcc/lto1.fda --output_file none

	cp gcc/cc1plus.fda whole.fda
	mv prev-gcc/perf.data.earlier.{1,7}
	run 0 make -C gcc STAGEautofeedback_CFLAGS=-O2 PERF_DATA=perf.data cc1plus.fda -B
	cmp gcc/cc1plus.fda whole.fda
}
test_case 'a bootstrap that is resumed, with compilers that never ran' bootstrap

relinked() {
	local record=(gcc-auto-profile env CFLAGS_FOR_TARGET= TFLAGS=)
	local convert=(env STAGEautofeedback_CFLAGS= PERF_DATA=perf.data create_gcov -binary cc1 -gcov cc1.fda)
	mkdir relinked
	cd relinked
	gcc -O2 -g -Wl,--build-id=none -o cc1 "$SRC/Documentation/examples/app.c"
	run 0 "${record[@]}" ./cc1 3000000
	run 0 "${record[@]}" true
	run 0 "${convert[@]}"
	holds "$(dump_gcov cc1.fda | grep -c total:) > 0"
	touch -d '+1 minute' cc1
	run 0 "${convert[@]}"
	has err 'perf.data.earlier.1 is left out'
	lacks <(dump_gcov cc1.fda) total:
}
test_case 'a compiler with no build id gets no samples from before its last link' relinked
