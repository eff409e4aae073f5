#!/bin/bash
# autofdo: the Cargo recipe gives rustc a profile that it uses
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=lib/common.sh
. "$(dirname "$(readlink -f "$0")")/lib/common.sh"
# shellcheck source=lib/profile.sh
. "$SRC/tests/shell/lib/profile.sh"

need_long
need cargo
use_recipes

mkdir src
printf '[package]\nname = "app"\nversion = "0.1.0"\n' >Cargo.toml
cat >src/main.rs <<'EOF'
#[inline(never)]
fn steps(mut n: u64) -> u64 {
    let mut count = 0;
    while n != 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        count += 1;
    }
    count
}

fn main() {
    println!("{}", (1..2_000_000).map(steps).sum::<u64>());
}
EOF
CARGO_NET_OFFLINE=true RUSTFLAGS=--emit=llvm-ir,link recipe cargo
run 0 perf-autofdo report app.prof
has out '% +[0-9]+  app::steps$'
cat target/release/deps/app-*.ll >app.ll
has app.ll '"function_entry_count", i64 [1-9]'
