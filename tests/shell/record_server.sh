#!/bin/bash
# autofdo: record takes a master's workers, waits for --delay and stops at --until-enough
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/record.sh
. "$SRC/tests/shell/lib/record.sh"

need_long
gcc -O2 -g -o prefork "$PROGRAMS/record/prefork.c"

# The master is a shell's child, and its workers were forked before we came.
forked_workers() {
	start sh -c '../prefork 2 0 0; true'
	run 0 "${record[@]}" -p "$job" --until-enough --duration 60 --json --format llvm-text --profile out.txt
	touch stop
	finish 0
	has err 'enough data, so recording stops'
	lacks err 'debug information'
	has out.txt '^early:'
	same "$(jq -c '[.profiles[0].enough, .left_out.unmapped]' out)" '[true,0]'
	same "$(perf script -f -F pid,ip,sym | awk '$3 == "early" { print $1 }' | sort -u | wc -l)" 2
}
each_method '-p takes forked workers' forked_workers

# has_run PID TICKS: in user space.
has_run() {
	awk -v ticks="$2" '{ exit $14 < ticks }' "/proc/$1/stat"
}

# The first phase is over before the delay is, or else the run is repeated with a longer one.
delayed() {
	local delay=500 began took

	printf '#!/bin/sh\nuntil [ -e stop ] || [ ! -e waiter ]; do sleep 0.1; done\n' >waiter
	chmod +x waiter
	while true; do
		rm -f late perf.data
		began=$(date +%s%3N)
		# The service has lost its parent by the time that the recording starts.
		start "${record[@]}" -D "$delay" -- sh -c '(../prefork 1 0 0 &); exec ./waiter'
		worker=$(pgrep -P "$busy")
		wait_for has_run "$worker" 5
		touch late
		wait_for has_run "$worker" "$(awk '{ print $14 + 2 }' "/proc/$worker/stat")"
		took=$(($(date +%s%3N) - began))
		wait_for has_samples 10
		holds "$(date +%s%3N) - $began >= $delay"
		touch stop
		finish 0
		[ "$took" -ge "$delay" ] || break
		delay=$((2 * took))
	done
	converts perf.data
	has check.txt '^late:'
	same "$(samples_in early)" 0
}
each_method '--delay with a command' delayed

# With -p, workers that are forked during the delay count too.
delayed_attach() {
	start ../prefork 1 20 0
	began=$(date +%s%3N)
	"${record[@]}" -p "$busy" --delay 500 2>err &
	wait_for has_samples 10
	holds "$(date +%s%3N) - $began >= 500"
	touch stop
	wait $!
	finish 0
	has prefork.afdo early
}
each_method '--delay with -p' delayed_attach

record=(perf-autofdo record --method timer)

# A program that ends first displaces no recording.
run 0 "${record[@]}" -D 0 -- ./busy burn 50
cp perf.data kept.data
run 1 "${record[@]}" -D 600000 -- ./busy burn 1
has out '^done$'
has err 'ended during --delay'
cmp perf.data kept.data
run 129 "${record[@]}" -D -1 true

# A command runs on. With parts, their sum is judged.
for parts in --no-switch-output --switch-output=0.2s; do
	rm -f busy.afdo
	start "${record[@]}" --until-enough "$parts" -- ./busy serve
	wait_for grep -q 'runs on' job.err
	has job.err 'there is enough data'
	test -s busy.afdo
	touch stop
	finish 0
done

# Too few samples are never enough, and judging writes and prints nothing.
mkdir few
cd few
run 0 "${record[@]}" --until-enough --no-profile -F 50 -- ../busy burn 1000
same "$(wc -l <err)" 1
same "$(echo *)" 'err out perf.data'
