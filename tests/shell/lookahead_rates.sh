#!/bin/bash
# autofdo: look-ahead measures the code between system calls with a breakpoint (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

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
	record_requests plain 3000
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
