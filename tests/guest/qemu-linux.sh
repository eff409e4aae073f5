#!/bin/bash
# autofdo: record --method qemu, on Debian's kernels with two CPUs, KASLR and a module
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=lib/qemu.sh
. "$SRC/tests/guest/lib/qemu.sh"

need cpio dpkg-deb xz
rounds=100000 period=499
cache=${GUEST_CACHE:-$BUILD/obj/guests}

# fetch ARCH: put a kernel, its vmlinux and its module brd in $files, unless they are there.
fetch() {
	local apt=("$SRC/scripts/debian-apt" "$files/apt" bookworm "$1") image
	[ ! -e "$files/vmlinux" ] || return 0
	"${apt[@]}" apt-get update
	image=$("${apt[@]}" apt-cache depends -o quiet=0 "linux-image-cloud-$1" |
		sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
	"${apt[@]}" apt-get download "$image" "$image-dbg"
	dpkg-deb --fsys-tarfile "$image"_*.deb | tar -x --wildcards './boot/vmlinuz*' '*/brd.ko'
	mv boot/vmlinuz* "$files/image"
	mv lib/modules/*/kernel/drivers/block/brd.ko "$files/stripped.ko"
	dpkg-deb --fsys-tarfile "$image"-dbg_*.deb | tar -x --wildcards '*/boot/vmlinux*' '*/brd.ko'
	mv usr/lib/debug/lib/modules/*/kernel/drivers/block/brd.ko "$files"
	mv usr/lib/debug/boot/vmlinux* "$files/vmlinux"
}

# known_mix ARCH PREFIX CONSOLE
known_mix() {
	local files=$cache/debug-$1 calls=$((2 * rounds))
	use_arch "$1"
	mkdir -p "$1/root"
	cd "$1"
	fetch "$1"
	"$cc" -D_GNU_SOURCE -O2 -static -o root/init "$PROGRAMS/guest/system-calls.c"
	cp "$files/stripped.ko" root/brd.ko
	(cd root && find . | cpio --quiet -o -H newc) >initramfs
	run 0 perf-autofdo record --method qemu -c $period --guest-start "$2_sync" --format llvm-text \
		--binary "$files/vmlinux" --binary "$files/brd.ko" -- \
		"${qemu[@]}" -smp 2 -m 512M -serial file:console -kernel "$files/image" -initrd initramfs \
		-append "console=$3 quiet panic=-1 cryptomgr.notests -- $rounds"
	has console '^done'
	was_called vmlinux.prof "$2_getppid" $calls $period
	was_called vmlinux.prof "$2_read" "2 * $calls" $period
	was_called vmlinux.prof "$2_umask" "4 * $calls" $period
	was_called brd.ko.prof brd_submit_bio "$calls / 4" $period
	# On x86-64, this call goes through a retpoline.
	has vmlinux.prof '^ .* read_zero:[0-9]{5}'
	same "$(perf script -F cpu | sort -u | xargs)" '[000] [001]'

	run 0 perf-autofdo convert --binary "$files/vmlinux" --format lld-order -o order
	lacks order '^__fentry__$'
}
test_case 'x86-64' known_mix amd64 __x64_sys ttyS0
test_case 'arm64' known_mix arm64 __arm64_sys ttyAMA0

other_kernel() {
	use_arch amd64
	run 1 perf-autofdo record --method qemu --binary "$cache/debug-arm64/vmlinux" -- \
		"${qemu[@]}" -m 512M -kernel "$cache/debug-amd64/image" -append panic=-1
	has err 'has booted another kernel than'
}
test_case 'another kernel than the named one is an error' other_kernel
