#!/bin/bash
# autofdo: build rebuilds what is stale, and touches nothing else
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

need gcc make jq objdump

project first Makefile
optimize 0 app './app 400'
kept profile

# copy FOLDER: enter a fresh checkout, which has the result.
copy() {
	project "$1" Makefile
	cp -r "$TMP/first/autofdo" .
}

# state FILE...: all that must stay as it is.
state() {
	stat -c '%n %i %y %u %a %h' "$@"
	cksum "$@"
}

prebuilt_files_stay() {
	copy prebuilt
	echo 'int blob = 42;' | gcc -x c -c -o blob.o -
	touch -d 2020-01-01 blob.asm
	printf 'app: blob.o\nblob.o: blob.asm\n\t./vendor-as $< >$@\n' >>Makefile
	cp /bin/true tool
	make -s
	prepare_user
	state blob.o tool main.c >before
	build 137 sh -c 'kill -9 $PPID'
	build 0 make
	is_hot main.o main_work
	lacks err warning:
	state blob.o tool main.c | diff before -
}

updated_library_is_linked() {
	copy vendor
	echo 'app: libvendor.a' >>Makefile
	for version in 1 2; do
		echo "const char version[] = \"vendor-$version\"; __attribute__((constructor)) void f(void) {}" >"$TMP/v.c"
		gcc -c -o "$TMP/v.o" "$TMP/v.c"
		ar rc libvendor.a "$TMP/v.o"
		build 0 make LDFLAGS=-Wl,-u,version
		has app "vendor-$version"
	done
}

# An edit must not hide behind the date that a generated source is given.
generated_source_is_renewed() {
	copy generated
	mv library.c library.in
	printf 'library.c: library.in\n\tcp $< $@\n' >>Makefile
	make -s
	echo 'const char mark[] = "second edition";' >>library.in
	build 0 make
	has app 'second edition'
	is_hot library.o library_work
}

# rebuilds_with RULES: a tree that is up to date, and that we have never seen, gets its profile.
rebuilds_with() {
	copy "rules $RANDOM"
	printf '%b' "$1" >Makefile
	make -s
	build 0 make
	lacks err warning:
	has <(nm app) library_work
	has map '\.text\.hot.*\.o$'
	build 0 make
	has err 'Nothing had to be compiled again'
}

precompiled_header_is_rebuilt() {
	copy pch
	printf 'main.o library.o: work.h.gch\nwork.h.gch: work.h\n\t$(CC) $(CFLAGS) -o $@ $<\n' >>Makefile
	make -s
	build 0 make
	has out 'work.h.gch work.h'
}

stale_product_is_named() {
	copy stale
	gcc -O2 -c library.c
	ar rc libwork.a library.o
	mv library.o "$TMP"
	build 0 gcc -O2 -o app main.c -L. -lwork -ldl
	has err 'warning: the build ended without rebuilding libwork.a,'
	run 3 as_user perf-autofdo build --strict --json gcc -O2 -o app main.c libwork.a -ldl
	same "$(jq -c .faults out)" '["stale-products"]'
}

# make never looks at the program, and so does not rebuild one that we have not seen it make.
product_behind_a_stamp() {
	copy stamp
	printf 'all: main.o .built\n.built: main.c library.c\n\t$(CC) -O2 -g -o app $^ -ldl; sleep 0.01; touch $@\n' >Makefile
	make -s CFLAGS=-O2
	build 0 make CFLAGS=-O2
	has err 'warning: the build ended without rebuilding app,'
	rm -r .built autofdo
	optimize 0 app './app 400'
	has app fauto-profile
}

renamed_products_stay_current() {
	copy renamed
	printf '%%.o: %%.c\n\t$(CC) -O2 -c -o $@.tmp $< && mv $@.tmp $@\n' >>Makefile
	build 0 make
	run 0 as_user perf-autofdo build --strict make
	has err 'Nothing had to be compiled again'
}

command_runs_once() {
	copy once
	printf 'deploy: app\n\techo >>deployed\n' >>Makefile
	make -s
	build 0 make deploy
	same "$(wc -l <deployed)" 1
}

