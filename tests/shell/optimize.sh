#!/bin/bash
# autofdo: optimize keeps only a faster build, and build repeats it
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

need gcc make jq objdump
TRAIN='./app 400'

faster_build_is_kept() {
	project 'the project' Makefile
	make -s
	./app >expected
	optimize 0 app "$TRAIN" --test './app | cmp expected'
	lacks err warning:
	same "$(jq -c '[.kept, .speedup, .low, .high, .variants[0].verdict]' out)" \
		'["profile",1.25,1.25,1.25,"kept"]'
	has <(tail -n 3 err) '1\.250 times as fast .*1\.250 to 1\.250'
	has <(tail -n 2 err) 'Code size: [-+][0-9.]+%'
	has <(tail -n 1 err) 'build with: perf autofdo build -- make -j[0-9]+$'
	is_hot main.o main_work
	is_hot library.o library_work
	make -q
	same "$(echo autofdo/*)" 'autofdo/app.afdo autofdo/app.afdo.lines autofdo/manifest autofdo/measurement.json'
	lacks <(cat autofdo/*) "$TMP|/tmp/"
}

# copy FOLDER: enter a fresh checkout, which has the result of the first case.
copy() {
	project "$1" Makefile
	cp -r "$TMP/the project/autofdo" .
}

same_code_elsewhere() {
	copy elsewhere
	make -s
	build 0 make
	has err '2 of 2 compiler calls got a profile'
	lacks err warning:
	cmp app "$TMP/the project/app"
	build 0 make
	has err 'Nothing had to be compiled again'
	touch library.c
	make -s
	is_plain library.o library_work
	build 0 make
	has err '1 of 1 compiler calls'
	cmp app "$TMP/the project/app"
	make -sB
	cmp app "$TMP/the project/plain.copy"
}

new_profile_rebuilds() {
	copy renewed
	build 0 make
	printf 'main_work:1000:1\n 2: 1000\n' | perf-autofdo merge -q --gcc "$(gcc -dumpversion)" -o autofdo/app.afdo -
	build 0 make
	has err 'app.afdo is not the file that was measured'
	is_plain library.o library_work
}

drift_is_told() {
	copy drifted
	sed -i 's/$/\r/' autofdo/manifest library.c
	build 0 make
	lacks err warning:
	sed -i 's/state = state \*/state = 1 + state */' work.h
	touch library.c
	build 0 make
	has err 'warning: the source has drifted: .* most of all in churn'
	is_hot library.o library_work
	sed -i -E 's/ gcc [0-9.]+ / gcc 99.1.0 /' autofdo/manifest
	perf-autofdo merge -q --gcc 16 -o autofdo/app.afdo autofdo/app.afdo
	build 0 make
	has err 'warning: the compiler has changed: the profile was made with GCC 99\.1\.0'
	is_hot main.o main_work
}

any_suffix_is_rebuilt() {
	copy suffix
	printf 'library.sho: library.c\n\t$(CC) -O2 -c -o $@ $<\n' >Makefile
	make -s
	build 0 make
	is_hot library.sho library_work
}

calls_keep_their_meaning() {
	copy calls
	printf '\t.text\n' >start.s
	cp library.c conftest.c
	echo '-O2 -g -c "library.c"' >arguments
	build 0 sh -ec 'gcc @arguments -fpeel-loops -o own.o; gcc -c library.c -o unoptimized.o
		gcc -O2 -c start.s conftest.c; gcc -O2 -E library.c >library.i'
	has err '1 of 2 compiler calls got a profile'
	is_hot own.o library_work
	same "$(grep -aEo 'f(no-)?peel-loops' own.o | tail -n 1)" fpeel-loops
	is_plain unoptimized.o library_work
	is_plain conftest.o library_work
	build 7 sh -c 'exit 7'
}

damaged_result_is_refused() {
	copy damaged
	truncate -s 100 autofdo/app.afdo
	build 1 make
	has err "app.afdo.*run 'perf autofdo optimize' again"
	sed -i '$d' autofdo/manifest
	build 1 make
	has err 'manifest is cut short'
	rm -r autofdo
	build 1 make
	has err "run 'perf autofdo optimize' first"
	[ ! -e app ]
}

# plain_is_kept VERDICT OPTION...
plain_is_kept() {
	project "$1" Makefile
	optimize 0 app "$TRAIN" "${@:2}"
	same "$(jq -c '[.kept, .speedup, .variants[0].verdict]' out)" "[\"plain\",1,\"$1\"]"
	has err 'Kept the plain build'
	cmp app "$TMP/the project/plain.copy"
	is_plain main.o main_work
	same "$(echo autofdo/*)" 'autofdo/manifest autofdo/measurement.json'
	rm app
	build 0 make
	cmp app "$TMP/the project/plain.copy"
}

# fails MESSAGE OPTION...
fails() {
	optimize 1 app "$TRAIN" "${@:2}"
	has err "$1"
	diff -r autofdo "$TMP/the project/autofdo"
}

failures_say_why() {
	copy failures
	fails 'the plain build failed with exit status 3' --build 'seq 5000; exit 3'
	same "$(tail -n 1 err)" 5000
	fails 'no call of GCC.* cleans first' --build true
	fails 'does not optimize' --build 'make CFLAGS=-O0'
	fails 'the test of the plain build failed' --test 'echo wrong sum; false'
	has err '^wrong sum$'
	fails 'must hold one number' --bench 'echo 3 of 4'
	fails 'the training failed with exit status 4' --train 'echo no input; exit 4'
	has err '^no input$'
	fails 'next to no time' --train true --train-time 0.1
	lacks err 'A profile needs'
	fails 'A profile needs 50 samples, and app got [1-4]?[0-9] in .* --train-time' --train './app 5; sleep 0.2' --train-time 0.1
	make -s
	cmp app "$TMP/the project/plain.copy"
}

interruption_leaves_all_usable() {
	local status=0
	copy interrupted
	perf-autofdo optimize --train 'echo $$ >pid; exec sleep 600' 2>err &
	wait_for test -s pid
	kill -INT $!
	wait $! || status=$?
	same $status 130
	has err 'interrupted; autofdo is as it was'
	[ ! -d "/proc/$(cat pid)" ]
	diff -r autofdo "$TMP/the project/autofdo"
	cmp app "$TMP/the project/plain.copy"
	make -s
	lacks main.o debug_info
	cmp app "$TMP/the project/plain.copy"
}

dry_run_runs_nothing() {
	project dry CMakeLists.txt
	run 0 perf-autofdo optimize --dry-run --train 'build/app 1'
	has out '^1\. Configure: cmake -B build -DCMAKE_BUILD_TYPE=Release\. .*cmake --build build'
	has out '^3\. Train .*: build/app 1$'
	lacks out "stage 'lto'"
	run 0 perf-autofdo optimize --dry-run --train 'build/app 1' --test true
	has out "^6\. If the stage 'lto' suits"
	lacks out "stage 'bolt'"
	[[ ! -e build && ! -e autofdo ]]
	rm CMakeLists.txt
	run 1 perf-autofdo optimize --train ./app
	has err 'give the build command with --build'
	run 129 perf-autofdo optimize --train ./app input
	run 129 perf-autofdo optimize --train ./app --race-time soon
	run 129 perf-autofdo build
}

test_case 'a faster build is kept' faster_build_is_kept
test_case 'build gives the same code in another folder' same_code_elsewhere
test_case 'a new profile rebuilds everything' new_profile_rebuilds
test_case 'objects are rebuilt whatever their suffix' any_suffix_is_rebuilt
test_case 'changed sources and compilers are told' drift_is_told
test_case "the project's flags, checks and assembly are left alone" calls_keep_their_meaning
test_case 'a damaged result is refused' damaged_result_is_refused
test_case 'a slower build is not kept' plain_is_kept slower --metric lower
test_case 'a build that fails the test is not kept' plain_is_kept failed \
	--test "cmp app '$TMP/the project/plain.copy'"
test_case 'failures say why, and leave the result' failures_say_why
test_case 'Ctrl-C leaves the tree and the result usable' interruption_leaves_all_usable
test_case '--dry-run and wrong usage run nothing' dry_run_runs_nothing
