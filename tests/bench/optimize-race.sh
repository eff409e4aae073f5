#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: optimize-race.sh TRIES PERCENT ROUNDS
# How well does `optimize` tell two builds apart? The benchmark is one program in both. It is the manual's
# example, which works for ROUNDS rounds, and PERCENT more in the plain build; with 0, the two do the same work.
# Prints how often each verdict came, and the seconds that the slowest try took. OPTIONS adds options.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=../shell/lib/optimize.sh
. "$SRC/tests/shell/lib/optimize.sh"

project race Makefile
gcc -O2 -o other "$SRC/Documentation/examples/app.c"
cat >build <<EOF
make -s app CFLAGS='-O2 -g' || exit
if grep -qa fauto-profile app; then echo "$3 new"; else echo "$(($3 + $3 * $2 / 100)) old"; fi >rounds
EOF
for _ in $(seq "$1"); do
	rm -rf autofdo "$XDG_CACHE_HOME"
	start=$SECONDS
	# shellcheck disable=SC2016,SC2086 # the benchmark's shell expands it; several options
	run 0 perf-autofdo optimize --json --build 'sh build' \
		--train './app 100' --train-time 0.1 --bench 'read -r n _ <rounds; ./other $n >/dev/null' ${OPTIONS:-}
	echo "$((SECONDS - start)) $(jq -r '.variants[0].verdict' out)"
done | awk '{ most = $1 > most ? $1 : most; $1 = ""; count[$0]++ }
	END { for (verdict in count) print count[verdict] verdict; print "slowest:", most, "s" }'
