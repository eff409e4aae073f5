#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: convert-accuracy.sh [WORKLOAD]...
# The overlap of our line counts with exact ones from callgrind, for each method, with and
# without weighting or inference. Needs `make test-build`. $CC builds the programs.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=exact.sh
. "$SRC/tests/bench/exact.sh"

: "${CC:=clang-19 -fdebug-info-for-profiling}" "${TRAIN_RUNS:=6}"
PATH=$SRC/tests/bench/workloads:$PATH
need valgrind objcopy
[ $# != 0 ] || set -- lua duktape sqlite

overlap() {
	perf-autofdo convert -q --binary "$name" -o sampled "$@"
	perf-autofdo diff --json exact sampled | jq .overlap
}

printf '%-10s %-10s %8s %8s\n' workload method overlap raw
for name; do
	# shellcheck disable=SC2086 # a compiler and its flags
	workload "$name" build "./$name" $CC -O2 -g
	executed "$name" "$name" | "$TOOLS/count/exact" "$name" exact

	for method in lookahead timer; do
		perf-autofdo record -q --no-profile --method $method -- sh -c \
			"for i in \$(seq $TRAIN_RUNS); do $(workload "$name" command train "./$name"); done" \
			>/dev/null
		printf '%-10s %-10s %8.3f %8.3f\n' "$name" $method "$(overlap)" "$(overlap --raw)"
	done
done
