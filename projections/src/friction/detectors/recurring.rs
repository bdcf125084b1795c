//! RECURRING: an error that session after session of a project runs into.

use ratchet_events::fact::Effect;
use serde::{Deserialize, Serialize};

use super::{Detector, Sighting, how_often};
use crate::friction::ledger::Charge;
use crate::friction::norms::Norms;
use crate::friction::scene::{self, Scene};
use crate::friction::signature::excerpt;
use crate::friction::{Hotspot, Spot, Target, Unit};
use crate::text::Excerpt;

const MIN_SESSIONS: u64 = 2;

/// A message made of nothing else says that something failed, but not what.
#[rustfmt::skip]
const EMPTY_WORDS: &[&str] = &[
    "aborting", "call", "code", "command", "could", "due", "elifecycle", "err", "error", "errors", "exit", "exited", "fail",
    "failed", "failure", "failures", "files", "found", "last", "make", "most", "npm", "passed", "previous", "process",
    "recent", "result", "status", "task", "test", "tests", "the", "traceback", "usage", "with",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recurring {
    pub message: Excerpt,
    pub command: Option<Excerpt>,
    /// How many of the project's sessions met it.
    pub sessions: u64,
}

impl Detector for Recurring {
    const NAME: &str = "RECURRING";
    const VERSION: u32 = 2;
    const ABOUT: &str = "Session after session of a project runs into the same error";
    const THRESHOLDS: &[(&str, u64)] = &[("min_sessions", MIN_SESSIONS)];
    const UNIT: Unit = Unit::Call;
    const PER_TARGET: bool = false;

    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>> {
        // A listing that fails has answered its question: the file is not there.
let acts = |action| scene::does(action, |effect| !matches!(effect, Effect::List { .. }));
let sightings = scene.actions().filter(|(_, action)| acts(action)).filter_map(|(step, action)| {
            // Normalizing comes after masking, which could not recognize a secret without its digits.
            let message = excerpt(scene::error(action)?);
            let target = Some(Target::Error(excerpt(&normalized(message.as_str())?)));
            let evidence = Self { message, command: scene::command(action).map(excerpt), sessions: 0 };
            let sighting = Sighting { target, ..Sighting::at(action, evidence) };
            Some(sighting.charging([Charge::Response { step: step.index }]))
        });
        sightings.collect()
    }

    fn confirm(&mut self, spot: &Spot, norms: &Norms) -> bool {
        self.sessions = norms.error_sessions.get(spot).copied().unwrap_or(1);
        self.sessions >= MIN_SESSIONS
    }

    fn describe(&self, hotspot: &Hotspot) -> String {
        let tool = hotspot.spot.tool().unwrap_or_default();
        format!("`{tool}` failed with `{}`, {}.", self.message, how_often(hotspot))
    }

    fn remedy(&self, hotspot: &Hotspot) -> String {
        let source = self.command.as_ref().map(Excerpt::as_str).or(hotspot.spot.tool()).unwrap_or_default();
        format!(
            "Remove the cause if it lies in the project's setup. Otherwise add to AGENTS.md how to avoid it: \"`{source}` fails with `{}` unless …\"",
            self.message
        )
    }

    fn recount(&self) -> String {
        let what = self.command.as_ref().map_or("the call".to_owned(), |command| format!("`{command}`"));
        format!("{what} failed with `{}`", self.message)
    }
}

/// The message without what differs from one time to the next: folders, numbers and ids.
fn normalized(message: &str) -> Option<String> {
    let mut plain = String::with_capacity(message.len());
    for word in message.split_inclusive([' ', '\'', '"', '`']) {
        let name = word.rmatch_indices(['/', '\\']).map(|(slash, _)| &word[slash + 1..]).find(|rest| rest.contains(char::is_alphanumeric)).unwrap_or(word);
        
        for piece in name.split_inclusive(|character: char| !character.is_alphanumeric()) {
            let run = piece.trim_end_matches(|character: char| !character.is_alphanumeric());
            plain.push_str(if is_volatile(run) { "#" } else { run });
            plain.push_str(&piece[run.len()..]);
        }
    }
    let mut words = plain.split(|character: char| !character.is_alphabetic());
    let says_what = words.any(|word| word.len() > 2 && !EMPTY_WORDS.iter().any(|empty| empty.eq_ignore_ascii_case(word)));
    says_what.then_some(plain)
}

/// `42`, `120ms` and `9f3ac1e` are; `python3` and `E0425` name something.
fn is_volatile(run: &str) -> bool {
    const SHORTEST_ID: usize = 7;
    let is_digit = |character: char| character.is_ascii_digit();
    run.starts_with(is_digit) || (run.len() >= SHORTEST_ID && run.trim_end_matches(is_digit).contains(is_digit))
}
