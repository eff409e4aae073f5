#!/bin/bash
# autofdo: record under every method: killed processes, and files that are cut short
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/record.sh
. "$SRC/tests/shell/lib/record.sh"

need_long

# Start a recording, and wait until it has something to convert.
serve() {
	rm -f perf.data
	start "${record[@]}" -- ./busy serve
	wait_for has_samples 10
}

killed() {
	# The program.
	serve
	kill -KILL "$busy"
	finish 137
	converts perf.data

	# The recorder is told to end, and passes that on.
	serve
	kill -TERM "$job"
	finish 143
	converts perf.data

	# The process that the user sees: the recording ends, and its file is finished all the same.
	serve
	kill -KILL "$job"
	finish 137
	wait_for is_gone "$parent"
	has job.err 'was killed'
	holds "$(samples_in in_main) > 0"
	converts perf.data
	lacks convert.err 'cut short'
	touch stop
	wait_for grep -q 'done' job.out

	# The process that records.
	serve
	kill -KILL "$parent"
	finish 1
	has job.err 'the recorder was killed'
	touch stop
	wait_for grep -q 'done' job.out
	converts perf.data
}
each_method 'a process is killed' killed

# until_cut STATUS CMD...: CMD records until its file is full.
until_cut() {
	start "${@:2}" -- ./busy serve
	wait_for grep -q 'runs on' job.err
	touch stop
	finish "$1"
	has job.out '^done$'
	test -s busy.afdo
	rm busy.afdo
	converts perf.data
}

limited() {
	local size=500000

	[ "$method" != timer ] || size=20000
	until_cut 0 "${record[@]}" --max-size $size
	has job.err 'has reached --max-size'
	holds "$(stat -c %s perf.data) <= $size"
	until_cut 1 prlimit --fsize=$size "${record[@]}"
	has job.err 'File too large'
}
each_method '--max-size and ulimit -f' limited

# A program that starts on the last CPU and runs on the first has its mappings in a ring buffer
# that is read after the one with its samples.
prefixes() {
	local cpus size

	cpus=$(awk '$1 == "Cpus_allowed_list:" { print $2 }' /proc/self/status)
	run 0 "${record[@]}" --no-profile -- taskset -c "${cpus##*[-,]}" sh -c '
		./busy serve & until [ -e ready ]; do :; done
		taskset -p -c "$0" $!; sleep 0.3; touch stop; wait' "${cpus%%[-,]*}"
	size=$(stat -c %s perf.data)
	for ((cut = 1000; cut < size; cut += cut / 3)); do
		head -c "$cut" perf.data >cut.data
		perf-autofdo inspect -i cut.data --json >cut.json
		same "$(jq .unmapped cut.json)" 0
	done
}
each_method 'every prefix places its samples' prefixes
