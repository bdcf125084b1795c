//! What a harness itself said about a plan's allowances. Nothing here is estimated.

use ratchet_events::fact::Limit;
use ratchet_events::time::Millis;
use serde::{Deserialize, Serialize};

use crate::text::Excerpt;

const TEXT_CHARS: usize = 160;

/// One or more readings of one allowance: the latest, with the worst of the others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reading {
    pub window_minutes: Option<u32>,
    pub name: Option<Excerpt>,
    pub at: Millis,
    /// In hundredths of a per cent.
    pub used: Option<u32>,
    pub resets_at: Option<Millis>,
    pub text: Option<Excerpt>,
    pub peak_used: Option<u32>,
    /// When a request was first refused.
    pub reached_at: Option<Millis>,
}

/// A reading for each allowance, the shortest window first. The order of recording does not matter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits(Vec<Reading>);

impl Reading {
    pub fn new(at: Millis, limit: &Limit) -> Self {
        let excerpt = |text: &Option<String>| Some(Excerpt::new(text.as_ref()?, TEXT_CHARS));
        Self {
            window_minutes: limit.window_minutes,
            name: excerpt(&limit.name),
            at,
            used: limit.used,
            resets_at: limit.resets_at,
            text: excerpt(&limit.text),
            peak_used: limit.used,
            reached_at: limit.reached.then_some(at),
        }
    }

    fn allowance(&self) -> (Option<u32>, Option<&Excerpt>) {
        (self.window_minutes, self.name.as_ref())
    }
}

impl Limits {
    pub fn record(&mut self, reading: Reading) {
        match self.0.binary_search_by(|known| known.allowance().cmp(&reading.allowance())) {
            Err(place) => self.0.insert(place, reading),
            Ok(place) => {
                let known = &mut self.0[place];
                let peak_used = known.peak_used.max(reading.peak_used);
                let reached_at = known.reached_at.into_iter().chain(reading.reached_at).min();
                *known = Reading { peak_used, reached_at, ..reading.max(known.clone()) };
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|reading| self.record(reading));
    }

    pub fn readings(&self) -> &[Reading] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_reading_holds_and_the_worst_is_remembered_in_any_order() {
        let reading = |at, used, reached| {
            let (name, resets_at, text) = (None, None, None);
            let window_minutes = Some(300);
            Reading::new(at, &Limit { name, window_minutes, used, resets_at, reached, text })
        };
        let readings = [
            reading(1, Some(9_000), false),
            reading(2, Some(10_000), true),
            reading(3, Some(100), false),
        ];
        for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
            let mut limits = Limits::default();
            order.into_iter().for_each(|index| limits.record(readings[index].clone()));
            let expected =
                Reading { peak_used: Some(10_000), reached_at: Some(2), ..readings[2].clone() };
            assert_eq!(limits.readings(), [expected]);
        }
    }
}
