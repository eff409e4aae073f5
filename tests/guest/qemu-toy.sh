#!/bin/bash
# autofdo: record --method qemu, on a toy kernel whose counts are known
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=lib/qemu.sh
. "$SRC/tests/guest/lib/qemu.sh"

toy=$PROGRAMS/guest/toy
rounds=100000 period=101
record=(perf-autofdo record --method qemu -c "$period" --format llvm-text)

# build ARCH [ROUNDS [FLAG]]: make vmlinux, its image and toy.ko in a new folder, and go there.
build() {
	local offset=0x100000
	use_arch "$1"
	[ "$1" = amd64 ] || offset=0x80000
	cd "$(mktemp -d "$TMP/build.XXXXXX")"
	"$cc" -O2 -g -r -nostdlib -Wl,--build-id -o toy.ko "$toy/module.c"
	"$cpu-linux-gnu-objcopy" -O binary -j .text toy.ko module.bin
	"$cc" -O1 -g -fpie -static -nostdlib -fno-asynchronous-unwind-tables -DROUNDS="${2:-$rounds}" "${@:3}" \
		-Wl,--build-id,--defsym=LOAD_OFFSET=$offset,-T,"$toy/kernel.lds" -Wl,--no-warn-rwx-segments \
		-o vmlinux "$toy/start.S" "$toy/kernel.c"
	"$cpu-linux-gnu-objcopy" -O binary vmlinux image
	qemu+=(-kernel image)
}

id_of() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

counts() {
	build "$1"
	run 0 as_user "${record[@]}" --binary vmlinux --binary toy.ko -- "${qemu[@]}"
	was_called vmlinux.prof once $rounds $period
	was_called vmlinux.prof thrice "3 * $rounds" $period
	was_called vmlinux.prof late $rounds $period
	was_called toy.ko.prof in_module $rounds $period
	lacks vmlinux.prof '^while_booting'
	has err "make LLVM=1 CLANG_AUTOFDO_PROFILE=$PWD/vmlinux.prof$"
	has err "Add it to the kernel's profile"

	run 0 perf buildid-list -f
	has out "^$(id_of vmlinux) \[kernel.kallsyms\]"
	has out "^$(id_of toy.ko) \[toy\]"
	run 0 perf script -f --header -k vmlinux -F brstacksym
	has out "^# arch : $cpu"
	has out 'start_kernel\+0x[0-9a-f]+/thrice\+0x0/'
}
test_case 'the kernel and a module, on x86-64' counts amd64
test_case 'and on arm64' counts arm64

script() {
	build amd64
	qemu[0]=$(command -v "${qemu[0]}")
	run 3 "${record[@]}" -- sh -c '"$1" --version; "$@" & "$@"; wait; exit 3' sh "${qemu[@]}"
	has out '^QEMU emulator version'
	was_called vmlinux.prof once "2 * $rounds" $period
}
test_case 'a script that runs two guests at once' script

start() {
	build amd64
	run 0 "${record[@]}" --guest-start second_phase -- "${qemu[@]}"
	was_called vmlinux.prof late $rounds $period
	lacks vmlinux.prof '^(while_booting|once)'
	run 0 "${record[@]}" --guest-start start_kernel -- "${qemu[@]}"
	was_called vmlinux.prof while_booting $rounds $period
	run 1 "${record[@]}" --delay 600000 -- "${qemu[@]}"
	has err 'ended during --delay'
}
test_case 'where recording starts' start

duration() {
	build amd64
	run 0 "${record[@]}" --duration 1 -- sh -c 'sleep 2; exec "$@"' sh "${qemu[@]}"
	has vmlinux.prof '^once'
	has err 'in parts of the kernel that --binary does not name'
}
test_case '--duration counts from the first sample' duration

failed_guest() {
	build amd64 $rounds -DPANIC
	echo earlier >vmlinux.prof
	run 1 "${record[@]}" -- "${qemu[@]}"
	has err 'panicked, so no profile'
	same "$(cat vmlinux.prof)" earlier
	cp perf.data first
	for _ in 1 2; do
		run 1 "${record[@]}" -- "${qemu[@]}" -no-such-option
	done
	cmp first perf.data
	run 0 perf-autofdo convert --binary vmlinux --format llvm-text
	was_called vmlinux.prof once $rounds $period
}
test_case 'a guest that panics replaces no profile, and one that never starts no recording' failed_guest

too_few() {
	build amd64
	run 0 perf-autofdo record --method qemu -c 100003 --format llvm-text -- "${qemu[@]}"
	has err 'Not enough data yet.*more often \(a lower -c\)'
}
test_case 'the advice for more samples names an option that this method takes' too_few

limit() {
	build amd64
	run 0 "${record[@]}" --max-size 100K -- sh -c '"$@" && "$@" && echo both ended' sh "${qemu[@]}"
	has err 'recording stops here'
	same "$(cat out)" 'both ended'
}
test_case 'guests run on after the recording' limit

other_builds() {
	build amd64
	"$cc" -O0 -g -r -nostdlib -o toy.ko "$toy/module.c"
	run 1 "${record[@]}" --binary vmlinux --binary toy.ko -- "${qemu[@]}"
	has err 'no samples in toy.ko'
	cp image ../old-image
	build amd64 99999
	cp ../old-image image
	run 1 "${record[@]}" -- "${qemu[@]}"
	has err 'did not emulate the start of vmlinux'
}
test_case 'another build of the kernel or a module gets no profile' other_builds

refusals() {
	local kvm
	build amd64
	for kvm in -enable-kvm '--accel kvm' '-machine q35,accel=kvm'; do
		# shellcheck disable=SC2086 # several words
		run 1 "${record[@]}" -- qemu-system-x86_64 $kvm -version
		has err 'would use KVM.*-accel tcg'
	done
	cp "$(type -P true)" qemu-system-plain
	run 1 "${record[@]}" -- ./qemu-system-plain
	has err 'cannot load plugins'
	run 1 "${record[@]}" -- true
	has err 'ran no qemu-system'
	run 1 "${record[@]}" --guest-start absent -- "${qemu[@]}"
	has err 'has no function absent'
	run 1 "${record[@]}" --guest-start sink -- "${qemu[@]}"
	has err 'has no function sink'
	run 1 "${record[@]}" --binary toy.ko -- "${qemu[@]}"
	has err "needs the guest's vmlinux"
	run 129 "${record[@]}" -a -- "${qemu[@]}"
}
test_case 'what cannot work is refused' refusals
