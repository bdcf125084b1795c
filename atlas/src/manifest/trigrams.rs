//! A small filter for each file that says which words it cannot contain. It only ever spares the
//! live grep a file that is unchanged and would not have matched.

const MIN_BYTES: usize = 32;
const MAX_BYTES: usize = 16 << 10;

/// One bit for each run of three characters, ignoring ASCII case.
pub fn filter_of(text: &str) -> Vec<u8> {
    let mut bits = vec![0u8; (text.len() / 4).next_power_of_two().clamp(MIN_BYTES, MAX_BYTES)];
    for hash in hashes(text) {
        let (byte, bit) = position(hash, bits.len());
        bits[byte] |= bit;
    }
    // Folding the halves together keeps every bit, and stops at about half full.
    let set: usize = bits.iter().map(|byte| byte.count_ones() as usize).sum();
    while bits.len() > MIN_BYTES && set < bits.len() * 3 {
        let upper = bits.split_off(bits.len() / 2);
        bits.iter_mut().zip(upper).for_each(|(lower, upper)| *lower |= upper);
    }
    bits
}

pub struct Probe(Vec<u32>);

impl Probe {
    pub fn new(word: &str) -> Self {
        Self(hashes(word).collect())
    }

    /// An empty filter belongs to a file that was not read, which may hold anything.
    pub fn may_be_in(&self, filter: &[u8]) -> bool {
        filter.is_empty()
            || self.0.iter().all(|&hash| {
                let (byte, bit) = position(hash, filter.len());
                filter[byte] & bit != 0
            })
    }
}

/// Runs with other characters are left out, since their upper and lower case differ in bytes.
fn hashes(text: &str) -> impl Iterator<Item = u32> {
    text.as_bytes().windows(3).filter_map(|run| {
        let run = u32::from_le_bytes([run[0], run[1], run[2], 0]);
        (run & 0x0080_8080 == 0).then(|| (run | 0x0020_2020).wrapping_mul(0x9E37_79B1) >> 15)
    })
}

fn position(hash: u32, bytes: usize) -> (usize, u8) {
    ((hash >> 3) as usize & (bytes - 1), 1 << (hash & 7))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_word_in_the_text_always_passes(before in ".{0,400}", word in ".{0,12}") {
            let filter = filter_of(&format!("{}{word}", before.repeat(3)));
            prop_assert!(Probe::new(&word.to_ascii_lowercase()).may_be_in(&filter));
        }
    }

    #[test]
    fn an_absent_word_is_ruled_out() {
        assert!(!Probe::new("idle_timeout").may_be_in(&filter_of("fn main() { run(); }")));
    }
}
