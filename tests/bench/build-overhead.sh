#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: build-overhead.sh [ROUNDS]
# What `build` adds to a plain build: with nothing to do in a tree of 100,000 files, and on jq with
# a warm ccache. Each figure is the least CPU time of some rounds. cache.sh has the settings.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=cache.sh
. "$SRC/tests/bench/cache.sh"
# shellcheck source=../shell/lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

ROUNDS=${1:-5}
export CCACHE_DIR=$TMP/ccache
mkdir -p "$WORKLOAD_CACHE"

# least PREPARATION COMMAND...
least() {
	local TIMEFORMAT='%U %S'
	for _ in $(seq "$ROUNDS"); do
		sh -c "$1" >/dev/null
		{ time "${@:2}" >/dev/null 2>&1; } 2>&1
	done | awk '{ print $1 + $2 }' | sort -n | sed -n 1p
}

# keep_result FILE TRAINING OPTION...
keep_result() {
	run 0 perf-autofdo optimize --train "$2" --train-time 2 --race-time 0.1 --metric higher \
		--bench "$TMP/score $1 100 125" "${@:3}"
}

# Make looks at a fifth of the files, as it would at headers.
nothing_to_do() {
	project large Makefile
	for folder in $(seq 100); do
		mkdir "folder$folder"
		(cd "folder$folder" && seq -f 'file%g.h' 1000 | xargs touch)
	done
	echo 'main.o: $(wildcard folder*[05]/*.h)' >>Makefile
	keep_result app './app 400'
	echo "nothing to do: $(least true make) s plain, $(least true perf-autofdo build make) s with build"
}

warm_cache() {
	debian-source jq "$WORKLOAD_CACHE/jq"
	cp -a "$WORKLOAD_CACHE/jq" jq
	cd jq
	run 0 sh -c 'autoreconf -fi && ./configure --disable-maintainer-mode --disable-docs --without-oniguruma CC="ccache gcc"'
	keep_result .libs/libjq.so "./jq -n '[range(300000) | tostring | length] | add'" --build make
	echo "warm ccache: $(least 'make clean' make) s plain, $(least 'make clean' perf-autofdo build make) s with build"
}

test_case 'nothing to do' nothing_to_do
test_case 'a warm cache' warm_cache
