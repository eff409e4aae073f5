#!/bin/bash
# autofdo: optimize gives no false verdict
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

need_long
need gcc make jq objdump
TRAIN='./app 400'

# The program can tell whether it was built with a profile: GCC then moves main_work to .text.hot.
miscompiled() {
	project "$1" Makefile
	cat >>Makefile <<-EOF
		app: fault.o
		fault.o: main.o
		@if objdump -t main.o | grep -q text.hot; then fault='$2'; fi; \\
		echo "__attribute__((constructor)) void f(void) { \$\$fault; }" | \\
		\$(CC) -include stdlib.h -include stdio.h -x c -c -o \$@ -
	EOF
	sed -i 's/^@/\t/' Makefile
	ulimit -c 0
}

# is_dropped FAULT BENCHMARK MESSAGE [OPTION]...
is_dropped() {
	miscompiled "dropped $RANDOM" "$1"
	optimize 0 app "$TRAIN" --bench "$2; $TMP/score app 100 125" "${@:4}"
	same "$(jq -c '[.verdict, .kept, .variants[0].verdict]' out)" '["no gain","plain","failed"]'
	has err "is dropped: .*$3"
	cmp app plain.copy
}

other_output_passes_with_test() {
	miscompiled output 'putchar(42)'
	optimize 0 app "$TRAIN" --bench "./app; $TMP/score app 100 125" --test ./app
	kept profile
	has err 'prints something else .* passes the test'
}

test_sees_the_judged_build() {
	project check
	printf 'all:\n\tgcc -O2 -g main.c library.c -o app\ncheck: all\n\t! grep -q fauto-profile app\n' >Makefile
	optimize 0 app "make && $TRAIN" --test 'make check'
	same "$(jq -c '[.kept, .variants[0].verdict]' out)" '["plain","failed"]'
}

benchmark_may_build() {
	project rebuilding Makefile
	optimize 0 app "$TRAIN" --bench "make -sB && $TMP/score app 100 125"
	same "$(jq -c '[.kept, .speedup]' out)" '["profile",1.25]'
	is_hot main.o main_work
}

# each_run_gets_its_build BENCHMARK: the programs print 125 if their build had a profile, or else 100.
each_run_gets_its_build() {
	mkdir "$TMP/library"
	cd "$TMP/library"
	cp "$PROGRAMS"/optimize/{main.c,library.c,work.h} .
	cat >report.c <<-'EOF'
		#include <stdio.h>
		#include <string.h>
		#include <unistd.h>
		extern const char kind[];
		int main(void)
		{
		    char path[4096] = "";
		    readlink("/proc/self/exe", path, sizeof(path));
		    return access(path, X_OK) || (!IS_STATIC && strstr(path, "mirror")) || puts(kind) < 0;
		}
	EOF
	cat >build.sh <<-'EOF'
		gcc -O2 -fPIC -c library.c
		objdump -t library.o | grep -q text.hot && kind=125 || kind=100
		echo "const char kind[] = \"$kind\";" >kind.c
		gcc -shared -o libwork.so.1 library.o kind.c && ln -sf libwork.so.1 libwork.so
		gcc -O2 -o app main.c -L. -lwork -Wl,-rpath,'$ORIGIN' -ldl
		gcc -w -O2 -DIS_STATIC=0 -o report report.c -L. -lwork -Wl,-rpath,"$PWD"
		gcc -w -O2 -DIS_STATIC=1 -static -o static report.c kind.c
		install -D static ../prefix/static && ln -f ../prefix/static ../prefix/alias
	EOF
	optimize 0 app "$TRAIN" --build 'sh -e build.sh' --bench "$1"
	same "$(jq -c '[.kept, .speedup]' out)" '["profile",1.25]'
	holds "$(jq '.code_size / .plain_code_size' out) > 0.8"
	same "$(stat -c %h ../prefix/alias)" 2
	rm -r "$TMP/library" "$TMP/prefix"
}

# refuses MESSAGE OPTION...
refuses() {
	project "refused $RANDOM" Makefile
	cp /bin/true elsewhere
	optimize 1 app "$TRAIN" "${@:2}"
	has err "$1"
	[ ! -e autofdo ]
	is_plain main.o main_work
	lacks main.o debug_info
}

# A benchmark whose figure is noise of a kind that never decides: 100 and 200 by turns, against 141.
cat >"$TMP/noise" <<'EOF'
#!/bin/sh
cmp -s app plain.copy && exec echo 141
echo >>../turns
echo $((100 + 100 * ($(wc -l <../turns) % 2)))
EOF

