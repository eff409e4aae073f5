#!/bin/bash
# autofdo: the files and the interface of each release still work
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"

need jq

recordings() {
	local recording
	for recording in "$1"/*.data; do
		same "$(perf-autofdo inspect --json -i "$recording" | jq -c '[.samples, .branches]')" \
			"$(cat "$recording.sums")"
		run 0 perf-autofdo convert -i "$recording" --binary "$1/app" --format bolt --raw -o raw
		diff <(sort raw) <(sort "$recording.bolt")
		# Weights and inference may get better, but not much different.
		need_zydis
		run 0 perf-autofdo convert -i "$recording" --binary "$1/app" --format llvm-text -o new.txt
		holds "$(perf-autofdo diff --json --by-line new.txt "$recording.txt" | jq .overlap) > 0.8"
	done
}

profiles() {
	local profile
	for profile in "$1"/*.profile; do
		perf-autofdo merge -q --format llvm-text -o - "$profile" | diff - "$profile.txt"
	done
}

interface() {
	need_zydis
	need gcc taskset
	need_perf_events
	[ -f "$TOOLS/sim/libsim.so" ] || skip "run make test-build first"
	"$SRC/tests/release/interface" "$BUILD" "$1" >now
	comm -23 "$1/interface" now >gone
	lacks gone .
}

# build_result FOLDER: build a copy of that project with its result, which must be used whole.
build_result() {
	export PATH=${PERF_AUTOFDO_GCCS:-/opt}/go/bin:$PATH GOCACHE=$TMP/go GOTOOLCHAIN=local
	export XDG_CACHE_HOME=$TMP/cache
	compiler=$(cat "$1/compiler")
	[ "$compiler" = gcc ] || need_long
	need "$compiler" objcopy
	cd "$(mktemp -d "$TMP/result.XXXXXX")"
	cp -r "$1/." .
	run 0 perf-autofdo build -- sh build
	lacks err 'none of|drifted|not the file'
	{ "$compiler" --version || "$compiler" version; } 2>/dev/null | sed -n 1p >present
	if [ "$(uname -m)" != x86_64 ] || ! cmp -s present compiler-version; then
		skip "needs the compiler that made this result"
	fi
	objcopy -O binary -j '.text*' app code
	same "$(cksum <code)" "$(cat code.sum)"
}

for files in "$SRC"/tests/release/*/; do
	release=$(basename "$files")
	test_case "$release: its recordings give the same counts" recordings "$files"
	test_case "$release: its profiles read the same" profiles "$files"
	test_case "$release: its options, exit statuses and JSON keys are all there" interface "$files"
	for result in "$files"results/*; do
		[ ! -d "$result" ] ||
			test_case "$release: its result for ${result##*/} gives the same code" build_result "$result"
	done
done

version() {
	local ours newest
	run 0 perf-autofdo --version
	has out '^perf-autofdo version [0-9]+\.[0-9]+\.[0-9]+( \(commit [0-9a-f]{12,}\))?$'
	ours=$(cut -d' ' -f3 out)
	newest=$(basename -a "$SRC"/tests/release/*/ | sort -V | tail -n 1)
	[ "$(printf '%s\n' "$ours" "$newest" | sort -rV | sed -n 1p)" != "$newest" ] ||
		fail "$ours is no newer than the release $newest"
}
test_case "--version is newer than every release's" version
