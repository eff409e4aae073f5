#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: lookahead-overhead.sh [PROGRAM-NAME]...
# What look-ahead costs the benchmark's programs. Needs `make test-build`. From the environment:
#
#   ROUNDS     runs and races for each program (5)
#   PREBUILT   a path, with NAME for the program's name, to use instead of building it
#
# A shared machine's speed drifts, so each figure is a ratio within one run or one race:
#
#   wall   the whole command's wall time over the program's own CPU time, the median of ROUNDS.
#          This needs an idle machine; the plain run is the control.
#   race   speed beside the plain program on one CPU (race.py), each being charged all its CPU
#          time. That includes the writing of the file, which a spare CPU would do.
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

# measure LABEL WRAPPER COMMAND
measure() {
	local i
	export TIMEFORMAT='%R %U %S'
	for ((i = 0; i < ROUNDS; i++)); do
		# shellcheck disable=SC2086 # a command and its arguments
		{ time $2 bash -c "{ time $3; } 2>inner" >/dev/null 2>err; } 2>outer
		awk -v branches="$(tail -n 1 err | jq .branches)" '
			FILENAME == "outer" { wall = $1 }
			FILENAME == "inner" { cpu = $2 + $3 }
			/full depth/ { full = $2 }
			END { print wall / cpu, branches / cpu, full }' outer inner err
		rm -f perf.data
	done | sort -n | awk -v label="$1" -v middle=$(((ROUNDS + 1) / 2)) '
		NR == middle { printf "%-10s wall %.3f %8.0f branches/s, full: %s\n", label, $1, $2, $3 ? $3 : "-" }'
}

for name; do
	program=${PREBUILT:-./NAME}
	program=${program//NAME/$name}
	[ -n "${PREBUILT:-}" ] || workload "$name" build "$program" gcc -O2 -g
	command=$(workload "$name" command train "$program")
	echo "$name"

	measure plain env "$command"
	entrants=("plain=$command" "control=$command")
	for variant in "${!variants[@]}"; do
		entrants+=("$variant=${variants[$variant]} -q -o $variant.data -- $command")
		measure "$variant" "${variants[$variant]} -v --json --" "$command"
	done
	"$SRC/tests/bench/race.py" "$ROUNDS" "${entrants[@]}" 2>/dev/null
done
