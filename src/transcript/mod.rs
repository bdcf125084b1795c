//! A session in its own words: its merged facts, each with the whole text that it quotes.

mod in_order;
mod raw;
mod reread;

use std::fmt;

use ratchet_events::Snapshot;
use ratchet_events::fact::{Body, CallResult, Decider, Effect, Outcome};
use ratchet_events::time::Millis;
use ratchet_projections::session::{Action, Claim, Moment, Passage, Session};
use ratchet_projections::text::{mask, visible};
use ratchet_projections::{Result, Views};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::in_order::each_entry;
pub use self::raw::raw;
use crate::text::whole::{Place, Wholes};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Prompt,
    Reply,
    Command,
    Tool,
    Output,
    Error,
    Permission,
    Notice,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One thing that was said or done. Its strings are masked, and safe to print.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub role: Role,
    pub at: Option<Millis>,
    /// Of the record in its source; for a result, of its call.
    pub line: u64,
    pub agent: Option<String>,
    pub project: Option<String>,
    pub tool: Option<String>,
    pub text: String,
    /// Of a tool other than a shell, as the model wrote them.
    pub arguments: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Everything,
    /// Without the arguments of tools, and the output of calls that went well.
    Searchable,
}

/// What is the session's own, in order: the main agent's first, then each subagent's. Each comes with
/// the moment that it is ordered by, which for a result is its call's.
pub fn entries(
    (log, views): (&Snapshot, &Views),
    passage: &Passage,
    session: &Session,
    detail: Detail,
) -> Result<Vec<(Moment, Entry)>> {
    let mut wholes = wanted(session, detail);
    reread::gather(log, views, &passage.captures(session), &mut wholes)?;
    let teller = Teller { session, wholes, detail };
    let mut entries = Vec::new();
    for context in &session.contexts {
        let said = context.marks.iter().map(|mark| (mark.moment(), teller.mark(mark)));
        let done = context.actions.iter().map(|action| (action.moment, teller.action(action)));
        let mut told: Vec<(Moment, _)> = said.chain(done).collect();
        told.sort_by_key(|(moment, _)| *moment);
        let agent = context.agent.map(safe);
        let of_agent = |entry| Entry { agent: agent.clone(), ..entry };
        for (moment, told) in told {
            entries.extend(told.into_iter().map(|entry| (moment, of_agent(entry))));
        }
    }
    Ok(entries)
}

/// Masking comes after colours and invisible characters are gone, so that none can split a secret.
pub fn safe(text: &str) -> String {
    let plain = match text.contains('\u{1b}') {
        true => &anstream::adapter::strip_str(text).to_string(),
        false => text,
    };
    let shown = visible(plain, |character| matches!(character, '\n' | '\t'));
    mask(shown.trim_start_matches('\n').trim_end()).into_owned()
}

fn wanted(session: &Session, detail: Detail) -> Wholes {
    let mut wholes = Wholes::default();
    session.marks().filter_map(speech).for_each(|(_, text)| wholes.want_quoted(text));
    for action in session.actions() {
        if detail == Detail::Everything || action.call.command.is_some() {
            action.call.arguments.into_iter().for_each(|key| wholes.want(key));
        }
        let command = action.call.command.iter().map(|command| &command.text);
        let named = action.call.effects.iter().flat_map(subjects);
        command.chain(named).for_each(|text| wholes.want_quoted(text));
        let Some(result) = action.result.as_deref() else { continue };
        if detail == Detail::Everything || is_error(result) {
            result.content.into_iter().chain([result.call]).for_each(|key| wholes.want(key));
        }
        let answers = result.answers.iter().flat_map(|it| [&it.question, &it.answer]);
        answers.chain(&result.message).for_each(|text| wholes.want_quoted(text));
    }
    wholes
}

struct Teller<'a> {
    session: &'a Session<'a>,
    wholes: Wholes,
    detail: Detail,
}

