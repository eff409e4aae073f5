#!/bin/bash
# autofdo: perf with our commands, mem record and C suites built in
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"

need_long
need make flex bison gcc
[ "$(uname -m)" = x86_64 ] || skip "the simulated machines need an x86-64 host"

# A lean, unoptimized perf builds in a third of the time.
make -s -C "$SRC" O="$BUILD" in-tree PERF_FLAGS='WERROR=0 DEBUG=1 NO_SHELLCHECK=1 NO_JEVENTS=1 \
	NO_LIBPYTHON=1 NO_LIBPERL=1 NO_JVMTI=1 NO_LIBLLVM=1 NO_LIBBPF=1 BUILD_BPF_SKEL=0' >make.log 2>&1 ||
	fail "$(tail -n 30 make.log)"
perf=$BUILD/in-tree/perf
simulate=$SRC/tests/sim/simulate
PATH=/usr/bin:/bin

gcc -O2 -g -o app "$SRC/Documentation/examples/app.c"
run 0 env PREFIX=/mine "$perf" autofdo record -- sh -c './app 2000000; echo "$PREFIX $PATH"'
has err 'fauto-profile=app\.afdo'
has out '^/mine /usr/bin:/bin$'
run 1 "$simulate" no-pmu "$perf" mem-record-fix true
run 1 "$simulate" no-pmu "$perf" mem record true
has err '^autofdo: error: .*memory'

# perf's suites and ours, side by side. `perf test` exits 0 whatever happens.
"$perf" test list >listed 2>&1
has listed 'Parse event definition strings'
"$BUILD/perf-autofdo-test" --list --c-only | sed 's/^ *[0-9.]*: //; s/ *$//' >ours
while read -r name; do
	grep -qF "$name" listed || fail "perf test lacks '$name'"
done <ours
mapfile -t suites < <(cut -d: -f1,2 ours | sort -u)
"$perf" test "${suites[@]/%/:}" >results 2>&1
lacks results FAILED
holds "$(grep -c 'autofdo: .*: Ok' results) >= $(wc -l <ours) * 0.8"
