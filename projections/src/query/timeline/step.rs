//! One thing that was said or done in a session.

use ratchet_events::fact::{Body, Effect, Outcome};
use ratchet_events::time;
use serde::Serialize;

use super::NAME_CHARS;
use crate::query::signatures;
use crate::session::{Action, Claim, Moment, Provenance, Session};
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
pub(super) struct Happening<'a> {
    pub moment: Moment,
    pub agent: Option<&'a str>,
    kind: StepKind,
    claim: &'a Claim<'a>,
    action: Option<&'a Action<'a>>,
}

impl<'a> Happening<'a> {
    /// In the order of time. A subagent shows by its calls: nobody was told what it said.
    pub fn all(session: &'a Session) -> Vec<Self> {
        let mut all = Vec::new();
        for context in &session.contexts {
            let agent = context.agent;
            all.extend(context.actions.iter().map(|action| Self {
                moment: action.moment,
                agent,
                kind: StepKind::Call,
                claim: &action.claim,
                action: Some(action),
            }));
            all.extend(context.marks.iter().filter(|_| agent.is_none()).filter_map(|claim| {
                let kind = match claim.fact.body {
                    Body::Prompt(_) => StepKind::Prompt,
                    Body::Reply { .. } => StepKind::Reply,
                    Body::Compaction { .. } => StepKind::Compaction,
                    Body::TurnEnded { interrupted: true, .. } => StepKind::Interruption,
                    _ => return None,
                };
                Some(Self { moment: claim.moment(), agent, kind, claim, action: None })
            }));
        }
        all.sort_by_key(|happening| (happening.moment, happening.kind));
        all
    }

    pub fn is_prompt(&self) -> bool {
        self.kind == StepKind::Prompt
    }

    pub fn is_call(&self) -> bool {
        self.kind == StepKind::Call
    }

    pub fn branch(&self) -> Option<&'a str> {
        self.claim.scope.branch.as_deref().filter(|_| self.agent.is_none())
    }

    pub fn step(&self, turn: usize, friction: Vec<signatures::Row>) -> Step {
        let text = match &self.claim.fact.body {
            Body::Prompt(prompt) => Some(prompt.text.as_str()),
            Body::Reply { text, .. } => Some(text.as_str()),
            _ => self.action.and_then(subject),
        };
        let message = self.action.and_then(|action| {
            let result = action.result.as_deref()?;
            result.answers.first().map(|given| &given.answer).or(result.message.as_ref())
        });
        let duration = self.action.and_then(|action| action.duration);
        Step {
            turn,
            kind: self.kind,
            at: self.moment.at.map(time::format),
            agent: self.agent.map(str::to_owned),
            line: self.moment.line,
            tool: self.action.map(|action| Excerpt::new(&action.call.tool, NAME_CHARS)),
            text: text.map(|text| Excerpt::new(text, TEXT_CHARS)),
            outcome: self.action.and_then(Action::outcome).and_then(outcome_name),
            message: message.map(|message| Excerpt::new(message, TEXT_CHARS)),
            seconds: duration.map(|duration| duration.ms as f64 / 1000.0),
            duration_provenance: duration.map(|duration| duration.provenance),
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
