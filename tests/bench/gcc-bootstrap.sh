#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run GCC 14's `make autoprofiledbootstrap` through the drop-ins, and then a plain `make bootstrap`.
# Prints the CPU time of each, and the speed of the first one's compilers beside the second's.
# It takes hours. When interrupted, run it again to resume.
#
#   BENCH_DIR    where the builds are kept between runs
#   ROUNDS       races for each source (5)
#
# Needs Debian's libgmp-dev, libmpfr-dev, libmpc-dev and time.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"

: "${ROUNDS:=5}" "${BENCH_DIR:=$BUILD/obj/bench}"
export WORKLOAD_CACHE=$BENCH_DIR/src
PATH=$BUILD/compat:$SRC/tests/bench/workloads:$PATH
need g++ dpkg-deb patch python3 /usr/bin/time
mkdir -p "$BENCH_DIR/gcc-bootstrap"
cd "$BENCH_DIR/gcc-bootstrap"

fetch() {
	local apt=("$SRC/scripts/debian-apt" apt trixie amd64 apt-get)
	"${apt[@]}" update
	"${apt[@]}" download gcc-14-source
	dpkg-deb -x gcc-14-source_*.deb package
	mkdir -p source.new
	tar -C source.new --strip-components=1 -xf package/usr/src/gcc-14/gcc-14*.tar.xz
	# Debian leaves out GCC's manuals, and this patch lets it build without them.
	patch -s -d source.new -p2 <package/usr/src/gcc-14/patches/gcc-gfdl-build.diff
	ln -sf "$(command -v gcc-auto-profile)" source.new/gcc/config/i386/gcc-auto-profile
	mv source.new source
}

# timed_make TARGET: add its output to TARGET.log, and its CPU time to TARGET.time.
timed_make() {
	/usr/bin/time -q -a -o "$1.time" -f '%U %S' make -C build -j"$(nproc)" {STAGE1,BOOT}_CFLAGS='-O2 -g1' \
		MAKEINFO=true "$1" >>"$1.log" 2>&1 || fail "$(tail -n 30 "$1.log")"
}

# Both bootstraps have the same first stage, so it is built once.
first_stage() {
	mkdir -p build
	[ -e build/Makefile ] || (cd build && ../source/configure --enable-languages=c,c++ \
		--enable-checking=release --enable-stage1-checking=release --without-isl \
		--disable-{multilib,nls,lto,plugin,analyzer,werror,libstdcxx-pch} \
		--disable-lib{atomic,cc1,gomp,itm,quadmath,sanitizer,ssp,vtv}) >configure.log
	timed_make stage1-bubble
	mv build stage1-bubble
}

# finish TARGET: go on from the first stage, and keep the result in a folder of that name.
finish() {
	if [ ! -d build ]; then
		rm -rf build.new
		cp -a stage1-bubble build.new
		mv build.new build
	fi
	timed_make "$1"
	mv build "$1"
}

minutes() {
	awk '{ sum += $1 + $2 } END { printf "%.1f", sum / 60 }' stage1-bubble.time "$1.time"
}

# race_on COMPILER SOURCE FLAG...: the system's GCC preprocesses the source for both builds.
race_on() {
	local options="-quiet -fpreprocessed -w -O2 $TMP/input -o"
	gcc -E -O2 "${@:2}" -o "$TMP/input"
	# shellcheck disable=SC2086 # several options
	cmp <("bootstrap/gcc/$1" $options -) <("autoprofiledbootstrap/gcc/$1" $options -)
	echo "$1 on ${2##*/}:"
	"$SRC/tests/bench/race.py" "$ROUNDS" {plain,control}"=bootstrap/gcc/$1 $options -" \
		"autofdo=autoprofiledbootstrap/gcc/$1 $options -"
}

[ -d source ] || fetch
[ -d stage1-bubble ] || first_stage
for target in autoprofiledbootstrap bootstrap; do
	[ -d $target ] || finish $target
	echo "make $target: $(minutes $target) minutes of CPU time"
done
workload lua prepare
workload pugixml prepare
race_on cc1 "$WORKLOAD_CACHE"/lua/src/lvm.c
race_on cc1plus "$WORKLOAD_CACHE"/pugixml/src/pugixml.cpp
