#!/bin/bash
# autofdo: raw line and probe counts agree with llvm-profgen's
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/annotate.sh
. "$SRC/tests/shell/lib/annotate.sh"
need_long
need clang-19 llvm-profgen-19 perf jq
need_perf_events
need_zydis

for flags in -fdebug-info-for-profiling -fpseudo-probe-for-profiling \
	'-fdebug-info-for-profiling -mllvm -enable-fs-discriminator'; do
	# Without unique names, llvm-profgen keeps only the hotter of two functions of one name.
	# shellcheck disable=SC2086
	clang-19 -O2 -g $flags -funique-internal-linkage-names -DROUNDS=20000000 -o app "${COUNTED[@]}"
	holds "$(profgen_overlap app ./app) >= 0.98"
done
