//! One occurrence of friction, as the views keep it.

use ratchet_events::Key;
use ratchet_events::time::Millis;
use serde::{Deserialize, Serialize};

use super::{Evidence, Kind, Waste};
use crate::session::Duration;
use crate::text::Excerpt;

const NAME_CHARS: usize = 240;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    pub spot: Spot,
    pub at: Option<Millis>,
    /// Of the call or request in its transcript, from 1.
    pub line: u64,
    /// The subagent that it happened in.
    pub agent: Option<String>,
    /// Only waiting is timed.
    pub duration: Option<Duration>,
    pub waste: Waste,
    pub evidence: Evidence,
}

/// The session and project that some signatures belong to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub project: Option<String>,
    pub session: Key,
    pub harness: String,
    pub session_id: String,
}

/// What a project's signatures are grouped by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Spot {
    pub kind: Kind,
    pub tool: Option<Excerpt>,
    pub target: Option<Target>,
}

/// Detectors name a target with borrowed text; the views keep it as an [`Excerpt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Target<T = Excerpt> {
    /// Relative to its project's root, or absolute outside any.
    File(T),
    Stem(T),
    /// Why a cache was lost.
    Cause(T),
    /// An error without its particulars.
    Error(T),
    /// The registered tool whose database was opened.
    Store(T),
}

impl Spot {
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_ref().map(Excerpt::as_str)
    }

    pub fn target(&self) -> Option<&str> {
        self.target.as_ref().map(|target| target.name().as_str())
    }

    /// The id of its hotspot in a project: the same after every sweep and replay.
    pub fn id(&self, project: Option<&str>) -> String {
        let class = self.target.as_ref().map(Target::class);
        let parts = [Some(self.kind.name()), self.tool(), project, class, self.target()];
        let key = Key::of_parts(&parts.map(|part| part.unwrap_or_default().as_bytes()));
        format!("h-{:.10}", key.to_string())
    }
}

impl<T> Target<T> {
    pub fn name(&self) -> &T {
        let (Self::File(name)
        | Self::Stem(name)
        | Self::Cause(name)
        | Self::Error(name)
        | Self::Store(name)) = self;
        name
    }

    pub fn class(&self) -> &'static str {
        match self {
            Self::File(_) => "file",
            Self::Stem(_) => "stem",
            Self::Cause(_) => "cause",
            Self::Error(_) => "error",
            Self::Store(_) => "store",
        }
    }
}

impl Target<&str> {
    pub(super) fn kept(self) -> Target {
        match self {
            Self::File(name) => Target::File(excerpt(name)),
            Self::Stem(name) => Target::Stem(excerpt(name)),
            Self::Cause(name) => Target::Cause(excerpt(name)),
            Self::Error(name) => Target::Error(excerpt(name)),
            Self::Store(name) => Target::Store(excerpt(name)),
        }
    }
}

/// A name, command or message from a transcript, at the length that signatures keep.
pub(super) fn excerpt(text: &str) -> Excerpt {
    Excerpt::new(text, NAME_CHARS)
}
