#!/bin/bash
# autofdo: gcc-auto-profile, create_gcov and create_llvm_prof work as their callers expect
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need gcc
need_perf_events
gcc -O2 -g -o data.binary "$SRC/Documentation/examples/app.c"

# As GCC's bootstrap and test suite call them.
run 0 gcc-auto-profile --all -c 1000000 ./data.binary 3000000
has out '^client '
[ ! -e data.binary.afdo ]
run 129 gcc-auto-profile -v --all true
has err 'is ambiguous'
run 3 gcc-auto-profile -m8 -o exit.data sh -c 'exit 3'
run 0 create_gcov -binary data.binary -gcov a.afdo -profile perf.data -gcov_version 2
run 0 create_gcov --binary data.binary --profile=perf.data --gcov_version=3 --gcov=b.afdo
same "$(od -An -td4 -j4 -N4 a.afdo | xargs) $(od -An -td4 -j4 -N4 b.afdo | xargs)" '2 3'
[ "$(gcc -dumpversion | cut -d. -f1)" -ge 16 ] || has err warning
run 0 create_gcov
gcc -O2 -fauto-profile -c "$SRC/Documentation/examples/app.c"
run 0 dump_gcov fbdata.afdo
has out '^score_size.* total:[1-9]'

# The kind of sample is detected, unless it is given.
gcc-auto-profile -q --method timer -o plain.data ./data.binary 3000000 >out
run 0 create_gcov --profile plain.data --gcov a.afdo
run 0 create_gcov --profile plain.data --gcov b.afdo --nouse_lbr
cmp a.afdo b.afdo
run 255 create_gcov --profile plain.data --gcov none --use_lbr
has err 'branch stacks'
run 255 create_gcov --profile exit.data --gcov none
has err PERF_AUTOFDO_ALLOW_EMPTY
PERF_AUTOFDO_ALLOW_EMPTY=1 run 255 create_gcov --profile missing.data --gcov none
PERF_AUTOFDO_ALLOW_EMPTY=1 run 0 create_gcov --profile exit.data --gcov empty.afdo
has err 'has no samples; wrote an empty'
lacks err error
gcc -O2 -fauto-profile=empty.afdo -c "$SRC/Documentation/examples/app.c"
profile_merger empty.afdo a.afdo --output_file b.afdo
cmp a.afdo b.afdo

# As the kernel's guide calls it.
ln -s data.binary a.out
run 0 create_llvm_prof --binary=a.out --profile=perf.data --format=extbinary --out=plain.prof
run 0 create_llvm_prof --format=extbinary --out=listed.prof --prof_sym_list
lacks plain.prof _start
grep -q 'plain samples cannot show' err || has listed.prof _start
run 0 create_llvm_prof --gcov text.prof
as_text plain.prof | cmp - text.prof
run 255 create_llvm_prof --out none --use_fs_discriminator

for flag in --format=yaml --propeller_inter_function_ordering --profiler=text --prefetch_hints=x \
	--llc_misses; do
	run 1 create_llvm_prof --out none $flag
	has err "${flag%=*}.* is not supported"
done
run 1 create_gcov --use_lbr false
has err "'false' is not a flag"
[ ! -e none ]

# A version that the binary's own compiler does not read is shaped for a release that does.
other_versions() {
	create_gcov --profile plain.data --gcov a.afdo --gcov_version 1
	perf-autofdo convert -i plain.data --binary data.binary -o b.afdo --gcc 11
	cmp a.afdo b.afdo
	create_gcov --profile plain.data --gcov a.afdo --gcov_version 3
	perf-autofdo convert -i plain.data --binary data.binary -o b.afdo --gcc 16
	cmp a.afdo b.afdo
}
test_case '--gcov_version' other_versions

branch_stacks_ignored() {
	need_zydis
	perf-autofdo record -q --no-profile --method lookahead -F 1000 --depth 500 -o stacks.data \
		./data.binary 3000000 >out
	run 0 create_llvm_prof --profile stacks.data --format extbinary --prof_sym_list --out a.prof
	has a.prof _start
	run 0 create_llvm_prof --profile stacks.data --format extbinary --prof_sym_list --out a.prof \
		--nouse_lbr
	has err 'plain samples cannot show'
}
test_case '--nouse_lbr on branch stacks' branch_stacks_ignored
