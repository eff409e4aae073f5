#!/bin/bash
# autofdo: tracepoints, from a tracefs fixture to stock perf
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/sim.sh
. "$SRC/tests/shell/lib/sim.sh"

need perf

field() {
	printf '\\tfield:%s;\\toffset:%s;\\tsize:%s;\\tsigned:0;\\n' "$@"
}
common=$(field 'unsigned short common_type' 0 2 'unsigned char common_flags' 2 1 \
	'unsigned char common_preempt_count' 3 1 'int common_pid' 4 4)
tracefs=(--set 'in sys/kernel/tracing/events' --set 'header_event # none'
	--set "header_page $(field 'u64 timestamp' 0 8 'local_t commit' 8 8 'int overwrite' 8 1 'char data' 16 4080)")
for point in 301:mm/fault 302:mm/reclaim 303:net/send; do
	id=${point%:*} path=${point#*:}
	tracefs+=(--set "$path/id $id" --set
		"$path/format name: ${path#*/}\\nID: $id\\nformat:\\n$common\\n$(field "int at$id" 8 4)\\nprint fmt: \"at$id=%d\", REC->at$id")
done

run 0 on --root "${tracefs[@]}" no-pmu perf-autofdo record --no-profile -e 'mm:*,net:send' ./busy
run 0 perf evlist --trace-fields
has out '^mm:fault: trace_fields: at301$'
has out '^mm:reclaim: trace_fields: at302$'
has out '^net:send: trace_fields: at303$'
run 0 perf script
has out 'busy .* mm:reclaim: at302=0'

run 0 on "${tracefs[@]}" no-pmu perf-autofdo record --dry-run -e mm:fault
has out '^mm:fault: type: 2, .*config: 0x12d, sample_period: 1,'
has out "^warning: leaving out the tracepoints' fields: .*perf_event_paranoid=-1"
run 0 on --root "${tracefs[@]}" no-pmu perf-autofdo stat -e net:send ./busy
has err '[1-9][0-9]* +net:send'

run 1 on "${tracefs[@]}" no-pmu perf-autofdo record -e cycles,mm:nothing ./busy
has err 'no such tracepoint'
has err '^ {9}\^$'
run 1 on no-pmu perf-autofdo stat -e mm:fault ./busy
has err 'tracefs is not mounted'
