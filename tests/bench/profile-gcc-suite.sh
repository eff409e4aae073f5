#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run the AutoFDO cases of GCC's gcc.dg/tree-prof through our recorder and converter.
#
#	tests/bench/profile-gcc-suite.sh [CASE.c...]
#
# Needs Debian's gcc-12, gcc-12-source and dejagnu. With LOG=FILE, keeps DejaGnu's log there.
LOG=${LOG:+$(readlink -f "$LOG")}
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"

need runtest gcc-12
tarballs=(/usr/src/gcc-12/gcc-12*.tar.xz)
[ -f "${tarballs[0]}" ] || skip "needs gcc-12-source"
tar xf "${tarballs[0]}" --strip-components=1 --wildcards \
	'*/gcc/testsuite/'{lib,config,gcc.dg/tree-prof}

# The suite calls the recorder by its path in the source tree, and the converter through PATH.
mkdir -p gcc/config/i386
ln -s "$BUILD/compat/gcc-auto-profile" gcc/config/i386/
PATH=$BUILD/compat:$PATH
# A case that forks or starts threads, and ends before its first sample, still needs a profile.
export PERF_AUTOFDO_ALLOW_EMPTY=1
# Leave out the round with instrumented builds, in which we have no part.
sed -i '/^ *profopt-execute /d' gcc/testsuite/gcc.dg/tree-prof/tree-prof.exp

cat >site.exp <<EOF
set srcdir "$TMP/gcc/testsuite"
set tmpdir "$TMP"
set target_triplet x86_64-pc-linux-gnu
set GCC_UNDER_TEST "$(command -v gcc-12)"
EOF
runtest --tool gcc "tree-prof.exp${*:+=$*}" >runtest.out 2>&1 || true
[ -z "$LOG" ] || cp gcc.log "$LOG"
echo "$(grep -c 'wrote an empty' gcc.log) cases had no samples"
grep -E '^(FAIL|UNRESOLVED|UNSUPPORTED|ERROR|XPASS|# of)' gcc.sum
has gcc.sum '^PASS: .*-fauto-profile'
# Documentation/drop-ins.txt traces these to GCC.
traced='(cold_partition_label|section-attr-[123]|indir-call-prof-2|merge_block|peel-1)\.c scan-'
grep -Ev "$traced" gcc.sum >untraced
lacks untraced '^(FAIL|UNRESOLVED|ERROR)'
