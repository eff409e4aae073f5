#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# How much faster `optimize` makes a plain -O2 project, beside instrumented PGO that is set up by hand.
# It sees only the training input; the builds are then raced on another. Settings, from the environment:
#
#   WORKLOADS, COMPILERS   what to measure; the defaults are below. gcc-16 may be conda-forge's, as in the tests.
#   OPTIONS      further options for `optimize`
#   ROUNDS       races for each program (3)
#   BENCH_DIR    where builds and results are kept between runs
#
# Prints "PROGRAM COMPILER BUILD SPEED-UP LOW HIGH" for each build, as Documentation/speed-ups.data has them.
#
# shellcheck source=../shell/lib/common.sh
. "$(dirname "$(readlink -f "$0")")/../shell/lib/common.sh"

: "${WORKLOADS:=cpython postgres-backend redis-server cppcheck perl glslang}" "${COMPILERS:=clang-19 gcc}"
: "${OPTIONS=--effort full}" "${ROUNDS:=3}" "${BENCH_DIR:=$BUILD/obj/bench}"
export WORKLOAD_CACHE=$BENCH_DIR/src XDG_CACHE_HOME=$TMP/.cache
PATH=$SRC/tests/bench/workloads:$PATH
need jq python3 llvm-profdata-19 llvm-bolt-19

# The default effort takes the first steps of the full one, so one run gives both. Its test keeps a
# copy of each build, in the order of the summary.
run_optimize() {
	local here=$PWD train
	mkdir -p tree builds
	rm -rf tree/* builds/*
	cp -a "$WORKLOAD_CACHE/$workload" tree
	train=$(workload "$workload" command train "$here/tree/$workload/program")
	# shellcheck disable=SC2086 # several options
	(cd "tree/$workload" && IN_PLACE=1 WORKLOAD_CACHE=$here/tree perf-autofdo optimize --json $OPTIONS \
		--build "workload $workload build \"\$PWD/program\" $cc -O2" --train "$train" \
		--test "cp program '$here/builds/'\$(ls '$here/builds' | wc -l) && $train") >optimize.next
	cp builds/0 plain
	cp builds/1 profile
	cp "builds/$(jq '[0, (.variants[:2] | to_entries[] | select(.value.verdict | test("kept|beaten")).key + 1)] |
		last' optimize.next)" optimize
	[[ $OPTIONS != *full* ]] || cp "tree/$workload/program" full
	mv optimize.next optimize.json
}

# GCC names its counts after the output, so all of these builds have one name.
build_by_hand() {
	workload "$workload" build "$PWD/pgo" "$cc" -O2 "$@" 2>>by-hand.log
}

run_instrumented() {
	rm -rf counts
	build_by_hand -fprofile-generate="$PWD/counts"
	workload "$workload" train ./pgo >/dev/null
	[[ $cc != clang* ]] || llvm-profdata-19 merge -o counts/default.profdata counts/*.profraw
	build_by_hand -fprofile-use="$PWD/counts"
	cp pgo instrumented
}

# This machine may have no branch recorder, so BOLT's profile is ours.
run_stack_by_hand() {
	local lto=(-flto -fno-reorder-blocks-and-partition) flags skip
	[[ $cc != clang* ]] || lto=(-flto=thin -fuse-ld=lld)
	build_by_hand -fprofile-use="$PWD/counts" "${lto[@]}" -Wl,--emit-relocs
	perf-autofdo record -q --no-profile -F 1000 -- \
		sh -c "for run in 1 2 3; do $(workload "$workload" command train ./pgo); done" >/dev/null
	mapfile -t flags < <(perf-autofdo convert -q --json --format bolt --binary pgo | jq -r '.profiles[0].flags[]')
	rm perf.data
	# BOLT cannot move a computed goto in a PIE, and names the function to leave alone.
	until llvm-bolt-19 pgo -o by-hand "${flags[@]}" >bolt.log 2>&1; do
		skip=$(sed -n 's/^BOLT-ERROR.* in function \([^(]*\).*\. Consider .*/--skip-funcs=\1/p' bolt.log)
		[[ -n $skip && " ${flags[*]} " != *" $skip "* ]] || fail "$(tail bolt.log)"
		flags+=("$skip")
	done
}

measure() {
	local build want commands=()
	cp plain control
	want=$(workload "$workload" ref ./plain | cksum)
	for build in plain control instrumented by-hand profile optimize full; do
		[ -e "$build" ] || continue
		same "$(workload "$workload" ref "./$build" | cksum)" "$want"
		commands+=("$build=$(workload "$workload" command ref "./$build")")
	done
	"$SRC/tests/bench/race.py" "$ROUNDS" "${commands[@]}" | tr -d '()' |
		awk -v what="$workload $compiler" 'NR > 1 { print what, $1, $2, $3, $5 }'
}

for workload in $WORKLOADS; do
	for compiler in $COMPILERS; do
		cc=$compiler
		if [[ $compiler == gcc-* ]]; then
			need_gcc "${compiler#gcc-}"
			cc=$GCC
		fi
		mkdir -p "$BENCH_DIR/optimize-$workload-$compiler"
		cd "$BENCH_DIR/optimize-$workload-$compiler"
		workload "$workload" prepare
		[ -e optimize.json ] || run_optimize
		[ -e instrumented ] || run_instrumented
		[[ -e by-hand || $OPTIONS != *full* ]] || run_stack_by_hand
		measure
	done
done
