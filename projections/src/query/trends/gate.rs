//! Decides whether two periods can be compared. A month in which capture was down must not read as
//! a month in which friction fell.

use std::collections::BTreeMap;

use ratchet_events::capture::Counts;
use serde::Serialize;

use crate::measure::percent;
use crate::text::counted;

pub(super) const NEWLY_VISIBLE: &str = "HARNESS_NEWLY_VISIBLE";

/// A period is sparse below this many records in scope, or this many times fewer than the other has.
const MIN_RECORDS: u64 = 20;
const MAX_VOLUME_RATIO: u64 = 10;
/// In percentage points. What is in scope moves with each release of a harness, so it gets more room.
const MAX_COVERAGE_SHIFT: f64 = 10.0;
const MAX_SCOPE_SHIFT: f64 = 25.0;

#[derive(Debug, Serialize)]
pub struct Reason {
    pub code: &'static str,
    pub detail: String,
}

impl Reason {
    pub(super) fn new(code: &'static str, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into() }
    }
}

/// A period's records, by harness.
#[derive(Default)]
pub(super) struct Volume(BTreeMap<String, Counts>);

impl Volume {
    pub fn add(&mut self, harness: &str, counts: Counts) {
        match self.0.get_mut(harness) {
            Some(known) => *known += counts,
            None => _ = self.0.insert(harness.to_owned(), counts),
        }
    }

    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.0.values().for_each(|counts| total += *counts);
        total
    }

    pub fn harnesses(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    fn of(&self, harness: &str) -> Counts {
        self.0.get(harness).copied().unwrap_or_default()
    }
}

/// Why a shape that these harnesses contribute to cannot be compared, if it cannot.
pub(super) fn obstacle<'a>(
    now: &Volume,
    prior: &Volume,
    running: bool,
    mut harnesses: impl Iterator<Item = &'a String>,
) -> Option<Reason> {
    let (records, prior_records) = (now.total().in_scope, prior.total().in_scope);
    let is_sparse = |own: u64, other: u64| own < MIN_RECORDS || own * MAX_VOLUME_RATIO < other;
    let sizes = || {
        format!(
            "{} in scope, against {prior_records} in the period before",
            counted(records, "record")
        )
    };
    match () {
        () if running => {
            Some(Reason::new("PERIOD_RUNNING", "the period is not over, or not swept to its end"))
        }
        () if prior_records == 0 => {
            Some(Reason::new("NO_PRIOR_CAPTURE", "nothing was captured in the period before"))
        }
        () if is_sparse(prior_records, records) => {
            Some(Reason::new("SPARSE_PRIOR_CAPTURE", sizes()))
        }
        () if is_sparse(records, prior_records) => Some(Reason::new("SPARSE_CAPTURE", sizes())),
        () => harnesses
            .find_map(|harness| harness_obstacle(harness, now.of(harness), prior.of(harness))),
    }
}

fn harness_obstacle(harness: &str, now: Counts, prior: Counts) -> Option<Reason> {
    let shift = |what: &str, limit: f64, share: fn(Counts) -> Option<f64>| {
        let (now, prior) =
            share(now).zip(share(prior)).filter(|(now, prior)| (now - prior).abs() > limit)?;
        Some(Reason::new(
            "COVERAGE_SHIFT",
            format!(
                "the share of {harness}'s records that were {what} went from {prior}% to {now}%"
            ),
        ))
    };
    match (prior.in_scope, now.in_scope) {
        (0, _) => Some(Reason::new(
            NEWLY_VISIBLE,
            format!("{harness} has no records in the period before"),
        )),
        (_, 0) => {
            Some(Reason::new("HARNESS_ABSENT", format!("{harness} has no records in this period")))
        }
        _ => shift("understood", MAX_COVERAGE_SHIFT, |counts| {
            percent(counts.measured, counts.in_scope)
        })
        .or_else(|| {
            shift("in scope", MAX_SCOPE_SHIFT, |counts| percent(counts.in_scope, counts.captured))
        }),
    }
}
