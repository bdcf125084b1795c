//! One thing that was said or done in a session.

use std::sync::Arc;

use ratchet_events::fact::{Body, Effect, Outcome};
use ratchet_events::time;
use serde::Serialize;

use super::NAME_CHARS;
use crate::query::signatures;
use crate::session::{Action, Claim, Context, Duration, Moment, Provenance};
use crate::text::Excerpt;

const TEXT_CHARS: usize = 400;

#[derive(Debug, Serialize)]
pub struct Step {
    /// The number of its turn.
    pub turn: usize,
    pub kind: StepKind,
    pub at: Option<String>,
    /// The subagent that did it.
    pub agent: Option<String>,
    /// In that agent's transcript, from 1.
    pub line: u64,
    pub tool: Option<Excerpt>,
    /// The start of what was said; of a call, its command, file, pattern or question.
    pub text: Option<Excerpt>,
    /// Of a call that did not simply succeed, such as `failed` or `rejected`.
    pub outcome: Option<&'static str>,
    /// The telling line of a failure, or the answer to a question.
    pub message: Option<Excerpt>,
    pub seconds: Option<f64>,
    pub duration_provenance: Option<Provenance>,
    pub friction: Vec<signatures::Row>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    Prompt,
    Reply,
    Call,
    Compaction,
    Interruption,
}

/// A step before its text is masked, which only the steps of one page need.
pub(super) struct Happening {
    pub moment: Moment,
    pub agent: Option<Arc<str>>,
    pub kind: StepKind,
    tool: Option<Box<str>>,
    text: Option<Box<str>>,
    message: Option<Box<str>>,
    outcome: Option<Outcome>,
    duration: Option<Duration>,
}

impl Happening {
    /// Each with its claim. A subagent shows by its calls: nobody was told what it said.
    pub fn all<'a>(context: &'a Context) -> impl Iterator<Item = (Self, &'a Claim<'a>)> {
        let agent: Option<Arc<str>> = context.agent.map(Arc::from);
        let calls =
            context.actions.iter().map(move |it| (Self::call(agent.clone(), it), &it.claim));
        let marks = context.marks.iter().filter(|_| context.agent.is_none());
        calls.chain(marks.filter_map(|mark| Some((Self::mark(mark)?, mark))))
    }

    fn call(agent: Option<Arc<str>>, action: &Action) -> Self {
        let message = action.result.as_deref().and_then(|result| {
            result.answers.first().map(|given| &given.answer).or(result.message.as_ref())
        });
        Self {
            moment: action.moment,
            agent,
            kind: StepKind::Call,
            tool: Some(action.call.tool.as_str().into()),
            text: subject(action).map(Box::from),
            message: message.map(|message| message.as_str().into()),
            outcome: action.outcome(),
            duration: action.duration,
        }
    }

    fn mark(mark: &Claim) -> Option<Self> {
        let (kind, text) = match &mark.fact.body {
            Body::Prompt(prompt) => (StepKind::Prompt, Some(&prompt.text)),
            Body::Reply { text, .. } => (StepKind::Reply, Some(text)),
            Body::Compaction { .. } => (StepKind::Compaction, None),
            Body::TurnEnded { interrupted: true, .. } => (StepKind::Interruption, None),
            _ => return None,
        };
        let (moment, text) = (mark.moment(), text.map(|text| text.as_str().into()));
        Some(Self {
            moment,
            agent: None,
            kind,
            tool: None,
            text,
            message: None,
            outcome: None,
            duration: None,
        })
    }

    pub fn step(&self, turn: usize, friction: Vec<signatures::Row>) -> Step {
        let excerpt = |text: &Option<Box<str>>, chars| Some(Excerpt::new(text.as_ref()?, chars));
        Step {
            turn,
            kind: self.kind,
            at: self.moment.at.map(time::format),
            agent: self.agent.as_deref().map(str::to_owned),
            line: self.moment.line,
            tool: excerpt(&self.tool, NAME_CHARS),
            text: excerpt(&self.text, TEXT_CHARS),
            outcome: self.outcome.and_then(outcome_name),
            message: excerpt(&self.message, TEXT_CHARS),
            seconds: self.duration.map(|duration| duration.ms as f64 / 1000.0),
            duration_provenance: self.duration.map(|duration| duration.provenance),
            friction,
        }
    }
}

/// What a call is about.
fn subject<'a>(action: &'a Action) -> Option<&'a str> {
    let command = action.call.command.as_ref().map(|command| command.text.as_str());
    command.or_else(|| {
        action.effects().find_map(|(effect, file)| match effect {
            Effect::Search { pattern: text, .. }
            | Effect::Plan { text }
            | Effect::Skill { name: text } => Some(text.as_str()),
            Effect::Ask { questions } => questions.first().map(String::as_str),
            _ => file.map(|file| &*file.file).filter(|file| !file.is_empty()).or(effect.path()),
        })
    })
}

fn outcome_name(outcome: Outcome) -> Option<&'static str> {
    (outcome != Outcome::Succeeded).then(|| crate::session::outcome_name(outcome))
}
