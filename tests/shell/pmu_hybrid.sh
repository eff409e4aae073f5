#!/bin/bash
# autofdo: core types add up by their periods, and a CPU may go offline
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/sim.sh
. "$SRC/tests/shell/lib/sim.sh"

need perf
need_two_cpus

# total REGEX: the weight of the samples in those functions.
total() {
	perf-autofdo convert -q --format bolt -o - | awk -v name="^($1)" '$2 ~ name { sum += $4 } END { print sum + 0 }'
}

# At one frequency both give as many samples, but the big core's stand for 20 times the work.
run 0 on --set 'sys/devices/cpu_atom/sim/rates 0xc0=0.225' raptor-lake \
	perf-autofdo record --method precise -F 4000 --no-profile ./busy cpu=0 second=150 cpu=16 first=150
holds "$(count_samples cpu_core event) > 100 && $(count_samples cpu_atom event) > 100"
holds "$(total second) > 8 * $(total 'first|often|rare')"

# shellcheck disable=SC2016 # for the inner shell
run 0 on raptor-lake perf-autofdo record --method precise sh -c '
	./busy cpu=16 second=50
	echo 16 >"$PMU_SIM/sim/offline"
	echo 0-15,17-27 >"$PMU_SIM/sys/devices/system/cpu/online"
	./busy cpu=0 first=100 && echo unharmed'
has out unharmed
has err 'CPU 16 went offline'
holds "$(total often) > 0"

# One that is offline from the start is never opened; nor is a PMU with no CPU left.
run 0 on --root --set 'sys/devices/system/cpu/online 0-3,5-15' raptor-lake perf-autofdo record -a --dry-run
has out '^cpu_core/.*cpus: 0-3,5-15,'
lacks out cpu_atom

# So is one that goes after sysfs was read.
run 0 on --set 'sim/offline 1,17' raptor-lake perf-autofdo record --method precise ./busy first=100
has err 'warning: CPU 1,17 has gone offline'
holds "$(total often) > 0"
run 0 on --root --set 'sim/offline 1,17' raptor-lake perf-autofdo stat -x';' -a ./busy first=20
has err 'warning: CPU 1,17 has gone offline'

# Time on the other core type is not time without a counter: 3 and 2 cycles a nanosecond.
run 0 on raptor-lake perf-autofdo stat -x';' ./busy cpu=0 first=300 cpu=16 first=300
holds "$(value cpu_core/cycles/u) < 1.3 * 3e6 * $(value task-clock:u) / 2"
near "$(value cpu_core/cycles/u) / 3e6 + $(value cpu_atom/cycles/u) / 2e6" "$(value task-clock:u)"
has err '^;;;;;3[45]\..;% cpu_core/frontend_bound/'
has err '^;;;;;(9|10)\..;% cpu_atom/frontend_bound/'
