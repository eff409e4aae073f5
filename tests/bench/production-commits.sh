#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: production-commits.sh GIT_FOLDER OLD NEW
# Trains a result on the commit OLD of Lua's own repository, and applies it to the commit NEW: with its
# counts moved, and without. Those race the plain build of NEW, and one that was trained on NEW.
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
train app "$build" "$training" autofdo
check_out "$1" "$3"
logged perf-autofdo build -- sh -c "$build"
cp app "$KEEP/moved"
sed -i '/^lines\|\.lines /d' autofdo/manifest
logged perf-autofdo build -- sh -c "$build" >/dev/null
cp app "$KEEP/unmoved"
train app "$build" "$training" fresh
cp app "$KEEP/fresh"
cp "$TMP/plain" "$KEEP/plain"
race "PROGRAM $TMP/mix.lua ref" plain fresh moved unmoved
