// SPDX-License-Identifier: GPL-2.0
fn main() {
    println!("{}", (1..3_000_000).map(steps::steps).sum::<u64>());
}
