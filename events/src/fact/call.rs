//! A tool call and its result. Either half may be missing, so each is a fact of its own.

use serde::{Deserialize, Serialize};

use crate::Key;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Call {
    pub key: Key,
    /// The response that made the call. Parallel calls share it.
    pub step: Key,
    /// The harness's own name for the tool; an MCP tool is `mcp__<server>__<tool>`.
    pub tool: String,
    /// A digest of the arguments that matter, equal for identical calls.
    pub arguments: Option<Key>,
    pub command: Option<Command>,
    /// What the call does. A shell command may do several things.
    pub effects: Vec<Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Command {
    /// The program and its subcommand: `cargo test` for `cd x && FOO=1 cargo test -p y`.
    pub stem: Option<String>,
    /// The start of the command line.
    pub text: String,
}

/// Paths are absolute with forward slashes, wherever the record allows working that out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Effect {
    /// The region is `None` where it cannot be told, as for `tail`.
    Read {
        path: String,
        region: Option<Region>,
    },
    /// A search of contents or names. The path is the file or folder searched.
    Search {
        pattern: String,
        path: Option<String>,
    },
    List {
        path: Option<String>,
    },
    /// Looks at something other than a file and changes nothing: `git status`, a web fetch.
    Inspect,
    /// The path is `None` where files change but the call does not say which.
    Edit {
        path: Option<String>,
    },
    /// Opens a SQLite database by hand.
    Database {
        path: String,
    },
    /// Runs a program or tool that may do anything.
    Run,
    /// Starts or instructs a subagent.
    Delegate,
    Ask {
        questions: Vec<String>,
    },
    Plan {
        text: String,
    },
    Skill {
        name: String,
    },
    /// Checks on background work; see [`CallResult::task`].
    Poll {
        task: Option<String>,
    },
    /// Waits on purpose.
    Sleep,
    /// To-do lists and the like.
    Bookkeeping,
}

/// Lines of a file, from 1 and inclusive. No `last` means to the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Region {
    pub first: u32,
    pub last: Option<u32>,
}

/// Several results for one call merge field by field: a structured one first, then the latest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CallResult {
    pub call: Key,
    /// It comes from the harness's own record of the outcome, not from text shown to the model.
    pub structured: bool,
    pub outcome: Option<Outcome>,
    /// Only a duration that the harness states for the whole call. Gaps are derived later.
    pub stated_ms: Option<u64>,
    /// The size of the text that the model was shown.
    pub shown_bytes: Option<u64>,
    /// A digest of that text without its volatile parts, such as timings.
    pub content: Option<Key>,
    /// The lines that a read really returned.
    pub region: Option<Region>,
    pub file_lines: Option<u32>,
    /// The harness answered a repeated read with a stub in place of the text.
    pub unchanged: bool,
    /// The telling line of a failure, or what the user said when refusing.
    pub message: Option<String>,
    /// The id under which the work goes on in the background.
    pub task: Option<String>,
    /// Billed searches that no request's usage includes.
    pub web_searches: u32,
    pub answers: Vec<Answer>,
    /// Who allowed, refused or answered the call.
    pub decided_by: Option<Decider>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Outcome {
    /// It returned while the work went on, so its time says nothing about the work.
    Running,
    Succeeded,
    /// A search that found nothing, whatever its exit code.
    NoMatch,
    Failed,
    /// A person said no.
    Rejected,
    /// A rule or a hook said no.
    Denied,
    Interrupted,
    NeverRan,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Answer {
    /// As in [`Effect::Ask`].
    pub question: String,
    pub answer: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Decider {
    Person,
    Rule,
    Hook,
    Timeout,
}

impl Effect {
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Read { path, .. } | Self::Database { path } => Some(path),
            Self::Search { path, .. } | Self::List { path } | Self::Edit { path } => {
                path.as_deref()
            }
            _ => None,
        }
    }

    /// The folder to ask the file system about. A searched or listed path may itself be a root.
    pub fn folder(&self) -> Option<&str> {
        let path = self.path()?;
        match self {
            Self::Search { .. } | Self::List { .. } => Some(path),
            _ => path.rsplit_once('/').map(|(folder, _)| folder),
        }
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::Read { .. } | Self::Search { .. } | Self::List { .. } | Self::Inspect)
    }
}

impl Outcome {
    /// The call failed or was not allowed, so it did not do what it set out to.
    pub fn came_to_nothing(self) -> bool {
        matches!(self, Self::Failed | Self::Rejected | Self::Denied | Self::NeverRan)
    }
}

impl Region {
    pub const WHOLE: Self = Self { first: 1, last: None };
}

impl CallResult {
    /// A result about which nothing is known yet.
    pub fn new(call: Key) -> Self {
        Self {
            call,
            structured: false,
            outcome: None,
            stated_ms: None,
            shown_bytes: None,
            content: None,
            region: None,
            file_lines: None,
            unchanged: false,
            message: None,
            task: None,
            web_searches: 0,
            answers: Vec::new(),
            decided_by: None,
        }
    }
}
