#!/bin/bash
# autofdo: optimize stacks LTO, instrumented PGO and BOLT, and build repeats them
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

need_long
need gcc jq objdump
need_zydis

# staged_project FOLDER: the program links an archive. Each new build scores 10% more than the last,
# but for the one whose number is in ./loser.
staged_project() {
	project "$1"
	cat >Makefile <<-'EOF'
		app: main.o libwork.a
		@$(CC) -O2 -Werror $(LDFLAGS) -o $@ main.o -L. -lwork -ldl
		libwork.a: library.o
		@rm -f $@ && ar rc $@ library.o
		%.o: %.c
		@$(CC) -O2 -Wall -Werror $(CFLAGS) -c $(CURDIR)/$<
	EOF
	sed -i 's/^@/\t/; s/$(CURDIR)\/$</"&"/' Makefile
	echo 'int tiny(void) { return 1; }' >>library.c
	sed -i 's/^int main/int tiny(void);\n&/; s/state = library_work(main_work(state))/& + tiny()/' main.c
	cat >bench <<-'EOF'
		sum=$(cksum <"${1:-app}")
		grep -qsx "$sum" seen || echo "$sum" >>seen
		grep -nx "$sum" seen | awk -F: -v loser="$(cat loser)" '{ print $1 == loser ? 1 : 1.1 ^ $1 }'
	EOF
	echo 0 >loser
}

stack() {
	optimize 0 app './app 300' --bench 'sh bench' --test './app' "$@"
}

recipe() {
	same "$(jq -r .recipe out)" "$1"
}

# Only LTO can inline this call.
has_lto() {
	! objdump -d app | grep 'call.*<tiny>' >/dev/null
}

