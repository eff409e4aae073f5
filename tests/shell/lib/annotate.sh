# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0

# shellcheck disable=SC2034 # for the tests
COUNTED=("$PROGRAMS/annotate/counted.c" "$PROGRAMS/annotate/other.c")

# exact OUT FORMAT PROGRAM [BINARY]: see tests/annotate/exact.c. Sets $flags; messages go to ./err.
exact() {
	need_zydis
	"$TOOLS/annotate/exact" "$@" >out 2>err || fail "no profile of $3: $(cat err)"
	mapfile -t flags <out
}

# part_of PROFILE NAME: a function of a text profile, with what is inlined into it.
part_of() {
	awk -F: -v name="$2" '/^[^ ]/ { inside = $1 == name } inside' "$1"
}

# heads PROFILE: "NAME HEAD" for each function of a text profile.
heads() {
	awk -F: '/^[^ ]/ { print $1, $3 }' "$1" | sort
}

# annotated DUMP FUNCTION VARIABLE: the counts, in GCC's dump, of the blocks that store to
# VARIABLE, in hundredths of the function's first block.
annotated() {
	awk -v name="$2" -v variable="$3" '
		/^[a-z].* \(.*\)$/ { inside = index($0, " " name " (") }
		inside && /^;; +basic block .* count [0-9]+/ {
			count = $0
			sub(/.* count /, "", count)
			if ($4 == "2,")
				entry = count + 0
			count += 0
		}
		inside && $1 == variable && $2 ~ /^=/ && entry { printf "%.0f\n", 100 * count / entry }
	' "$1" | sort -nu | xargs
}

# check_gcc RELEASE: with the profile of a build by $GCC, that compiler's own dump has our counts.
check_gcc() {
	local dump
	"$GCC" -O2 -g -o app "${COUNTED[@]}"
	exact app.afdo auto ./app
	[ ! -s err ] || fail "unexpected messages: $(cat err)"
	rm -f ./*.c.*afdo
	"$GCC" -O2 "${flags[@]}" -Werror -fdump-ipa-afdo-details-blocks -c "${COUNTED[@]}"
	dump=$(echo counted.c.*afdo)

	same "$(annotated "$dump" branchy often)" 90
	same "$(annotated "$dump" branchy seldom)" 10
	holds "$(annotated "$dump" branchy never) <= 1"
	# Inlined again only if the profile has it where this release looks.
	same "$(annotated "$dump" guarded outer)" 25
	same "$(annotated "$dump" guarded inner)" 100
	has "$dump" 'Indirect call -> direct call .*=> common'

	if [ "$1" -ge 16 ]; then
		same "$(annotated "$dump" twice left) $(annotated "$dump" twice right)" '20 80'
		has "$dump" 'count 100 in stmt: left =\{v\} i_'
		has other.c.*afdo 'count 300 in stmt: right ='
	else
		has other.c.*afdo 'basic block 2, loop depth 0, count 400 \(auto FDO'
	fi
}

# check_clang CC FLAG...: the same for Clang, whose counts may be 1 higher than the profile's.
check_clang() {
	local cc=$1 ir
	shift
	"$cc" -O2 -g "$@" -o app "${COUNTED[@]}"
	exact app.prof auto ./app
	"$cc" -O2 -g "${flags[@]}" -Werror -S -emit-llvm "${COUNTED[@]}"
	"$cc" -O2 -g "${flags[@]}" -Werror -o fast "${COUNTED[@]}"
	ir=counted.ll
	has $ir '"function_entry_count", i64 10[01]\}'
	has $ir '"branch_weights", i32 (2[56], i32 7[5-7]|7[5-7], i32 2[56])\}'
	has $ir '"branch_weights", i32 (2[01], i32 8[01]|8[01], i32 2[01])\}'
	has $ir 'icmp eq .*@common'
}

# profgen_overlap BINARY COMMAND...: record stacks as deep as hardware's, and print how far our
# raw profile of them overlaps llvm-profgen's.
profgen_overlap() {
	local binary=$1
	shift
	perf-autofdo record -q --no-profile --method lookahead --depth 32 -F 2000 "$@" >/dev/null
	perf-autofdo convert -q --raw --binary "$binary" --format llvm-text -o ours.txt
	llvm-profgen-19 --perfdata perf.data --binary "$binary" --format text --output theirs.txt \
		2>log || fail "$(cat log)"
	perf-autofdo diff --json ours.txt theirs.txt | jq .overlap
}

# evidence_flags COMPILER: set $evidence to what makes a rebuild say which counts it applied.
evidence_flags() {
	case $1 in
	*rustc*)
		evidence=(-Cremark=sample-profile-impl "-Zremark-dir=$PWD"
			"-Cllvm-args=-print-after=sample-profile -ir-dump-directory=$PWD")
		;;
	*clang*)
		evidence=(-fsave-optimization-record -foptimization-record-passes=sample-profile-impl
			-mllvm -print-after=sample-profile -mllvm "-ir-dump-directory=$PWD")
		;;
	*) evidence=(-fdump-ipa-afdo-lineno) ;;
	esac
}

# reach PROFILE BINARY FOLDER: print, as JSON, how much of BINARY's PROFILE reached its place in the
# rebuild whose evidence is in FOLDER. See tests/annotate/reach.py.
reach() {
	local files
	perf-autofdo merge -q --format llvm-text -o reach.txt "$1"
	"$TOOLS/annotate/starts" "$2" >starts.txt
	mapfile -t files < <(find "$3" -name '*i.afdo' -o -name '*.yaml' -o -name '*.ll')
	"$SRC/tests/annotate/reach.py" reach.txt starts.txt "${files[@]}"
}
