#!/bin/bash
# autofdo: rustc uses our profile, under its own names
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/shape.sh
. "$SRC/tests/shell/lib/shape.sh"
need_long
need rustc
rustc --version >/dev/null 2>&1 || skip "needs a Rust toolchain"
export RUSTC_BOOTSTRAP=1

rustc -O -g -o app "$PROGRAMS/shape/names.rs"
exact app.prof auto ./app
same "${flags[0]}" -Zprofile-sample-use=app.prof
rustc -O -g "${flags[@]}" --emit=llvm-ir -o app.ll "$PROGRAMS/shape/names.rs"
entry=$(sed -n 's/^define .*Counter.*4step.* !prof \(![0-9]*\) .*/\1/p' app.ll)
has app.ll "^$entry = .*\"function_entry_count\", i64 7[01]\}"
