#!/bin/bash
# autofdo: record on a disk that fills up
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/record.sh
. "$SRC/tests/shell/lib/record.sh"

unshare -rm true 2>/dev/null || skip "needs a mount namespace of its own"
mkdir small
run 0 perf-autofdo record --method timer -- ./busy burn 100

# The small disk exists only for this shell, so copy its files out.
run 1 unshare -rm sh -c 'mount -t tmpfs -o size=160k none small && cp perf.data busy.afdo small &&
	cd small && perf-autofdo record --method timer -- ../busy burn 600; status=$?
	cp -a . ../kept && exit $status'
has out '^done$'
has err 'perf.data: No space left on device; free some space'
cmp perf.data kept/perf.data.old
holds "$(samples_in in_main kept/perf.data) > 100"
run 0 perf-autofdo convert -i kept/perf.data -o check.afdo
run 0 perf-autofdo report kept/busy.afdo
has out in_main
