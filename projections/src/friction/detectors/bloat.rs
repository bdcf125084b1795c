//! BLOAT: a large result, which every later request has to carry.

use ratchet_events::fact::Effect;
use serde::{Deserialize, Serialize};

use super::{Detector, Sighting, how_often, subject};
use crate::friction::ledger::Charge;
use crate::friction::scene::{self, Scene};
use crate::friction::signature::excerpt;
use crate::friction::{Hotspot, Target, Unit};
use crate::session::Action;
use crate::text::{Excerpt, counted, grouped};

const MIN_BYTES: u64 = 24_000;
/// A file or a diff is mostly read whole on purpose, so it takes more.
const MIN_FILE_BYTES: u64 = 40_000;
/// So much of any result is taken to have been needed.
const NEEDED_BYTES: u64 = 8_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bloat {
    pub bytes: u64,
    /// Until the context was compacted or the conversation ended.
    pub carried_by_requests: u64,
    pub command: Option<Excerpt>,
}

impl Detector for Bloat {
    const NAME: &str = "BLOAT";
    const VERSION: u32 = 1;
    const ABOUT: &str = "A large result stays in the context, and every later request pays for it";
    const THRESHOLDS: &[(&str, u64)] = &[("min_bytes", MIN_BYTES), ("min_file_bytes", MIN_FILE_BYTES), ("needed_bytes", NEEDED_BYTES)];
    const UNIT: Unit = Unit::Call;

    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>> {
        let is_meant_to_stay = |effect: &Effect| scene::hands_over(effect) || matches!(effect, Effect::Skill { .. });
        let sightings = scene.actions().filter_map(|(step, action)| {
            let bytes = action.result.as_ref()?.shown_bytes.filter(|bytes| *bytes >= MIN_BYTES)?;
            
if step.carriers.is_empty() || (shows_source(action) && bytes < MIN_FILE_BYTES) || scene::does(action, is_meant_to_stay) {
                return None;
            }
            let command = scene::command(action).map(excerpt);
            let evidence = Self { bytes, carried_by_requests: step.carriers.len() as u64, command };
            let sighting = match scene::reads(action).next().filter(|_| scene::does_one_thing(action)) {
                Some(read) => Sighting::at_read(&read, evidence),
                None => Sighting::at(action, evidence),
            };
            Some(sighting.charging([Charge::Carry { step: step.index, call: action.call.key, bytes: bytes - NEEDED_BYTES }]))
        });
        sightings.collect()
    }

    fn describe(&self, hotspot: &Hotspot) -> String {
        let (subject, often) = (subject(hotspot), how_often(hotspot));
        format!("{subject} put {} kB or more into the context for later requests to carry, {often}.", MIN_BYTES / 1000)
    }

    fn remedy(&self, hotspot: &Hotspot) -> String {
        let subject = subject(hotspot);
        match hotspot.spot.target {
            Some(Target::File(_)) => format!("Split {subject}, or add to AGENTS.md: \"{subject} is large: search it, and read only the lines that you need.\""),
            Some(_) => format!("Add to AGENTS.md: \"{subject} prints a lot: narrow it, or send its output to a file and search that.\""),
            None => format!("Add to AGENTS.md: \"Ask {subject} for less, with a filter or a limit, or leave it to a subagent.\""),
        }
    }

    fn recount(&self) -> String {
        let source = self.command.as_ref().map(|command| format!(" from `{command}`")).unwrap_or_default();
        format!("{} kB{source} were carried by {}", grouped(self.bytes / 1000), counted(self.carried_by_requests, "later request"))
    }
}

fn shows_source(action: &Action) -> bool {
    matches!(action.stem(), Some("git diff" | "gh pr diff"))
        || action.call.effects.iter().all(|effect| matches!(effect, Effect::Read { .. }))
}
