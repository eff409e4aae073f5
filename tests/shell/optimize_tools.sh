#!/bin/bash
# autofdo: optimize and build work with Go's programs, Cargo's folders and compiler caches
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

need_long
need gcc make jq objdump

# optimize_here FILE TRAINING [OPTION]...: as optimize, but as the user who owns the toolchains.
optimize_here() {
	run 0 perf-autofdo optimize --json --train "$2" --train-time 1 --race-time 0.1 --metric higher \
		--bench "$TMP/score $1 100 125" "${@:3}"
	kept profile
}

go_programs() {
	need_go
	export CGO_ENABLED=1 CC=gcc GOCACHE=$TMP/go-cache GOFLAGS=-buildvcs=false
	mkdir -p go/{mixed,pure,own}
	cd go
	printf 'module m\ngo 1.21\n' >go.mod
	cp "$PROGRAMS"/optimize/{library.c,work.h} mixed
	cp "$PROGRAMS/optimize/cgo.go" mixed/main.go
	cat >pure/main.go <<-'EOF'
		package main

		//go:noinline
		func step(i, sum int) int { return i ^ sum>>3 }

		func main() {
		    sum := 0
		    for i := 0; i < 300000000; i++ {
		        sum += step(i, sum)
		    }
		    println(sum)
		}
	EOF
	cp pure/main.go own
	: >own/default.pgo
	optimize_here bin/mixed 'bin/mixed && bin/pure' --train-time 10 \
		--build "go build -ldflags='-extldflags=-Wl,-Map=$PWD/map' -o bin/ ./..."
	has <(go version -m bin/pure) 'pgo=.*/pure.pprof'
	has <(go version -m bin/mixed) 'pgo=.*/mixed.pprof'
	has <(go version -m bin/own) 'pgo=.*/own/default.pgo'
	# One object is that of library.c, and the other has the C code of main.go.
	same "$(grep -c '^ \.text\.hot .*\.o$' map)" 2
	run 0 perf-autofdo build --strict go build -o bin/ ./mixed
	go build -ldflags="-extldflags=-Wl,-Map=$PWD/map" -o bin/ ./mixed
	lacks map '^ \.text\.hot .*\.o$'
}

# A vendored crate stands for one of a registry, whose sources' dates Cargo ignores.
cargo_folders() {
	need cargo
	unset CARGO_TARGET_DIR RUSTC_WRAPPER
	export CARGO_NET_OFFLINE=true RUSTFLAGS=--emit=llvm-ir,link
	mkdir -p cargo/{app/src,vendor/steps/src,.cargo}
	cd cargo
	printf '[workspace]\nmembers = ["app"]\nresolver = "2"\n' >Cargo.toml
	printf '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n' steps >vendor/steps/Cargo.toml
	echo '{"files":{}}' >vendor/steps/.cargo-checksum.json
	sed s/steps/app/ vendor/steps/Cargo.toml >app/Cargo.toml
	printf '[dependencies]\nsteps = "0.1"\n' >>app/Cargo.toml
	cat >.cargo/config.toml <<-EOF
		build.target-dir = "$TMP/elsewhere"
		source.crates-io.replace-with = "vendored"
		source.vendored.directory = "vendor"
	EOF
	cp "$PROGRAMS/optimize/steps.rs" vendor/steps/src/lib.rs
	cp "$PROGRAMS/optimize/main.rs" app/src
	cd app
	cargo build -q --release
	optimize_here "$TMP/elsewhere/release/app" 'cargo run --release'
	has <(find "$TMP/elsewhere" -name 'steps*.ll' -exec cat {} +) '"function_entry_count", i64 [1-9]'
	run 0 perf-autofdo build --strict cargo build --release
	lacks err Compiling
}

ccache_hits() {
	ccache --print-stats | awk '/_cache_hit/ { sum += $2 } END { print sum }'
}

sccache_hits() {
	sccache --show-stats --stats-format=json | jq '[.stats.cache_hits.counts[]] | add // 0'
}

