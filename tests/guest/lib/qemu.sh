# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# For tests of `record --method qemu`; source it after common.sh.

# use_arch amd64|arm64: set $cpu, $cc, and ${qemu[@]} to a command for an emulator with no network.
use_arch() {
	case $1 in
	amd64) cpu=x86_64 qemu=(qemu-system-x86_64 -M q35 -cpu max) ;;
	arm64) cpu=aarch64 qemu=(qemu-system-aarch64 -M virt -cpu 'max,pauth-impdef=on') ;;
	esac
	qemu+=(-accel tcg -nodefaults -nic none -display none -no-reboot)
	cc=$cpu-linux-gnu-gcc
	need "${qemu[0]}" "$cc" perf
}

# was_called PROFILE FUNCTION TIMES PERIOD: its entry count must be within 5% of that. A stack of
# 32 branches has 31 ranges between them.
was_called() {
	local entries
	entries=$(awk -F: -v name="$2" '$1 == name { print $3 }' "$1")
	holds "(${entries:-0} * $4 / 31 / ($3) - 1) ^ 2 < 0.05 ^ 2"
}
