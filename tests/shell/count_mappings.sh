#!/bin/bash
# autofdo: convert places samples by the mappings of their time
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/count.sh
. "$SRC/tests/shell/lib/count.sh"

event='event branches branches=9'
build_marked other -Wl,--build-id=0x0123456789abcdef
other=$(mapped 20 7)
build_marked app
sample() {
	echo "sample $1 $2 $(at top) times=${3:-1} $(turns)"
}

# Records come ring by ring, so in the file a sample may precede its mapping, or follow the
# one that replaced it.
forge >perf.data <<-END
	$event
	$(sample 15 7 3)
	$(sample 25 7 5)
	round
	$other
	$(mapped 10 7)
	$(sample 18 7 1)
END
same "$(counts --binary app)" "$(turned 4)"
same "$(counts --binary other)" "$(turned 5)"

# With no build ids in the mappings, only the inodes show that a path has had two files. The samples
# of the earlier one do not count for the later, even if it is mapped again.
ran_twice() {
	printf '%s\n' "$event" "$(mapped 1 7 "$MARKED" "$1")" "$(sample 2 7)" \
		"$(mapped 3 8 "$MARKED" "$2")" "$(sample 4 8 2)" \
		"$(mapped 5 9 "$MARKED" "$1")" "$(sample 6 9 4)" | forge >perf.data
	run 0 perf-autofdo convert --binary app
}
for second in 51/1 50/2; do
	ran_twice 50/1 $second
	has err 'app was replaced during the recording'
	same "$(counts --binary app)" "$(turned 2)"
	same "$(counts)" "$(turned 2)"
done
for second in 50/1 50/0 0/0; do
	ran_twice 50/1 $second
	lacks err replaced
	same "$(counts --binary app)" "$(turned 7)"
done

# A child has its parent's mappings until it executes; a thread changes nothing; a pid is reused.
forge >perf.data <<-END
	$event
	$(mapped 1 7)
	fork 2 8 7
	thread 3 7
	exit 4 7
	$(sample 5 7 1)
	$(sample 5 8 2)
	exec 6 8
	$(sample 7 8 4)
	exit 8 7
	fork 9 7 8
	$(sample 10 7 8)
END
same "$(counts)" "$(turned 3)"
has err 'Used 3 of 15 samples .*12 outside any mapping'
run 0 perf-autofdo convert --min-mapped 20
run 1 perf-autofdo convert --min-mapped 21 -o none
has err 'only 20.0% of the samples lie in a mapping'
[ ! -e none ]

# A kernel whose address was hidden does not take the place of missing mappings.
printf '%s\n' "$event" 'mmap 0 -1 0 0xffffffff9fffffff 0 [kernel.kallsyms]_text' "$(sample 2 7 3)" |
	forge >perf.data
same "$(inspected '[.unmapped, .binaries]')" '[3,[]]'

# A process outlives thousands of others.
{
	echo "$event"
	mapped 1 7
	seq 100 10099 | awk '{ print "fork", $1, $1, 7; print "exit", $1, $1 }'
	sample 20000 7 2
} | forge >perf.data
same "$(counts)" "$(turned 2)"

# Code that is copied to a huge page: over its file's mapping, or found beside the rest of it.
cat >pad.s <<-END
	.text
	.skip 0x200000
	.section .note.GNU-stack, "", %progbits
END
build_marked huge -Wl,-Ttext=0x800000 pad.s
read -r _ _ _ start size offset rest <<<"$(mapped 1 7)"
tail="$((start + 0x200000)) $((size - 0x200000)) $((offset + 0x200000)) $rest"
for name in //anon '/anon_hugepage (deleted)'; do
	for maps in "$(mapped 1 7)"$'\n'"mmap 2 7 $start 0x200000 0 '$name'" \
		"mmap 0 7 $start 0x200000 0 '$name'"$'\n'"mmap 0 7 $tail"; do
		printf '%s\n' "$event" "$maps" "$(sample 3 7 2)" | forge >perf.data
		same "$(counts)" "$(turned 2)"
	done
done

# copied MAPPED_FIRST SIZE TURNS: anonymous code of that size replaces the start of the file's.
copied() {
	printf '%s\n' "$event" "$1" "$(mapped 1 7)" "$(sample 2 7 2)" "mmap 3 7 $start $2 0 //anon" \
		"$(sample 4 7 5)" | forge >perf.data
	same "$(counts)" "$(turned "$3")"
	[ "$3" = 7 ] || has err '5 in code with no file'
}
program='mmap 0 7 0x7000000 0x1000 0 /bin/program'
test_case "a copy of a page of the program's code" copied '' 0x1000 7
test_case "a copy of all of a library's code" copied "$program" "$size" 7
test_case 'generated code where a library once was' copied "$program" 0x1000 2

places_kernel() {
	[ "$(uname -m)" = x86_64 ] || skip 'needs x86-64'
	build_marked vmlinux -mcmodel=kernel -Wl,-Ttext=0xffffffff81000000 \
		-Wl,--defsym,_text=leaf -Wl,--defsym,_stext=leaf
	for slide in 0 0x1b200000; do
		use_marked vmlinux $slide
		for map in "$(at _text) 0x1000 $(at _text) [kernel.kallsyms]_text" \
			"0 0xffffffff9fffffff $(at _text) [kernel.kallsyms]_stext"; do
			printf '%s\n' "$event" "mmap 0 -1 $map" "buildid [kernel.kallsyms] $(id_of vmlinux)" \
				"$(sample 2 0 3)" | forge >perf.data
			same "$(counts --binary vmlinux)" "$(turned 3)"
			same "$(counts)" "$(turned 3)"
		done
	done
	forge >perf.data <<-END
		$event
		mmap 0 -1 $map
		$(sample 2 0 3)
	END
	same "$(counts --binary vmlinux)" "$(turned 3)"
	has err unverified

	cc -O1 -g -c -fcf-protection=none -o my-module.ko "$PROGRAMS/count/marked.c"
	use_marked my-module.ko 0xffffffffc0a00000
	for name in '[my_module]' /lib/modules/6.1.0/my-module.ko.xz; do
		printf '%s\n' "$event" "mmap 0 -1 0xffffffffc0a00000 0x4000 0 $name" "$(sample 2 0 3)" |
			forge >perf.data
		same "$(counts --binary my-module.ko)" "$(turned 3)"
	done

	# Since Linux 6.4 the sizes include data that lies elsewhere, so they reach over later modules.
	local mine='mmap 0 -1 0xffffffffc0a00000 0x40000 0 [my_module]'
	local below='mmap 0 -1 0xffffffffc09ff000 0x20000 0 [below]'
	local lowest='mmap 0 -1 0xffffffffc09fe000 0x80000 0 [lowest]'
	for maps in "$mine;$below;$lowest" "$lowest;$below;$mine" "$lowest;$mine;$below"; do
		printf '%s\n' "$event" "${maps//;/$'\n'}" "$(sample 2 0 3)" | forge >perf.data
		same "$(counts --binary my-module.ko)" "$(turned 3)"
	done
}
test_case 'the kernel, wherever it was loaded, and a module' places_kernel