# cached CACHE COMPILER FLAGS: a second build hits, a new profile misses, and a plain build stays plain.
cached() {
	local make=(make -sB CC="$1 $2" CFLAGS="$3") before
	need "$1" "$2"
	export CCACHE_DIR=$TMP/ccache SCCACHE_DIR=$TMP/sccache SCCACHE_IDLE_TIMEOUT=60 \
		SCCACHE_SERVER_PORT=$((20000 + $$ % 10000))
	project "$1 $2" Makefile
	[ "$1" != sccache ] || sccache --start-server
	run 0 perf-autofdo optimize --json --train './app 400' --train-time 1 --race-time 0.1 --metric higher \
		--bench "$TMP/score app 100 125" --build "make CC='$1 $2' CFLAGS='$3'"
	before=$("$1_hits")
	run 0 perf-autofdo build "${make[@]}"
	same "$("$1_hits")" $((before + 2))
	is_hot library.o library_work
	"${make[@]}"
	is_plain library.o library_work
	rm -r autofdo
	run 0 perf-autofdo optimize --train './app 500' --train-time 1 --race-time 0.1 --metric higher \
		--bench "$TMP/score app 100 125" --build "make CC='$2' CFLAGS='$3'"
	before=$("$1_hits")
	run 0 perf-autofdo build "${make[@]}"
	same "$("$1_hits")" "$before"
	[ "$1" != sccache ] || sccache --stop-server >/dev/null
}

ccache_by_its_links() {
	need ccache
	export CCACHE_DIR=$TMP/ccache
	project links Makefile
	cp -r "$TMP/ccache gcc/autofdo" .
	mkdir bin
	ln -s "$(command -v ccache)" bin/cc
	PATH=$PWD/bin:$PATH run 0 perf-autofdo build make
	is_hot library.o library_work
	PATH=$PWD/bin:$PATH make -sB
	is_plain library.o library_work
}

# A server that ran before stands for a container: it builds a copy of the tree, in another folder.
through_exported_files() {
	need cmake "$1"
	project "unseen-$1" Makefile
	printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' 'project(app C)' 'add_executable(app main.c library.c)' >CMakeLists.txt
	sed -i 's/^CFLAGS =/CFLAGS +=/' Makefile
	mkfifo request reply
	while read -r _ <request; do
		mkdir ../container
		cp -r ./*.[ch] Makefile CMakeLists.txt pgo ../container
		(cd ../container && CC=$1 sh -ec "$2") >/dev/null
		cp ../container/app .
		find ../container -name 'library*.o' -exec cp {} library.o ';'
		rm -r ../container
		echo >reply
	done &
	run 0 perf-autofdo optimize --json --train './app 400' --train-time 1 --race-time 0.1 --metric higher \
		--bench "$TMP/score app 100 125" --export pgo --build 'cat pgo/bazelrc; echo >request; cat reply'
	kill $!
	same "$(jq -r .verdict out)" faster
	has autofdo/manifest '^source library.c .* app\.'
	has pgo/env.sh 'profile.*exported-'
	is_hot library.o library_work
}

ignores_exported_files() {
	project ignoring Makefile
	run 1 perf-autofdo optimize --train './app 400' --train-time 1 --race-time 0.1 --export pgo \
		--build "make -B CFLAGS='-O2 -g' LDFLAGS="
	has err 'have --build take its flags from pgo'
}

test_case 'optimize --export, with a build that ignores the files' ignores_exported_files
test_case 'optimize --export, with env.sh' through_exported_files clang-19 '. pgo/env.sh; make'
test_case 'optimize --export, with CMake' through_exported_files gcc \
	'cmake -B . -DCMAKE_BUILD_TYPE=Release -DCMAKE_PROJECT_INCLUDE=$PWD/pgo/autofdo.cmake; make'
test_case "each Go program gets its own profile, and cgo's C code too" go_programs
test_case 'a member of a Cargo workspace, with a vendored crate and another target folder' cargo_folders
test_case 'ccache with GCC' cached ccache gcc '-O2 -g'
test_case 'ccache with Clang' cached ccache clang-19 -O2
test_case 'ccache in the place of cc' ccache_by_its_links
test_case 'sccache with GCC' cached sccache gcc -O2
test_case 'sccache with Clang' cached sccache clang-19 -O2
