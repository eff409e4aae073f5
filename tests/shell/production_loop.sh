#!/bin/bash
# autofdo: optimize --profile makes a result from recordings of stripped releases
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"
# shellcheck source=lib/production.sh
. "$SRC/tests/shell/lib/production.sh"

need_long

# share FUNCTION: its part of the counts in the result.
share() {
	perf-autofdo merge -q --format llvm-text -o - autofdo/app.*[of] |
		awk -F: -v name="$1" '/^[^ ]/ { all += $2; own += $1 == name ? $2 : 0 } END { print own / all }'
}

# hottest_lines FUNCTION [PROFILE]: the offsets of its lines, or its probes, that have over 2% of its counts.
hottest_lines() {
	perf-autofdo merge -q --format llvm-text -o - "${2:-autofdo/app.afdo}" |
		awk -F: -v name="$1" '/^[^ ]/ { is = $1 == name; total = $2; next } is && !/!/ && $2 > total / 50 { print int($1) }' |
		sort -nu | xargs
}

adopted() {
	checkout first
	release "$TMP/recordings/one/perf.data" 1500
	checkout 'another path'
	adopt 0 "$TMP/recordings" --test './app'
	lacks err warning:
	same "$(jq -c '[.verdict, .kept, .speedup]' out)" '["unmeasured","profile",null]'
	same "$(jq -r .verdict autofdo/measurement.json)" unmeasured
	is_hot work.o parse
	lacks <(cat autofdo/*) "$TMP"
	run 0 as_user perf-autofdo build --strict --json -- make
	has err 'is unmeasured'
	same "$(jq -c '[.measured, .drift.lost]' out)" '[false,0]'
}
test_case 'recordings of a stripped release are adopted in another checkout' adopted

as_root() {
	[ "$(id -u)" = 0 ] || skip 'needs root'
	checkout root
	gcc -D_GNU_SOURCE -shared -fPIC -o "$TMP/observe.so" "$PROGRAMS/record/observe.c" -ldl
	touch bystander
	run 0 env LD_PRELOAD="$TMP/observe.so" perf-autofdo optimize --symbols "$TMP/symbols" \
		--profile "$TMP/recordings" --build 'env -u LD_PRELOAD make'
	# The later lines are for the binaries that it has built itself.
	has <(grep -m 1 '^parser: ' err) 'write=no chmod=no socket=no fork=no signal=no'
	cmp autofdo/app.afdo "$TMP/another path/autofdo/app.afdo"
}
test_case 'root converts them without privileges, to the same profile' as_root

older_release() {
	local before
	cd "$TMP/another path"
	before=$(hottest_lines parse | awk '{ for (i = 1; i <= NF; i++) $i += 3; print }')
	checkout edited
	sed -i '/^unsigned int parse/{n;s/$/\n\t\/* Three\n\t * new\n\t * lines. *\//}' work.c
	mv work.c renamed.c
	adopt 0 "$TMP/recordings"
	same "$(hottest_lines parse)" "$before"
	same "$(code renamed.o)" "$(code "$TMP/another path/work.o")"
}
test_case "an older release's counts go to the present lines" older_release

compiled_copy() {
	checkout copies
	{ echo '#ifdef OLD' && cat work.c && echo '#else' && cat "$TMP/edited/renamed.c" && echo '#endif'; } >both
	mv both work.c
	adopt 0 "$TMP/recordings"
	same "$(code work.o)" "$(code "$TMP/another path/work.o")"
}
test_case 'of two definitions, that which is compiled gets the counts' compiled_copy

fades() {
	checkout fading "$TMP/another path"
	release "$TMP/second.data" 1500 other
	adopt 0 "$TMP/second.data"
	holds "$(share other) > 0.49 && $(share other) < 0.51"
	adopt 0 "$TMP/second.data"
	holds "$(share other) > 0.74 && $(share other) < 0.76"
}
test_case 'each renewal halves the weight of the older data' fades

releases_are_weighted() {
	local first second
	checkout weighted
	perf-autofdo convert -q --symbols "$TMP/symbols" -i "$TMP/recordings" -o first.afdo
	perf-autofdo convert -q --symbols "$TMP/symbols" -i "$TMP/second.data" -o second.afdo
	first=$(perf-autofdo merge -q --format llvm-text -o - first.afdo | awk -F: '/^[^ ]/ { n += $2 } END { print n }')
	second=$(perf-autofdo merge -q --format llvm-text -o - second.afdo | awk -F: '/^[^ ]/ { n += $2 } END { print n }')
	adopt 0 "$TMP/second.data" --profile "$TMP/recordings"
	holds "($(share other) - $second / ($second + $first / 2)) ^ 2 < 0.01 ^ 2"

	rm -r autofdo
	run 0 as_user perf-autofdo optimize --profile first.afdo
	same "$(code work.o)" "$(code "$TMP/another path/work.o")"
}
test_case 'an older release counts half, and a profile needs no symbols' releases_are_weighted

raced() {
	checkout raced
	adopt 0 "$TMP/recordings" --race-time 0.1 --metric higher --bench "$TMP/score app 100 125"
	same "$(jq -c '[.verdict, .speedup]' out)" '["faster",1.25]'
	lacks autofdo/manifest unmeasured
	cp -r autofdo before
	adopt 0 "$TMP/second.data" --race-time 0.1 --metric higher --bench "$TMP/score app 100 125"
	same "$(jq -r .existing.verdict out)" kept
	diff -r before autofdo
}
test_case 'with a benchmark, a result is replaced only by a faster one' raced

# refused PATTERN PROFILE [OPTION]...
refused() {
	adopt 1 "${@:2}"
	has err "$1"
	diff -r "$TMP/another path/autofdo" autofdo
}

refusals() {
	checkout refusing "$TMP/another path"
	run 0 as_user perf-autofdo record --no-profile -o short.data -- "$TMP/first/app" 2
	refused 'too little data' short.data
	gcc -O1 -g -o stranger ./*.c
	run 0 as_user perf-autofdo record --no-profile -F 500 -o stranger.data -- ./stranger 500
	refused 'of another program, or of a release that .* lacks' stranger.data
	printf 'main:10:1\n 2: 10\nfoo:900000:1\n 2: 900000\n' | perf-autofdo merge -q --gcc 12 -o foo.afdo -
	refused 'foo.afdo is of another program' foo.afdo
	printf 'parse:10:1\n 2: 10\n' | perf-autofdo merge -q --gcc 12 -o few.afdo -
	refused 'too little data' few.afdo
	printf 'parse:90000:1\n 2: 90000\n' >clang.prof
	refused 'is for Clang or rustc' clang.prof
	refused 'missing.data' missing.data
	refused 'the test' "$TMP/recordings" --test "! objdump -t work.o | grep -q text.hot"
	is_plain work.o parse

	# This one has the same names, and is in the same folder of symbols.
	checkout namesake "$TMP/another path"
	sed -i 's/sink/drain/; s/state/value/g' work.c
	refused 'of another program, or of too old a release' "$TMP/recordings"
}
test_case 'other programs, too little data and a failing test change nothing' refusals

order_stays() {
	checkout ordered "$TMP/another path"
	printf 'digest\nparse\nmain\n' >autofdo/app.afdo.order
	sed -i 's/^lines .*/&\nlayout order app.afdo/' autofdo/manifest
	adopt 0 "$TMP/recordings" --build 'make LDFLAGS='
	same "$(nm -n app | grep -Eo ' (digest|parse|main)$' | xargs)" 'digest parse main'
}
test_case 'a new profile keeps the order of functions' order_stays

lto() {
	checkout lto
	sed -i 's/-O2/-O3 -flto/' Makefile
	release "$TMP/lto.data" 1000
	adopt 0 "$TMP/lto.data"
	holds "$(share parse) > 0.5"
}
test_case 'the counts of what the link inlined reach GCC' lto

local_templates() {
	need g++
	local build='g++ -O2 -s -o app local.cc'
	checkout local
	cat >local.cc <<-'EOF'
		volatile unsigned int sink;
		struct Range {
			template <class F> void each(F f) const
			{
				for (unsigned int i = 0; i < 300000000; i++)
					sink = i & 0x700 ? f(i) : i / 7;
			}
		};
		int main() { Range().each([](unsigned int i) { return i >> 3; }); }
	EOF
	run 0 as_user perf-autofdo build --symbols "$TMP/symbols" -- sh -c "$build"
	run 0 as_user perf-autofdo record --no-profile -F 500 -o local.data -- ./app
	adopt 0 local.data --build "$build"
	has autofdo/app.afdo.lines '^function .*each.* local.cc 3 '
}
test_case 'C++ functions that have no symbol name are recognized' local_templates

probes() {
	need clang-19
	export CC=clang-19
	checkout clang
	release "$TMP/clang/data/1" 1000
	sed -i 's/sink += 13;/if (sink == 5) return 1;/' work.c
	release "$TMP/clang/data/2" 1000
	adopt 0 data
	kept probes
	release "$TMP/clang/3.data" 1000
	adopt 0 3.data
	lacks err warning:
	is_hot work.o digest
}
test_case 'releases by pseudo-probe add up although a function has changed' probes

# The new loop is optimized away, but the later blocks have other probes now.
renumbered() {
	need clang-19
	export CC=clang-19
	checkout numbered
	release "$TMP/numbered.data" 1000
	sed -i '/^unsigned int parse/{n;s/$/\n\tfor (int none = 0; none < 0; none++) {}/}' work.c
	release "$TMP/edited.data" 1000
	perf-autofdo convert -q --symbols "$TMP/symbols" -i "$TMP/numbered.data" -o before.prof
	perf-autofdo convert -q --symbols "$TMP/symbols" -i "$TMP/edited.data" -o after.prof
	[ "$(hottest_lines parse before.prof)" != "$(hottest_lines parse after.prof)" ] ||
		fail 'the edit has renumbered nothing'
	adopt 0 "$TMP/numbered.data"
	same "$(hottest_lines parse autofdo/app.prof)" "$(hottest_lines parse after.prof)"
}
test_case "probes follow an edit of their function's control flow" renumbered

# From release 19 on, Clang fails if most of 50 or more hot functions in a file have other checksums.
stale_probes() {
	need clang-19
	export CC=clang-19
	checkout stale
	for i in {1..60}; do
		echo "int step$i(int n) { return n * $i; }" >>work.c
		printf 'step%d:90000:90000\n 1: 90000\n !CFGChecksum: 1\n' "$i" >>stale.prof
	done
	run 1 clang-19 -O2 -c work.c -o /dev/null -fpseudo-probe-for-profiling -fprofile-sample-use=stale.prof
	has err 'significantly mismatches'
	adopt 0 stale.prof
	kept probes
}
test_case 'a profile by probe fails no build, however stale it is' stale_probes

rust() {
	need cargo
	mkdir -p "$TMP/rust/src"
	cd "$TMP/rust"
	cp "$PROGRAMS/optimize/steps.rs" src
	{ echo 'mod steps;' && cat "$PROGRAMS/optimize/main.rs"; } >src/main.rs
	printf '[package]\nname = "app"\nversion = "0.1.0"\n[profile.release]\nstrip = true\n' >Cargo.toml
	run 0 perf-autofdo build --symbols "$TMP/symbols" -- cargo build --release --offline
	run 0 perf-autofdo record --no-profile -o rust.data -- sh -c 'target/release/app; target/release/app'
	sed -i 's/0\.1\.0/0.2.0/' Cargo.toml
	run 0 perf-autofdo optimize --symbols "$TMP/symbols" --profile rust.data --build 'cargo build --release --offline'
	run 0 perf-autofdo build --symbols new -- cargo build --release --offline
	perf-autofdo merge -q --format llvm-text -o - autofdo/app*.prof | grep -Eo '^_R[^:]*3app[^:]*' | sed -n 1p >name
	nm new/.build-id/*/*.debug >symbol-names
	has symbol-names " $(<name)"
}
test_case "a crate's counts follow it to its next version" rust

go_program() {
	need_go
	mkdir "$TMP/go"
	cd "$TMP/go"
	cp "$PROGRAMS/optimize/main.go" .
	printf 'module example.org/app\n\ngo 1.21\n' >go.mod
	run 0 perf-autofdo build --symbols "$TMP/symbols" -- go build -ldflags='-s -w'
	run 0 perf-autofdo record --no-profile -o go.data -- sh -c './app; ./app'
	run 0 perf-autofdo optimize --symbols "$TMP/symbols" --profile go.data --build "go build -ldflags='-s -w'"
	has <(go version -m app) 'pgo=.*app\.pprof'
	has autofdo/app.pprof.lines '^function main\.'
}
test_case 'a stripped Go program' go_program
