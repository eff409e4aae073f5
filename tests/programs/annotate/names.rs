// SPDX-License-Identifier: GPL-2.0
// The path of the trait holds words that also end the names of clones.
extern "C" {
    fn raise(signal: i32) -> i32;
    fn _exit(status: i32) -> !;
}

mod llvm {
    pub mod part {
        pub struct Counter(pub u32);
    }
}

trait Step {
    fn step(&mut self, by: u32);
}

impl Step for llvm::part::Counter {
    #[inline(never)]
    fn step(&mut self, by: u32) {
        unsafe { std::ptr::write_volatile(&mut self.0, by) }
    }
}

#[inline(never)]
fn plain(to: &mut u32) {
    unsafe { std::ptr::write_volatile(to, 5) }
}

fn main() {
    const SIGURG: i32 = 23;
    let mut counter = llvm::part::Counter(0);

    unsafe { raise(SIGURG) };
    for by in 0..70 {
        counter.step(by);
    }
    for _ in 0..40 {
        plain(&mut counter.0);
    }
    // The standard library's clean-up would be most of the profile.
    unsafe { _exit(0) }
}
