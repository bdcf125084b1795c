//! The price in force for each usage of a family.

use foldhash::HashMap;
use ratchet_events::price::Priced;
use ratchet_events::{Event, Key, Position, Snapshot};

use super::Price;
use crate::Result;

#[derive(Default)]
pub struct Prices {
    events: Vec<Priced>,
    /// The event and the place in it of each usage's last assignment.
    latest: HashMap<Key, (u32, u32)>,
    /// Where a price was last replaced or withdrawn.
    pub(crate) corrected_at: Position,
}

impl Prices {
    /// `positions` are in the order of the log.
    pub(super) fn load(log: &Snapshot, positions: &[Position]) -> Result<Self> {
        let mut prices = Self::default();
        for &position in positions {
            let Event::Priced(priced) = log.get(position)?.event else { continue };
            let event = prices.events.len() as u32;
            prices.latest.reserve(priced.prices.len());
            for (assignment, place) in priced.prices.iter().zip(0..) {
                if prices.latest.insert(assignment.usage, (event, place)).is_some() {
                    prices.corrected_at = position;
                }
            }
            prices.events.push(priced);
        }
        Ok(prices)
    }

    /// By [`Bill::usage_key`](super::Bill::usage_key).
    pub fn get(&self, usage: Key) -> Option<Price<'_>> {
        let &(event, place) = self.latest.get(&usage)?;
        let priced = &self.events[event as usize];
        let (rate, amounts) = priced.prices[place as usize].price.as_ref()?;
        Some(Price { rate: priced.rates.get(*rate as usize)?, amounts })
    }
}
