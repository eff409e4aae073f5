#!/bin/bash
# autofdo: after edits, counts follow their lines, and only a loss that matters is a warning
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"
# shellcheck source=lib/production.sh
. "$SRC/tests/shell/lib/production.sh"

# trained FOLDER [OPTION]...
trained() {
	checkout "$1"
	echo 'const char stamp[] = "Monday";' >stamp.c
	optimize 0 app './app 500' "${@:2}"
}

strictly() {
	run "$1" as_user perf-autofdo build --strict --json -- make
}

shift_lines() {
	sed -i '1a // One more line.
		/^unsigned int parse/{n;s/$/\n\t\/* Three\n\t * new\n\t * lines. *\//}
		s/state = state \* 22695477 + 1;/&\n\n/; s/sink ^= 3;/sink  ^=  3; \/\/ Reformatted./' work.c
}

# counts_follow NAME [OPTION]...: the compiler makes the same code of the same program.
counts_follow() {
	trained "$@"
	checkout "$1-shifted" "$TMP/$1"
	shift_lines
	sed -i 's/Monday/Tuesday/' stamp.c
	strictly 0
	lacks err warning:
	same "$(jq -c '.drift | [.lost, .moved > 0.5, .functions]' out)" '[0,true,[]]'
	same "$(code work.o)" "$(code "$TMP/$1/work.o")"

	mv work.c renamed.c
	strictly 0
	same "$(code renamed.o)" "$(code "$TMP/$1/work.o")"
}
test_case 'comments, a date stamp and a new file name change no code' counts_follow gcc

other_compiler() {
	need "$1"
	export CC=$1
	counts_follow "$(basename "$1")" --variant profile
}
test_case 'the same with Clang, by line' other_compiler clang-19

gcc_16() {
	need_long
	need_gcc 16
	other_compiler "$GCC"
}
test_case 'the same with GCC 16, which knows files' gcc_16

without_lines() {
	checkout old "$TMP/gcc"
	sed -i '/^lines\|\.lines /d' autofdo/manifest
	shift_lines
	strictly 3
	has err 'drifted: work.c has changed'
	same "$(jq .drift.lost out)" null
	[ "$(code work.o)" != "$(code "$TMP/gcc/work.o")" ] || fail 'this edit does not matter to GCC'
}
test_case 'a result without line hashes warns of any change' without_lines

exported() {
	checkout exported "$TMP/gcc"
	shift_lines
	run 0 perf-autofdo export -o files
	lacks err drifted
	# shellcheck source=/dev/null
	(CFLAGS=-O2 && . files/env.sh && make -s CFLAGS="$CFLAGS" work.o)
	same "$(code work.o)" "$(code "$TMP/gcc/work.o")"
}
test_case 'export moves the counts too' exported

makefile_default() {
	cd "$TMP/exported"
	rm work.o
	sed -i 's/^CFLAGS = .*/CFLAGS ?= -O2 -DOWN/' Makefile
	printf '#ifndef OWN\n#error the default is lost\n#endif\n' >>work.c
	printf 'outer:\n\t$(MAKE) work.o\n' >>Makefile
	run 0 sh -euc '. files/env.sh; make outer'
	same "$(code work.o)" "$(code "$TMP/gcc/work.o")"
}
test_case "its env.sh keeps a Makefile's own default flags" makefile_default

weighed() {
	local expected
	checkout weighed "$TMP/gcc"
	sed -i 's/sink -= 7/sink -= 8/; s/^unsigned int parse(unsigned int state)/unsigned int parse(unsigned state)/; s/2531011/1/' work.c
	strictly 0
	lacks err warning:

	expected=$(perf-autofdo merge -q --format llvm-text -o - autofdo/app.afdo |
		awk -F: '/^[^ ]/ { all += $2; own += $1 == "digest" ? $2 : 0 } END { print own / all }')
	sed -i 's/digest/summary/' ./*.[ch]
	strictly 3
	has err 'warning: the source has drifted: [0-9.]+% of the .* most of all in digest'
	same "$(jq -r '.faults[0], .drift.functions[0].symbol' out | xargs)" 'drift digest'
	holds "($(jq '.drift.functions[0].lost' out) - $expected) ^ 2 < 0.001 ^ 2"

	echo nonsense >>autofdo/app.afdo.lines
	strictly 1
	has err 'app.afdo.lines:[0-9]+: .*restore it'
}
test_case 'a loss is weighed by its counts' weighed

hot_main() {
	checkout hot-main
	rm work.c
	cat >main.c <<-'EOF'
		int main(void)
		{
		    volatile unsigned int s = 1;
		    for (long i = 0; i < 30000000; i++)
		        s = s % 97 ? s * 3 + i : s / 7 + i;
		    return 0;
		}
	EOF
	optimize 0 app ./app
	rm main.o
	strictly 0
	same "$(jq .with_profile out)" 1
}
test_case 'a hot main() counts as having got its profile' hot_main

dead_copies() {
	checkout dead "$TMP/gcc"
	shift_lines
	{ echo '#if 0' && cat "$TMP/gcc/work.c" && printf '#endif\n' && cat work.c; } >edited
	mv edited work.c
	strictly 0
	same "$(code work.o)" "$(code "$TMP/gcc/work.o")"

	sed 's/digest/summary/' work.c >new.c
	sed -i 's/digest/summary/' main.c work.h
	sed -i 's/^app:.*/app: main.o new.o stamp.o/' Makefile
	strictly 3
	has <(jq -r '.drift.functions[].symbol' out) '^digest$'
}
test_case 'a copy that is not compiled keeps no counts alive' dead_copies

# Which of two definitions is compiled depends on a macro, so `build` may only go by their conditions.
conditional_copies() {
	checkout conditional "$TMP/gcc"
	shift_lines
	mv work.c shifted
	{ echo '#ifdef OLD' && cat "$TMP/gcc/work.c" && printf '#define DONE\n#endif\n' && cat shifted; } >work.c
	strictly 0
	same "$(code work.o)" "$(code "$TMP/gcc/work.o")"

	{ echo '#ifdef OLD' && cat "$TMP/gcc/work.c" && echo '#else' && cat shifted && echo '#endif'; } >work.c
	strictly 3
	same "$(jq -c '[.drift.functions[].symbol] | sort' out)" '["digest","parse"]'

	sed 's/^\t\t\tsink += 13;/#ifdef OLD\n&\n#else\n\t\t\tsink += 14;\n#endif/' shifted >work.c
	run 0 as_user perf-autofdo build --json -- make
	same "$(jq -r '.drift.functions[].symbol' out)" digest
}
test_case 'a copy under a new #ifdef draws no counts' conditional_copies

other_folder() {
	checkout folders "$TMP/gcc"
	strictly 0
	mkdir debug
	cp ./*.[ch] Makefile debug
	run 3 as_user perf-autofdo build --strict --json -- make -C debug CFLAGS=-O0
	same "$(jq -r '.faults[]' out | grep -c no-profile)" 1
}
test_case "another build folder's profiles do not satisfy --strict" other_folder

gives_way() {
	checkout renewed "$TMP/gcc"
	sed -i 's/digest/summary/' ./*.[ch]
	strictly 3
	optimize 0 app './app 500'
	strictly 0
}
test_case 'a result that has drifted gives way in a tie' gives_way

# Such a line is what a compiler leaves when it gives an inlined call's code to the caller.
stray_line() {
	checkout stray
	sed -i 's/^\t\t\tsink += state;/#line 45\n&\n#line 15/' work.c
	optimize 0 app './app 500'
	sed -i 's/sink += 13/if (sink) sink--/; s/sink |= 9;/&\n/' work.c
	run 0 as_user perf-autofdo build --json -- make
	same "$(jq -r '.drift.functions[].symbol' out)" digest
}
test_case "a line beyond a function's end does not extend it" stray_line

by_probe() {
	need clang-19
	export CC=clang-19
	trained probes
	shift_lines
	sed -i 's/sink += 13/sink += 14/' work.c
	strictly 0
	same "$(jq .drift.lost out)" 0
	sed -i 's/sink += 14;/if (sink == 5) return 1;/' work.c
	strictly 3
	same "$(jq -r '.drift.functions[].symbol' out)" digest
}
test_case 'by probe, only new control flow is a loss' by_probe
