// SPDX-License-Identifier: GPL-2.0
use std::hint::black_box;

#[inline(never)]
fn step(state: u32, turn: u32) -> u32 {
    if turn % 64 == 0 {
        black_box(state / (turn | 1))
    } else {
        state.wrapping_mul(3).wrapping_add(turn)
    }
}

fn main() {
    black_box((0..black_box(200_000_000)).fold(1, step));
}
