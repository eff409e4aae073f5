#!/bin/bash
# autofdo: rustc uses our profile, under its own names
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/annotate.sh
. "$SRC/tests/shell/lib/annotate.sh"
need_long
need rustc
rustc --version >/dev/null 2>&1 || skip "needs a Rust toolchain"
unset RUSTC_BOOTSTRAP
program=$PROGRAMS/annotate/names.rs

# rebuild BOOTSTRAP FLAG...: record a build made with that RUSTC_BOOTSTRAP, and write ./app.ll.
rebuild() {
	RUSTC_BOOTSTRAP=$1 rustc -O "${@:2}" -o app "$program"
	exact app.prof auto ./app
	has out '^-[CZ]profile-sample-use=app.prof$'
	has err 'RUSTC_BOOTSTRAP=1'
	RUSTC_BOOTSTRAP=1 rustc -O "${@:2}" "${flags[@]}" --emit=llvm-ir -o app.ll "$program"
}

# entry_count REGEX: what LLVM gave that function. It adds 1 to a count, and -1 is unknown.
entry_count() {
	local node
	node=$(sed -n "s/^define .*$1.* !prof \(![0-9]*\) .*/\1/p" app.ll)
	sed -n "s/^$node = .*\"function_entry_count\", i64 \([-0-9]*\).*/\1/p" app.ll
}

uses_profile() {
	rebuild "$@"
	same "$(entry_count 5plain) $(entry_count 'Counter.*4step')" '41 71'
	lacks err mangling
}

# With legacy mangling LLVM cannot find a trait's method, which must then not count as cold.
stable_build() {
	rebuild '' -Cdebuginfo=1
	same "$(entry_count 5plain)" 41
	if grep -qa '_ZN5names5plain17h' app; then
		same "$(entry_count 'Counter.*4step')" -1
		has err 'cannot find the functions that have [1-9][0-9]% of the counts.*version=v0'
	else
		same "$(entry_count 'Counter.*4step')" 71
	fi
}

# rustc would find no function, so there is no profile.
line_tables_only() {
	need_zydis
	rustc -O -Cdebuginfo=line-tables-only -o app "$program"
	run 1 "$TOOLS/annotate/exact" bare.prof auto ./app
	has err 'does not say where its functions start; build with -Cdebuginfo=1 .*debug = 1'
	[ ! -e bare.prof ]
}

# The option that the advice names is one that this rustc takes.
advised_option() {
	local option
	rustc -O -g -o app "$program"
	exact app.prof auto ./app
	option=$(grep -o -- '-Z[a-z-]*-for-profiling' err)
	uses_profile 1 -g -Csymbol-mangling-version=v0 "$option"
}

test_case 'an ordinary stable build' stable_build
test_case 'a stable build with v0 names' uses_profile '' -g -Csymbol-mangling-version=v0
test_case 'line tables only' line_tables_only
test_case 'the option for discriminators' advised_option
