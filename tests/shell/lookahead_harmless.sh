#!/bin/bash
# autofdo: a program that look-ahead holds sees nothing of it
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

need_holding
build_victim -no-pie

# Each runs for 0.5 s of CPU time, which is 250 ticks.
for mode in eintr shortio masked sigprof threads forks jit server; do
	survives 40 ./victim $mode
done
has err 'reached the full depth'

# Memory is as it was when the registers were sampled.
survives 40 --no-stop ./victim fresh
if command -v perf >/dev/null; then
	stale=$(nm victim | awk '$3 == "stale" { sub(/^0*/, ""); print $1 }')
	perf script -f -F brstack >stacks
	holds "$(grep -c "/0x$stale/" stacks || true) <= $(samples) / 20"
fi

# Vector registers need a stop, which --no-stop rules out: ptrace is then not even tried.
survives 40 ./victim floats
holds "$(share 'in a brief stop') > 20"
survives 0 --no-stop ./victim floats
same "$(share 'in a brief stop')" 0
holds "$(share 'only a stop gives') > 50"

# A mapping is read if its file is a regular one, and not if it is a device.
head -c 4096 /dev/zero >mapped
survives 40 ./victim mapped
holds "$(share 'cannot be read') < 10"
rm mapped
if mknod mapped c 1 5 2>/dev/null && head -c 1 mapped >/dev/null 2>&1; then
	survives 0 ./victim mapped
	holds "$(share 'cannot be read') > 80"
fi
