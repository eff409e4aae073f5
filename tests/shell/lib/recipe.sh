# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the tests of what a recipe gives a compiler call; follows common.sh.

export XDG_CACHE_HOME=$TMP/.cache
unset CC CXX CFLAGS CXXFLAGS LDFLAGS RUSTFLAGS GOFLAGS CARGO_TARGET_DIR
need objcopy objdump nm
need_zydis
need_perf_events

# enter FOLDER FILE...: go to a new folder, with copies of those files of tests/programs.
enter() {
	local file
	mkdir -p "$TMP/$1"
	cd "$TMP/$1" || exit
	for file in "${@:2}"; do
		cp "$PROGRAMS/$file" .
	done
}

# keep PROGRAM ARGUMENTS BUILD [OPTION]...: optimize, with a benchmark that prefers each new build.
keep() {
	run 0 perf-autofdo optimize --train "./$1 $2" --train-time 1 --race-time 0.1 --metric higher \
		--bench "$SRC/tests/release/newest-wins $1" --build "$3" "${@:4}"
	has autofdo/manifest '^profile '
}

# code BINARY: a checksum of its machine code.
code() {
	objcopy -O binary -j '.text*' "$1" "$TMP/code"
	[ -s "$TMP/code" ] || fail "$1 has no code"
	cksum <"$TMP/code"
}

# is_hot OBJECT FUNCTION: the compiler found counts for it, and so put it with the hot code.
is_hot() {
	has <(objdump -t "$1") " F \\.text\\.hot[^ ]*\\s.*$2"
}
