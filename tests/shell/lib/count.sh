# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# For tests of convert and inspect on forged recordings of programs/count/marked.c.

need python3 jq nm readelf

# shellcheck disable=SC2120 # the options are optional
forge() {
	"$SRC/tests/perfdata/forge.py" "$@"
}

# build_marked OUT [FLAGS...], with $CC if set. Its code starts at 0x10000 unless FLAGS move it.
build_marked() {
	local out=$1
	shift
	"${CC:-cc}" -O1 -g -nostdlib -static -no-pie -fno-pic -fcf-protection=none -Wl,-e,work \
		-Wl,--build-id -Wl,-Ttext=0x10000 -o "$out" "$PROGRAMS/count/marked.c" "$@"
	use_marked "$out"
}

# use_marked FILE [SHIFT]: forge from now on for FILE, loaded SHIFT bytes above its addresses.
use_marked() {
	MARKED=$(readlink -f "$1") SHIFT=${2:-0}
	declare -gA LABELS=()
	local address name
	while read -r address _ name; do
		LABELS[$name]=0x$address
	done < <(nm --defined-only "$MARKED")
}

# A build with NO_ZYDIS=1 cannot read x86 code.
can_decode() {
	[ "$(uname -m)" != x86_64 ] || grep -q HAVE_ZYDIS_SUPPORT "$BUILD/obj/config"
}

id_of() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# at LABEL: its address at run time. A number stands for itself.
at() {
	printf '0x%x' $((${LABELS[$1]:+SHIFT + }${LABELS[$1]:-$1}))
}

# mapped TIME PID [PATH [BUILD_ID]]: the line that maps the code.
mapped() {
	local offset address size
	read -r offset address size < <(readelf -lW "$MARKED" |
		awk '$1 == "LOAD" && / E / { print $2, $3, $5; exit }')
	echo "mmap $1 $2 $((address + SHIFT)) $size $offset '${3:-$MARKED}' ${4-$(id_of "$MARKED")}"
}

# stack FROM:TO[:FLAGS]...: branch entries, given oldest first.
stack() {
	local entry from to flags entries=
	for entry; do
		IFS=: read -r from to flags <<<"$entry"
		entries="$(at "$from")/$(at "$to")/${flags:-0} $entries"
	done
	echo "$entries"
}

# Two turns of the loop, each with its call, and the way out.
turns() {
	stack again:before calls:leaf leaf_return:returned loops:top:1 calls:leaf \
		leaf_return:returned leaves:out again:before
}

# counts [OPTION]...: convert, and print "LABEL=COUNT ..." for the labelled lines that ran.
# Messages are left in ./err.
# shellcheck disable=SC2120 # the options are optional
counts() {
	perf-autofdo convert --format llvm-text -o profile.txt "$@" 2>err || fail "$(cat err)"
	awk -F '[:. ]+' 'FNR == NR {
		if (/^void .*\)$/) { split($0, words, /[ (]/); name = words[2]; first = FNR }
		if (match($0, /"[a-z_]+:/)) label[name, FNR - first] = substr($0, RSTART + 1, RLENGTH - 2)
		next
	}
	/^[^ ]/ { name = $1 }
	/^ / && $3 && (name, $2) in label { print label[name, $2] "=" $3 }' \
		"$PROGRAMS/count/marked.c" profile.txt | sort | xargs
}

# turned N: what counts prints for N samples of turns.
turned() {
	echo "again=$1 before=$1 calls=$(($1 * 2)) in_leaf=$(($1 * 2)) leaf_return=$(($1 * 2))" \
		"leaves=$1 loops=$(($1 * 2)) out=$1 returned=$(($1 * 2)) top=$(($1 * 2))"
}

# inspected FILTER [OPTION]...: a jq filter of inspect's JSON.
inspected() {
	perf-autofdo inspect --json "${@:2}" | jq -c "$1"
}

# repeated FILE TIMES: print the recording with its records that many times over.
repeated() {
	python3 - "$@" <<-'END'
		import struct, sys
		data, times, out = open(sys.argv[1], "rb").read(), int(sys.argv[2]), sys.stdout.buffer
		start, size = struct.unpack_from("QQ", data, 40)
		sections = bin(int.from_bytes(data[72:104], "little")).count("1")
		tail = bytearray(data[start + size:])
		for at in range(0, 16 * sections, 16):
		    struct.pack_into("Q", tail, at, struct.unpack_from("Q", tail, at)[0] + size * (times - 1))
		out.write(data[:48] + struct.pack("Q", size * times) + data[56:start])
		for _ in range(times):
		    out.write(memoryview(data)[start:start + size])
		out.write(tail)
	END
}
