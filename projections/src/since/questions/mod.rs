//! The questions, plans and permissions that an agent put to the user, and what came of each.

mod inquiry;

use ratchet_events::fact::Body;
use ratchet_events::time::{MINUTE, Millis};
use serde::Serialize;

pub(super) use self::inquiry::Inquiry;
use super::PROSE_CHARS;
use crate::session::Session;
use crate::text::Excerpt;

/// How Claude Code starts the session that carries out a plan approved with a cleared context.
const HANDED_OVER: &str = "Implement the following plan:";
/// That session starts at once.
const HANDOVER_TIME: Millis = MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Question,
    Plan,
    Permission,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Answered,
    AwayMode,
    Approved,
    AwayModeApproved,
    Rejected,
    Waiting,
    NoAnswer,
}

#[derive(Clone, Debug)]
pub struct Asked {
    pub kind: Kind,
    /// The tool that a permission is for.
    pub tool: Option<Excerpt>,
    /// `None` for an open dialog that no hook saw.
    pub text: Option<Excerpt>,
    /// What was answered, or said on rejecting a plan.
    pub answer: Option<Excerpt>,
    pub outcome: Outcome,
    pub at: Option<Millis>,
    pub closed_at: Option<Millis>,
    /// The agent cannot go on without an answer.
    pub blocks: bool,
}

/// A plan that a session was started to carry out.
pub struct Handover {
    at: Millis,
    title: Option<Excerpt>,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Question => "Question",
            Self::Plan => "Plan",
            Self::Permission => "Permission",
        }
    }
}

impl Asked {
    fn new(kind: Kind, text: Option<Excerpt>, outcome: Outcome, at: Option<Millis>) -> Self {
        Self { kind, tool: None, text, answer: None, outcome, at, closed_at: None, blocks: true }
    }

    pub fn is_open(&self) -> bool {
        self.outcome == Outcome::Waiting
    }

    /// What stands after the arrow.
    pub fn label(&self) -> String {
        match (self.outcome, &self.answer) {
            (Outcome::Answered, Some(answer)) => answer.to_string(),
            (Outcome::AwayMode, Some(choice)) => format!("Away mode: {choice}"),
            (Outcome::AwayMode, None) => "Away mode: left to the agent".into(),
            (Outcome::Approved, _) => "approved".into(),
            (Outcome::AwayModeApproved, _) => "Away mode approved".into(),
            (Outcome::Rejected, _) => "rejected".into(),
            (Outcome::Waiting, _) => "waiting for you".into(),
            (Outcome::NoAnswer | Outcome::Answered, _) => "no answer".into(),
        }
    }

    /// "Approve and clear context" is recorded as a bare rejection, and as the next session's prompt.
    pub fn join(&mut self, handovers: &[Handover]) {
        let is_this = |handover: &Handover| {
            self.closed_at.is_some_and(|at| (handover.at - at).abs() <= HANDOVER_TIME)
                && (self.text.is_none() || self.text == handover.title)
        };
        let is_bare_rejection = self.outcome == Outcome::Rejected && self.answer.is_none();
        if is_bare_rejection && handovers.iter().any(is_this) {
            self.outcome = Outcome::Approved;
        }
    }
}

pub(super) fn handovers(session: &Session) -> Vec<Handover> {
    let handovers = session.marks().filter_map(|mark| match &mark.fact.body {
        Body::Prompt(prompt) => {
            let plan = prompt.text.strip_prefix(HANDED_OVER)?;
            Some(Handover { at: mark.fact.at?, title: plan_title(plan) })
        }
        _ => None,
    });
    handovers.collect()
}

/// A plan's first line, which is its heading.
pub(super) fn plan_title(plan: &str) -> Option<Excerpt> {
    // Short enough that a plan and the prompt which repeats it are cut alike.
    const CHARS: usize = PROSE_CHARS / 2;
    let mut lines = plan.lines().map(|line| line.trim_start_matches('#').trim());
    lines.find(|line| !line.is_empty()).map(|line| Excerpt::new(line, CHARS))
}
