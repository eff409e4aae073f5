#!/bin/bash
# autofdo: exported files give the code of build, without us
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/recipe.sh
. "$SRC/tests/shell/lib/recipe.sh"

need gcc make

# export_and_move FILE...: export, and go to another checkout of those files, where it is in pgo.
export_and_move() {
	run 0 perf-autofdo export -o exported
	cp err export.log
	mkdir "$PWD-moved"
	cp -r "$@" "$PWD-moved"
	mv exported "$PWD-moved/pgo"
	first=$PWD
	cd "$PWD-moved"
}

# with_make NAME VARIANT COMPILER FLAGS
with_make() {
	[ "$1" = gcc ] || need_long
	need "$3"
	enter "$1" recipe/{main,hot}.c
	printf 'override CFLAGS += %s -Werror\napp: main.o hot.o\n\t$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^\n' "$4" >Makefile
	export CC=$3
	keep app '' make --variant "$2"
	export_and_move Makefile ./*.c
	make -s
	plain=$(code app)
	for shell in sh bash; do
		run 0 "$shell" -euc 'cd /; . "$0/pgo/env.sh"; make -BC "$0"' "$PWD"
		same "$(code app)" "$(code "$first/app")"
	done
	[ "$(code app)" != "$plain" ]

	# This Makefile ignores the variable.
	sed -i 's/^override CFLAGS +=/CFLAGS =/' Makefile
	run 0 bash -euo pipefail -c '. pgo/env.sh; make -B'
	same "$(code app)" "$(code "$first/app")"

	[[ $CC = clang* ]] || return 0
	for setting in 'unset CC' CC=clang-14; do
		run 0 sh -ec "$setting"'; . pgo/env.sh; echo "flags: ${LDFLAGS-}"'
		same "$(cat out)" 'flags: '
		has err 'get no profile, as it is for Clang 19'
	done
}

other_compiler_gets_nothing() {
	printf '#!/bin/sh\necho "#define __GNUC__ 99"\n' >future-gcc
	run 0 env CC='sh future-gcc' sh -ec '. ./gcc-moved/pgo/env.sh; echo "flags: ${CFLAGS-}"'
	same "$(cat out)" 'flags: '
	has err 'get no profile, as it is for GCC'
}

folder_is_guarded() {
	cd gcc
	run 0 perf-autofdo export -o 'two words'
	run 1 sh -c '. "./two words/env.sh"'
	has err 'set AUTOFDO_DIR'
	touch 'two words'/{exported-00000000.afdo,mine}
	run 0 perf-autofdo export -o 'two words'
	[ -e 'two words/mine' ]
	[ ! -e 'two words/exported-00000000.afdo' ]
	echo mine >env.sh
	run 1 perf-autofdo export -o .
	same "$(cat env.sh)" mine
	run 1 perf-autofdo export -o unoptimized --options=-O0
	has err 'gets no profile \(unoptimized\)'
}

# with_cmake COMPILER
with_cmake() {
	need_long
	need cmake "$1"
	enter "cmake $1" optimize/{CMakeLists.txt,main.c,library.c,plugin.cc,work.h}
	export CC=$1
	cmake -B build -DCMAKE_BUILD_TYPE=Release >/dev/null
	keep build/app 400 'cmake --build build'
	export_and_move CMakeLists.txt ./*.{c,cc,h}
	has "$first/export.log" 'only autofdo.cmake has a profile for each binary'
	run 0 cmake -B other -DCMAKE_BUILD_TYPE=Release -DCMAKE_PROJECT_INCLUDE="$PWD/pgo/autofdo.cmake"
	run 0 cmake --build other
	is_hot other/CMakeFiles/work.dir/library.c.o library_work
	for binary in app libwork.so libplugin.so; do
		same "$(code other/$binary)" "$(code "$first/build/$binary")"
	done
	same "$(cat other/CMakeFiles/{app,work,plugin}.dir/flags.make | grep -o 'exported-[0-9a-f]*' | sort -u | wc -l)" 2
}

with_meson() {
	need_long
	need meson ninja
	enter meson recipe/{main,hot}.c
	printf "project('app', 'c')\nexecutable('app', 'main.c', 'hot.c')\n" >meson.build
	export CC=gcc
	meson setup --buildtype=release build >/dev/null
	keep build/app '' 'ninja -C build' --variant order
	export_and_move meson.build ./*.c
	printf "[constants]\nautofdo = '%s/pgo'\n" "$PWD" >folder.ini
	run 0 meson setup --buildtype=release --native-file pgo/meson.ini --native-file folder.ini other
	run 0 ninja -C other
	same "$(code other/app)" "$(code "$first/build/app")"
}

with_cargo() {
	need_long
	need cargo
	enter cargo
	mkdir src
	cp "$SRC/tests/release/app.rs" src/main.rs
	printf '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
	keep target/release/app '' 'cargo build --offline --release'
	export_and_move Cargo.toml src
	run 0 sh -ec '. pgo/env.sh; cargo build --offline --release'
	same "$(code target/release/app)" "$(code "$first/target/release/app")"
}

with_go() {
	need_long
	export CGO_ENABLED=0 GOCACHE=$TMP/go-cache
	need_go
	enter go optimize/main.go
	printf 'module app\ngo 1.21\n' >go.mod
	keep app '' 'go build -trimpath'
	export_and_move go.mod main.go
	run 0 sh -ec '. pgo/env.sh; go build -trimpath'
	same "$(code app)" "$(code "$first/app")"
}

# The lines of recipes.txt, in two folders of different names.
debian_recipe() {
	need_long
	need dpkg-buildpackage dh fakeroot
	enter debian/first/app-1 recipe/{main,hot}.c
	printf 'app: main.o hot.o\n\t$(CC) $(LDFLAGS) -o $@ $^\nclean:\n\trm -f app *.o\n' >Makefile
	cp -r "$PROGRAMS/optimize/debian" .
	sed -i 's/, perf-autofdo//' debian/control
	echo 'app usr/bin' >debian/install
	printf '#!/usr/bin/make -f\n%%:\n\tdh $@\n' >debian/rules
	awk '/^----$/ && found { if (inside++) exit; next } inside; /^\[\[debian/ { found = 1 }' \
		"$SRC/Documentation/recipes.txt" >>debian/rules
	keep app '' 'debian/rules clean && debian/rules build'
	optimized=$(code app)
	run 0 perf-autofdo export -o debian/pgo
	mkdir ../../second
	cp -r . ../../second/another-name
	for folder in . ../../second/another-name; do
		cd "$folder"
		run 0 dpkg-buildpackage -b -uc -us -d
		is_hot hot.o step
		same "$(code app)" "$optimized"
	done
	cmp ../app_*.deb "$TMP"/debian/first/app_*.deb
}

test_case 'Make, with GCC and an order of functions' with_make gcc order gcc -O2
test_case 'Make, with GCC at -O3 and LTO' with_make lto profile gcc '-O3 -flto'
test_case 'Make, with Clang and Propeller' with_make clang propeller clang-19 -O3
test_case 'another release of GCC gets no flags' other_compiler_gets_nothing
test_case 'only our own files are replaced' folder_is_guarded
test_case 'CMake with GCC, with a profile for each target' with_cmake gcc
test_case 'CMake with Clang' with_cmake clang-19
test_case Meson with_meson
test_case Cargo with_cargo
test_case Go with_go
test_case 'a Debian package, which stays reproducible' debian_recipe
