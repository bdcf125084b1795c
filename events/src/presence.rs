//! What the user did at ratchet's own screens. The prompts that they typed are facts of sessions.

use serde::{Deserialize, Serialize};

use crate::time::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Attended {
    pub at: Millis,
    pub sign: Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Sign {
    /// A screen was in front from `at` on. A visit is recorded when it begins, and again when it
    /// is known to be over.
    Visited {
        until: Millis,
    },
    DismissedBanner,
    /// The page is Since you left.
    OpenedPage,
    LeftPage,
    AwayModeOn,
    AwayModeOff,
}

/// What an agent put to the user, as a hook saw it: the transcript has it only once it is answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dialog<T = String> {
    Questions(Vec<T>),
    Plan(Option<T>),
    /// The subject is the command, path or address that the call names.
    Permission {
        tool: T,
        subject: Option<T>,
    },
}
