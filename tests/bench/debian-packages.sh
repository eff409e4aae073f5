#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: debian-packages.sh [PACKAGE]...
# Runs `optimize` on Debian's unedited sources, then edits a hot file and runs `build`. The package
# must pass its own tests, and have the code of a clean `build` in another folder. Prints a row for
# each. The benchmark runs a real job, but scores each new build above the last, so that every
# package gets a result to try; no time is measured. cache.sh has the settings.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=cache.sh
. "$SRC/tests/bench/cache.sh"

unset CC
export XDG_CACHE_HOME=$TMP/.cache PATH=${PERF_AUTOFDO_GCCS:-/opt}/go/bin:$PATH GOTOOLCHAIN=local
mkdir -p "$WORKLOAD_CACHE"

# The inputs of the jobs.
TEXT=$TMP/text JSON=$TMP/json XML=$TMP/xml TURTLE=$TMP/turtle CNF=$TMP/cnf GRAMMAR=$TMP/grammar.y
for _ in 1 2 3; do cat "$SRC"/Documentation/*.txt; done | tr -cd '\12\40-\176' >"$TEXT"
jq -Rn '[inputs | {line: ., words: split(" "), length: length}]' "$TEXT" >"$JSON"
jq -Rrn '"<a>", (inputs | @html "<line length=\"\(length)\">\(.)</line>"), "</a>"' "$TEXT" >"$XML"
jq -Rr '"<a:s\(input_line_number)> <a:p> \(@json), \(length) ."' "$TEXT" >"$TURTLE"
awk 'BEGIN { srand(1); print "p cnf 180 770"
	for (i = 1; i <= 2310; i++) printf "%d %s", (1 + int(180 * rand())) * (rand() < 0.5 ? 1 : -1), i % 3 ? "" : "0\n" }' >"$CNF"
awk 'BEGIN { for (i = 0; i < 300; i++) print "%left T" i; print "%%\ne: \"x\""
	for (i = 0; i < 300; i++) print "| e T" i " e" }' >"$GRAMMAR"

cmake_project() {
	system=CMake setup="cmake -B build -DCMAKE_BUILD_TYPE=Release $*" build='cmake --build build'
	test='cd build && ctest'
}

meson_project() {
	system=Meson setup="meson setup --buildtype=release $* build" build='ninja -C build' test='meson test -C build'
}

# Each of these sets the $job, the $binary that has its hot code, and a $source of that code.
package_byacc() {
	system=Autoconf setup=./configure test='make check' binary=yacc source=lalr.c job="./yacc -o /dev/null $GRAMMAR"
}
package_cjson() {
	cmake_project
	binary=build/libcjson.so source=cJSON.c
	job="{ printf 0010; cat $JSON; printf '\\0'; } >input; build/fuzzing/fuzz_main input"
}
package_cmark() {
	cmake_project -DCMAKE_C_COMPILER=clang-19 -G Ninja
	binary=build/src/cmark source=src/blocks.c job="build/src/cmark $TEXT $TEXT"
}
package_discount() {
	setup='CFLAGS=-O2 ./configure.sh' test='make test' binary=markdown source=generate.c job="./markdown $TEXT"
}
package_ed() {
	setup=./configure test='make check' binary=ed source=buffer.c
	job="printf 'g/^/m0\n,l\nQ\n' | ./ed -s $TEXT"
}
package_expat() {
	system=Autotools setup='cd expat && ./buildconf.sh && ./configure --without-docbook'
	build='make -C expat' test='make -C expat check' binary=expat/lib/.libs/libexpat.so source=expat/lib/xmlparse.c
	job="expat/xmlwf/xmlwf $XML $XML $XML $XML"
}
package_figlet() {
	test='make check' binary=figlet source=figlet.c job="head -c 100000 $TEXT | ./figlet -d fonts"
}
package_golang-github-ulikunitz-xz() {
	system=Go build='go build -trimpath -o bin/ ./cmd/...' test='go test ./lzma' binary=bin/gxz source=lzma/encoder.go
	job="bin/gxz <$TEXT"
}
package_jansson() {
	cmake_project -DJANSSON_BUILD_DOCS=OFF
	binary=build/bin/json_process source=src/load.c job="build/bin/json_process --env <$JSON"
}
package_lzip() {
	setup=./configure test='make check' binary=lzip source=encoder.cc job="./lzip <$TEXT"
}
package_pkgconf() {
	need kyua atf-sh
	test='make check'
	system=Autotools setup='autoreconf -fi && ./configure' binary=.libs/libpkgconf.so source=libpkgconf/parser.c
	job='./pkgconf --with-path=/usr/lib/x86_64-linux-gnu/pkgconfig --with-path=. --cflags --libs $(yes libpkgconf libelf libdw | head -n 500)'
}
package_minisat2() {
	build='make r CXXFLAGS=-fpermissive' binary=build/release/bin/minisat source=minisat/core/Solver.cc
	job="build/release/bin/minisat -verb=0 $CNF; true"
}
package_mujs() {
	binary=build/release/mujs source=jsrun.c build='make HAVE_READLINE=no shell'
	job="echo 'var o = {}; for (var i = 0; i < 100000; i++) o[i % 999] = i + \"x\"; print(o[5])' >job.js; $binary job.js"
}
package_ncompress() {
	build='make CFLAGS=-O2' test='make check CFLAGS=-O2' binary=compress source=compress42.c
	job="cat $JSON | ./compress"
}
package_picosat() {
	setup='./configure.sh -O' binary=picosat source=picosat.c job="./picosat $CNF; true"
}
package_rust-hexyl() {
	[ -d /usr/share/cargo/registry ] || skip "needs the build dependencies of rust-hexyl"
	setup='rm -f Cargo.lock && mkdir .cargo && printf "%s\n" "source.crates-io.replace-with = \"debian\"" \
		"source.debian.directory = \"/usr/share/cargo/registry\"" >.cargo/config.toml'
	system=Cargo build='cargo build --release' test='cargo test --release' binary=target/release/hexyl source=src/lib.rs
	job="target/release/hexyl $TEXT"
}
package_serd() {
	meson_project -Ddocs=disabled
	test='meson test -C build --suite unit' binary=build/libserd-0.so source=src/n3.c job="build/serdi -i turtle $TURTLE"
}
package_tinyxml2() {
	meson_project
	binary=build/libtinyxml2.so source=tinyxml2.cpp job="build/xmltest $XML >/dev/null"
}
package_tree() {
	build='make CFLAGS=-O2' binary=tree source=tree.c job='./tree -ps /usr/include'
}
package_xxhash() {
	build='make xxhsum' test='make test-xxhsum-c' binary=xxhsum source=cli/xxhsum.c job="./xxhsum -H0 \$(yes $JSON | head -n 50)"
}
package_yajl() {
	cmake_project
	test='make -C build test' binary=build/yajl-2.1.0/lib/libyajl.so source=src/yajl_lex.c
	job="build/reformatter/json_reformat <$JSON"
}
package_zopfli() {
	cmake_project -DBUILD_SHARED_LIBS=ON -DCMAKE_C_COMPILER=clang-19
	build+=' -t zopfli' test='' binary=build/libzopfli.so source=src/zopfli/lz77.c
	job="head -c 50000 $TEXT >small && build/zopfli -c small"
}

# enter FOLDER PACKAGE: make a fresh, configured copy.
enter() {
	cp -a "$WORKLOAD_CACHE/$2" "$1"
	cd "$1"
	run 0 sh -c "$setup"
}

code() {
	objcopy -O binary --only-section=.text "$1" /dev/stdout | cksum
}

prove() {
	local system=Make setup=true build=make test='' binary source job first=$TMP/$1/first calls
	"package_$1"
	debian-source "$1" "$WORKLOAD_CACHE/$1"
	mkdir "$TMP/$1"
	enter "$first" "$1"
	local status=0
	perf-autofdo optimize --json --build "$build" --train "$job" ${test:+--test "$test"} \
		--train-time 2 --race-time 0.1 --metric higher --bench "($job) || exit; sum=\$(cksum <$binary)
			grep -qsx \"\$sum\" ../seen || echo \"\$sum\" >>../seen; echo; grep -nx \"\$sum\" ../seen | cut -d: -f1" >out 2>err || status=$?
	# Where a package fails its tests without us, we must say just that.
	if grep -q 'the test of the plain build failed' err && ! sh -c "$test" >/dev/null 2>&1; then
		echo "| $1 | $system | | | fail in the plain build too, as optimize says"
		return
	fi
	if grep -q 'next to no time in the optimized code' err; then
		echo "| $1 | $system | | | refused: $(grep -o 'the samples are in [^,]*' err)"
		return
	fi
	[ $status = 0 ] || fail "$(tail -n 20 err)"
	grep warning: err >&2 || true
	[ "$(jq -r .verdict out)" = faster ] || fail "no result: $(tail -n 20 err)"
	echo '/* An edit. */' >>"$source"
	run 0 perf-autofdo build -- sh -c "$build"
	lacks err 'without rebuilding|has drifted'
	run 0 perf-autofdo build -- sh -c "${test:-true}"

	enter "$TMP/$1/second" "$1"
	cp -r "$first/autofdo" .
	cp "$first/$source" "$source"
	run 0 perf-autofdo build --json -- sh -c "$build"
	lacks out not-applied
	calls=$(jq -r '"\(.with_profile) of \(.calls)"' out)
	same "$(code "$binary")" "$(code "$first/$binary")"
	echo "| $1 | $system | $(awk '$1 == "profile" { print $3; exit }' autofdo/manifest) | $calls | $([ -n "$test" ] && echo pass || echo 'has none')"
	rm -rf "${TMP:?}/$1"
}

[ $# != 0 ] || mapfile -t all < <(compgen -A function package_ | sed s/package_//)
for name in "$@" "${all[@]}"; do
	test_case "$name" prove "$name"
done
