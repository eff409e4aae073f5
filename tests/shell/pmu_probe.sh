#!/bin/bash
# autofdo: probe says what works, why not the rest, and what would help
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/sim.sh
. "$SRC/tests/shell/lib/sim.sh"

# section NAME: the lines under that heading
section() {
	sed -n "/^$1/,/^\$/p" out
}

run 0 on raptor-lake-refusing perf-autofdo probe
has <(section 'PMU cpu_core, CPUs 0-15') 'precise +yes: PEBS'
has <(section 'PMU cpu_core') 'memory +yes'
has <(section 'PMU cpu_atom, CPUs 16-27') 'lbr +yes: LBR, with cpu_atom/event=0xc4,umask=0xc0/u$'
has <(section 'PMU cpu_atom') 'precise +no: the kernel offers no precise sampling'
has out "all tasks +no: .*'sysctl kernel.perf_event_paranoid=0'"
has out "will use lbr"

run 0 on zen2 perf-autofdo probe
has <(section 'PMU cpu,') 'lbr +no: this CPU has no LBR'
has <(section 'PMU ibs_op') 'precise +no: .*perf_event_paranoid=0'
# The change that it names is enough.
run 0 on --set 'proc/sys/kernel/perf_event_paranoid 0' zen2 perf-autofdo probe
has <(section 'PMU ibs_op') 'precise +yes: IBS, with ibs_op/cnt_ctl=1/, per CPU and filtered'

run 0 on --root --set 'proc/kallsyms 0000000000000000 T _text' locked-down perf-autofdo probe
has out 'all tasks +yes'
has out 'kernel +no: .*kernel.kptr_restrict is 2'

run 0 on icelake-guest perf-autofdo probe
has out 'counting +yes'
has out 'top-down +no: sysfs lists slots, but'
run 0 on --set 'sys/devices/cpu/sim/faults silent' skylake perf-autofdo probe
has out 'counting +no: the event opens, but never fires'
run 0 on locked-down perf-autofdo probe --json
has out '"paranoid": 3,.*"feature": "timer", "works": false, "detail": "[^"]*perf_event_paranoid=2'
run 0 on no-pmu perf-autofdo probe
has out 'counting +no: this virtual machine has no PMU'
has out 'timer +yes'

same "$(ls)" "$(printf '%s\n' busy err out)"
run 129 perf-autofdo probe extra