# same_code_elsewhere COMMAND...: a clean build in another folder gives the code of ./app.
same_code_elsewhere() {
	objcopy -O binary -j .text app expected
	mkdir "$PWD again"
	cp -r Makefile ./*.[ch] autofdo expected "$PWD again"
	cd "$PWD again"
	run 0 as_user perf-autofdo build --strict -- "$@"
	objcopy -O binary -j .text app got
	cmp got expected
}

# lto COMPILER OTHER_COMPILER VARIANT
lto() {
	need "$1"
	staged_project "lto $1"
	stack --build "make CC=$1 LDFLAGS=-Wl,--dependency-file=app.d"
	recipe "$3+lto"
	lacks err warning:
	has_lto
	has app.d ' .*libwork\.a'
	lacks app.d 'ltrans|lto-llvm|perf-autofdo\.'
	for linker in bfd gold; do
		"$2" -o other -fuse-ld=$linker main.o libwork.a -ldl
		same "$(./other)" "$(./app)"
	done
	run 0 perf-autofdo export -o exported
	has exported/env.sh 'flto'
	same_code_elsewhere make CC="$1"
}

lto_of_gcc() {
	need_gcc 14
	lto gcc "$GCC" profile
	cp libwork.a first.a
	rm ./*.o
	build 0 make
	cmp libwork.a first.a
	# The link does not have these options, and must not generate the code without them.
	rm ./*.o
	build 0 make CFLAGS=-mharden-sls=all
	has <(objdump -d --disassemble=main app) int3
	rm ./*.o
	build 0 make CFLAGS=-fzero-call-used-regs=all-gpr
	has <(objdump -d --disassemble=library_work app) 'xor +%r11d,%r11d'
}

lto_needs_a_test_and_a_gain() {
	staged_project 'no lto'
	optimize 0 app './app 300' --bench 'sh bench'
	recipe profile
	has err "stage 'lto' is not tried, as it needs a --test"
	optimize 1 app './app 300' --variant lto
	has err 'needs a --test'

	rm -r autofdo seen
	echo 3 >loser
	stack
	same "$(jq -c '[.variants[] | [.recipe, .verdict]]' out)" '[["profile","kept"],["profile+lto","slower"]]'
	has err 'profile\+lto +0\.909 +slower'
	run 1 has_lto
}

# objcopy changes only the machine code of a fat object, which LTO does not use.
lto_keeps_exports() {
	staged_project exports
	echo 'int exported(void) { return 1; }' >>library.c
	stack --build 'gcc -O2 -c main.c library.c && objcopy --redefine-sym exported=renamed library.o &&
		gcc -O2 -rdynamic -o app main.o library.o -ldl'
	recipe profile
	has err "the build 'lto' is dropped: .*app does not export the symbol renamed"
	has <(nm -D app) ' T renamed$'

	rm -r autofdo seen
	for binding in globl weak; do
		printf '.%s marked\n.type marked, %%function\nmarked:\n' $binding | as --noexecstack -o $binding.o
	done
	stack --build 'gcc -O2 -c main.c library.c && gcc -O2 -rdynamic -o app main.o library.o -ldl \
		$(if readelf -SW library.o | grep -q lto_; then echo weak.o; else echo globl.o; fi)'
	recipe profile
	has err "the build 'lto' is dropped: .*app does not export the symbol marked"

	# A weak symbol may become strong, as GCC makes those of inline functions.
	rm -r autofdo seen
	stack --build 'gcc -O2 -c main.c library.c && gcc -O2 -rdynamic -o app main.o library.o -ldl \
		$(if readelf -SW library.o | grep -q lto_; then echo globl.o; else echo weak.o; fi)'
	recipe profile+lto
}

direct_calls() {
	staged_project direct
	echo 'unsigned int outer(unsigned int state) { return library_work(state) + 1; }' >>library.c
	sed -i 's/library_work/outer/; s/^int main/unsigned int outer(unsigned int);\n&/' main.c
	local command='gcc -O2 -fPIC -shared -o libwork.so library.c && gcc -O2 -o app main.c ./libwork.so -ldl'
	stack --variant direct-calls --build "$command" --bench 'sh bench libwork.so'
	recipe profile+direct-calls
	lacks <(objdump -d libwork.so) 'library_work@plt'

	echo 'unsigned int library_work(unsigned int state) { return state; }' >>main.c
	optimize 1 app './app 300' --variant direct-calls --build "$command" --test ./app \
		--bench './app; sh bench libwork.so'
	has err 'both libwork.so and app define library_work'
}

instrumented_by_gcc() {
	staged_project 'counted gcc'
	echo 'int untrained(int x) { return x / 7; }' >>library.c
	stack --variant instrumented --build 'make CFLAGS="-g -fdump-ipa-profile"'
	recipe profile+instrumented
	has err 'From samples alone, .* was .profile., at about 1.100'
	has library.c.*.profile 'Profile feedback for function is available'
	same "$(find . -name '*.gcda')" ''
	# Code that is compiled for speed multiplies instead.
	lacks <(objdump -d --disassemble=untrained app) '[is]div'
	same_code_elsewhere make

	# An edited file goes back to the sampled profile, which follows edits.
	sed -i 's/^unsigned int library_work/int added(void) { return 1; }\n&/' library.c
	rm ./*.o
	run 3 as_user perf-autofdo build --strict -- make CFLAGS=-g
	has err 'cannot use instrumented counts in an edited file, so code with [1-9][0-9]\.[0-9]% of the counts'
	lacks err 'still apply'
	has <(readelf --debug-dump=info library.o) fauto-profile
	has <(readelf --debug-dump=info main.o) fprofile-use

	# New counts take the place of those even if they only tie. The samples alone would lose.
	cat >tying <<-'EOF'
		readelf --debug-dump=info app >producers
		if grep -q fprofile-use producers; then echo 3; elif grep -q fauto-profile producers; then echo 2; else echo 1; fi
	EOF
	stack --variant instrumented --build 'make CFLAGS=-g' --bench 'sh tying'
	run 0 as_user perf-autofdo build --strict -- make CFLAGS=-g
}

# without_bolt STATUS COMMAND...: with a PATH that has all else.
without_bolt() {
	mkdir -p "$TMP/bin"
	ln -sf /usr/bin/* "$TMP/bin"
	rm -f "$TMP"/bin/llvm-bolt*
	run "$1" as_user env PATH="$TMP/.bin:$BUILD:$TMP/bin" "${@:2}"
}

# full COMPILER VERDICTS
full() {
	need "$1" llvm-bolt-19
	staged_project "full $1"
	stack --effort full --build "make CC=$1 CFLAGS='-g -grecord-gcc-switches'"
	lacks err warning:
	same "$(jq -c '[.variants[] | .name + " " + .verdict]' out)" "$2"
	has <(readelf -SW app) '\.bolt\.org\.text'

	# The binary keeps its protections, and survives a packager's tools.
	for tool in true strip 'strip -g'; do
		cp app packaged
		$tool packaged 2>complaints
		lacks complaints .
		same "$(./packaged)" "$(./app)"
		readelf -lW packaged >headers
		has headers 'GNU_STACK .* RW '
		has headers GNU_RELRO
		lacks headers 0x200000$
	done
	same_code_elsewhere make CC="$1"

	without_bolt 0 perf-autofdo build --json -- make -s CC="$1"
	has err 'llvm-bolt is not installed'
	same "$(jq -c .faults out)" '["omitted-stage"]'
	lacks <(readelf -SW app) bolt
	has_lto

	rm app
	run 0 as_user perf-autofdo build --symbols symbols -- make CC="$1" LDFLAGS=-s
	rm app
	build 0 make CC="$1" LDFLAGS=-s
	has <(readelf -SW app) '\.bolt\.org\.text'
	lacks <(readelf -SW app) '\.symtab'
	./app >/dev/null
}

# The sixth build scores 1.1 to the fifth power over the first, whichever builds it raced on the way.
a_middle_stage_loses() {
	need llvm-bolt-19
	staged_project 'middle loser'
	echo 3 >loser
	stack --effort full --build "make CFLAGS='-g -grecord-gcc-switches'"
	same "$(jq -c '[.variants[] | .name + " " + .verdict]' out)" \
		'["profile beaten","lto slower","instrumented beaten","inlining beaten","bolt kept"]'
	recipe profile+instrumented+inlining+bolt
	same "$(jq '.speedup * 1000 | round' out)" 1611
	cp app winner
	rm app ./*.[oa]
	build 0 make CFLAGS='-g -grecord-gcc-switches'
	cmp app winner
}

# uneven_third_build FACTOR: that build scores as the second does, times an awk expression of the number of its run, n.
uneven_third_build() {
	echo 0 >runs
	cat >uneven <<-EOF
		score=\$(sh bench)
		sleep 0.02
		[ "\$score" = 1.331 ] || exec echo "\$score"
		echo \$((\$(cat runs) + 1)) >runs
		awk -v n="\$(cat runs)" 'BEGIN { print 1.21 * ($1) }'
	EOF
}

# Ten pairs cannot outweigh the two that it loses, but thirteen do.
a_race_of_stages_goes_on() {
	staged_project 'goes on'
	uneven_third_build 'n == 3 || n == 4 ? 0.99 : 1.03'
	stack --bench 'sh uneven'
	recipe profile+lto
	has err "'lto' is 1.030 times as fast as 'profile' .*from 13 pairs"
}

# third_build_stays FACTOR VERDICT NEXT_RECIPE OPTION...
third_build_stays() {
	staged_project "stays $2"
	uneven_third_build "$1"
	without_bolt 0 perf-autofdo optimize --json --effort full --train './app 300' --train-time 1 \
		--race-time 0.1 --metric higher --bench 'sh uneven' "${@:4}"
	same "$(jq -r '.variants | [.[1].verdict, .[2].recipe, .[2].against] | join(", ")' out)" "$2, $3, profile"
}

# omits_bolt REASON SETTING...: with those settings of make's, `build` leaves the binary as it was linked.
omits_bolt() {
	rm -f app ./*.o
	run 3 as_user perf-autofdo build --strict -- make "${@:2}"
	has err "app lacks a stage of the result: .*$1"
	lacks <(readelf -SW app) bolt
	./app >/dev/null
}

bolt_spares_what_it_breaks() {
	need llvm-bolt-19 ld.gold
	staged_project spared
	stack --variant bolt
	recipe profile+bolt
	omits_bolt 'linked statically' LDFLAGS=-static
	omits_bolt 'packed relocations' LDFLAGS=-Wl,-z,pack-relative-relocs
	omits_bolt 'needs a link by' LDFLAGS=-fuse-ld=gold
	omits_bolt 'mharden-sls' CFLAGS=-mharden-sls=all
	sed -i 's/^int tiny/static int one(void) { return 1; }\nstatic void *choose(void) { return one; }\nint tiny(void) __attribute__((ifunc("choose")));\nint unused/' library.c
	omits_bolt 'indirect functions'
}

bolt_after_lld() {
	need clang-19 ld.lld-19 llvm-bolt-19
	staged_project lld
	stack --variant bolt --build 'make CC=clang-19 LDFLAGS=-fuse-ld=lld'
	recipe probes+bolt
	has <(readelf -SW app) '\.bolt\.org\.text'
	has <(readelf -lW app) 'GNU_STACK .* RW '
}

# The library is never sampled, so none of its code is instrumented. Its link still gets the runtime.
instrumented_by_clang() {
	need clang-19
	staged_project 'counted clang'
	echo 'int idle(void) { return 1; }' >idle.c
	echo mine >default.profraw
	stack --variant instrumented --build 'clang-19 -O2 -fPIC -c idle.c && clang-19 -shared -o libidle.so idle.o &&
		make CC=clang-19 LDFLAGS="-Wl,--no-as-needed ./libidle.so"'
	recipe probes+instrumented
	same "$(cat default.profraw)" mine
}

# Each handler of an interpreter gets its own jump, whichever counts it is built with.
computed_gotos_of_clang_19() {
	need clang-19
	[ "$(uname -m)" = x86_64 ] || skip 'reads x86 code'
	staged_project gotos
	{
		echo "unsigned int dispatch(unsigned int state) { static void *const ops[] = { $(printf '&&op%d, ' {0..31}) &&end };"
		echo 'unsigned char code[90001], *pc = code; for (int i = 0; i < 90000; i++) code[i] = (state + i / 3) % 32;'
		echo 'code[90000] = 32; goto *ops[*pc++];'
		for op in {0..31}; do
			echo "op$op: state = state * (69069 + 8 * $op) ^ $op; goto *ops[*pc++];"
		done
		echo 'end: return state; }'
	} >>library.c
	sed -i 's/^int main/unsigned int dispatch(unsigned int);\n&/; s/main_work(state))/main_work(dispatch(state)))/' main.c
	jumps() { objdump -d app | grep -cE 'jmp +\*[(%]'; }
	make CC=clang-19
	holds "$(jumps) < 8"
	optimize 0 app './app 300' --bench 'sh bench' --build 'make CC=clang-19'
	holds "$(jumps) >= 32"

	rm -r autofdo seen
	without_bolt 0 perf-autofdo optimize --json --effort full --train './app 300' --train-time 1 \
		--race-time 0.1 --metric higher --bench 'sh bench' --test './app 1' --build 'make CC=clang-19'
	has <(jq -r .recipe out) '^probes\+lto\+instrumented'
	holds "$(jumps) >= 32"
}

# With a profile and -flto, GCC 12 crashes on the constructor in lambda.cc.
lto_spares_a_file() {
	need g++
	staged_project lambda
	cat >lambda.cc <<-'EOF'
		#warning shown
		static volatile unsigned int sink;
		struct Holder { template <class F> Holder(F &&f) { sink = f(sink); } };
		extern "C" unsigned int hold(unsigned int state)
		{
			for (int i = 0; i < 100000; i++)
				Holder holder([](unsigned int x) { return x * 3 + 1; });
			return state;
		}
	EOF
	sed -i 's/^int main/unsigned int hold(unsigned int);\n&/; s/main_work(state))/main_work(hold(state)))/' main.c
	local command='g++ -O2 -c lambda.cc && gcc -O2 -c main.c library.c && gcc -O2 -o app main.o library.o lambda.o -ldl'
	stack --build "$command"
	recipe profile+lto
	has_lto
	[ "$(g++ -dumpversion)" != 12 ] || lacks <(readelf -SW lambda.o) '\.lto_'
	has <(readelf -SW main.o) '\.lto_'
	build 0 sh -c "$command"
	same "$(grep -c 'warning: #warning shown' err)" 1
	lacks err 'bug report'

	echo 'int wrong = undeclared;' >>lambda.cc
	build 1 sh -c "$command"
	same "$(grep -c 'error: .*undeclared' err)" 1
}

# weak_library FOLDER: ./user overrides a weak function that the library calls, and prints which of the two ran.
weak_library() {
	staged_project "$1"
	echo '__attribute__((weak)) int hook(void) { return 1; } int ask(void) { return hook(); }' >hook.c
	echo 'unsigned int library_work(unsigned int); int tiny(void);
		unsigned int outer(unsigned int state) { for (int i = 0; i < 100000; i++) state = state * 7 + tiny(); return library_work(state); }' >outer.c
	sed -i 's/library_work/outer/; s/^int main/unsigned int outer(unsigned int);\n&/' main.c
	cat >Makefile <<-'EOF'
		app: main.c libwork.so; gcc -O2 -o $@ main.c ./libwork.so -ldl
		libwork.so: library.o outer.o libhook.a; gcc -O2 $(MORE) -shared -o $@ library.o outer.o -u ask libhook.a
		libhook.a: hook.o; ar rc $@ $^
		%.o: %.c; gcc -O2 -fPIC $(MORE) -c $<
	EOF
	make -s
	echo 'int printf(const char *, ...), ask(void); int hook(void) { return 2; } int main(void) { printf("%d", ask()); }' |
		gcc -o user -x c - -x none ./libwork.so
}

# The third build, with LTO alone, loses.
lto_with_direct_calls() {
	weak_library weak
	echo 3 >loser
	without_bolt 0 perf-autofdo optimize --json --effort full --train './app 300' --train-time 1 \
		--race-time 0.1 --metric higher --bench './app >/dev/null; sh bench libwork.so' --test ./app
	has <(jq -r .recipe out) '^profile\+lto\+direct-calls'
	lacks <(objdump -d libwork.so) 'call.*<tiny'
	has <(nm -D libwork.so) ' W hook$'
	same "$(./user)" 2

	build 0 gcc -O2 -fPIC -shared -o libwork.so library.c outer.c hook.c
	same "$(./user)" 2

	run 0 perf-autofdo export -o pgo
	has err "'direct-calls' is left out"
	run 0 sh -ec '. pgo/env.sh; make -B MORE="$CFLAGS"'
	has <(readelf -SW hook.o) gnu.lto_
	same "$(./user)" 2

	rm ./*.o
	run 3 as_user perf-autofdo build --strict -- make MORE=-flto
	has err "libwork.so lacks a stage of the result: with the project's own -flto"
	same "$(./user)" 2
}

lto_with_the_projects_direct_calls() {
	weak_library 'own direct'
	stack --build 'make MORE=-fno-semantic-interposition' --bench 'sh bench libwork.so'
	recipe profile+lto
	same "$(./user)" 2
}

# omits_lto COMPILER LINKER_OPTION...: those linkers accept fat objects, but do no LTO with them.
omits_lto() {
	local option
	need "$1" ld.lld-14 ld.lld-19 ld.mold
	staged_project "omitted $1"
	stack --build "make CC=$1"
	has_lto
	for option in "${@:2}"; do
		rm app
		run 3 as_user perf-autofdo build --strict -- make CC="$1" LDFLAGS="$option"
		has err 'app lacks a stage of the result: its linker does no LTO'
		run 1 has_lto
	done
	rm -r autofdo seen app
	stack --build "make CC=$1 LDFLAGS=$2"
	has err "the build 'lto' is dropped: .*its linker does no LTO"
}

# The winner scores less at the end than in the race that chose it, and the later builds a little less still.
the_table_adds_up() {
	staged_project table
	cat >fading <<-'EOF'
		score=$(sh bench)
		[ "$(wc -l <seen)" -ge 4 ] || exec echo "$score"
		case $score in 1.1) echo 1.1 ;; 1.331) echo 1.3 ;; *) echo 1.29 ;; esac
	EOF
	without_bolt 0 perf-autofdo optimize --json --effort full --train './app 300' --train-time 1 \
		--race-time 0.1 --metric higher --bench 'sh fading' --build "make CFLAGS='-g -grecord-gcc-switches'"
	same "$(jq -c '[.variants[1, 2] | [.verdict, (.over_plain * 1000 | round)]]' out)" '[["kept",1182],["slower",1173]]'
}

propeller_on_our_lto() {
	need clang-19
	staged_project propeller
	cp "$PROGRAMS/layout/paths.c" .
	echo 'app: paths.o; clang-19 -o $@ $^
paths.o: paths.c; clang-19 -O2 -c $<' >Makefile
	echo 4 >loser
	without_bolt 0 perf-autofdo optimize --json --effort full --train './app 50000000' --train-time 1 \
		--race-time 0.1 --metric higher --bench 'sh bench' --test './app 1'
	has <(jq -r .recipe out) '^probes\+lto(\+inlining)?\+propeller$'
	has err "stage 'bolt' is not tried, as llvm-bolt is not installed"
	has <(objdump -d --disassemble=choose.cold app) 'call.*<never>'
}

test_case 'LTO by GCC leaves an archive that another GCC can link' lto_of_gcc
test_case 'LTO by Clang leaves an archive that GCC can link' lto clang-19 gcc probes
test_case 'LTO needs a test, and must win' lto_needs_a_test_and_a_gain
test_case 'LTO must not change what is exported' lto_keeps_exports
test_case 'LTO is tried again with direct calls, and a weak function can still be overridden' lto_with_direct_calls
test_case "also if the project's own flags make the calls direct" lto_with_the_projects_direct_calls
test_case 'a linker that does no LTO for GCC is named' omits_lto gcc -fuse-ld=lld
test_case 'and one that does none for Clang' omits_lto clang-19 -fuse-ld=mold --ld-path=/usr/bin/ld.lld-{14,19}
test_case 'a file on which GCC crashes with LTO is compiled without' lto_spares_a_file
test_case 'a library calls itself directly, unless it is interposed' direct_calls
test_case "GCC's counts apply in another folder, and give way after an edit" instrumented_by_gcc
test_case "Clang's counts stay out of the project's folder" instrumented_by_clang
test_case "Clang 19's computed gotos stay apart" computed_gotos_of_clang_19
test_case 'every stage with GCC' full gcc \
	'["profile beaten","lto beaten","instrumented beaten","inlining beaten","bolt kept"]'
test_case 'every stage with Clang' full clang-19 \
	'["probes beaten","lto beaten","instrumented beaten","propeller beaten","bolt kept"]'
test_case 'the stages go on after one that loses, and build repeats the winner' a_middle_stage_loses
test_case "the losers' figures follow the winner's last one" the_table_adds_up
test_case 'a promising stage gets a longer race' a_race_of_stages_goes_on
test_case 'a stage whose gain is undecided stays under the next' \
	third_build_stays 'n % 2 ? 0.98 : 1.05' undecided profile+instrumented+inlining
test_case 'LTO that only ties is tried again with exact counts' \
	third_build_stays 1 'not faster' profile+lto+instrumented --test ./app
test_case 'BOLT leaves alone the binaries that it would break' bolt_spares_what_it_breaks
test_case 'BOLT takes a link by lld' bolt_after_lld
test_case "Propeller after our LTO, with GNU ld" propeller_on_our_lto
