//! Sums that cannot mistake "not measured" for zero.

use std::ops::{Add, AddAssign, Range};

use ratchet_events::price::{PICODOLLARS_PER_DOLLAR, Picodollars};
use ratchet_events::time::Millis;
use serde::{Deserialize, Serialize};

/// A sum of things that may not have been measured. There is no way to read it as a bare number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Total<T> {
    sum: Option<T>,
    missing: u64,
}

impl<T> Default for Total<T> {
    fn default() -> Self {
        Self { sum: None, missing: 0 }
    }
}

impl<T: Copy + Add<Output = T>> Total<T> {
    pub fn record(&mut self, item: Option<T>) {
        *self += Self { sum: item, missing: u64::from(item.is_none()) };
    }

    /// `None` if nothing was measured, and a lower bound while anything is [`Total::missing`].
    pub fn sum(&self) -> Option<T> {
        self.sum
    }

    pub fn missing(&self) -> u64 {
        self.missing
    }
}

impl<T: Copy + Add<Output = T>> AddAssign for Total<T> {
    fn add_assign(&mut self, other: Self) {
        self.sum = match (self.sum, other.sum) {
            (Some(left), Some(right)) => Some(left + right),
            (left, right) => left.or(right),
        };
        self.missing += other.missing;
    }
}

impl<T: Copy + Add<Output = T>> FromIterator<Option<T>> for Total<T> {
    fn from_iter<I: IntoIterator<Item = Option<T>>>(items: I) -> Self {
        let mut total = Self::default();
        items.into_iter().for_each(|item| total.record(item));
        total
    }
}

/// From the first to the last of some times, of which there may be none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span(Option<(Millis, Millis)>);

impl Span {
    pub fn include(&mut self, at: Option<Millis>) {
        *self += Self(at.map(|at| (at, at)));
    }

    pub fn ends(self) -> Option<(Millis, Millis)> {
        self.0
    }

    pub fn first(self) -> Option<Millis> {
        self.0.map(|(first, _)| first)
    }

    pub fn last(self) -> Option<Millis> {
        self.0.map(|(_, last)| last)
    }

    pub fn overlaps(self, period: &Range<Millis>) -> bool {
        self.0.is_some_and(|(first, last)| last >= period.start && first < period.end)
    }
}

impl FromIterator<Option<Millis>> for Span {
    fn from_iter<I: IntoIterator<Item = Option<Millis>>>(times: I) -> Self {
        let mut span = Self::default();
        times.into_iter().for_each(|at| span.include(at));
        span
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.into_iter().chain(other.0).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }
}

/// For printing only: sums are taken before this.
pub fn dollars(amount: Picodollars) -> f64 {
    amount as f64 / PICODOLLARS_PER_DOLLAR as f64
}

/// To one decimal, and `None` of nothing. It shows 100 only for the whole and 0 only for none.
pub fn percent(part: u64, whole: u64) -> Option<f64> {
    let rounded = (whole > 0).then(|| (part as f64 * 1000.0 / whole as f64).round() / 10.0)?;
    Some(if part == 0 || part >= whole { rounded } else { rounded.clamp(0.1, 99.9) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_over_nothing_measured_is_null_and_a_partial_one_says_what_is_missing() {
        let nothing: Total<u64> = [None, None].into_iter().collect();
        assert_eq!((nothing.sum(), nothing.missing()), (None, 2));
        let partial: Total<u64> = [Some(0), None, Some(3)].into_iter().collect();
        assert_eq!((partial.sum(), partial.missing()), (Some(3), 1));
    }

    #[test]
    fn a_share_is_never_rounded_to_all_or_nothing() {
        assert_eq!(
            [percent(99_999, 100_000), percent(1, 100_000), percent(0, 0)],
            [Some(99.9), Some(0.1), None]
        );
    }
}
