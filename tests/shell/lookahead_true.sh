#!/bin/bash
# autofdo: look-ahead's branches are those that single-stepping takes (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

samples=6
[ -z "${PERF_AUTOFDO_LONG:-}" ] || samples=25

gcc -O2 -o kinds "$SOURCES/kinds.c" -frounding-math -lm -ldl -pthread
gcc -O3 -march=native -o kinds-native "$SOURCES/kinds.c" -lm -ldl -pthread
for step in 1 2; do
	gcc -O1 -shared -fPIC -DSTEP=$step -o plugin$step.so "$SOURCES/plugin.c"
done

# From all the registers, runs reach the full depth. From those of a tick, a run may meet a branch
# that it cannot know, and must end there.
judge_both() {
	judge --stopped $samples 150 2000 "$@"
	holds "$full >= 0.8"
	LEAST_BRANCHES=0 judge $samples 150 2000 "$@"
}
for kind in floats x87 strings tls atomics jumps; do
	judge_both ./kinds $kind
done
for kind in floats vectors gathers; do
	judge_both ./kinds-native $kind
done
judge --stopped $samples 150 2000 ./kinds rounding
holds "$full >= 0.8"
# These run into faults, the clock, system calls and new code, which end a sample.
for kind in signals vdso generated patched unloaded; do
	judge $((samples * 3)) 100 1000 ./kinds $kind
done

need g++
g++ -O2 -o objects "$SOURCES/objects.cc"
for kind in virtual throw; do
	judge_both ./objects $kind
done
