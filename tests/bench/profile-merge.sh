#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Time and peak memory of merging ever more copies of one profile.
#
#	tests/bench/profile-merge.sh PROFILE
profile=$(readlink -f "${1:?name a profile}")
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"

need /usr/bin/time
for copies in 1 10 1000; do
	mapfile -t inputs < <(for _ in $(seq $copies); do echo "$profile"; done)
	/usr/bin/time -f "$copies inputs: %U s user, %S s system, %M KB" \
		perf-autofdo merge -q -o sum "${inputs[@]}"
	perf-autofdo merge -q -o - -w "$copies,$profile" | cmp - sum
done
