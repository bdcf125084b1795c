//! Over which sessions and days each shape was seen.

use std::collections::BTreeMap;

use ratchet_events::Key;
use ratchet_events::time::{DAY, Millis};
use ratchet_events::verdict::{Shape, ShapeCounts};
use serde::{Deserialize, Serialize};

use super::shape_of;
use crate::friction::{Origin, Signature};

/// Sets and not counts, because one session or day may show a shape in several projects.
#[derive(Default, Serialize, Deserialize)]
pub struct Spread(BTreeMap<Shape, Seen>);

#[derive(Default, Serialize, Deserialize)]
struct Seen {
    occurrences: u64,
    sessions: Vec<Key>,
    days: Vec<Millis>,
}

impl Spread {
    pub fn of<'s>(signatures: impl IntoIterator<Item = (&'s Origin, &'s Signature)>) -> Self {
        let mut spots: BTreeMap<_, Seen> = BTreeMap::new();
        for (origin, signature) in signatures {
            let seen = spots.entry(&signature.spot).or_default();
            seen.occurrences += 1;
            seen.sessions.push(origin.session);
            seen.days.extend(signature.at.map(|at| at / DAY));
        }
        let mut spread = Self::default();
        spots.into_iter().for_each(|(spot, seen)| spread.add(shape_of(spot), seen));
        spread.0.values_mut().for_each(Seen::tidy);
        spread
    }

    pub fn extend(&mut self, other: Self) {
        other.0.into_iter().for_each(|(shape, seen)| self.add(shape, seen));
    }

    pub fn counts(self) -> BTreeMap<Shape, ShapeCounts> {
        let count = |mut seen: Seen| {
            seen.tidy();
            let (sessions, days) = (seen.sessions.len() as u64, seen.days.len() as u64);
            ShapeCounts { occurrences: seen.occurrences, sessions, days }
        };
        self.0.into_iter().map(|(shape, seen)| (shape, count(seen))).collect()
    }

    fn add(&mut self, shape: Shape, seen: Seen) {
        let all = self.0.entry(shape).or_default();
        all.occurrences += seen.occurrences;
        all.sessions.extend(seen.sessions);
        all.days.extend(seen.days);
    }
}

impl Seen {
    fn tidy(&mut self) {
        self.sessions.sort_unstable();
        self.sessions.dedup();
        self.days.sort_unstable();
        self.days.dedup();
    }
}
