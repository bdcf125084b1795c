//! What a reader draws from a transcript, in terms that no harness owns.
//!
//! A fact is one record's claim. The same request or call may be claimed many times, by a split
//! response, a fork or a rewritten file; claims with the same [`Key`] merge in the projections.
//! Text here is an excerpt: the whole of it stays in the capture, at the fact's line.

mod call;
mod request;

use serde::{Deserialize, Serialize};

pub use call::{Answer, Call, CallResult, Command, Decider, Effect, Outcome, Region};
pub use request::{Billing, Request, SideRequest, Speed, Tokens, Usage};

use crate::Key;
use crate::time::Millis;

/// The facts of one capture.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Facts {
    pub scopes: Vec<Scope>,
    pub facts: Vec<Fact>,
}

/// Who was working, and where. Shared by many facts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub session: String,
    /// Set for a subagent, which has a context of its own inside its parent's session.
    pub agent: Option<String>,
    /// Absolute, with forward slashes.
    pub cwd: Option<String>,
    pub branch: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    /// An index into [`Facts::scopes`].
    pub scope: u32,
    /// The record's line in its source, from 1; its place in a JSON document; its rowid in a database.
    pub line: u64,
    pub at: Option<Millis>,
    /// The record is marked as a copy of one that was first written elsewhere.
    pub copied: bool,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Body {
    /// The source's first dated record, and its first record with a working directory.
    Opened,
    Request(Request),
    /// This session really sent the request with this [`Request::sent_as`], and is no copy of it.
    Sent(Key),
    Call(Call),
    /// The call with this key began to run, after any approval.
    Started(Key),
    Result(CallResult),
    /// Work left running in the background, named by [`CallResult::task`], came to an end.
    TaskEnded {
        task: String,
        outcome: Option<Outcome>,
        stated_ms: Option<u64>,
    },
    Prompt(Prompt),
    /// The start of something that the agent said.
    Reply {
        key: Key,
        text: String,
    },
    /// The agent finished its turn, or was stopped.
    TurnEnded {
        key: Key,
        interrupted: bool,
    },
    /// The context was summarized: what was read before is no longer in it.
    Compaction {
        key: Key,
    },
    /// A skill was used without a tool call, as when a person types its name.
    Skill {
        key: Key,
        name: String,
    },
    /// How the context is paid for from here on. It covers the request just before it too, since
    /// harnesses learn the plan from a response.
    Billing(Billing),
    Limit(Limit),
    PullRequest {
        url: String,
    },
    /// Of a session's titles, the last of the highest rank holds.
    Title {
        rank: u8,
        text: String,
    },
    /// The requests that are [`Request::part_of`] this key are counted in a sum that is stated too.
    Summed(Key),
    /// Some of the context was given up without a summary, as by a rewind.
    ContextDropped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompt {
    pub key: Key,
    /// A person wrote it, as opposed to a program or a parent agent.
    pub typed: bool,
    pub text: String,
}

/// A usage limit as the harness itself recorded it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Limit {
    /// The harness's name for the allowance, where it has several.
    pub name: Option<String>,
    pub window_minutes: Option<u32>,
    /// In hundredths of a per cent.
    pub used: Option<u32>,
    pub resets_at: Option<Millis>,
    /// A request was refused because of it.
    pub reached: bool,
    /// The harness's words, where the reset is given only as prose.
    pub text: Option<String>,
}

impl Body {
    /// Whether it helps decide which requests there were, whose they are or what they used.
    pub fn bears_on_bills(&self) -> bool {
        match self {
            Self::Result(result) => result.web_searches > 0,
            other => {
                matches!(other, Self::Opened | Self::Request(_) | Self::Sent(_) | Self::Prompt(_))
            }
        }
    }

    /// The natural key of something said or done, which its copies share.
    pub fn key(&self) -> Option<Key> {
        match self {
            Self::Request(Request { key, .. })
            | Self::Call(Call { key, .. })
            | Self::Prompt(Prompt { key, .. })
            | Self::Reply { key, .. }
            | Self::TurnEnded { key, .. }
            | Self::Compaction { key }
            | Self::Skill { key, .. } => Some(*key),
            _ => None,
        }
    }

    /// The key by which a copy of this fact in another session is recognized.
    pub fn link(&self) -> Option<Key> {
        match self {
            Self::Request(request) => Some(request.key),
            Self::Prompt(prompt) => Some(prompt.key),
            _ => None,
        }
    }
}

impl Scope {
    /// Joins a subagent to the session that its own subagents name as their parent.
    pub fn link(id: &str) -> Key {
        Key::of_parts(&[b"context", id.as_bytes()])
    }
}
