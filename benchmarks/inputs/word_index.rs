// Ordinary Rust for the benchmarks to compile: an index of the words on standard input.
use std::collections::BTreeMap;

fn main() {
    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    let mut places: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (position, word) in text.split_whitespace().enumerate() {
        places.entry(word).or_default().push(position);
    }
    for (word, found) in &places {
        println!("{} {word}", found.len());
    }
}
