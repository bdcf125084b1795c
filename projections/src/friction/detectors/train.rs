//! TRAIN: one command or tool called over and over, a response each time.

use ratchet_events::Key;
use ratchet_events::fact::Effect;
use serde::{Deserialize, Serialize};

use super::{Detector, Sighting, every_second_trip, subject};
use crate::friction::ledger::Charge;
use crate::friction::scene::{self, Scene, Step};
use crate::friction::signature::excerpt;
use crate::friction::{Hotspot, Unit};
use crate::session::Action;
use crate::text::{Excerpt, counted};

const MIN_CALLS: u64 = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Train {
    pub shape: Shape,
    pub calls: u64,
    /// The first of them.
    pub command: Option<Excerpt>,
    pub last_line: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Identical,
    Varying,
    TargetNotCaptured,
}

impl Detector for Train {
    const NAME: &str = "TRAIN";
    const VERSION: u32 = 1;
    const ABOUT: &str = "One command or tool is called several times in a row, a response each time";
    const THRESHOLDS: &[(&str, u64)] = &[("min_calls", MIN_CALLS)];
    const UNIT: Unit = Unit::Call;

    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>> {
        let sighting = |run: &[Step<'a>]| {
            let actions = || run.iter().filter_map(Step::only_action);
            let (first, last) = (actions().next()?, actions().next_back()?);
            let shape = match actions().map(|action| action.call.arguments).collect::<Option<Vec<_>>>() {
                None => Shape::TargetNotCaptured,
                Some(arguments) if arguments.iter().all(|other| *other == arguments[0]) => Shape::Identical,
                Some(_) => Shape::Varying,
            };
            let command = scene::command(first).map(excerpt);
            let sighting = Sighting::at(first, Self { shape, calls: run.len() as u64, command, last_line: last.moment.line });
            Some(match shape {
                Shape::Identical => sighting.charging(run[1..].iter().map(|step| Charge::Response { step: step.index })),
                _ => sighting.charging(every_second_trip(run)),
            })
        };
        scene.runs(MIN_CALLS, verb).filter_map(sighting).collect()
    }

    fn rank(&self) -> Option<u64> {
        Some(self.calls)
    }

    fn describe(&self, hotspot: &Hotspot) -> String {
        let (subject, sessions) = (subject(hotspot), counted(hotspot.tally.sessions, "session"));
        format!("{subject} was called {MIN_CALLS} or more times in a row, a response each time, in {sessions}.")
    }

    fn remedy(&self, hotspot: &Hotspot) -> String {
        let subject = subject(hotspot);
        match self.shape {
            Shape::Identical => format!("Add to AGENTS.md: \"Do not poll with {subject}: make one call that waits until the work is done.\""),
            _ => format!("Add to AGENTS.md: \"When you need {subject} several times, make the calls in one response, or in one loop or script.\""),
        }
    }

    fn recount(&self) -> String {
        let shape = if self.shape == Shape::Identical { " identical" } else { "" };
        let first = self.command.as_ref().map(|command| format!(", from `{command}`"));
        format!("{}{shape} calls in a row{}", self.calls, first.unwrap_or_default())
    }
}

/// What calls must share to be a train.
#[derive(PartialEq)]
struct Verb<'a> {
    tool: &'a str,
    stem: Option<&'a str>,
    /// A program written on the spot is only like itself, whatever interpreter runs it.
    script: Option<Key>,
}

fn verb<'a>(action: &'a Action<'a>) -> Option<Verb<'a>> {
    let command = scene::command(action);
    let is_exempt = |effect: &Effect| match effect {
        Effect::Read { .. } | Effect::Edit { .. } => true,
        // The harness's own search tools are reads too, and REPHRASE and SERIAL cover them.
        Effect::Search { .. } => command.is_none(),
        _ => scene::hands_over(effect),
    };
    if scene::does(action, is_exempt) || command.is_some() != action.stem().is_some() {
        return None;
    }
    let is_script = command.is_some_and(|command| command.contains('\n')) && action.stem().is_some_and(is_interpreter);
    Some(Verb { tool: &action.call.tool, stem: action.stem(), script: action.call.arguments.filter(|_| is_script) })
}

fn is_interpreter(stem: &str) -> bool {
    stem.starts_with("python") || matches!(stem, "node" | "ruby" | "perl" | "php" | "bun" | "deno")
}
