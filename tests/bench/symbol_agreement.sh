#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# On the programs that speedup.sh has built in $BENCH_DIR: do our inline stacks equal
# llvm-symbolizer's at every instruction, and how far do unshaped counts overlap llvm-profgen's?
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=../shell/lib/symbol.sh
. "$SRC/tests/shell/lib/symbol.sh"
# shellcheck source=../shell/lib/annotate.sh
. "$SRC/tests/shell/lib/annotate.sh"
need jq perf llvm-profgen-19 "${SYMBOLIZER:-llvm-symbolizer}"
: "${BENCH_DIR:=$BUILD/obj/bench}" "${WORKLOADS:=lua duktape sqlite}"

for workload in $WORKLOADS; do
	for program in "$BENCH_DIR/$workload"-*/plain; do
		[ -e "$program" ] || fail "run make bench first"
		check_stacks "$program"
		echo "${program#"$BENCH_DIR"/}: $(wc -l <ours) inline stacks are equal"
	done
	for program in "$BENCH_DIR/$workload"-clang19/{plain,probed}; do
		command=$("$SRC/tests/bench/workloads/workload" "$workload" command train "$program")
		overlap=$(profgen_overlap "$program" sh -c "exec $command")
		echo "${program#"$BENCH_DIR"/}: overlap $overlap"
	done
done
