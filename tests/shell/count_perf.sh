#!/bin/bash
# autofdo: convert reads what stock perf writes
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/count.sh
. "$SRC/tests/shell/lib/count.sh"

need perf
need_perf_events
cc -O1 -g -o loop "$PROGRAMS/count/loop.c"

# used OPTION...: every sample that perf finds in the program is used.
used() {
	run 0 perf-autofdo convert --binary loop --gcc 12 --json "$@"
	holds "$expected > 0"
	same "$(jq .used out)" "$expected"
	lacks err 'cut short|damaged'
}

for options in '' -g -z --buildid-mmap --threads '--threads -z' '-e page-faults:u -c 100000'; do
	rm -rf perf.data perf.data.old
	# shellcheck disable=SC2086 # a list of options
	perf record -q --no-bpf-event -e cpu-clock:u -o perf.data $options ./loop 5000000 2>/dev/null || {
		[ -n "$options" ] || skip 'perf cannot record here'
		echo "this perf lacks $options" >&2
		continue
	}
	expected=$(perf script -i perf.data -G -F event,ip,dso 2>/dev/null | grep -c 'cpu-clock.*/loop)')
	used
done

perf record -q --no-bpf-event --buildid-mmap -e cpu-clock:u -o - ./loop 5000000 >piped
expected=$(perf script -i piped -F ip,dso 2>/dev/null | grep -c '/loop)')
used -i - < <(cat piped)
