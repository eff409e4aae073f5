#!/bin/bash
# autofdo: look-ahead measures rates, and starts runs, with breakpoints (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

need_long
need_holding
need jq
gcc -O2 -g -o requests "$SOURCES/requests.c"
as_user ./requests hog 1 >/dev/null || skip 'needs hardware breakpoints'

# record_requests MODE MS
record_requests() {
	run 0 as_user perf-autofdo record --method lookahead -F 5000 --profile requests.prof -- \
		./requests "$@"
	same "$(cat out)" ok
	lacks err 'warning|other events'
}

rates() {
	perf-autofdo inspect --json | jq '.events[] | select(.name == "rate").samples'
}

gives_shares() {
	record_requests plain 4000
	holds "$(rates) >= 20"
	perf-autofdo report --json requests.prof | jq -r '[.functions[] | { (.symbol): .entries }] | add |
		(.get + .set + .incr + .touch) as $all | .get / 8, .set / 4, .incr / 2, .touch | . * 15 / $all' >ratios
	xargs <ratios
	awk '$1 < 0.7 || $1 > 1.4 { exit 1 }' ratios
}
test_case 'four commands get their true shares' gives_shares

perf_reads_it() {
	need perf
	same "$(perf script -f -F event | grep -c rate:)" "$(rates)"
	perf report -f -b --stdio >branches
	has branches parse
}
test_case 'stock perf reads the rates' perf_reads_it

has_no_register() {
	record_requests hog 1000
	same "$(rates)" 0
	perf-autofdo report --json requests.prof >report.json
	holds "$(jq '.functions[] | select(.symbol == "parse").total' report.json) > 0"
}
test_case 'a program that uses all the debug registers keeps them, and gets a profile' has_no_register

# Of its ticks, about one in ten falls where a run can start. The first 100 ms go on finding such a place.
restarts() {
	local stale
	need perf
	build_victim -no-pie
	# shellcheck disable=SC2016
	survives 400 sh -c 'TIMES_AS_LONG=$((4 * TIMES_AS_LONG)) exec ./victim roots'
	holds "$(share 'reached the full depth') > 50"
	# The thread is held at the breakpoint as it is at a tick, so its memory matches its registers.
	stale=$(nm victim | awk '$3 == "stale_root" { sub(/^0*/, ""); print $1 }')
	perf script -f -F brstack >stacks
	holds "$(grep -c "/0x$stale/" stacks || true) <= $(runs) / 20"
	same "$(perf script -f -F event,period | awk '/cpu-clock/ && $1 < 1000' | wc -l)" 0
}
test_case 'in floating-point code, runs start where no vector register matters' restarts
