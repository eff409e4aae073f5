#!/bin/bash
# autofdo: look-ahead's samples are standard branch stacks of any program
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/lookahead.sh
. "$SRC/tests/shell/lib/lookahead.sh"

need perf
need_holding

for link in "-fPIE -pie" -no-pie -static; do
	# shellcheck disable=SC2086 # flags
	build_victim $link
	survives 40 ./victim sigprof
	holds "$(share 'full depth') >= 80"
	perf report -f -b --stdio --sort symbol_from,symbol_to >table 2>warnings
	lacks warnings .
	has table '^ *([7-9][0-9]|100)\.[0-9]*% .* collatz .* collatz'
done
perf evlist -f -v >events
has events '^lookahead: .*sample_type: IP\|TID\|TIME\|PERIOD\|BRANCH_STACK\|IDENTIFIER,'
same "$(perf script -f -F brstack | awk '{ print NF }' | sort -n | tail -n 1)" 500

# A run too deep for one record is split, and the samples' periods add up to the CPU time.
survives 40 --depth 6000 --no-stop ./victim masked
holds "$(perf script -f -F brstack | awk 'NF == 2000' | wc -l) >= $(samples) * 0.8"
seconds=$(perf script -f -F period | awk '{ sum += $1 } END { print sum / 1e9 }')
holds "$seconds > 0.05 && $seconds < 1.1"

if profgen=$(command -v llvm-profgen-19); then
	build_victim -no-pie
	survives 40 ./victim masked
	chown "$(id -u)" perf.data
	run 0 "$profgen" --perfdata perf.data --binary victim --format text --output victim.prof
	has victim.prof '^collatz:[1-9]'
fi

# Each of 200 threads, and of 300 children that live 2 ms, has the same chance.
for mode in threads forks; do
	survives 40 ./victim $mode
	holds "$(perf script -f -F tid | sort -u | wc -l) >= 30"
done

# A program that runs for a few ms is sampled at the defaults too.
echo 'int main(void) { for (volatile int i = 0; i < 3000000; i++); }' | gcc -O1 -o brief -x c -
is_sampled() {
	run 0 perf-autofdo record --json --no-profile --method lookahead ./brief
	[ "$(samples)" -ge 4 ]
}
wait_for is_sampled

run 1 perf-autofdo record --method lookahead --depth 65537 true
has err 'at most 65536'
run 1 perf-autofdo record --method lookahead -a true
has err 'not with -a'

# Programs that look-ahead cannot follow are named as the cause, with the way out.
echo '#include <sys/prctl.h>
int main(void) { prctl(PR_SET_DUMPABLE, 0); for (volatile int i = 0; i < 200000000; i++); }' |
	gcc -O1 -o hidden -x c -
run 0 as_user perf-autofdo record --no-profile --method lookahead ./hidden
has err 'whose memory may not be read, and has no samples; --method timer'
echo '.globl _start; _start: mov $300000000,%ecx; 1: dec %ecx; jnz 1b
	mov $1,%eax; xor %ebx,%ebx; int $0x80' | as --32 -o narrow.o
if ld -m elf_i386 -o narrow narrow.o && ./narrow; then
	run 0 perf-autofdo record --no-profile --method lookahead ./narrow
	has err 'in 32-bit programs, and has no samples; --method timer'
fi
