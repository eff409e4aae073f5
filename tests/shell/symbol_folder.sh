#!/bin/bash
# autofdo: a recording of a stripped program converts from a folder of symbols
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/count.sh
. "$SRC/tests/shell/lib/count.sh"
need strip objcopy

# slot BINARY FOLDER: print the name of its file in that folder of symbols.
slot() {
	local id
	id=$(id_of "$1")
	mkdir -p "$2/.build-id/${id:0:2}"
	echo "$2/.build-id/${id:0:2}/${id:2}.debug"
}

# recorded_at PATH: forge perf.data, with the program at that path.
recorded_at() {
	printf '%s\n' 'event branches branches=9' "$(mapped 1 7 "$1")" \
		"sample 2 7 $(at top) times=5 $(turns)" | forge >perf.data
}

mkdir built shipped empty
build_marked built/app
strip -o shipped/app built/app
cp built/app "$(slot built/app whole)"
objcopy --only-keep-debug built/app "$(slot built/app split)"

program_absent() {
	recorded_at /srv/gone/app
	same "$(counts --symbols whole)" "$(turned 5)"
	run 0 perf-autofdo convert --symbols whole/ --json
	same "$(jq -r '.profiles[].path' out)" app.afdo
	run 0 as_user perf-autofdo convert --symbols whole
}
test_case 'the program is absent' program_absent

program_rebuilt() {
	recorded_at "$PWD/built/next"
	build_marked built/next -Wl,--build-id=0x12345678
	same "$(counts --symbols whole)" "$(turned 5)"
}
test_case 'the program has been rebuilt' program_rebuilt

program_stripped() {
	recorded_at "$PWD/shipped/app"
	run 1 perf-autofdo convert
	has err 'no debug information.*--symbols'
	same "$(counts --symbols "$1")" "$(turned 5)"
	same "$(counts --symbols "$1" --binary shipped/app)" "$(turned 5)"
	run 0 perf-autofdo convert --symbols "$1"
	run 0 perf-autofdo report app.afdo --binary shipped/app --symbols "$1"
	has out 'marked\.c:'
}
test_case 'the stripped program, and a whole copy' program_stripped whole
test_case 'the stripped program, and a debug file' program_stripped split

installed_library() {
	recorded_at /usr/lib/libmine.so.1
	run 0 perf-autofdo convert --symbols whole --json
	same "$(jq -r '.profiles[].path' out)" libmine.so.1.afdo
}
test_case 'a library under /usr is our own if the folder has it' installed_library

wrong_folder() {
	local path
	for path in /srv/gone/app "$PWD/shipped/app"; do
		recorded_at "$path"
		run 1 perf-autofdo convert --symbols empty
		has err "empty has no debug information for .*/app \(build id $(id_of built/app)\)"
	done
	run 1 perf-autofdo convert --symbols missing
	has err 'symbols missing: No such file'
	run 1 perf-autofdo convert --symbols built/app
	has err 'is not a folder'
}
test_case 'a folder that lacks the build' wrong_folder

# The shipped program keeps neither its probes nor its block map.
clang_sections() {
	need clang-19
	need_zydis
	CC=clang-19 build_marked built/probed -fpseudo-probe-for-profiling -fbasic-block-address-map
	objcopy -S -R .pseudo_probe -R .pseudo_probe_desc -R .llvm_bb_addr_map built/probed shipped/probed
	cp built/probed "$(slot built/probed whole)"
	local format path
	for format in llvm-text propeller; do
		for path in "$PWD/shipped/probed" /srv/gone/probed; do
			recorded_at "$path"
			run 0 perf-autofdo convert --format $format --binary built/probed -o "right.$format"
			run 0 perf-autofdo convert --format $format --symbols whole -o "got.$format"
			cmp "right.$format" "got.$format"
		done
	done
	has got.llvm-text CFGChecksum
}
test_case 'pseudo probes and block maps' clang_sections

while_recording() {
	need_perf_events
	gcc -O2 -g -Wl,--build-id -o built/paths "$PROGRAMS/layout/paths.c"
	strip -o shipped/paths built/paths
	cp built/paths "$(slot built/paths whole)"
	run 0 perf-autofdo record --symbols whole -- shipped/paths 50000000
	lacks err 'no debug information'
	run 0 perf-autofdo report paths.afdo
	has out choose
	run 1 perf-autofdo record --symbols missing -- touch ran
	[ ! -e ran ] || fail 'the command ran'
}
test_case 'record takes the folder too' while_recording
