// SPDX-License-Identifier: GPL-2.0
// Ordinary Rust: traits, closures, iterators, and the standard library's maps and sorting.
use std::collections::{BTreeMap, HashMap};

extern "C" {
    fn raise(signal: i32) -> i32;
}

struct Words(u64);

impl Iterator for Words {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        let length = 1 + (self.0 >> 61);
        Some((0..length).map(|i| (b'a' + (self.0 >> (20 + 5 * i)) as u8 % 7) as char).collect())
    }
}

trait Score {
    fn score(&self, word: &str) -> usize;
}

struct Vowels;
struct Repeats;

impl Score for Vowels {
    fn score(&self, word: &str) -> usize {
        word.chars().filter(|letter| matches!(letter, 'a' | 'e')).count()
    }
}

impl Score for Repeats {
    fn score(&self, word: &str) -> usize {
        word.as_bytes().windows(2).filter(|pair| pair[0] == pair[1]).count()
    }
}

fn round(seed: u64, scores: &[Box<dyn Score>]) -> usize {
    let mut counts = HashMap::new();
    for word in Words(seed).take(120) {
        *counts.entry(word).or_insert(0) += 1;
    }
    let mut ranked: Vec<(String, usize)> = counts.into_iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    let mut by_score = BTreeMap::new();
    for (word, count) in &ranked {
        let score: usize = scores.iter().map(|each| each.score(word)).sum();
        *by_score.entry((score, word.len(), word.bytes().next())).or_insert(0) += count;
    }
    by_score.len()
}

fn main() {
    const SIGURG: i32 = 23;
    let scores: Vec<Box<dyn Score>> = vec![Box::new(Vowels), Box::new(Repeats)];
    let scores = std::hint::black_box(scores);

    unsafe { raise(SIGURG) };
    std::hint::black_box(round(1, &scores));
}
