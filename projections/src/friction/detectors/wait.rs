//! WAIT: a call far slower than its like in the same project.

use ratchet_events::fact::Effect;
use serde::{Deserialize, Serialize};

use super::{Detector, Sighting, how_often, subject};
use crate::friction::norms::Norms;
use crate::friction::scene::{self, Scene, Step};
use crate::friction::signature::excerpt;
use crate::friction::{Hotspot, Spot, Unit};
use crate::session::{Action, Duration, Provenance};
use crate::text::{Excerpt, duration};

const MIN_MS: u64 = 30_000;
const TIMES_MEDIAN: u64 = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    pub command: Option<Excerpt>,
    pub duration_ms: u64,
    /// Of the project's calls of this tool and stem.
    pub median_ms: u64,
    pub median_of_calls: u64,
    /// The call runs no program, so the time can hardly have been anything but a wait for approval.
    pub awaited_approval: bool,
}

impl Detector for Wait {
    const NAME: &str = "WAIT";
    const VERSION: u32 = 1;
    const ABOUT: &str = "A call takes far longer than it usually does";
    const THRESHOLDS: &[(&str, u64)] = &[("min_ms", MIN_MS), ("times_median", TIMES_MEDIAN)];
    const UNIT: Unit = Unit::Call;

    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>> {
        let is_long = |action: &Action| work_time(action).is_some_and(|time| time.ms >= MIN_MS);
        let steps = scene.steps.iter().filter(|step| step.actions.iter().any(is_long));
        let long = steps.flat_map(own_times).filter(|(_, time)| time.ms >= MIN_MS);
        let sighting = |(action, time): (&'a Action<'a>, Duration)| {
            let is_instant = |effect: &Effect| matches!(effect, Effect::Read { .. } | Effect::Edit { .. });
            let evidence = Self {
                command: scene::command(action).map(excerpt),
                duration_ms: time.ms,
                median_ms: 0,
                median_of_calls: 0,
                awaited_approval: time.provenance == Provenance::Derived
                    && !scene::does(action, |effect| !is_instant(effect)),
            };
            Sighting { duration: Some(time), ..Sighting::at(action, evidence) }
        };
        long.map(sighting).collect()
    }

    fn confirm(&mut self, spot: &Spot, norms: &Norms) -> bool {
        norms.median(spot).is_some_and(|median| {
            (self.median_ms, self.median_of_calls) = (median.ms, median.calls);
            self.duration_ms >= median.ms.saturating_mul(TIMES_MEDIAN)
        })
    }

    fn describe(&self, hotspot: &Hotspot) -> String {
        let (subject, often) = (subject(hotspot), how_often(hotspot));
        format!("{subject} took far longer than its usual {}, {often}.", duration(self.median_ms))
    }

    fn remedy(&self, hotspot: &Hotspot) -> String {
        let subject = subject(hotspot);
        let allow = format!("allow {subject} in the agent's permission settings if you would approve it anyway");
        let narrow = format!(
            "add to AGENTS.md: \"{subject} can take {}: give it the narrowest scope that answers the question, or run it in the background.\"",
            duration(self.duration_ms)
        );
        match hotspot.tally.provenance.derived {
            _ if self.awaited_approval => format!("The agent was most likely waiting for approval: {allow}."),
            0 => format!("The command itself was slow, so {narrow}"),
            _ => format!("If the agent was waiting for approval, {allow}. Otherwise {narrow}"),
        }
    }

    fn recount(&self) -> String {
        let what = self.command.as_ref().map_or("the call".to_owned(), |command| format!("`{command}`"));
        format!("{what} took {}, against a median of {}", duration(self.duration_ms), duration(self.median_ms))
    }
}

/// How long a call took, unless taking long is what it is for.
pub(in crate::friction) fn work_time(action: &Action) -> Option<Duration> {
    action.duration.filter(|_| !scene::does(action, is_meant_to_wait))
}

fn is_meant_to_wait(effect: &Effect) -> bool {
    scene::hands_over(effect) || matches!(effect, Effect::Sleep | Effect::Poll { .. })
}

/// The gap from a call to its result includes the wait for the response's other calls, so each
/// keeps only the time since the one before it ended.
fn own_times<'a>(step: &Step<'a>) -> Vec<(&'a Action<'a>, Duration)> {
    let mut actions: Vec<_> = step.actions.iter().collect();
    actions.sort_by_key(|action| (action.ended_at, work_time(action).is_some(), action.is_read_only()));
    let mut ended_before = None;
    let own_time = |action: &'a Action<'a>| {
        let since = action.ended_at.zip(ended_before).map(|(ended, before)| ended.abs_diff(before));
        ended_before = action.ended_at;
        let time = work_time(action)?;
        let ms = since.filter(|_| time.provenance == Provenance::Derived).unwrap_or(time.ms).min(time.ms);
        Some((action, Duration { ms, ..time }))
    };
    actions.into_iter().filter_map(own_time).collect()
}
