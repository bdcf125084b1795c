//! Declared fixes, and whether each held.

mod verdict;

use ratchet_events::time::Millis;
use ratchet_events::verdict::{FixDeclared, FixSubject};
use ratchet_events::{Event, Key, Recorded, codec};

pub use self::verdict::{Judgement, Sample, Verdict, judge};
use crate::friction::{self, History, Kind, Subject, Unit};
use crate::{Feed, Projection, Result, Table, Views};

/// By a digest of the whole declaration, so that one made twice is there once.
const FIXES: Table<Key, FixDeclared> = Table::new("fixes/declared");

/// How far the rate before a fix looks back. Older habits say little about the day of the fix.
const BASELINE_SESSIONS: usize = 200;

pub struct Fixes;

impl Projection for Fixes {
    fn name(&self) -> &'static str {
        "fixes"
    }

    fn version(&self) -> u32 {
        1
    }

    fn feed(&self) -> Feed {
        Feed::Events
    }

    fn apply(&self, events: &[Recorded], views: &Views) -> Result<()> {
        events.iter().try_for_each(|recorded| match &recorded.event {
            Event::FixDeclared(fix) => views.put(&FIXES, &codec::digest(fix), fix),
            _ => Ok(()),
        })
    }
}

pub struct Fix {
    pub declared: FixDeclared,
    /// When a later fix of the same friction took over.
    pub superseded_at: Option<Millis>,
}

/// The latest first.
pub fn all(views: &Views) -> Result<Vec<Fix>> {
    let mut declared: Vec<_> = views.all(&FIXES)?.into_iter().map(|(_, fix)| fix).collect();
    declared.sort_by_key(|fix| std::cmp::Reverse(fix.effective_at));
    let fixes = declared.iter().map(|fix| {
        let same = declared
            .iter()
            .filter(|other| (&other.project, &other.subject) == (&fix.project, &fix.subject));
        let superseded_at =
            same.map(|other| other.effective_at).filter(|&at| at > fix.effective_at).min();
        Fix { declared: fix.clone(), superseded_at }
    });
    Ok(fixes.collect())
}

impl Fix {
    /// `None` for a kind of friction that this build does not detect.
    pub fn subject(&self) -> Option<Subject<'_>> {
        Some(match &self.declared.subject {
            FixSubject::Finding(shape) => Subject::Finding(shape),
            FixSubject::Hotspot { kind, tool, target, .. } => Subject::Hotspot {
                kind: Kind::named(kind)?,
                tool: tool.as_deref(),
                target: target.as_deref(),
            },
        })
    }

    /// With the unit of its opportunities, where that is not the friction's own.
    pub fn judge(&self, views: &Views) -> Result<(Judgement, Option<Unit>)> {
        let project = Some(self.declared.project.as_str());
        let histories = self.subject().map(|subject| friction::histories(views, project, subject));
        let histories: Vec<_> = histories.transpose()?.unwrap_or_default().into_values().collect();
        let own = self.judge_by(&histories, |history| &history.opportunities);
        // Deleting the file, or the command, leaves no opportunity: then the project's work stands in.
        if own.verdict == Verdict::TooEarly && own.after.opportunities == 0 {
            let overall = self.judge_by(&histories, |history| &history.requests);
            if overall.verdict == Verdict::Held {
                return Ok((overall, Some(Unit::Request)));
            }
        }
        Ok((own, None))
    }

    fn judge_by(&self, histories: &[History], chances: Chances) -> Judgement {
        let start = self.declared.effective_at;
        let before = samples(histories, chances, Millis::MIN..start);
        let after = samples(histories, chances, start..self.superseded_at.unwrap_or(Millis::MAX));
        judge(&before[before.len().saturating_sub(BASELINE_SESSIONS)..], &after)
    }
}

/// The times that count as opportunities.
type Chances = fn(&History) -> &[Millis];

/// What each session did within `period`, the earliest first.
fn samples(
    histories: &[History],
    chances: Chances,
    period: std::ops::Range<Millis>,
) -> Vec<Sample> {
    let within = |times: &'_ [Millis]| {
        times.partition_point(|&at| at < period.start)..times.partition_point(|&at| at < period.end)
    };
    let samples = histories.iter().filter_map(|history| {
        let (opportunities, occurrences) = (within(chances(history)), within(&history.occurrences));
        let first = chances(history)[opportunities.clone()].first()?;
        Some((
            *first,
            Sample {
                sessions: 1,
                opportunities: opportunities.len() as u64,
                occurrences: occurrences.len() as u64,
            },
        ))
    });
    let mut samples: Vec<_> = samples.collect();
    samples.sort_by_key(|(first, _)| *first);
    samples.into_iter().map(|(_, sample)| sample).collect()
}
