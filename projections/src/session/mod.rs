//! A session as it happened, merged from every claim that any transcript makes about it.
//!
//! The merge is a function of the *set* of facts. That is why the order, slicing and duplication
//! of their arrival cannot matter to anything that is derived from a [`Session`].

mod actions;
mod attribution;
mod chapters;
mod credit;
mod family;
mod frame;
mod loader;
mod members;
mod merge;
mod merged;
mod passage;
mod prices;
mod reading;
mod requests;
mod unrecorded;

use std::borrow::Cow;
use std::rc::Rc;

use ratchet_events::Key;
use ratchet_events::fact::{
    self, Billing, Body, Call, CallResult, Effect, Fact, Outcome, Scope, Usage,
};
use ratchet_events::price::{Amounts, AppliedRate};
use ratchet_events::time::Millis;
use serde::{Deserialize, Serialize};

use crate::measure::Span;

pub(crate) use attribution::split_worktree;
pub(crate) use chapters::CACHE;
pub use chapters::{Chapter, Scale};
pub use family::Family;
pub use loader::Loader;
pub use merged::Merged;
pub use passage::Passage;
pub use prices::Prices;
pub use requests::Bill;
pub use unrecorded::{Unrecorded, unrecorded};

/// The root of a repository, or of the folder that stands in for one.
pub type Project = Rc<str>;

/// Of a long session, only some chapters: then `contexts` is a part, and the rest is of the whole.
pub struct Session<'a> {
    pub key: Key,
    pub harness: &'a str,
    pub id: &'a str,
    /// Where it began.
    pub cwd: Option<&'a str>,
    pub project: Option<Project>,
    /// No repository was found, so the first working directory stands in as the root.
    pub stand_in_root: bool,
    pub title: Option<&'a str>,
    /// In the order of events.
    pub pull_requests: &'a [PullRequest],
    pub is_whole: bool,
    /// The main agent's first, then each subagent's.
    pub contexts: Vec<Context<'a>>,
}

/// One that a session opened or named.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PullRequest {
    pub moment: Moment,
    pub url: String,
    pub branch: Option<String>,
}

/// One agent's own conversation. Each list is in the order of events.
#[derive(Default)]
pub struct Context<'a> {
    pub agent: Option<&'a str>,
    pub requests: Vec<Request<'a>>,
    /// The calls of one response are next to each other.
    pub actions: Vec<Action<'a>>,
    /// Every other fact, once: prompts, replies, compactions, limits and so on.
    pub marks: Vec<Claim<'a>>,
}

/// A fact with the file that it came from.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub fact: &'a Fact,
    pub scope: &'a Scope,
    pub generation: Key,
    /// An index into the family's members.
    member: usize,
    agent: Option<&'a str>,
}

/// Orders the things in one context. The line decides where records have no time, or the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment {
    pub at: Option<Millis>,
    pub line: u64,
}

pub struct Request<'a> {
    pub bill: Bill<'a>,
    pub billing: Option<Billing>,
    pub project: Option<Project>,
    /// `None` until it is priced, and for a model without a rate.
    pub price: Option<Price<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Price<'a> {
    pub rate: &'a AppliedRate,
    pub amounts: &'a Amounts,
}

pub struct Action<'a> {
    pub call: &'a Call,
    /// The record that the call is credited to.
    pub claim: Claim<'a>,
    pub moment: Moment,
    pub result: Option<Merged<'a, CallResult>>,
    pub ended_at: Option<Millis>,
    pub duration: Option<Duration>,
    /// That of the path it touched, or of its working directory if it runs a program or names no path.
    pub project: Option<Project>,
    /// Where each of `call.effects` lies; `None` without a path, or outside any root.
    pub files: Vec<Option<ProjectFile<'a>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProjectFile<'a> {
    pub project: Project,
    /// Relative to the root, and the same in every worktree. Empty for the root itself.
    pub file: Cow<'a, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Duration {
    pub ms: u64,
    pub provenance: Provenance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    HarnessStated,
    /// The gap from call to result: an upper bound that includes any wait for permission.
    Derived,
}

impl<'a> Session<'a> {
    pub fn requests(&self) -> impl Iterator<Item = &Request<'a>> {
        self.contexts.iter().flat_map(|context| &context.requests)
    }

    pub fn actions(&self) -> impl Iterator<Item = &Action<'a>> {
        self.contexts.iter().flat_map(|context| &context.actions)
    }

    pub fn marks(&self) -> impl Iterator<Item = &Claim<'a>> {
        self.contexts.iter().flat_map(|context| &context.marks)
    }

    /// Their ids.
    pub fn subagents(&self) -> impl Iterator<Item = &'a str> {
        self.contexts.iter().filter_map(|context| context.agent)
    }

    /// What the people in it typed, in order.
    pub fn typed_prompts(&self) -> impl Iterator<Item = (Moment, &'a fact::Prompt)> {
        self.marks().filter_map(|mark| match &mark.fact.body {
            Body::Prompt(prompt) if prompt.typed && mark.agent.is_none() => {
                Some((mark.moment(), prompt))
            }
            _ => None,
        })
    }

    /// The times of its first and last own activity.
    pub fn span(&self) -> Span {
        let requests = self.requests().map(|request| request.bill.moment.at);
        let actions = self.actions().flat_map(|action| [action.moment.at, action.ended_at]);
        let said =
            self.marks().filter(|mark| mark.fact.body.key().is_some()).map(|mark| mark.fact.at);
        requests.chain(actions).chain(said).collect()
    }
}

impl Claim<'_> {
    pub fn moment(&self) -> Moment {
        Moment::of(self.fact)
    }
}

impl Moment {
    fn of(fact: &Fact) -> Self {
        Self { at: fact.at, line: fact.line }
    }
}

impl Duration {
    /// What the harness states, else the gap between the two times.
    pub fn stated_or_between(
        stated_ms: Option<u64>,
        began: Option<Millis>,
        ended: Option<Millis>,
    ) -> Option<Self> {
        let stated = stated_ms.map(|ms| Self { ms, provenance: Provenance::HarnessStated });
        stated.or_else(|| {
            Some(Self { ms: u64::try_from(ended? - began?).ok()?, provenance: Provenance::Derived })
        })
    }
}

impl Request<'_> {
    pub fn usage(&self) -> &Usage {
        &self.bill.usage
    }
}

impl<'a> Action<'a> {
    pub fn outcome(&self) -> Option<Outcome> {
        self.result.as_ref()?.outcome
    }

    pub fn stem(&self) -> Option<&'a str> {
        self.call.command.as_ref()?.stem.as_deref()
    }

    /// It does something, and all of that only looks.
    pub fn is_read_only(&self) -> bool {
        !self.call.effects.is_empty() && self.call.effects.iter().all(Effect::is_read_only)
    }

    /// Each effect with the file that it touches.
    pub fn effects(&self) -> impl Iterator<Item = (&'a Effect, Option<&ProjectFile<'a>>)> {
        self.call.effects.iter().zip(self.files.iter().map(Option::as_ref))
    }
}

pub fn outcome_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Running => "background",
        Outcome::Succeeded => "succeeded",
        Outcome::NoMatch => "no_match",
        Outcome::Failed => "failed",
        Outcome::Rejected => "rejected",
        Outcome::Denied => "denied",
        Outcome::Interrupted => "interrupted",
        Outcome::NeverRan => "never_ran",
    }
}
