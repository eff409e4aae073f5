#!/bin/bash
# autofdo: counts follow the code that Linux runs, which it has patched, and not its file
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/count.sh
. "$SRC/tests/shell/lib/count.sh"

need gcc
need_zydis
sources=("$PROGRAMS"/kernel/{patched.S,indirect.c})

# build_kernel ALT_SIZE: sets $map to the line that maps it.
build_kernel() {
	gcc -O1 -g -nostdlib -static -no-pie -fno-pic -mcmodel=kernel -fcf-protection=none \
		-DALT_SIZE="$1" -Wl,-e,_text -Wl,-Ttext=0xffffffff81000000 -o kernel "${sources[@]}"
	use_marked kernel 0x1b200000
	map="mmap 0 -1 $(at _text) 0x1000 $(at _text) [kernel.kallsyms]_text"
}

build_module() {
	gcc -O1 -g -nostdlib -r -fno-pic -fcf-protection=none -DALT_SIZE="$1" -o kernel "${sources[@]}"
	use_marked kernel 0xffffffffc0a00000
	map="mmap 0 -1 $(at _text) 0x1000 0 [kernel]"
}

# The samples are all in work(). Which other functions ran is inferred.
inferred_calls() {
	local label
	"$@"
	{
		printf '%s\n' 'event cpu-clock type=1' "$map"
		for label in work through_thunk after_thunk key_is_on has_feature work_returns; do
			echo "sample 1 0 $(at $label) times=3"
		done
	} | forge >perf.data
	run 0 perf-autofdo convert --binary kernel --format lld-order -o order
	same "$(grep -v '^#' order | sort | xargs)" 'always for_feature for_key_on work'
}
for size in 12 13 14; do
	test_case "inference, with alternatives of $size bytes" inferred_calls build_kernel $size
done
test_case 'inference in a module' inferred_calls build_module 14

# indirect_call BUILD BRANCH...: the branches lead from the retpoline's last instruction to callee().
indirect_call() {
	"$1" 14
	printf '%s\n' 'event branches config=4 branches=8' "$map" \
		"sample 1 0 $(at returned) times=5 $(stack always:caller calls:__x86_indirect_thunk_rax \
			__x86_indirect_thunk_rax:thunk_stores "${@:2}" callee_returns:returned)" | forge >perf.data
	run 0 perf-autofdo convert --binary kernel --format llvm-text -o profile.txt
	same "$(awk '/^[^ ]/ { inside = /^caller:/ } inside && NF > 2 { print $3, $4 }' profile.txt | xargs)" callee:5
}
test_case 'a retpoline that returns' indirect_call build_kernel thunk_leaves:callee
test_case 'one that leaves through a return thunk' indirect_call build_kernel \
	thunk_leaves:__x86_return_thunk __x86_return_thunk:callee
test_case 'or through two' indirect_call build_kernel \
	thunk_leaves:srso_return_thunk srso_return_thunk:srso_safe_ret srso_returns:callee
