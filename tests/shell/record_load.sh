#!/bin/bash
# autofdo: record under load: 1,000 threads, 500 short processes
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/record.sh
. "$SRC/tests/shell/lib/record.sh"

for method in timer auto; do
	run 0 as_user perf-autofdo record --method $method --json -- ./busy threads 1000
	has out '^done$'
	run 0 perf-autofdo report busy.afdo
	has out in_thread

	run 0 as_user perf-autofdo record --method $method --json -- ./busy children 500
	has out '^done$'
	run 0 perf-autofdo report busy.afdo
	has out in_child
done
