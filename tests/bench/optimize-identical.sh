#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: optimize-identical.sh [TRIES]
# How often does `optimize` call two identical builds different? The benchmark is a program that the
# training does not run, so both builds have the same bytes of it. Prints how often each verdict came.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=../shell/lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

project identical Makefile
cp "$SRC/Documentation/examples/app.c" other.c
make -s other
cp other expected
for _ in $(seq "${1:-100}"); do
	run 0 perf-autofdo optimize --json --build 'make app other' --train './app 200' --train-time 0.1 \
		--bench './other 100000' --test 'cmp other expected' --race-time 1
	jq -r '.variants[0].verdict' out
done | sort | uniq -c
