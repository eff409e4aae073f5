#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: guest-speed.sh VMLINUX IMAGE BRD.KO
#
# The speed of an x86-64 guest under `record --method qemu`, beside one that is not recorded. It boots
# and then only makes system calls, which is the worst case. The recorder's CPU time counts too.
# `make test-qemu-linux` leaves the three files in obj/guests/debug-amd64, the last as stripped.ko.
#
vmlinux=$(realpath "$1") image=$(realpath "$2") module=$(realpath "$3")
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=../guest/lib/qemu.sh
. "$SRC/tests/guest/lib/qemu.sh"

use_arch amd64
mkdir root
"$cc" -D_GNU_SOURCE -O2 -static -o root/init "$PROGRAMS/guest/system-calls.c"
cp "$module" root/brd.ko
(cd root && find . | cpio --quiet -o -H newc) >initramfs
ln -s "$vmlinux" vmlinux
ln -s "$image" image
guest="${qemu[*]} -m 512M -kernel image -initrd initramfs -append 'quiet panic=-1 cryptomgr.notests -- 2000000'"
"$SRC/tests/bench/race.py" "${ROUNDS:-3}" {plain,control}="$guest" \
	recorded="perf-autofdo record -q --no-profile --method qemu -- $guest"
