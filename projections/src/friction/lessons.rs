//! What a project's commands have taught: the part of a brief that comes from the sweep.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::time;
use serde::{Deserialize, Serialize};

use super::detectors::ceremony::Ceremony;
use super::hotspot::PLAUSIBLE_MEAN_MS;
use super::{Evidence, Median, Origin, Provenances, Signature};
use crate::text::Excerpt;

const LISTED_TRAPS: usize = 8;
const LISTED_SLOW_COMMANDS: usize = 6;
const SLOW_MS: u64 = 5_000;
/// The median of fewer runs says nothing about the next one.
const MIN_TIMED_RUNS: u64 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lessons {
    pub traps: Vec<Trap>,
    pub traps_total: u64,
    pub slow_commands: Vec<SlowCommand>,
    pub slow_commands_total: u64,
}

/// A command that failed here, shown by the latest time that another form of it worked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trap {
    pub stem: Excerpt,
    pub failed: Excerpt,
    pub error: Option<Excerpt>,
    pub worked: Excerpt,
    pub occurrences: u64,
    pub sessions: u64,
    pub last_seen: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SlowCommand {
    pub stem: Excerpt,
    pub median_seconds: f64,
    pub runs: u64,
    pub duration_provenance: Provenances,
}

impl Lessons {
    pub(super) fn of<'s>(
        signatures: impl Iterator<Item = (&'s Origin, &'s Signature)>,
        medians: &[Median],
    ) -> Self {
        let (mut traps, mut slow_commands) = (traps(signatures), slow_commands(medians));
        let (traps_total, slow_commands_total) = (traps.len() as u64, slow_commands.len() as u64);
        traps.truncate(LISTED_TRAPS);
        slow_commands.truncate(LISTED_SLOW_COMMANDS);
        Self { traps, traps_total, slow_commands, slow_commands_total }
    }
}

fn traps<'s>(signatures: impl Iterator<Item = (&'s Origin, &'s Signature)>) -> Vec<Trap> {
    let mut by_stem: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (origin, signature) in signatures {
        if let Evidence::Ceremony(Ceremony { failed, error, worked: Some(worked), .. }) =
            &signature.evidence
            && let Some(stem) = &signature.spot.target
        {
            by_stem.entry(stem.name()).or_default().push((
                signature.at,
                failed,
                worked,
                error,
                origin.session,
            ));
        }
    }
    let trap = |(stem, met): (&Excerpt, Vec<_>)| {
        let &(at, failed, worked, error, _) = met.iter().max()?;
        let sessions: BTreeSet<_> = met.iter().map(|(.., session)| session).collect();
        Some(Trap {
            stem: stem.clone(),
            failed: Excerpt::clone(failed),
            error: Option::clone(error),
            worked: Excerpt::clone(worked),
            occurrences: met.len() as u64,
            sessions: sessions.len() as u64,
            last_seen: Option::map(at, time::format),
        })
    };
    let mut traps: Vec<_> = by_stem.into_iter().filter_map(trap).collect();
    traps.sort_by_cached_key(|trap| {
        Reverse((trap.sessions, trap.occurrences, trap.last_seen.clone()))
    });
    traps
}

/// Those that take the most time in all come first: they are the ones that a newcomer will meet.
fn slow_commands(medians: &[Median]) -> Vec<SlowCommand> {
    let is_slow = |median: &&Median| {
        median.calls >= MIN_TIMED_RUNS && (SLOW_MS..=PLAUSIBLE_MEAN_MS).contains(&median.ms)
    };
    let mut slow: Vec<_> = medians.iter().filter(is_slow).collect();
    slow.sort_by_key(|median| Reverse(median.ms * median.calls));
    // Two harnesses may each have run it, with tools of their own.
    let mut listed = BTreeSet::new();
    let command = |median: &Median| {
        Some(SlowCommand {
            stem: median.stem.clone().filter(|stem| listed.insert(stem.clone()))?,
            median_seconds: (median.ms as f64 / 100.0).round() / 10.0,
            runs: median.calls,
            duration_provenance: median.provenance,
        })
    };
    slow.into_iter().filter_map(command).collect()
}
