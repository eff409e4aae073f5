#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: convert-speed.sh                        500 MB of SQLite's runs by look-ahead; as much in
#                                                stacks like hardware's; then a tenth of that, and
#                                                ten times it under a memory cap
#        convert-speed.sh BINARY COMMAND...      a short recording of COMMAND, which runs BINARY,
#                                                a file with much debug information and, for
#                                                Propeller, a map of its basic blocks
# Times us beside create_gcov, llvm-profgen and perf2bolt. BENCH_DIR keeps SQLite and its
# recordings between runs.
#
caller=$PWD
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=../shell/lib/count.sh
. "$SRC/tests/shell/lib/count.sh"

: "${BENCH_DIR:=$BUILD/obj/bench}" "${ROUNDS:=3}"
PATH=$SRC/tests/bench/workloads:$PATH
need /usr/bin/time perf

# measure NAME CMD...: the fastest of some runs, the peak memory, and the size of ./profile,
# since a converter may write an empty one and succeed.
measure() {
	local name=$1 TIMEFORMAT='%3R %3U %3S'
	shift
	: >profile
	for _ in $(seq "$ROUNDS"); do
		{ time /usr/bin/time -o memory -f %M "$@" >log 2>&1; } 2>&1 || {
			echo failed
			break
		}
	done >timings
	if grep -q failed timings; then
		printf '%-28s cannot read this input\n' "$name"
		return
	fi
	awk -v name="$name" -v kb="$(cat memory)" -v size="$(stat -c %s profile)" '
		NR == 1 || $1 < wall { wall = $1 }
		NR == 1 || $2 + $3 < cpu { cpu = $2 + $3 }
		END {
			printf "%-28s %7.3f s, %7.3f s of CPU, %6.0f MB; wrote %d bytes\n",
				name, wall, cpu, kb / 1024, size
		}' timings
}

# side_by_side BINARY RECORDING
side_by_side() {
	local ours=(perf-autofdo convert --binary "$1" -i "$2" -o profile) format

	echo "$(($(stat -c %s "$2") >> 20)) MB, $(inspected .branches -i "$2") branch entries"
	measure 'reading the file' dd if="$2" of=/dev/null bs=128k
	measure 'ours, gcov' "${ours[@]}" --gcc 12
	measure 'ours, LLVM' "${ours[@]}" --format llvm
	measure 'ours, BOLT' "${ours[@]}" --format bolt
	for format in pprof propeller lld-order; do
		measure "ours, $format" "${ours[@]}" --format $format
	done
	measure 'ours, gcov again (control)' "${ours[@]}" --gcc 12
	measure create_gcov create_gcov --binary="$1" --profile="$2" --gcov=profile --gcov_version=1
	measure llvm-profgen llvm-profgen-19 --binary="$1" --perfdata="$2" --output=profile
	measure perf2bolt perf2bolt-19 "$1" -p "$2" -o profile
}

if [ $# != 0 ]; then
	binary=$(cd "$caller" && realpath "$1")
	(cd "$caller" && perf-autofdo record -q --no-profile --method lookahead --depth 32 -F 2000 \
		-o "$TMP/perf.data" -- "${@:2}" >/dev/null)
	side_by_side "$binary" perf.data
	exit
fi

# record_500m FILE OPTION...
record_500m() {
	perf-autofdo record -q --no-profile --method lookahead "${@:2}" --max-size 500M -o "$1" -- \
		sh -c "while [ \$(stat -c %s '$1') -lt 524000000 ]; do
			$(workload sqlite command train "$binary"); done" >/dev/null
}

# The oldest of the three reads only DWARF 4.
mkdir -p "$BENCH_DIR"
binary=$BENCH_DIR/sqlite-dwarf4 runs=$BENCH_DIR/sqlite-runs.data recording=$BENCH_DIR/sqlite-stacks.data
[ -e "$binary" ] || workload sqlite build "$binary" gcc -O2 -gdwarf-4 -no-pie -Wl,--emit-relocs \
	-fno-reorder-blocks-and-partition
[ -e "$runs" ] || record_500m "$runs" -F 300
side_by_side "$binary" "$runs"

if [ ! -e "$recording" ]; then
	record_500m shallow.data --depth 32 -F 5000
	"$SRC/tests/bench/as-hardware.py" shallow.data "$recording"
fi
side_by_side "$binary" "$recording"

head -c 50M "$recording" >tenth.data
measure 'ours, a tenth of it' perf-autofdo convert --binary "$binary" -i tenth.data -o profile --gcc 12
repeated "$recording" 10 >tenfold.data
ulimit -v 500000
measure 'ours, ten times it, capped' perf-autofdo convert --binary "$binary" -i tenfold.data -o profile --gcc 12
