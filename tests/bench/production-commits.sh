#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: production-commits.sh GIT_FOLDER OLD NEW
# Trains a result on the commit OLD of Lua's own repository, and applies it to the commit NEW: with its
# counts moved, and without. Those race the plain build of NEW, and one that was trained on NEW.
# Each training is done three times, since two can differ by more than the edits cost.
# production.sh has the settings.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=production.sh
. "$SRC/tests/bench/production.sh"

[ $# = 3 ] || fail 'usage: production-commits.sh GIT_FOLDER OLD NEW'
cp "$SRC/tests/bench/workloads/lua/mix.lua" "$TMP"
build="$CC -O2 -DLUA_USE_POSIX -o app l*.c -lm"
training="./app $TMP/mix.lua train"

check_out() {
	rm -f ./*.[ch]
	git --git-dir="$1" archive "$2" | tar -x --wildcards '*.[ch]' --exclude=ltests.c --exclude=testes
}

echo "$(git --git-dir="$1" rev-list --count "$2..$3") commits:$(git --git-dir="$1" diff --shortstat "$2" "$3" -- 'l*.[ch]')"
check_out "$1" "$2"
for i in 1 2 3; do
	train app "$build" "$training" "old-$i"
done
check_out "$1" "$3"
for i in 1 2 3; do
	logged perf-autofdo build -i "old-$i" -- sh -c "$build"
	cp app "$KEEP/moved-$i"
	train app "$build" "$training" "fresh-$i"
	cp app "$KEEP/fresh-$i"
done
sed -i '/^lines\|\.lines /d' old-1/manifest
logged perf-autofdo build -i old-1 -- sh -c "$build" >/dev/null
cp app "$KEEP/unmoved-1"
cp "$TMP/plain" "$KEEP/plain"
race "PROGRAM $TMP/mix.lua ref" plain fresh-{1,2,3} moved-{1,2,3} unmoved-1
