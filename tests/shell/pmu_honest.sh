#!/bin/bash
# autofdo: stock perf meets the reported failures on the simulated machines
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/sim.sh
. "$SRC/tests/shell/lib/sim.sh"

need perf
# Later releases have mended some of them.
perf --version | grep -q 'version 6\.1\.' || skip "needs perf 6.1"

# Where nothing is wrong, it works.
run 0 on sapphire-rapids perf stat ./busy first=20
has err '1\.50 +insn per cycle'
has err '35\.0% +Frontend Bound'
run 0 on zen3-brs perf record -b -e cpu/branch-brs/u -c 200003 ./busy stepped=1000
holds "$(count_samples 0x brstack) > 0"

# One refused leader costs every counter.
run 255 on icelake-guest perf stat ./busy
has err 'Invalid event \(slots'
lacks err task-clock

# IBS has no task context before Linux 6.2, even for root.
run 255 on --root zen2 perf record -e cycles:pp --freq=128 --call-graph lbr -- ./busy
has err 'Invalid event \(cycles:pp\) in per-thread mode'

# BRS takes one event only, and loads on big cores need their leader.
run 255 on zen3-brs perf record -b -e cycles:u ./busy
run 255 on sapphire-rapids perf record -d -e cpu/mem-loads/upp ./busy
has err 'auxiliary event'
