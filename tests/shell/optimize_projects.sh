#!/bin/bash
# autofdo: optimize works on each kind of project, unedited
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

need_long
need gcc g++ make jq objdump

cmake_with_libraries() {
	need cmake
	project cmake CMakeLists.txt
	optimize 0 build/libplugin.so 'build/app 900 build/libplugin.so'
	kept profile
	same "$(cd autofdo && echo ./*.afdo)" './app.afdo ./libplugin.so.afdo ./libwork.so.afdo'
	is_hot build/CMakeFiles/app.dir/main.c.o main_work
	is_hot build/CMakeFiles/work.dir/library.c.o library_work
	is_hot build/CMakeFiles/plugin.dir/plugin.cc.o plugin_work
	lacks build/CMakeCache.txt 'autofdo-preload|perf-autofdo|auto-profile'
	run 0 as_user cmake --build build --clean-first
	cmp build/libplugin.so plain.copy
}

configured_meson_with_ccache() {
	need meson ninja ccache
	project meson meson.build
	run 0 as_user env CC="ccache $(command -v "$(gcc -dumpmachine)-gcc-$(gcc -dumpversion)")" \
		meson setup --buildtype=release -Dwerror=true fast
	run 0 as_user ninja -C fast
	optimize 0 fast/libwork.so 'fast/app 600'
	kept profile
	is_hot fast/libwork.so.p/library.c.o library_work
	build 0 ninja -C fast
	has out 'no work to do'
	run 0 as_user sh -c 'ninja -C fast clean && ninja -C fast'
	cmp fast/libwork.so plain.copy
}

autotools_with_libtool() {
	need autoreconf automake libtoolize
	project autotools configure.ac Makefile.am
	optimize 0 .libs/libwork.so './app 600'
	kept profile
	is_hot main.o main_work
	is_hot .libs/library.o library_work
	lacks Makefile 'auto-profile'
}

gcc_with_lto() {
	project lto Makefile
	optimize 0 app './app 400' \
		--build "make CFLAGS='-O2 -flto' LDFLAGS='-s -fdump-tree-optimized=optimized'"
	kept profile
	has optimized '<bb [0-9]+> \[count: [1-9]'
}

# clang_with_lto FLAG LINKER: the linker's map shows how the link placed the code.
clang_with_lto() {
	need clang-19 "ld.$2"
	project "lto $2" Makefile
	optimize 0 app './app 400' \
		--build "make CC=clang-19 CFLAGS='-O2 -Werror $1' LDFLAGS='-fuse-ld=$2 -Wl,-Map=map,-s'"
	kept probes
	has map '^ \.text\.hot|:\(\.text\.hot'
	build 0 clang-19 -O2 -v "$1" -fuse-ld="$2" -o app main.o library.o
	has err 'plugin-opt=-hot-callsite-threshold=750'
}

# That lld lacks some of the options which Clang 19 gets.
clang_with_an_older_lld() {
	need clang-19 ld.lld-14
	project 'older lld' Makefile
	optimize 0 app './app 400' --build "make CC=clang-19 LDFLAGS=--ld-path=$(command -v ld.lld-14)"
	kept probes
}

# The flags that depend on the program reach the result.
clang_with_cxx() {
	need clang++-19
	project coroutine coroutine.cc
	optimize 0 app './app 400' --build 'clang++-19 -std=c++20 -O2 -o app coroutine.cc'
	kept probes
	has autofdo/manifest 'use-profiled-call-graph=false'
	lacks autofdo/manifest 'hot-callsite-threshold'
}

