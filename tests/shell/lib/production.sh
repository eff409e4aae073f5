# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the tests of the loop from production to the next release; follows optimize.sh.

need gcc make jq objcopy
need_user_perf_events

# checkout FOLDER [FROM]: enter a new copy of the project, or of the sources and the result in FROM.
checkout() {
	mkdir "$TMP/$1"
	cd "$TMP/$1" || exit
	cp "${2:-$PROGRAMS/production}"/{*.[ch],Makefile} .
	[ ! -d "${2:-/}/autofdo" ] || cp -r "$2/autofdo" .
}

# release RECORDING ARGUMENT...: build a release, and record it in a folder that is gone afterwards.
release() {
	run 0 as_user perf-autofdo build --symbols "$TMP/symbols" -- make
	mkdir -p "$TMP/machine" "$(dirname "$1")"
	cp app "$TMP/machine/installed"
	run 0 as_user perf-autofdo record --no-profile -o "$1" -- "$TMP/machine/installed" "${@:2}"
	rm -rf "$TMP/machine" "$PERF_BUILDID_DIR"
}

# adopt STATUS PROFILE [OPTION]...
adopt() {
	run "$1" as_user perf-autofdo optimize --json --symbols "$TMP/symbols" --profile "${@:2}"
}

# code OBJECT: a checksum of its instructions.
code() {
	objdump -d --no-show-raw-insn "$1" | sed '/file format/d' | cksum
}
