#!/bin/bash
# autofdo: inline stacks equal llvm-symbolizer's, for any DWARF and linker
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/symbol.sh
. "$SRC/tests/shell/lib/symbol.sh"
need gcc clang objdump objcopy "${SYMBOLIZER:-llvm-symbolizer}"

sources=("$PROGRAMS/annotate/counted.c" "$PROGRAMS/annotate/other.c")

each_kind_of_dwarf() {
	for flags in -gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5 '-gdwarf-5 -gdwarf64' '-g -gz' \
		'-g -ffunction-sections -Wl,--gc-sections'; do
		# shellcheck disable=SC2086
		$1 -O2 $flags -o app "${sources[@]}"
		check_stacks app
	done
}
test_case "GCC's kinds of DWARF" each_kind_of_dwarf gcc
test_case "Clang's kinds of DWARF" each_kind_of_dwarf clang

# Units of several versions and compilers in one binary, and link-time optimization.
gcc -O2 -gdwarf-3 -c "${sources[0]}"
clang -O2 -gdwarf-5 -c "${sources[1]}"
gcc -o app counted.o other.o
check_stacks app
gcc -O2 -g -flto -o app "${sources[@]}"
check_stacks app

# Other processors, word sizes and byte orders.
other_targets() {
	need ld.lld
	for target in aarch64 aarch64_be powerpc; do
		clang --target=$target-linux-gnu -O2 -g -Wno-implicit-function-declaration -DSIGURG=23 -ffreestanding -nostdlib -fuse-ld=lld \
			-w -Wl,--unresolved-symbols=ignore-all,-e,main -o app -x c - "${sources[1]}" \
			< <(grep -v '#include' "${sources[0]}")
		nm -S app | while read -r start size type _; do
			[[ $type != [tT] ]] || seq $((0x$start)) 4 $((0x$start + 0x$size - 4))
		done | xargs printf '0x%x\n' >addresses
		our_stacks app >ours
		their_stacks app >theirs
		same_stacks ours theirs
	done
}
test_case 'other processors' other_targets

# Compression that llvm-symbolizer, or libelf, may not know.
gcc -O2 -g -o app "${sources[@]}"
check_stacks app
compressed_by() {
	objcopy --compress-debug-sections="$1" app packed || skip "needs an objcopy with $1"
	our_stacks packed >ours
	same_stacks ours theirs
}
for method in zlib-gabi zlib-gnu zstd; do
	test_case "sections compressed by $method" compressed_by $method
done
objcopy --compress-debug-sections=zlib-gabi app packed
at=$(readelf -SW packed | sed -n 's/.* \.debug_info  *PROGBITS  *[0-9a-f]*  *\([0-9a-f]*\) .*/\1/p')
printf damaged | dd of=packed bs=1 seek=$((0x$at + 100)) conv=notrunc status=none
run 1 our_stacks packed
has err 'cannot decompress section .debug_info'

# A function that the linker drops keeps its lines, from address 0 up to and over live code.
{
	echo 'extern volatile int sink; void dropped(void) {'
	printf 'sink++;\n%.0s' {1..800}
	echo '}'
	cat "${sources[0]}"
} >large.c
gcc -O2 -g -ffunction-sections -Wl,--gc-sections -o dropped large.c "${sources[1]}"
gcc -O2 -g -ffunction-sections -Wl,--gc-sections -o kept -x c <(sed '2,801s/.*//' large.c) \
	"${sources[1]}"
check_stacks kept
our_stacks dropped >ours
same_stacks ours theirs
