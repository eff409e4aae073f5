#!/bin/bash
# autofdo: record --switch-output: parts convert alone, and the profile covers them all (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/record.sh
. "$SRC/tests/shell/lib/record.sh"

need_long
gcc -O2 -g -o prefork "$PROGRAMS/record/prefork.c"

parts() {
	find . -maxdepth 1 -regextype posix-extended -regex '\./perf\.data\.[0-9]{16}' | sort
}

has_finished() {
	[ "$(grep -c 'finished perf.data' job.err)" -ge "$1" ]
}

has_parts() {
	[ "$(parts | wc -l)" = "$1" ]
}

# switch N: end the Nth part, once it has some samples.
switch() {
	wait_for has_samples 10
	kill -USR2 "$job"
	wait_for has_finished "$1"
}

# The workers are replaced all the time, and the master maps nothing after its start.
restarting_workers() {
	start "${record[@]}" --switch-output --switch-max-files 2 --json --format llvm-text \
		--profile live.txt -- ../prefork 2 100 0
	switch 1
	wait_for grep -qs '^early:' live.txt
	holds "$(samples_in early "$(parts)") > 0"
	first=$(parts)
	touch late
	for worker in $(pgrep -P "$busy" || true); do
		wait_for is_gone "$worker"
	done
	switch 2
	wait_for grep -qs '^late:' live.txt
	switch 3
	switch 4
	wait_for test ! -e "$first"
	wait_for has_parts 2
	wait_for has_samples 10
	touch stop
	finish 0

	has_parts 2
	test ! -e perf.data
	for part in $(parts); do
		converts "$part"
		has check.txt '^late:'
		holds "$(samples_in late "$part") > 0 && $(samples_in early "$part") == 0"
	done
	perf script -f -i "$part" -F comm >names
	lacks names '^ *:[0-9]'
	has names '^ *prefork'
	has live.txt '^early:'
	has live.txt '^late:'
	cp job.err err
	same "$(summary parts) ./$(summary data)" "5 $part"
	same "$(summary left_out.unmapped)" 0
}
each_method 'workers restart and parts are deleted' restarting_workers

# The sum that is kept in memory is the sum of the files.
attached() {
	start ../prefork 2 0 0
	service=$job
	"${record[@]}" -p "$busy" -z --switch-output=0.3s --json --format llvm-text --profile live.txt \
		>out 2>job.err &
	job=$!
	wait_for has_finished 3
	kill -TERM "$job"
	finish 0
	touch stop
	wait "$service"
	mkdir all
	parts | xargs mv -t all
	run 0 perf-autofdo convert -i all --format llvm-text -o all.txt --min-mapped 100
	cmp live.txt all.txt
}
each_method 'the profile equals that of the parts' attached

record=(perf-autofdo record --method timer)

# By size, with no profile.
start "${record[@]}" --switch-output=20K --no-profile -- ./busy serve
wait_for has_finished 2
touch stop
finish 0
for part in $(parts | head -n 2); do
	holds "$(stat -c %s "$part") >= 20480"
	converts "$part"
done
test ! -e busy.afdo
parts | xargs rm

# A profile that cannot be written is told of once, and the recording goes on.
mkdir folder
start "${record[@]}" --switch-output --profile folder/busy.afdo -- ./busy serve
rmdir folder
switch 1
wait_for grep -q 'not brought up to date: cannot write folder/busy.afdo' job.err
switch 2
mkdir folder
switch 3
wait_for test -s folder/busy.afdo
touch stop
finish 0
same "$(grep -c 'not brought up' job.err)" 1

run 129 "${record[@]}" --switch-max-files 2 true
has err 'needs --switch-output'
for wrong in 10 0s 1K 3x; do
	run 129 "${record[@]}" --switch-output=$wrong true
	has err 'takes signal, a size'
done
run 1 "${record[@]}" --switch-output --no-profile -o /dev/null true
has err 'needs a file'
