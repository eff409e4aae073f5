#!/bin/bash
# autofdo: large PEBS stays off, and its damage is recognised
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/sim.sh
. "$SRC/tests/shell/lib/sim.sh"

need perf
need_all_tasks

# Two programs at different addresses take turns on one CPU.
gcc -O2 -g -pie -fPIE -pthread -o other "$PROGRAMS/pmu/busy.c"
pair=(sh -c './other cpu=0 second=300 & ./busy cpu=0 first=300; wait')
strays() {
	count_samples '^ *(busy|other) .*\[unknown\]' comm,ip,dso
}

run 0 on --root skylake perf record -a -e cycles:pppu -c 11 "${pair[@]}"
holds "$(strays) > 0.1 * $(count_samples '^ *(busy|other) ' comm)"
run 0 perf-autofdo inspect
has out '[0-9]%.*large PEBS|large PEBS.*[0-9]%'
run 0 perf-autofdo convert --binary busy
has err 'large PEBS'

run 0 on --root skylake perf-autofdo record -a -e cycles:ppp -c 11 --binary busy "${pair[@]}"
has <(perf evlist -v) '^cycles:ppp: .*\}: 11, .*precise_ip: 3, .*use_clockid: 1'
holds "$(count_samples '^ *(busy|other) ' comm) > 500"
# A few may fall into an exec, between one program's mappings and the next's.
holds "$(strays) < 10"
run 0 perf-autofdo inspect
lacks out 'large PEBS'