nothing_of_ours_stays() {
	copy traces
	mkfifo go
	cat >>Makefile <<-'EOF'
		package: app
		@env >environment; echo '$(LD_PRELOAD)' >>environment
		@cp -p main.c copy.c; tar cf package.tar main.c
		@sh -c 'cat go; sh -c env >later 2>&1; touch finished' >/dev/null 2>&1 & echo $$! >pid
	EOF
	sed -i 's/^@/\t/' Makefile
	make -s
	build 0 make package
	lacks environment 'perf-autofdo\.|PERF_AUTOFDO_SESSION|LD_PRELOAD'
	lacks <(as_user cat "/proc/$(cat pid)/environ") 'perf-autofdo\.|PERF_AUTOFDO_SESSION'
	same "$(stat -c %y copy.c)" "$(stat -c %y main.c)"
	tar df package.tar
	echo >go
	wait_for test -e finished
	lacks later 'perf-autofdo\.|PERF_AUTOFDO_SESSION|LD_PRELOAD'
}

# reaches COMMAND...
reaches() {
	need "$1"
	copy "through $1"
	build 0 "$@"
	is_hot main.o main_work
}

nested_build_only_runs() {
	copy nested
	build 0 sh -c 'perf-autofdo build -i elsewhere -- make'
	is_hot main.o main_work
}

# This compiler says that it is GCC, and drops the profile.
ignored_profile_is_noticed() {
	copy ignored
	cat >drop.c <<-'EOF'
		#include <string.h>
		#include <unistd.h>
		int main(int argc, char **argv)
		{
		    for (int i = 1; i < argc; i++)
		        if (strstr(argv[i], "-fauto-profile"))
		            argv[i] = "-pipe";
		    return execvp(argv[0] = "gcc", argv);
		}
	EOF
	gcc -o dropping-gcc drop.c
	# A function must be entered often for its place to show anything.
	printf '%s:9000:9000\n 1: 9000\n' main_work library_work |
		perf-autofdo merge -q --gcc "$(gcc -dumpversion)" -o autofdo/app.afdo -
	run 0 as_user perf-autofdo build --json make
	same "$(jq -c '[.with_profile, .reasons]' out)" '[2,{}]'
	run 0 as_user perf-autofdo build --json make -B CC=./dropping-gcc
	same "$(jq -c '[.with_profile, .reasons]' out)" '[0,{"not-applied":2}]'
}

summary_for_ci() {
	copy ci
	run 0 as_user perf-autofdo build --json --strict make
	same "$(jq -c '[.applied, .calls, .with_profile, .faults, .compiler_change]' out)" '[true,2,2,[],null]'
	run 0 as_user perf-autofdo build --json --strict make
	same "$(jq -c '[.applied, .calls]' out)" '[true,0]'
	run 3 as_user perf-autofdo build --json --strict make -B CFLAGS=-O0
	same "$(jq -c '[.faults, .reasons, .calls_without_profile[0].sources]' out)" \
		'[["no-profile"],{"unoptimized":2},["main.c"]]'
	run 3 as_user perf-autofdo build --strict make CFLAGS=-O0
	need clang
	run 3 as_user perf-autofdo build --json --strict make -B CC=clang
	same "$(jq -c '[.faults[0], .compiler_change[].compiler]' out)" '["other-compiler","gcc","clang"]'
}

link='\n\t$(CC) -O2 -Wl,-Map=map -o $@ $^ -ldl\n'
test_case 'prebuilt files stay as they are, also after a kill' prebuilt_files_stay
test_case 'an updated prebuilt library is linked' updated_library_is_linked
test_case 'a generated source is still renewed' generated_source_is_renewed
test_case 'a program made straight from its sources' rebuilds_with "app: main.c library.c$link"
test_case 'intermediate objects' rebuilds_with "CFLAGS = -O2\n.INTERMEDIATE: main.o library.o\napp: main.o library.o$link"
test_case 'objects with other names, which are changed afterwards' rebuilds_with \
	"app: a.o b.o$link"'a.o: main.c\nb.o: library.c\na.o b.o:\n\t$(CC) -O2 -c -o $@.new $<\n\tobjcopy -R .comment $@.new $@\n'
test_case 'a precompiled header' precompiled_header_is_rebuilt
test_case 'a product that is not rebuilt is named' stale_product_is_named
test_case 'a product behind a stamp file' product_behind_a_stamp
test_case 'products that are renamed stay current' renamed_products_stay_current
test_case 'the command runs once' command_runs_once
test_case 'nothing of ours stays in a package or a daemon' nothing_of_ours_stays
test_case 'a build that clears its environment' reaches env -i "PATH=$PATH" make
test_case 'a build that sets LD_PRELOAD' reaches mold -run make
test_case 'a build that uses system()' reaches awk 'BEGIN { exit system("make '\''app'\''") }'
test_case 'a build within a build' nested_build_only_runs
test_case 'a profile that the compiler ignores is noticed' ignored_profile_is_noticed
test_case '--json and --strict' summary_for_ci
