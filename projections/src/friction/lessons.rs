//! What a project's commands have taught: the part of a brief that comes from the sweep.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::Key;
use ratchet_events::time::{self, Millis};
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

/// These fail over a mistyped path, which teaches nothing about the project.
const VIEWERS: [&str; 10] = ["cat", "find", "grep", "head", "ls", "nl", "rg", "sed", "tail", "wc"];
/// As a stem, each stands for any script at all, so its median belongs to none.
const INTERPRETERS: [&str; 6] = ["bash", "node", "python", "python3", "ruby", "sh"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lessons {
    pub traps: Vec<Trap>,
    pub traps_total: u64,
    pub slow_commands: Vec<SlowCommand>,
    pub slow_commands_total: u64,
}

/// A command that failed here until it was put another way, with one example of that.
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

/// One failure with its cure. The greatest makes the best example.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cure<'s> {
    /// Both commands can be shown in full.
    is_whole: bool,
    at: Option<Millis>,
    failed: Excerpt,
    worked: Excerpt,
    error: &'s Option<Excerpt>,
    session: Key,
}

impl<'s> Cure<'s> {
    fn of(origin: &Origin, signature: &'s Signature) -> Option<Self> {
        let Evidence::Ceremony(Ceremony { failed, error, worked, .. }) = &signature.evidence else {
            return None;
        };
        let [failed, worked] = [failed, worked.as_ref()?].map(without_document);
        let is_whole = [&failed, &worked].iter().all(|command| !command.as_str().ends_with('…'));
        (failed != worked).then_some(Self {
            is_whole,
            at: signature.at,
            failed,
            worked,
            error,
            session: origin.session,
        })
    }
}

/// A here-document is a message or a script of that one day.
fn without_document(command: &Excerpt) -> Excerpt {
    match command.as_str().split_once("<<") {
        Some((start, _)) => Excerpt::new(&format!("{start}…"), usize::MAX),
        None => command.clone(),
    }
}

fn traps<'s>(signatures: impl Iterator<Item = (&'s Origin, &'s Signature)>) -> Vec<Trap> {
    let mut by_stem: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (origin, signature) in signatures {
        if let Some((cure, stem)) = Cure::of(origin, signature).zip(signature.spot.target.as_ref())
            && !VIEWERS.contains(&stem.name().as_str())
        {
            by_stem.entry(stem.name()).or_default().push(cure);
        }
    }
    let trap = |(stem, cures): (&Excerpt, Vec<Cure>)| {
        let sessions = cures.iter().map(|cure| cure.session).collect::<BTreeSet<_>>().len() as u64;
        let (occurrences, last_seen) =
            (cures.len() as u64, cures.iter().filter_map(|cure| cure.at).max());
        // What is too long to show is a one-off script, unless another session met it too.
        let best = cures.into_iter().max().filter(|best| best.is_whole || sessions > 1)?;
        Some(Trap {
            stem: stem.clone(),
            failed: best.failed,
            error: best.error.clone(),
            worked: best.worked,
            occurrences,
            sessions,
            last_seen: last_seen.map(time::format),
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
        median.stem.as_ref().is_some_and(|stem| !INTERPRETERS.contains(&stem.as_str()))
            && median.calls >= MIN_TIMED_RUNS
            && (SLOW_MS..=PLAUSIBLE_MEAN_MS).contains(&median.ms)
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