impl Teller<'_> {
    fn mark(&self, mark: &Claim) -> Vec<Entry> {
        let entry = |(role, text)| self.entry(role, mark, &self.wholes.quoted(text, place(mark)));
        speech(mark).map(entry).into_iter().filter(|entry| !entry.text.is_empty()).collect()
    }

    fn entry(&self, role: Role, claim: &Claim, text: &str) -> Entry {
        Entry {
            role,
            at: claim.fact.at,
            line: claim.fact.line,
            agent: None,
            project: self.session.project.as_deref().map(str::to_owned),
            tool: None,
            text: safe(text),
            arguments: None,
        }
    }

    /// The call, what a person said to it, and what came of it.
    fn action(&self, action: &Action) -> Vec<Entry> {
        let (call, claim) = (action.call, &action.claim);
        let entry = |role, text: &str| {
            let entry = self.entry(role, claim, text);
            let project = action.project.as_deref().map(str::to_owned).or(entry.project);
            Entry { tool: Some(safe(&call.tool)), project, ..entry }
        };
        let whole = |excerpt: &String| self.wholes.quoted(excerpt, place(claim));
        let written = self.wholes.keyed(call.arguments);
        let called = match &call.command {
            Some(command) => entry(Role::Command, written.unwrap_or(&whole(&command.text))),
            None => {
                let named: Vec<_> = call.effects.iter().flat_map(subjects).map(whole).collect();
                let arguments = written.map(|written| safe(&reread::readable(written)));
                Entry { arguments, ..entry(Role::Tool, &named.join("\n")) }
            }
        };
        let Some(result) = action.result.as_deref() else { return vec![called] };
        let message = result.message.as_ref().map(whole);

        let subject = if called.text.is_empty() { &call.tool } else { &called.text };
        let answers = result.answers.iter();
        let answers: Vec<_> =
            answers.map(|it| format!("{} → {}", whole(&it.question), whole(&it.answer))).collect();
        let decision = match (result.outcome, result.decided_by) {
            _ if !answers.is_empty() => Some(answers.join("\n")),
            (Some(Outcome::Rejected), _) => {
                Some(format!("Refused: {subject}\n{}", message.as_deref().unwrap_or_default()))
            }
            (_, Some(Decider::Person)) => Some(format!("Allowed: {subject}")),
            _ => None,
        };

        let texts = [result.content, Some(result.call)].map(|key| self.wholes.keyed(key));
        let output = texts.into_iter().flatten().find(|text| !text.trim().is_empty());
        let ending = match is_error(result) {
            true => Some((Role::Error, output.or(message.as_deref()).unwrap_or("Failed"))),
            false if self.detail == Detail::Searchable => None,
            false => output.map(|text| (Role::Output, text)),
        };
        let decision = decision.as_deref().map(|text| (Role::Permission, text));
        let later = decision.into_iter().chain(ending).map(|(role, text)| Entry {
            at: action.ended_at.or(claim.fact.at),
            ..entry(role, text)
        });
        std::iter::once(called).chain(later).collect()
    }
}

fn place(claim: &Claim) -> Place {
    (claim.generation, claim.fact.line)
}

fn is_error(result: &CallResult) -> bool {
    matches!(result.outcome, Some(Outcome::Failed | Outcome::Denied))
}

fn speech<'a>(mark: &Claim<'a>) -> Option<(Role, &'a str)> {
    Some(match &mark.fact.body {
        Body::Prompt(prompt) => (Role::Prompt, &prompt.text),
        Body::Reply { text, .. } => (Role::Reply, text),
        Body::Limit(limit) => (Role::Error, limit.text.as_deref()?),
        Body::PullRequest { url } => (Role::Notice, url),
        Body::Compaction { .. } => (Role::Notice, "The context was compacted."),
        Body::ContextDropped => (Role::Notice, "Part of the context was dropped."),
        Body::TurnEnded { interrupted: true, .. } => (Role::Notice, "The turn was interrupted."),
        _ => return None,
    })
}

/// What a call is about.
fn subjects(effect: &Effect) -> Vec<&String> {
    match effect {
        Effect::Read { path, .. } | Effect::Database { path } => vec![path],
        Effect::Search { pattern, path } => std::iter::once(pattern).chain(path).collect(),
        Effect::List { path } | Effect::Edit { path } => path.iter().collect(),
        Effect::Ask { questions } => questions.iter().collect(),
        Effect::Plan { text } => vec![text],
        Effect::Skill { name } => vec![name],
        _ => Vec::new(),
    }
}
