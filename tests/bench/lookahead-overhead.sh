#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: lookahead-overhead.sh [PROGRAM-NAME]...
# What look-ahead costs the benchmark's programs. Needs `make test-build`. From the environment:
#
#   ROUNDS     races for each program (5)
#   PREBUILT   a path, with NAME for the program's name, to use instead of building it
#
# The variants race on one CPU (race.py), where each is charged all its CPU time. That of a
# recording includes the recorder's, of which only the holding of the thread would be in the
# program's way on a machine with a CPU to spare: that share is shown beside it.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"

: "${ROUNDS:=5}"
PATH=$SRC/tests/bench/workloads:$PATH
need python3 jq
[ $# != 0 ] || set -- lua duktape sqlite

record="perf-autofdo record --no-profile --method lookahead"
declare -A variants=(
	[defaults]="$record"
	[million]="$record -F 33 --depth 32640"
	[denied]="$TOOLS/lookahead/deny perf_event_open $record"
)

for name; do
	program=${PREBUILT:-./NAME}
	program=${program//NAME/$name}
	[ -n "${PREBUILT:-}" ] || workload "$name" build "$program" gcc -O2 -g
	command=$(workload "$name" command train "$program")
	echo "$name"

	entrants=("plain=$command" "control=$command")
	for variant in "${!variants[@]}"; do
		entrants+=("$variant=${variants[$variant]} -q -o $variant.data -- $command")
		TIMEFORMAT='%U %S'
		{ time eval "${variants[$variant]} -v --json -- $command" >/dev/null 2>err; } 2>cpu
		awk -v variant="$variant" -v branches="$(tail -n 1 err | jq .branches)" '
			FILENAME == "cpu" { ms = ($1 + $2) * 1000 }
			/ticks, which took/ { held = $(NF - 1) }
			/full depth/ { full = $2 }
			END {
				printf "  %-9s %8.0f branches/s, held for %.1f%%, %s of runs full\n",
					variant, branches / (ms - held) * 1000, 100 * held / (ms - held), full
			}' cpu err
	done
	"$SRC/tests/bench/race.py" "$ROUNDS" "${entrants[@]}" 2>/dev/null
done
