#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run the recipe of Documentation/kernel.txt on a small configuration of Linux, and build one more
# kernel from a timer profile of the same training. Each must boot and pass the training. Prints the
# kernel's instructions and taken branches for each operation of another workload.
#
#   LINUX        a tarball of Linux 6.13 or later; by default, that of Debian unstable
#   BENCH_DIR    where the builds are kept between runs
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"
# shellcheck source=../guest/lib/guest.sh
. "$SRC/tests/guest/lib/guest.sh"

: "${BENCH_DIR:=$BUILD/obj/bench}"
here=$SRC/tests/bench/kernel work=$BENCH_DIR/kernel
PATH=$BUILD/compat:$here:$PATH
need clang-19 ld.lld-19 llvm-objcopy-19 bc bison flex cpio qemu-system-x86_64
mkdir -p "$work"

kmake() {
	make -s -C "$work/linux" -j"$(nproc)" LLVM=-19 "$@"
}

configure() {
	mkdir -p "$work/linux"
	tar -C "$work/linux" --strip-components=1 -xf "${LINUX:-$("$SRC/.ci/newest-kernel" "$work")}"
	kmake tinyconfig >/dev/null
	cd "$work/linux"
	scripts/kconfig/merge_config.sh -m .config "$here/config" >/dev/null
	scripts/config -e AUTOFDO_CLANG -e PROPELLER_CLANG
	kmake olddefconfig
	cd "$TMP"
}

# build NAME SETTING...: keep the kernel as NAME.image and NAME.vmlinux.
build() {
	kmake "${@:2}"
	cp "$work/linux/vmlinux" "$work/$1.vmlinux"
	run-guest "$work/linux/arch/x86/boot/bzImage" train
	cp "$work/linux/arch/x86/boot/bzImage" "$work/$1.image"
}

build_autofdo() {
	perf-autofdo record --method qemu -c 2003 --binary "$work/plain.vmlinux" --profile "$work/kernel.prof" -- \
		run-guest "$work/plain.image" train
	build autofdo CLANG_AUTOFDO_PROFILE="$work/kernel.prof"
}

build_propeller() {
	perf-autofdo record --method qemu -c 2003 --binary "$work/autofdo.vmlinux" --no-profile -- \
		run-guest "$work/autofdo.image" train
	create_llvm_prof --binary="$work/autofdo.vmlinux" --profile=perf.data --format=propeller \
		--propeller_output_module_name --out="$work/kernel_cc_profile.txt" \
		--propeller_symorder="$work/kernel_ld_profile.txt"
	build propeller CLANG_AUTOFDO_PROFILE="$work/kernel.prof" CLANG_PROPELLER_PROFILE_PREFIX="$work/kernel"
}

build_timer() {
	run-guest "$work/plain.image" \
		'perf-autofdo record -a --kernel --method timer -F 50000 --no-profile -o /perf.data sh -c "train;train;train"'
	gunzip -f perf.data.gz
	perf-autofdo convert --binary "$work/plain.vmlinux" -o "$work/timer.prof"
	build timer CLANG_AUTOFDO_PROFILE="$work/timer.prof"
}

# A plugin must state a version of the interface that QEMU takes.
build_counter() {
	local version
	for version in 7 6 5 4 3 2 1; do
		gcc -O2 -shared -fPIC -iquote "$SRC" -DAPI_VERSION=$version -o count.so "$here/count.c" \
			-DMARK="0x$(nm job/operations | sed -n 's/ T mark$//p')"
		if qemu-system-x86_64 -plugin ./count.so -M none -display none -monitor stdio <<<quit &>/dev/null; then
			return
		fi
	done
	fail "this QEMU cannot load plugins"
}

# count NAME: print "OPERATION NAME INSTRUCTIONS BRANCHES" for each operation.
count() {
	run-guest "$work/$1.image" operations -plugin ./count.so >counts
	paste <(tr -d '\r' <console | sed -n 's/^operation //p') <(tail -n +2 counts) |
		awk -v kernel="$1" '{ print $1, kernel, $3 / $2, $4 / $2 }'
}

GUEST_FILES=$work/debian GUEST_ARCH=amd64
"$SRC/tests/guest/lib/fetch" bookworm:amd64 "$GUEST_FILES"
cp "$BUILD/perf-autofdo" "$here/train" job
gcc -O2 -static -o job/operations "$here/operations.c"
make_initramfs "$here/init"
build_counter

[ -e "$work/linux/include/config/auto.conf" ] || configure
[ -e "$work/plain.image" ] || build plain
for kernel in autofdo propeller timer; do
	[ -e "$work/$kernel.image" ] || "build_$kernel"
done

cp "$work/plain.image" "$work/control.image"
for kernel in plain control timer autofdo propeller; do
	count $kernel
done >results
awk '
	$2 == "plain" { plain[$1, 3] = $3; plain[$1, 4] = $4; operations++ }
	{
		printf "%-12s %-10s %9.0f instructions %8.0f taken branches\n", $1, $2, $3, $4
		for (field = 3; field <= 4; field++)
			sum[$2, field] += log($field / plain[$1, field])
		kernels[$2]
	}
	END {
		for (kernel in kernels)
			printf "~mean        %-10s %9.3f of plain     %8.3f of plain\n", kernel,
				exp(sum[kernel, 3] / operations), exp(sum[kernel, 4] / operations)
	}' results | sort -s -k1,1 | tr -d '~'
holds "$(awk '{ sum += log($4) * (($2 == "autofdo") - ($2 == "plain")) } END { print sum }' results) < 0"