cargo_with_dependency() {
	need cargo
	mkdir -p cargo/app/src cargo/steps/src
	cd cargo/app
	printf '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n' steps >../steps/Cargo.toml
	sed s/steps/app/ ../steps/Cargo.toml >Cargo.toml
	printf '[dependencies]\nsteps = { path = "../steps" }\n' >>Cargo.toml
	cp "$PROGRAMS/optimize/steps.rs" ../steps/src/lib.rs
	cp "$PROGRAMS/optimize/main.rs" src
	export CARGO_NET_OFFLINE=true RUSTFLAGS=--emit=llvm-ir,link
	unset CARGO_TARGET_DIR
	run 0 perf-autofdo optimize --json --train target/release/app --train-time 1 --race-time 0.1 \
		--metric higher --bench "$TMP/score target/release/app 100 125"
	kept profile
	has <(cat target/release/deps/steps-*.ll) '"function_entry_count", i64 [1-9]'
	lacks <(cat autofdo/*) "$TMP"
	run 0 cargo build --release
	lacks err Compiling

	run 0 perf-autofdo build --strict -- cargo build --release
	sed -i s/0.1.0/0.2.0/ ../steps/Cargo.toml
	run 3 perf-autofdo build --strict -- cargo build --release
	has err 'drifted: Cargo.lock has changed'
}

go_build() {
	need_go
	mkdir -p go/first
	cd go/first
	cp "$PROGRAMS/optimize/main.go" .
	printf 'module app\ngo 1.21\n' >go.mod
	export CGO_ENABLED=0 GOCACHE=$TMP/go/cache GOFLAGS=-buildvcs=false
	run 0 perf-autofdo optimize --json --train ./app --train-time 1 --race-time 0.1 --metric higher \
		--bench "$TMP/score app 100 125" --build 'go build -trimpath -ldflags=-s'
	kept profile
	has <(go version -m app) 'pgo=app.pprof'
	lacks app debug_info
	lacks <(zcat autofdo/app.pprof) '/main.go'
	cp -r . ../second
	cd ../second
	rm app
	run 0 perf-autofdo build -- go build -trimpath -ldflags=-s
	cmp app ../first/app
	run 0 perf-autofdo build -- go build -trimpath -gcflags=-m
	has err 'PGO devirtualizing .*square'
	go build -trimpath -ldflags=-s
	cmp app plain.copy
}

# The training fails unless its build inlined only early; the build that is kept inlines as usual.
cxx_is_recorded_early() {
	project cxx
	mv library.c library.cc
	optimize 0 app './app 400 && grep -qa max-inline-insns-single=0 app' \
		--build 'gcc -O2 -g -c main.c library.cc plugin.cc && gcc -o app main.o library.o plugin.o -ldl'
	kept early
	is_hot library.o library_work
	lacks <(readelf --debug-dump=info app) max-inline-insns-single=0
}

# The training leaves the work to a daemon, which it only asks to stop.
server_is_profiled() {
	project server Makefile
	mkfifo finished
	optimize 0 app '(setsid sh -c "./app 400; echo >finished" &); cat finished'
	kept profile
	is_hot library.o library_work
}

# Whether its samples are enough depends on the machine's method, but the user is told either way.
brief_program_is_named() {
	project brief
	optimize 0 app '[ -e once ] || { ./brief 25; touch once; }; ./app 400' \
		--build 'gcc -O2 -o app main.c library.c -ldl && gcc -O1 -o brief main.c library.c -ldl'
	has err 'brief: ([0-9]|[1-4][0-9]) samples, too few for a profile|brief: ([5-9].|[0-9]{3,}) samples in'
}

bundled_library_is_rebuilt() {
	project bundled
	cat >Makefile <<-'EOF'
		app: main.c built
		@$(CC) -O2 -o $@ main.c libwork.a -ldl
		built:
		@$(CC) -O2 -g -c library.c && $(CC) -O2 -c plugin.cc && ar rc libwork.a library.o && touch $@
	EOF
	sed -i 's/^@/\t/' Makefile
	optimize 0 app './app 400'
	kept profile
	has <(readelf --debug-dump=info app | grep -B2 'DW_AT_name.*library.c') fauto-profile
	is_plain libwork.a library_work
	lacks err warning:
	# Only the first build compiled this file, which is no reason to call it new later.
	has autofdo/manifest '^source plugin.cc '
	# A new mode is no edit. An edit that keeps the date is one.
	chmod +x library.c
	run 0 as_user perf-autofdo build --strict --symbols shipped -- make
	cp -p library.c before
	echo 'int added;' >>library.c
	touch -r before library.c
	rm -r "$XDG_CACHE_HOME"/perf-autofdo/*/bundled-*
	build 0 make
	has err 'without rebuilding (it|libwork.a)'
	lacks <(nm app) added
	rm -r app "$XDG_CACHE_HOME"
	build 0 make
	has err 'warning: the build ended without rebuilding libwork.a,'
}

package_is_reproducible() {
	need dpkg-buildpackage dh fakeroot
	project first/app-1 Makefile
	mkdir debian
	cp "$PROGRAMS"/optimize/debian/* debian
	optimize 0 app './app 400' -o debian/autofdo
	mkdir ../../second
	cp -r . ../../second/another-name
	run 0 as_user dpkg-buildpackage -b -uc -us -d
	is_hot library.o library_work
	cd ../../second/another-name
	run 0 as_user dpkg-buildpackage -b -uc -us -d
	for package in ../*.deb; do
		cmp "$package" "$TMP/first/${package#../}"
	done
	[ -e ../app-dbgsym_1_"$(dpkg --print-architecture)".deb ]
}

test_case 'C++ is recorded with early inlining only' cxx_is_recorded_early
test_case 'CMake, with a library and a C++ plug-in' cmake_with_libraries
test_case 'Meson, configured with ccache and a long compiler name' configured_meson_with_ccache
test_case 'Autotools, with libtool' autotools_with_libtool
test_case 'GCC with -flto' gcc_with_lto
test_case 'a program that ran briefly is named' brief_program_is_named
test_case 'Clang with -flto' clang_with_lto -flto bfd
test_case 'Clang with ThinLTO' clang_with_lto -flto=thin lld
test_case 'Clang with an older lld' clang_with_an_older_lld
test_case 'Clang with C++ and a coroutine' clang_with_cxx
test_case 'Cargo, with the hot code in a dependency' cargo_with_dependency
test_case 'go build, stripped' go_build
test_case 'a server that the training starts' server_is_profiled
test_case 'a bundled library that make builds only once' bundled_library_is_rebuilt
test_case 'a Debian package is reproducible' package_is_reproducible
