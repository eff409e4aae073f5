#!/bin/bash
# autofdo: Clang and the linkers lay code out as Propeller's files and the function orders say
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"

need gcc jq objdump
need_zydis
need_perf_events
program=$PROGRAMS/layout/paths.c
PATH=$BUILD/compat:$PATH

# record PROGRAM OPTION...: until there is enough in PROGRAM.data.
record() {
	perf-autofdo record -q --until-enough -o "$1.data" "${@:2}" -- \
		sh -c "for run in \$(seq 20); do ./$1 10000000; done" >/dev/null
}

# convert OPTION...: sets $flags.
convert() {
	run 0 perf-autofdo convert --json "$@"
	mapfile -t flags < <(jq -r '.profiles[0].flags[]' out)
}

# called_in FUNCTION PROGRAM: by the order of the calls in its code.
called_in() {
	objdump -d --disassemble="$1" "$2" | sed -En 's/.*call.*<([a-z]+)>$/\1/p' | xargs
}

functions_of() {
	nm -n "$1" | grep -Eo ' (main|choose|often|seldom|never|unused_.)$' | xargs
}

function_order() {
	need "ld.$2"
	convert -i gcc-plain.data --format "$1"
	gcc -O2 "${flags[@]}" -o ordered "$program"
	same "$(./ordered 100)" "$(./gcc-plain 100)"
	has <(functions_of ordered) 'main choose often seldom'
}
gcc -O2 -o gcc-plain "$program"
record gcc-plain --format ld-order -F 2000
lacks <(functions_of gcc-plain) 'choose often'
test_case 'function order, by GNU ld' function_order ld-order bfd
test_case 'function order, by gold' function_order gold-order gold
test_case 'function order, by lld' function_order lld-order lld

no_map() {
	run 1 perf-autofdo convert -i gcc-plain.data --format propeller
	has err 'no map of its basic blocks.*-fbasic-block-address-map'
	run 129 perf-autofdo merge --format propeller -o sum a b
}
test_case 'Propeller needs the map, and cannot be merged' no_map

# propeller OPTION...
propeller() {
	need_long
	need clang-19 ld.lld-19
	clang-19 -O2 -fbasic-block-address-map -o mapped "$program"
	has <(called_in choose mapped) '^seldom'
	record mapped --format propeller "$@"
	convert -i mapped.data --format propeller
	clang-19 -O2 -Werror "${flags[@]}" -o laid-out "$program"
	same "$(./laid-out 100)" "$(./mapped 100)"
	has <(called_in choose laid-out) '^often( seldom)?$'
	has <(called_in choose.cold laid-out) 'never'
	has <(functions_of laid-out) 'main choose often'
}
test_case 'Propeller, from inferred counts' propeller --method timer
test_case 'Propeller, from branch stacks' propeller --method lookahead -F 2000

drop_in() {
	need_long
	need clang-19
	local create=(create_llvm_prof --binary=mapped --format=propeller --out=cc --propeller_symorder=ld)
	run 0 "${create[@]}" --profile='mapped.data;mapped.data'
	cmp cc mapped.propeller
	cmp ld mapped.propeller.order
	printf '# recordings\r\nmapped.data\r\n' >list
	run 0 "${create[@]}" --profile=@list --propeller_layout_only --propeller_cluster_encoding_version=0
	has cc '^!choose$'
	clang-19 -O2 -fbasic-block-sections=list=cc -o whole "$program"
	same "$(called_in choose whole)" 'often seldom never'
	run 0 "${create[@]}" --profile=mapped.data --propeller_split_only
	clang-19 -O2 -fbasic-block-sections=list=cc -o split "$program"
	same "$(called_in choose split)" 'seldom often'
}
test_case "Propeller, with create_llvm_prof's flags" drop_in

# The command is that of the kernel's documentation. Two files have a static choose() each.
module_names() {
	need_long
	need clang-19
	local version build=(clang-19 -O2 -g -Werror ./sub/one.c two.c)
	mkdir sub
	cp "$program" sub/one.c
	cp "$PROGRAMS/layout/namesake.c" two.c
	sed -i -E 's/^NOINLINE void choose/static &/' sub/one.c
	"${build[@]}" -fbasic-block-address-map -o twins
	same "$(nm twins | grep -c ' t choose$')" 2
	record twins --format propeller --method lookahead -F 2000
	for version in 0 1; do
		run 0 create_llvm_prof --binary=twins --profile=twins.data --format=propeller \
			--propeller_output_module_name --out=k_cc_profile.txt \
			--propeller_symorder=k_ld_profile.txt --propeller_cluster_encoding_version=$version
		lacks err 'same name'
		"${build[@]}" -fbasic-block-sections=list=k_cc_profile.txt -c
		clang-19 -o one one.o
		has <(called_in choose one) '^often( seldom)?$'
		lacks <(readelf -SW two.o) 'text\.(hot|split)'
		has <(readelf -SW one.o) 'text\.hot\.'
	done
	has k_cc_profile.txt '^m sub/one.c$'

	# Linux 7.2's documentation names another tool, whose own manual has other flags.
	run 0 generate_propeller_profiles --binary=twins --profile=twins.data --format=propeller \
		--propeller_output_module_name --out=documented.cc --propeller_symorder=documented.ld
	run 0 generate_propeller_profiles --binary=twins --profile=twins.data,twins.data \
		--propeller_output_module_name --profile_type=PERF_LBR --cc_profile=own.cc --ld_profile=own.ld
	for version in documented own; do
		cmp $version.cc k_cc_profile.txt
		cmp $version.ld k_ld_profile.txt
	done
	run 1 generate_propeller_profiles --binary=twins --profile=twins.data
	has err 'cc_profile'
}
test_case "Propeller tells statics apart by their source files" module_names
