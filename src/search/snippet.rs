//! The stretch of a text that shows most of what was searched for.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use serde::Serialize;

use super::needle::{self, Needle};

const LENGTH_BYTES: usize = 240;
/// How much of that comes before the first match.
const LEAD_BYTES: usize = 60;

#[derive(Debug, Serialize)]
pub struct Snippet {
    /// One line.
    snippet: String,
    /// Where each match starts and ends, in characters.
    highlights: Vec<[usize; 2]>,
}

impl Snippet {
    pub fn of(text: &str, needles: &[Needle]) -> Self {
        let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let found = needle::find(needles, &line);
        let richness = |&first: &usize| {
            let end = found[first].0.start + LENGTH_BYTES - LEAD_BYTES;
            let near = found[first..].iter().take_while(|(bytes, _)| bytes.end <= end);
            Reverse(near.map(|(_, needle)| needle).collect::<BTreeSet<_>>().len())
        };
        let best = (0..found.len()).min_by_key(richness).map_or(0, |best| found[best].0.start);
        let start = best.saturating_sub(LEAD_BYTES).min(line.len().saturating_sub(LENGTH_BYTES));
        let start = line.floor_char_boundary(start);
        let end = line.floor_char_boundary(start + LENGTH_BYTES);

        let [lead, tail] = [start > 0, end < line.len()].map(|cut| if cut { "…" } else { "" });
        let column = |at: usize| lead.chars().count() + line[start..at.min(end)].chars().count();
        let mut highlights: Vec<[usize; 2]> = Vec::new();
        for (bytes, _) in found.iter().filter(|(bytes, _)| (start..end).contains(&bytes.start)) {
            let [from, to] = [bytes.start, bytes.end].map(column);
            match highlights.last_mut() {
                Some([_, last]) if from <= *last => *last = to.max(*last),
                _ => highlights.push([from, to]),
            }
        }
        Self { snippet: [lead, &line[start..end], tail].concat(), highlights }
    }

    /// The whole snippet in pieces, each with whether it is a match.
    pub fn pieces(&self) -> Vec<(String, bool)> {
        let characters: Vec<_> = self.snippet.chars().collect();
        let piece = |range: Range<usize>| String::from_iter(&characters[range]);
        let (mut pieces, mut at) = (Vec::new(), 0);
        for &[from, to] in &self.highlights {
            pieces.extend([(piece(at..from), false), (piece(from..to), true)]);
            at = to;
        }
        pieces.push((piece(at..characters.len()), false));
        pieces
    }
}
