#!/bin/bash
# autofdo: look-ahead's samples are standard branch stacks of any program (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

need perf
need_holding

perf_reads() {
	build_victim "$@"
	survives 40 ./victim sigprof
	# On a busy machine, some runs are cut when the thread gets its turn.
	holds "$(share 'full depth') > 0 && $(share 'full depth|at the limit') >= 80"
	perf report -f -b --stdio --sort symbol_from,symbol_to >table 2>warnings
	lacks warnings .
	has table '^ *([7-9][0-9]|100)\.[0-9]*% .* collatz .* collatz'
	perf evlist -f -v >events
	has events '^lookahead: .*sample_type: IP\|TID\|TIME\|PERIOD\|BRANCH_STACK\|IDENTIFIER,'
	same "$(perf script -f -F brstack | awk '{ print NF }' | sort -n | tail -n 1)" 500
}
test_case 'perf reads those of a PIE' perf_reads -fPIE -pie
test_case 'of a static program' perf_reads -static
test_case 'of a plain one' perf_reads -no-pie

deep_runs() {
	survives 40 --depth 6000 --no-stop ./victim masked
	perf script -f -F event,time,period,brstack --ns >samples
	# Three records of one time.
	holds "$(awk 'NF == 2003 { nr[$1]++ } END { for (time in nr) n += nr[time] == 3; print n + 0 }' samples) > 0"
	for event in lookahead cpu-clock; do
		seconds=$(awk -v event=$event '$3 ~ event { sum += $2 } END { print sum / 1e9 }' samples)
		holds "$seconds > 0.05 && $seconds < 1.1 * $times"
	done
}
test_case "a deep run is split, and each event's periods add up to the CPU time" deep_runs

profgen_reads() {
	need_long
	need llvm-profgen-19
	# The shell has the first runs. The program's first ticks, at a rate this low, give none.
	survives 40 -F 100 sh -c 'i=0; while [ $((i += 1)) -lt 100000 ]; do :; done; ./victim masked; exit'
	chown "$(id -u)" perf.data
	run 0 llvm-profgen-19 --perfdata perf.data --binary victim --format text --output victim.prof
	has victim.prof '^collatz:[1-9]'
}
test_case 'llvm-profgen reads them, of a program that a shell starts' profgen_reads

many_tasks() {
	survives 40 ./victim "$1"
	holds "$(perf script -f -F tid,brstack | awk 'NF > 1 { print $1 }' | sort -u | wc -l) >= 30"
}
test_case 'each of 200 threads has the same chance' many_tasks threads
test_case 'and each of 300 children that live 2 ms' many_tasks forks

brief_program() {
	gcc -O1 -o brief -x c - <<-'END'
		#include <time.h>
		int main(void) { while (clock() < 7000) for (volatile int i = 0; i < 100000; i++); }
	END
	local total=0 i
	for ((i = 0; i < 10; i++)); do
		run 0 perf-autofdo record -v --no-profile --method lookahead ./brief
		total=$((total + $(runs)))
	done
	holds "$total >= 15"
}
test_case 'a program that runs for a few ms is sampled at the defaults' brief_program

# Go keeps 0 in a vector register, has its own TLS, and has each thread's data beside the others'.
go_runs_are_whole() {
	need_long
	need_go
	GOCACHE=$PWD/go-cache go build -o workers "$SOURCES/workers.go"
	survives 100 ./workers
	holds "$(share 'unknown registers') < 15"
	holds "$(awk '/ may have misled / { n = $17 / $4 } END { print n + 0 }' err) < 0.2"
}
test_case "a Go program's runs are whole" go_runs_are_whole

refusals() {
	run 1 perf-autofdo record --method lookahead --depth 65537 true
	has err 'at most 65536'
	run 1 perf-autofdo record --method lookahead -a true
	has err 'not with -a'
}
test_case 'what it cannot do is refused' refusals

hidden_program() {
	# A child does the work, as an early tick may have opened the parent's memory before it hid.
	echo 'int main(void) {
		prctl(PR_SET_DUMPABLE, 0);
		if (fork()) return wait(0) < 0;
		for (volatile int i = 0; i < 200000000; i++);
	}' | gcc -O1 -g -include sys/prctl.h -include sys/wait.h -include unistd.h -o hidden -x c -
	run 0 as_user perf-autofdo record --method lookahead ./hidden
	has err 'whose memory may not be read, which look-ahead cannot follow'
	has err 'Wrote hidden.afdo .* [0-9]+ sampled addresses'
}
test_case "a program that may not be read gets a profile from the timer's addresses" hidden_program

narrow_program() {
	echo '.globl _start; _start: mov $300000000,%ecx; 1: dec %ecx; jnz 1b
		mov $1,%eax; xor %ebx,%ebx; int $0x80' | as --32 -o narrow.o
	ld -m elf_i386 -o narrow narrow.o
	./narrow || skip "needs a kernel that runs 32-bit programs"
	run 0 perf-autofdo record --no-profile --method lookahead sh -c ./narrow
	has err 'in 32-bit programs, which look-ahead cannot follow'
}
test_case 'a 32-bit program is named as the cause' narrow_program
