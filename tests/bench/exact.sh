# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Exact counts from callgrind, for the benchmarks; source it after common.sh.

# executed WORKLOAD PROGRAM: run the training input, and print what obj/tests/count/exact reads.
executed() {
	local bare=$TMP/bare/${2##*/}
	# Older valgrinds cannot read DWARF 5.
	mkdir -p "$TMP/bare"
	objcopy --strip-debug "$2" "$bare"
	eval "valgrind -q --tool=callgrind --dump-instr=yes --dump-line=no --compress-pos=no \
		--compress-strings=no --skip-plt=no --callgrind-out-file='$TMP/callgrind.out' \
		$(workload "$1" command train "$bare")" >/dev/null
	awk -v bare="$bare" '
		/^ob=/ { ours = $0 == "ob=" bare }
		/^cob=/ { foreign = $0 != "cob=" bare }
		/^calls=/ {
			calls = substr($1, 7); to = $2; getline
			if (ours && !foreign)
				printf "%16s %.0f %s\n", substr($1, 3), calls, to
			foreign = 0
			next
		}
		/^0x/ && ours { count[substr($1, 3)] += $2 }
		END { for (at in count) printf "%16s %.0f\n", at, count[at] }' "$TMP/callgrind.out" | sort
}
