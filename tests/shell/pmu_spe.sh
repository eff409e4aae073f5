#!/bin/bash
# autofdo: record and mem-record-fix with Arm SPE
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/sim.sh
. "$SRC/tests/shell/lib/sim.sh"

need perf jq
need_two_cpus

# perf_agrees FILE: stock perf finds as many records in it as we do, and some.
perf_agrees() {
	local ours
	ours=$(perf-autofdo inspect --json -i "$1" | jq .samples)
	same "$(perf script -i "$1" --itrace=i1i -F ip 2>/dev/null | wc -l)" "$ours"
	holds "$ours > 0"
}

plans() {
	run 0 on neoverse-spe perf-autofdo record --dry-run
	has out '^method: spe'
	has out '^arm_spe_0/.*config: 0x100010001, sample_period: 32000, .*exclude_kernel: 1'
	run 0 on neoverse-spe perf-autofdo record --dry-run -e arm_spe_0/branch_filter=1/ -c 100
	has out '^note: arm_spe_0 takes only a period, .* using 1024$'
	run 0 on neoverse-spe perf-autofdo record --dry-run --strict -e arm_spe/branch_filter=1/
	has out '^arm_spe_0/branch_filter=1/.*config: 0x100000001,'
	run 1 on neoverse-spe perf-autofdo record --dry-run --strict -e arm_sp/branch_filter=1/
	has err "unknown PMU 'arm_sp'"
	run 0 on neoverse-spe perf-autofdo record --dry-run -g
	has out '^method: timer'
	run 0 on neoverse-brbe perf-autofdo record --dry-run
	has out '^method: lbr'
	run 0 on --set 'sys/devices/arm_spe_0/sim/faults silent' neoverse-spe perf-autofdo record --dry-run
	has out '^method: timer'
	run 1 on neoverse perf-autofdo record --dry-run --method spe
	has err 'lists no Arm SPE'
	run 0 on neoverse-spe perf-autofdo probe
	has out 'spe +yes: arm_spe_0/'
	has out 'memory +yes: arm_spe_0/'
}
test_case 'it comes after branch stacks, and before the timer' plans

# An ordinary user's records have no thread id.
profile() {
	run 0 on neoverse-spe perf-autofdo record --json --min-mapped 95 --binary busy \
		sh -c './busy second=20; exec ./busy child cpu=1 thread stepped=4000'
	has err '"method": "spe"'
	has err 'from [0-9]+ sampled branches'
	lacks err 'warning:'
	holds "$(head_count often) > 2.4 * $(head_count rare) && $(head_count often) < 3.8 * $(head_count rare)"
	perf_agrees perf.data
	same "$(tail -n 1 err | jq .samples)" "$(perf-autofdo inspect --json | jq .samples)"
}
test_case 'a profile of threads and children, which stock perf reads too' profile

full_buffer() {
	run 0 on --set 'sys/devices/arm_spe_0/sim/faults overflows' neoverse-spe \
		perf-autofdo record --method spe -z -m 1 ./busy cpu=0 stepped=1000
	has err 'warning: ignoring -z'
	has err 'warning: the Arm SPE buffer .* was full'
	holds "$(head_count often) > 10"
}
test_case 'it goes on after a full buffer' full_buffer

bounded() {
	run 0 on neoverse-spe perf-mem-record-fix --max-size 128K ./busy first=1000
	has err 'reached --max-size'
	holds "$(stat -c %s perf.data) <= 131072"
	perf_agrees perf.data
}
test_case 'a file at its bound is whole' bounded

in_parts() {
	local part
	run 0 on neoverse-spe perf-autofdo record --method spe --no-profile -o parts --switch-output=30K ./busy stepped=3000
	holds "$(find . -name 'parts.*' | wc -l) >= 2"
	for part in parts.*; do
		perf_agrees "$part"
		same "$(perf-autofdo inspect --json -i "$part" | jq -c '[.unmapped, .problems]')" '[0,[]]'
	done
}
test_case 'each part stands alone' in_parts

memory() {
	run 0 on neoverse-spe perf-mem-record-fix --ldlat 64 ./busy first=100
	lacks err warning
	has <(perf evlist -v) '^arm_spe_0/.*config: 0x600010001, .*config2 \}: 0x40'
	run 0 perf mem report --stdio
	has out 'L1 hit +\[\.\] often '
	run 0 on neoverse-spe perf-mem-record-fix -e spe-store --dry-run
	has out 'config: 0x400010001, sample_period'
	run 1 on neoverse-spe perf-mem-record-fix -p true
	has err 'physical addresses needs'
}
test_case "memory accesses, for 'perf mem report'" memory
