//! What someone typed, as things to find. Only double quotes mean anything, and nothing can fail.

use std::ops::Range;

use super::tokens::{self, Cut};

/// A word, an identifier, a path or a phrase. It is found if any of its spellings is.
pub struct Needle(pub Vec<Spelling>);

/// Terms that must follow each other.
#[derive(PartialEq)]
pub struct Spelling {
    pub cut: Cut,
    pub terms: Vec<String>,
}

pub fn needles(typed: &str) -> Vec<Needle> {
    let stretches = typed.split(['"', '“', '”']).enumerate();
    let texts = stretches.flat_map(|(index, stretch)| match index % 2 {
        0 => stretch.split_whitespace().collect(),
        _ => vec![stretch],
    });
    texts.filter_map(Needle::of).collect()
}

impl Needle {
    /// `parseConfig` and `parse_config` find each other.
    fn of(text: &str) -> Option<Self> {
        let term = |bytes: Range<usize>| tokens::term(&text[bytes]);
        let words: Vec<_> = tokens::words(text).map(term).collect();
        let parts: Vec<_> =
            tokens::words(text).flat_map(|word| tokens::humps(text, word)).map(term).collect();
        let mut spellings = Vec::from(
            [(Cut::Words, words), (Cut::Words, parts.clone()), (Cut::Humps, parts)]
                .map(|(cut, terms)| Spelling { cut, terms }),
        );
        spellings.dedup();
        (!spellings[0].terms.is_empty()).then_some(Self(spellings))
    }
}

/// Where the needles stand in `text`, in order, each with its index.
pub fn find(needles: &[Needle], text: &str) -> Vec<(Range<usize>, usize)> {
    let mut found = Vec::new();
    for cut in Cut::ALL {
        let with_term =
            |(position, bytes): tokens::Span| (position, tokens::term(&text[bytes.clone()]), bytes);
        let spans: Vec<_> = cut.spans(text).map(with_term).collect();
        for (index, needle) in needles.iter().enumerate() {
            for Spelling { terms, .. } in needle.0.iter().filter(|spelling| spelling.cut == cut) {
                for run in spans.windows(terms.len()) {
                    let (first, last) = (&run[0], &run[run.len() - 1]);
                    if last.0 - first.0 < run.len() && run.iter().map(|span| &span.1).eq(terms) {
                        found.push((first.2.start..last.2.end, index));
                    }
                }
            }
        }
    }
    found.sort_by_key(|(bytes, _)| bytes.start);
    found
}
