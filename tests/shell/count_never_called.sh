#!/bin/bash
# autofdo: inference does not count calls of error handlers that never ran
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/count.sh
. "$SRC/tests/shell/lib/count.sh"

can_decode || skip 'needs Zydis'

# program HANDLER FUNCTIONS: each function has an error check on its fourth line.
program() {
	cat <<-'END'
		#define WORK(label) asm volatile(#label ": .rept 16\nnop\n.endr")
		__attribute__((noreturn)) void abort(void);
		volatile int errors;
		static __attribute__((noinline, noreturn)) void die(void) { errors++; abort(); }
		static __attribute__((noinline)) void complain(void) { errors++; }
	END
	for i in $(seq "$2"); do
		printf 'void f%s(int bad)\n{\nWORK(before%s);\nif (bad)\nreturn %s();\nWORK(after%s);\n}\n' \
			"$i" "$i" "$1" "$i"
	done
}

# never_called HANDLER FUNCTIONS ARCH COMPILER...: by chance, the code before each check has four times
# the samples of the code after it. The call of the handler must not make up the difference.
never_called() {
	local step=1
	need "$4" ld.lld
	[ "$3" != aarch64 ] || step=4
	program "$1" "$2" >app.c
	"${@:4}" -O2 -g -shared -fpic -nostdlib -fuse-ld=lld -Wl,--build-id -o app app.c
	use_marked app
	{
		printf '%s\n' "arch $3" 'event cpu-clock type=1' "$(mapped 1 7)"
		for i in $(seq "$2"); do
			for insn in 2 5 8 11; do
				echo "sample 2 7 $(($(at "before$i") + insn * step)) times=8"
				echo "sample 2 7 $(($(at "after$i") + insn * step)) times=2"
			done
		done
	} | forge >perf.data
	run 0 perf-autofdo convert --format llvm-text -o profile.txt
	lacks profile.txt "$1:[1-9]"
	lacks profile.txt '^ 4(\.[0-9]+)?: [1-9]'
	# The code after the check ran as often as the code before it.
	awk '/^f1:/ { ours = 1; next } /^[^ ]/ { ours = 0 } ours { count[int($1)] = $2 }
		END { exit !count[2] || count[2] != count[5] }' profile.txt
}

host=$(uname -m)
for handler in die:2 abort:2 complain:40; do
	set -- "${handler%:*}" "${handler#*:}"
	test_case "$1(), by GCC" never_called "$@" "$host" gcc
	test_case "$1(), by Clang for arm64" never_called "$@" aarch64 clang --target=aarch64-linux-gnu
done
test_case 'abort(), through the GOT' never_called abort 2 "$host" gcc -fno-plt
