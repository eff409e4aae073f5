# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# For tests on a real kernel in QEMU; source it after common.sh. The test runs on the host, where
# the compilers and stock perf are, and sends single commands to the guest:
#
#	gcc -O2 -g -o job/app app.c
#	boot
#	run 0 in_guest perf-autofdo record ./app
#	copy_from_guest app.afdo
#
# tests/guest/run sets $GUEST_FILES, the folder with the kernel and busybox, and $GUEST_ARCH.

# Only a guest that has hung takes this many of the host's seconds to answer.
GUEST_TIME_LIMIT=600
mkdir job

# add_libraries FILE...: those that the files need, and theirs. Unlike ldd, this suits any architecture.
add_libraries() {
	local name folder
	for name in $({ readelf -d "$@" 2>/dev/null || true; } | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u); do
		for folder in "${library_folders[@]}"; do
			[[ -e $folder/$name && ! -e root/lib/$name ]] || continue
			cp -L "$folder/$name" root/lib
			add_libraries "root/lib/$name"
		done
		[ -e "root/lib/$name" ] || fail "no $name in ${library_folders[*]}"
	done
}

# make_initramfs INIT: pack ./job, its libraries and BusyBox, with that script as the first process.
make_initramfs() {
	local cpu=x86_64 library_folders
	[ "$GUEST_ARCH" = amd64 ] || cpu=aarch64
	library_folders=({"${GUEST_ARM64:-}/root",}{/usr,}"/lib/$cpu-linux-gnu" "/usr/$cpu-linux-gnu/lib")
	mkdir -p root/{bin,dev,etc,lib,proc,sys,tmp}
	ln -s lib root/lib64
	install "$1" root/init
	install "$GUEST_FILES/busybox" root/bin
	cp -R job root
	chmod -R a+rX root
	add_libraries root/job/*
	(cd root && find . | cpio --quiet -o -H newc -R 0:0) >initramfs
}

# Start a guest with no network, whose folder /job is a copy of ./job. Its clock
# advances by 1 ns for each instruction, so what happens in it does not depend on the host's speed or load.
# QEMU can keep such a clock for one CPU only.
boot() {
	local cpu machine console answer
	case $GUEST_ARCH in
	amd64) cpu=x86_64 machine=(-M q35 -cpu max) console=ttyS0 ;;
	arm64) cpu=aarch64 machine=(-M virt -cpu 'max,pauth-impdef=on') console=ttyAMA0 ;;
	esac
	make_initramfs "$SRC/tests/guest/lib/init"
	mkfifo port.in port.out
	"qemu-system-$cpu" -accel tcg -icount shift=0,sleep=off "${machine[@]}" -m 1G \
		-nodefaults -nic none -display none -no-reboot -serial file:console \
		-kernel "$GUEST_FILES/linux" -initrd initramfs \
		-append "console=$console quiet panic=-1 cryptomgr.notests tsc=reliable" \
		-chardev stdio,id=port,signal=off -device pci-serial,chardev=port <port.in >port.out &
	qemu=$!
	exec {to_guest}>port.in {from_guest}<port.out
	read_answer
	same "$answer" ready
}

read_answer() {
	read -r -t $GUEST_TIME_LIMIT -u "$from_guest" answer ||
		fail "the guest crashed or hung:"$'\n'"$(tail -n 40 "$TMP/console")"
}

# in_guest CMD...: run it as root in /job, and pass on its output and its exit status.
in_guest() {
	local answer status output_size error_size
	echo "${*@Q}" >&"$to_guest"
	read_answer
	read -r status output_size error_size <<<"$answer"
	head -c "$output_size" <&"$from_guest"
	head -c "$error_size" <&"$from_guest" >&2
	return "$status"
}

# become root|user PARANOID: choose whom as_chosen_user runs as, and set perf_event_paranoid.
become() {
	chosen_user=$1
	set_sysctl perf_event_paranoid "$2"
}

as_chosen_user() {
	in_guest su "$chosen_user" -c 'exec "$0" "$@"' -- "$@"
}

copy_from_guest() {
	local file
	for file; do
		in_guest cat "/job/$file" >"$file"
	done
}

# set_sysctl NAME VALUE: kernel.NAME, in the guest.
set_sysctl() {
	in_guest sysctl -qw "kernel.$1=$2"
}

# The files of one user's recording would be in the next one's way.
remove_recordings() {
	in_guest sh -c 'rm -f *.data* *.afdo *.txt *.flags'
}

shut_down() {
	kill "$qemu"
	wait "$qemu" || true
}

kernel_is_quiet() {
	run 0 in_guest dmesg
	lacks out 'WARNING:|BUG:|Oops'
}

# check_app_profile COMPILER: with ./app.afdo, it must find the example's busiest rule hot.
check_app_profile() {
	run 0 "$1" -O2 -g -fauto-profile=app.afdo -fdump-tree-optimized=dump -S \
		"$SRC/Documentation/examples/app.c"
	lacks err .
	has dump '^;; Function score_size .*\(hot\)'
}