# by-turn SCORE...: each build scores by the order in which it first ran.
cat >"$TMP/by-turn" <<'EOF'
#!/bin/sh
sum=$(cksum <app)
grep -qsx "$sum" seen || echo "$sum" >>seen
shift $(($(grep -nx "$sum" seen | cut -d: -f1) - 1))
echo "$1"
EOF
chmod +x "$TMP/noise" "$TMP/by-turn"

# The plain build scores 100 and the existing one 200. The new one scores 110, or 210 in one run of three.
cat >"$TMP/seldom-fast" <<'EOF'
score=$("${0%/*}/by-turn" 100 200 110)
[ "$score" != 110 ] || { echo >>runs; [ $(($(wc -l <runs) % 3)) != 0 ] || score=210; }
echo "$score"
EOF

undecided_run_goes_on() {
	local options=(--build 'echo >>../builds; make' --train "echo >>../trainings; $TRAIN" --bench 'sh ../bench')
	project undecided Makefile
	make -s
	cp app plain.copy
	echo "$TMP/noise" >../bench
	optimize 0 app "$TRAIN" "${options[@]}"
	same "$(jq -c '[.verdict, .kept, .variants[0].verdict, .variants[0].race_time_to_settle > 0]' out)" \
		'["undecided","plain","undecided",true]'
	has err "Undecided: 'profile' measured .* --race-time [0-9]+, should settle it"
	rm ../builds ../trainings
	echo "$TMP/score app 100 125" >../bench
	optimize 0 app "$TRAIN" "${options[@]}"
	same "$(jq -c '[.verdict, .resumed]' out)" '["faster",true]'
	[ ! -e ../trainings ]
	same "$(wc -l <../builds)" 1
	is_hot main.o main_work
}

# Two profiles of one program may well give the same code, so each build gets a number of its own.
BUILD_AS_NEW='echo >>../numbers; make LDFLAGS=-Wl,--defsym=number=$(wc -l <../numbers)'

# with_existing SCORES EXPECTED MESSAGE: the scores are those of the plain, existing and new builds.
with_existing() {
	project "existing $1" Makefile
	cp -r "$TMP/undecided/autofdo" .
	optimize 0 app "$TRAIN" --variant early --bench "$TMP/by-turn $1" --build "$BUILD_AS_NEW"
	same "$(jq -c '[.verdict, .kept, .existing.verdict]' out)" "$2"
	has err "$3"
	if [[ $2 = *'"kept"'* ]]; then
		diff -r autofdo "$TMP/undecided/autofdo"
	else
		has autofdo/manifest "^variant $(jq -r .kept out)"
	fi
	build 0 sh -c "$BUILD_AS_NEW"
	has out 'up to date'
}

