#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: lookahead-harm.sh [RUNS]
# How often a program notices look-ahead, with and without perf_event_open, as an ordinary user.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=../shell/lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

build_victim -pie -fPIE
for wrapper in env "./deny perf_event_open"; do
	for mode in eintr shortio; do
		ticks=0 harm=0
		for ((i = 0; i < ${1:-20}; i++)); do
			# shellcheck disable=SC2086 # a command and its arguments
			as_user $wrapper perf-autofdo record -v --no-profile --method lookahead \
				-F 1000 --depth 500 ./victim $mode >out 2>err || true
			ticks=$((ticks + $(awk '/ runs of up to / { print $3 }' err)))
			harm=$((harm + $(awk '/^EINTR/ { n = $3 + $5 + $7 + $9 } /were short/ { n = $1 }
				END { print n + 0 }' out)))
		done
		echo "$wrapper, $mode: noticed $harm times in $ticks samples"
	done
done
