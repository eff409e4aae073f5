#!/bin/bash
# autofdo: Arm SPE recordings of a real program, against its exact trace and stock perf
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"

need_long
need python3 jq qemu-aarch64 aarch64-linux-gnu-gcc aarch64-linux-gnu-objdump

cp "$PROGRAMS/count/words.c" .
aarch64-linux-gnu-gcc -O2 -g -static -o app words.c
"$SRC/tests/perfdata/replay-spe.py" --counts steps ./app 150 >perf.data

# "ADDRESS COUNT" for each instruction in the ranges of BOLT's profile $1.
instruction_counts() {
	python3 - "$1" <<-'END' | sort
		import collections, sys
		counts = collections.Counter()
		for kind, first, last, count, *_ in map(str.split, open(sys.argv[1])):
		    for address in range(int(first, 16), int(last, 16) + 4, 4) if kind in "Ff" else ():
		        counts[address] += int(count)
		for address, count in counts.items():
		    print(f"{address:x} {count}")
	END
}
# BOLT's profile has no ranges in the PLT.
aarch64-linux-gnu-objdump -d -j .plt -j .iplt app | sed -n 's/^ *\([0-9a-f]*\):\t.*/\1/p' >stubs
awk 'FILENAME == "stubs" { stub[$1]; next } !($2 in stub) { ran[$2] += $3 }
	END { for (address in ran) print address, ran[address] }' stubs steps | sort >true-counts

every_branch_sampled() {
	run 0 perf-autofdo convert --format bolt -o all.bolt
	has err 'from [0-9]+ sampled branches in .*app'
	lacks err 'warning|set aside'
	diff <(awk '$4 == "taken" { print $1, $2, $3 }' steps | sort) \
		<(awk '$1 == "B" { print $2, $3, $4 }' all.bolt | sort)
	# No branch leads to the first instructions, and the last ones never get to theirs.
	comm -3 true-counts <(instruction_counts all.bolt) | sed 's/^\t*\(.*\) 1$/0x\1/' |
		xargs aarch64-linux-gnu-addr2line -f -e app | sed -n '1~2p' | sort -u >differ
	same "$(grep -Evx '_start|_[eE]xit' differ || true)" ''
	holds "$(wc -l <true-counts) > 2000"
}
test_case 'with every branch sampled, each count is exact' every_branch_sampled

as_perf_decodes() {
	need perf
	# Each record, as the address of its branch, that of any target, and 1 if it was mispredicted.
	perf report -D 2>/dev/null | awk '
		/ PC 0x/ { from = $(NF - 2); to = ""; missed = 0 }
		/ EV .*MISPRED/ { missed = 1 }
		/ TGT 0x/ { to = $(NF - 2) }
		/ TS [0-9]+$/ { print substr(from, 3), to ? substr(to, 3) : "-", missed }' >records
	same "$(perf-autofdo inspect --json | jq .samples)" "$(wc -l <records)"
	diff <(awk '$2 != "-" { n[$1 " " $2]++; m[$1 " " $2] += $3 }
		END { for (key in n) print key, n[key], m[key] }' records | sort) \
		<(sed -n 's/^B //p' all.bolt | sort)
}
test_case "each branch is as in 'perf report -D'" as_perf_decodes

all_operations() {
	need perf
	"$SRC/tests/perfdata/replay-spe.py" --all --period 12 ./app 150 >some.data
	perf script -i some.data --itrace=i1i -F ip 2>/dev/null >addresses
	perf-autofdo inspect --json -i some.data >inspected
	same "$(jq -c '[.samples, .unmapped, .events[0].content]' inspected)" \
		"[$(wc -l <addresses),0,\"spe\"]"
	# The share of all executed instructions that the two sets of counts have in common.
	perf-autofdo convert -q -i some.data --format bolt -o some.bolt
	holds "$(instruction_counts some.bolt | awk 'NR == FNR { a[$1] = $2; all_a += $2; next }
		{ b[$1] = $2; all_b += $2 }
		END { for (at in a) { x = a[at] / all_a; y = b[at] / all_b; sum += x < y ? x : y }
			print sum }' true-counts -) > 0.9"
}
test_case "one operation in twelve, of any kind, as in 'perf script'" all_operations

# ran FUNCTION: how often the trace has its first instruction.
ran() {
	awk -v at="$(nm app | awk -v name="$1" '$3 == name { sub(/^0*/, "", $1); print $1 }')" \
		'$1 == at { print $2 }' true-counts
}

every_format() {
	local format
	for format in gcov llvm-text llvm; do
		run 0 perf-autofdo convert --format $format -o "app.$format"
		perf-autofdo merge -q --format llvm-text -o "$format.txt" "app.$format"
		has "$format.txt" "^by_length:[0-9]+:$(ran by_length)$"
		has "$format.txt" " hash_word:$(ran hash_word)( |$)"
	done
}
test_case 'the source-level formats have the true calls' every_format

gcc_uses_it() {
	aarch64-linux-gnu-gcc -O2 -g -c -fauto-profile=app.gcov -fdump-ipa-afdo-details=dump words.c
	has dump 'count [1-9]|count: *[1-9]'
}
test_case 'GCC reads the profile' gcc_uses_it

another_build() {
	local id
	id=$(readelf -n app | sed -n 's/.*Build ID: //p')
	aarch64-linux-gnu-gcc -O1 -g -static -Wl,--build-id="0x$id" -o app words.c
	run 1 perf-autofdo convert --binary app -o wrong.afdo
	has err 'not the build that ran'
}
test_case 'another build is refused by its code' another_build