# after_drift BENCHMARK EXPECTED MESSAGE: the verdicts are those of the existing and new builds.
after_drift() {
	project "drifted $RANDOM" Makefile
	cp -r "$TMP/undecided/autofdo" .
	sed -i 's/churn/stir/' ./*.[ch]
	optimize 0 app "$TRAIN" --bench "$1" --build "$BUILD_AS_NEW"
	same "$(jq -c '[.existing.verdict, .variants[0].verdict]' out)" "$2"
	has err "$3"
	[[ $2 != '["kept"'* ]] || diff -r autofdo "$TMP/undecided/autofdo"
}

broken_result_is_not_deleted() {
	project broken Makefile
	cp -r "$TMP/undecided/autofdo" .
	optimize 1 app "$TRAIN" --test '! objdump -t main.o | grep -q text.hot'
	has err 'the result in autofdo no longer works'
	diff -r autofdo "$TMP/undecided/autofdo"
	is_plain main.o main_work

	sed -i '4i <<<<<<< HEAD' autofdo/manifest
	optimize 1 app "$TRAIN" --metric lower
	has err 'a merge conflict'
	has autofdo/manifest '^variant profile'

	rm autofdo/manifest
	optimize 1 app "$TRAIN"
	has err 'is no part of a result'
}

kernel_time_is_named() {
	project kernel Makefile
	optimize 0 app "$TRAIN" --bench "dd if=/dev/urandom of=/dev/null bs=1M count=16 status=none; $TMP/score app 100 100"
	same "$(jq -r .verdict out)" 'no gain'
	has err "[0-9]+% of the benchmark's CPU time was in the kernel"
}

cpu_time_decides() {
	project real
	cp "$PROGRAMS/optimize/misjudged.c" .
	run 0 as_user perf-autofdo optimize --json --build 'gcc -O2 -o app misjudged.c' --train './app 100000' \
		--bench './app 10000' --train-time 1 --race-time 60
	same "$(jq -c '[.kept, .metric]' out)" '["profile","cpu"]'
}

# pairing COMMAND [OPTION]...: the benchmark ends with that command.
pairing() {
	project "pairing $RANDOM" Makefile
	run 0 as_user perf-autofdo optimize --train './app 200' --train-time 0.1 --race-time 0.1 \
		--bench "./app 5; $1" "${@:2}"
	lacks err warning:
}

# After the two first runs, each run waits for its partner. So the count of runs is even when one ends.
# shellcheck disable=SC2016 # the benchmark's shell expands these
runs_at_once() {
	pairing 'file=$(mktemp) && echo >$file && rm $file'
	lacks err 'in turns'
	pairing 'echo >>runs; [ $(wc -l <runs) -le 2 ] || { [ $(nproc) = 1 ] &&
		timeout 30 sh -c "until [ \$((\$(wc -l <runs) % 2)) = 0 ]; do sleep 0.01; done"; }' --race together
}

runs_in_turns() {
	pairing "$1"
	has err "in turns, .* as each run of it writes or uses $2"
}

test_case 'a crash behind a pipe' is_dropped 'abort()' './app | cat' 'app was killed by signal 6'
test_case 'an exit status that the command ignores' is_dropped 'exit(5)' './app >/dev/null' 'app ended with exit status 5'
test_case 'a crash that the test ignores' is_dropped 'abort()' true 'in the test, app was killed' --test './app; true'
test_case 'other output' is_dropped 'putchar(42)' ./app 'something else with this one'
test_case 'other output, with a test that passes' other_output_passes_with_test
test_case 'a test and a training that call make' test_sees_the_judged_build
test_case 'a benchmark that calls make' benchmark_may_build
test_case 'a shared library is raced' each_run_gets_its_build ./report
test_case 'a static program that is installed elsewhere is raced' each_run_gets_its_build 'env -i ../prefix/alias'
test_case 'a program that the benchmark copies is raced' each_run_gets_its_build 'cp static copy && ./copy'
test_case 'a library that the benchmark stages is raced' each_run_gets_its_build \
	'mkdir -p run; cp -u libwork.so run; LD_LIBRARY_PATH=run ./report'
test_case 'a figure in changing units' refuses "in 'ms' in one run and in 's'" \
	--bench "$TMP/score app 900ms 1.2s" --metric lower
test_case 'an edit of a source' refuses 'library.c has changed' --train "$TRAIN; echo >>library.c"
test_case 'an edit of a header' refuses 'work.h has changed' --train "$TRAIN; sed -i s/2000/200/ work.h"
test_case 'an edit of the Makefile' refuses 'Makefile has changed' --train "$TRAIN; sed -i s/O2/O3/ Makefile"
test_case 'a benchmark that uses another program' refuses 'neither runs nor reads' --bench './elsewhere; echo 1'
test_case 'an undecided run goes on' undecided_run_goes_on
test_case 'an existing result stays, against an equal' with_existing '100 125 125' '["no gain","profile","kept"]' 'autofdo is unchanged'
test_case 'a faster build replaces it' with_existing '100 125 150' '["faster","early","beaten"]' 'has been replaced'
test_case 'so does the plain build' with_existing '100 80 70' '["no gain","plain","slower"]' 'has been replaced'
test_case 'a drifted result gives way to an equal' after_drift "$TMP/by-turn 100 125 125" \
	'["drifted","kept"]' 'replaced, as it has drifted'
test_case 'but not to a build that loses a race of few pairs' after_drift \
	"$TMP/by-turn 100 200 110 | tee score; ! grep -qx 110 score || sleep 2" '["kept","slower"]' 'is unchanged'
test_case 'or that is mostly slower in an undecided one' after_drift \
	"sh $TMP/seldom-fast" '["kept","undecided"]' 'is unchanged'
test_case 'a result that fails or is damaged is not deleted' broken_result_is_not_deleted
test_case "the kernel's share is named" kernel_time_is_named
test_case 'CPU time decides on a real difference' cpu_time_decides
test_case 'both builds run at once, on one CPU' runs_at_once
test_case 'but not if the benchmark writes one file' runs_in_turns 'echo >result' '.*/result'
test_case 'or makes one folder' runs_in_turns 'mkdir work && rmdir work' '.*/work'
# shellcheck disable=SC2016 # the benchmark's shell expands it
test_case 'or names a file by the time' runs_in_turns 'echo >"out.$(date +%s%N)"' '.*/out'
