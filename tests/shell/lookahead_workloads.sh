#!/bin/bash
# autofdo: look-ahead is true and deep on real programs (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

need_long
need_shared
need_perf_events
workload=$SHARED/workloads/workload
"$workload" lua build ./lua gcc -O2 -g 2>/dev/null || skip "cannot build Lua"
eval "set -- $("$workload" lua command train ./lua)"

judge 60 400 10000 "$@"
holds "$full >= 0.8"

run 0 perf-autofdo record -v --no-profile --method lookahead -- "$@"
# How deep a run gets within its time depends on the machine.
holds "$(share 'full depth|at the limit') >= 90"
"$@" | cmp - out
