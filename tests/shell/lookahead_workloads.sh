#!/bin/bash
# autofdo: look-ahead is true and deep on real programs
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
holds "$full >= 0.9"

run 0 perf-autofdo record -v --no-profile --method lookahead -- "$@"
holds "$(share 'full depth') >= 90"
"$@" | cmp - out
