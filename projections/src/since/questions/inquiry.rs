//! Reads what was asked from three witnesses: the transcript, the process and the hooks.

use ratchet_events::fact::{self, Body, Decider, Effect};
use ratchet_events::presence::Dialog;
use ratchet_events::time::{MINUTE, Millis};

use super::{Asked, Kind, Outcome, plan_title};
use crate::session::{Action, Context, Session};
use crate::since::agent::replies;
use crate::since::away::{Automatic, choices};
use crate::since::dialogs::Opened;
use crate::since::live::{Liveness, Process, Status};
use crate::since::presence::Timeline;
use crate::since::{NAME_CHARS, PROSE_CHARS};
use crate::text::Excerpt;

/// A dialog opens no later than this after its hook ran.
const HOOK_LEAD: Millis = MINUTE;
/// What Codex sends as the prompt when its plan is accepted.
const PLAN_ACCEPTED: &str = "Implement the plan";

pub struct Inquiry<'a> {
    pub session: &'a Session<'a>,
    pub liveness: Liveness<'a>,
    pub dialog: Option<Opened>,
    pub timeline: &'a Timeline,
}

/// A call with the conversation that it was made in.
#[derive(Clone, Copy)]
struct Put<'a> {
    context: &'a Context<'a>,
    action: &'a Action<'a>,
}

impl Inquiry<'_> {
    /// A process that waits always has an open entry, whether or not its words are known.
    pub fn asked(&self) -> Vec<Asked> {
        let mut asked = Vec::new();
        for put in self.calls().filter(|put| put.action.outcome() != Some(fact::Outcome::Failed)) {
            for effect in &put.action.call.effects {
                match effect {
                    Effect::Ask { questions } => asked.extend(self.questions(put, questions)),
                    Effect::Plan { text } => asked.push(self.plan(put, text)),
                    _ => {}
                }
            }
        }
        match self.liveness {
            Liveness::Alive(process)
                if process.status.is_waiting() && !asked.iter().any(Asked::is_open) =>
            {
                asked.extend(self.open_dialog(process));
            }
            // It ended with the dialog open, so the transcript never got the question.
            Liveness::Gone => asked.extend(
                (self.unrecorded_dialog(Outcome::NoAnswer).into_iter())
                    .filter(|asked| asked.kind != Kind::Permission),
            ),
            Liveness::Unknown if self.stands_still_since_dialog() => {
                asked.extend(self.unrecorded_dialog(Outcome::Waiting))
            }
            _ => {}
        }
        asked
    }

    fn stands_still_since_dialog(&self) -> bool {
        self.dialog.as_ref().is_some_and(|&(at, _)| {
            self.calls().any(|put| put.is_pending())
                && self.calls().all(|put| put.action.ended_at < Some(at))
                && self.session.typed_prompts().all(|(typed, _)| typed.at < Some(at))
        })
    }

    fn calls(&self) -> impl Iterator<Item = Put<'_>> {
        let contexts = self.session.contexts.iter();
        contexts
            .flat_map(|context| context.actions.iter().map(move |action| Put { context, action }))
    }

    fn questions(&self, put: Put, questions: &[String]) -> Vec<Asked> {
        let answers = put.action.result.as_ref().map_or(&[][..], |result| &result.answers);
        let later = replies(put.context).find(|&(at, _)| Some(at) >= put.action.ended_at);
        let mut choices = choices(later.map_or("", |(_, reply)| reply));
        let each = |question: &String| {
            let given = answers.iter().find(|answer| answer.question == *question);
            let (outcome, answer) = match given.map(|given| given.answer.as_str()) {
                Some(answer) => match Automatic::parse(answer) {
                    Some(Automatic::Recommended(option)) => (Outcome::AwayMode, Some(option)),
                    Some(Automatic::LeftToAgent) => (Outcome::AwayMode, choices.next()),
                    None => (Outcome::Answered, Some(answer)),
                },
                None => (self.unanswered(put), None),
            };
            put.asked(Kind::Question, Some(Excerpt::new(question, PROSE_CHARS)), outcome, answer)
        };
        questions.iter().map(each).collect()
    }

    fn plan(&self, put: Put, text: &str) -> Asked {
        let result = put.action.result.as_deref();
        let by_away_mode = result.is_some_and(|result| result.decided_by == Some(Decider::Hook))
            && put.action.ended_at.is_some_and(|at| self.timeline.was_away_mode_on(at));
        let (outcome, said) = match put.action.outcome() {
            Some(fact::Outcome::Succeeded) if by_away_mode => (Outcome::AwayModeApproved, None),
            Some(fact::Outcome::Succeeded) => (Outcome::Approved, None),
            Some(fact::Outcome::Rejected) => {
                (Outcome::Rejected, result.and_then(|result| result.message.as_deref()))
            }
            None if put.next_prompt().is_some_and(|next| next.starts_with(PLAN_ACCEPTED)) => {
                (Outcome::Approved, None)
            }
            _ => (self.unanswered(put), None),
        };
        put.asked(Kind::Plan, plan_title(text), outcome, said)
    }

    fn unanswered(&self, put: Put) -> Outcome {
        let may_wait = match self.liveness {
            Liveness::Alive(process) => {
                (process.status.is_waiting() || process.status == Status::Unstated)
                    && put.is_pending()
            }
            Liveness::Gone => false,
            Liveness::Unknown => {
                matches!(put.action.outcome(), None | Some(fact::Outcome::Running))
            }
        };
        if may_wait && !put.is_overtaken() { Outcome::Waiting } else { Outcome::NoAnswer }
    }

    fn open_dialog(&self, process: &Process) -> Vec<Asked> {
        let wants_answer = process.status == Status::AwaitsAnswer;
        let mut noted = self.unrecorded_dialog(Outcome::Waiting);
        noted.retain(|asked| {
            (asked.kind == Kind::Question) == wants_answer
                && asked.at >= process.since.map(|since| since - HOOK_LEAD)
        });
        if !noted.is_empty() {
            return noted;
        }
        let unknown = |kind| Asked::new(kind, None, Outcome::Waiting, process.since);
        // With several calls pending, or one in a helper, nothing tells which of them is held up.
        let pending: Vec<_> = self.calls().filter(Put::is_pending).collect();
        vec![match pending.as_slice() {
            _ if wants_answer => unknown(Kind::Question),
            [put] if put.context.agent.is_none() && !put.delegates() => Asked {
                tool: Some(Excerpt::new(&put.action.call.tool, NAME_CHARS)),
                text: put.subject(),
                ..unknown(Kind::Permission)
            },
            [] if self.has_just_written_a_plan() => unknown(Kind::Plan),
            _ => unknown(Kind::Permission),
        }]
    }

    /// What the hook last saw, unless the transcript has its end.
    fn unrecorded_dialog(&self, outcome: Outcome) -> Vec<Asked> {
        let Some((at, dialog)) = &self.dialog else { return Vec::new() };
        let is_this = |put: &Put| {
            let has = |wanted: fn(&Effect) -> bool| put.action.call.effects.iter().any(wanted);
            match dialog {
                Dialog::Questions(_) => has(|effect| matches!(effect, Effect::Ask { .. })),
                Dialog::Plan(_) => has(|effect| matches!(effect, Effect::Plan { .. })),
                Dialog::Permission { tool, subject } => {
                    put.action.ended_at.is_some()
                        && put.action.call.tool == tool.as_str()
                        && put.subject().is_none_or(|own| Some(&own) == subject.as_ref())
                }
            }
        };
        let is_late_enough = |put: &Put| match put.action.ended_at {
            Some(ended_at) => ended_at >= *at,
            None => put.action.moment.at >= Some(at - HOOK_LEAD),
        };
        if self.calls().filter(is_late_enough).any(|put| is_this(&put)) {
            return Vec::new();
        }
        let asked =
            |kind, text: Option<&Excerpt>| Asked::new(kind, text.cloned(), outcome, Some(*at));
        match dialog {
            Dialog::Questions(texts) => {
                texts.iter().map(|text| asked(Kind::Question, Some(text))).collect()
            }
            Dialog::Plan(title) => vec![asked(Kind::Plan, title.as_ref())],
            Dialog::Permission { tool, subject } => {
                vec![Asked {
                    tool: Some(tool.clone()),
                    ..asked(Kind::Permission, subject.as_ref())
                }]
            }
        }
    }

    /// Claude Code writes a plan to a file before it asks for approval.
    fn has_just_written_a_plan(&self) -> bool {
        let last = self.calls().filter(|put| put.context.agent.is_none()).last();
        last.filter(|put| !put.is_overtaken()).is_some_and(|put| {
            put.action.call.effects.iter().any(|effect| {
                matches!(effect, Effect::Edit { path: Some(path) } if path.contains("/.claude/plans/"))
            })
        })
    }
}

impl<'a> Put<'a> {
    fn asked(
        self,
        kind: Kind,
        text: Option<Excerpt>,
        outcome: Outcome,
        said: Option<&str>,
    ) -> Asked {
        Asked {
            answer: said.map(|said| Excerpt::new(said, PROSE_CHARS)),
            closed_at: self.action.ended_at,
            blocks: self.action.outcome() != Some(fact::Outcome::Running),
            ..Asked::new(kind, text, outcome, self.action.moment.at)
        }
    }

    fn later_marks(self) -> impl Iterator<Item = &'a Body> {
        let marks = &self.context.marks;
        let first = marks.partition_point(|mark| mark.moment() <= self.action.moment);
        marks[first..].iter().map(|mark| &mark.fact.body)
    }

    fn next_prompt(self) -> Option<&'a str> {
        self.later_marks().find_map(|body| match body {
            Body::Prompt(prompt) => Some(prompt.text.as_str()),
            _ => None,
        })
    }

    /// The conversation has moved on, or was broken off.
    fn is_overtaken(self) -> bool {
        self.later_marks()
            .any(|body| matches!(body, Body::Prompt(_) | Body::TurnEnded { interrupted: true, .. }))
    }

    /// It belongs to its conversation's latest calls, and has no result.
    fn is_pending(&self) -> bool {
        let latest = self.context.actions.last().map(|last| last.call.step);
        self.action.outcome().is_none()
            && latest == Some(self.action.call.step)
            && !self.is_overtaken()
    }

    fn delegates(self) -> bool {
        self.action.call.effects.contains(&Effect::Delegate)
    }

    fn subject(self) -> Option<Excerpt> {
        let call = self.action.call;
        let command = call.command.as_ref().map(|command| command.text.as_str());
        let subject = command.or_else(|| call.effects.iter().find_map(Effect::path));
        subject.map(|subject| Excerpt::new(subject, PROSE_CHARS))
    }
}
