//! Since you left: when the user was away, and what became of each task meanwhile.
//!
//! The views hold only times. What agents said and spent is merged from the log when it is asked
//! for, and only for the sessions that the absence touches.

pub mod agent;
pub mod away;
pub mod dialogs;
pub mod live;
pub mod presence;
pub mod pulse;
pub mod questions;
pub mod task;

use ratchet_events::time::{DAY, MINUTE, Millis};
use serde::Serialize;

/// This long without a sign of the user is an absence.
pub const ABSENCE: Millis = 60 * MINUTE;
/// Signs that are closer together than this are kept as one stretch.
pub const PAUSE: Millis = 5 * MINUTE;
/// An agent that runs and has written nothing for this long is stuck.
pub const SILENCE: Millis = 30 * MINUTE;
/// What is reported before any absence is known.
pub const FIRST_REPORT: Millis = DAY;
pub const LONGEST_REPORT: Millis = 7 * DAY;

const _: () = assert!(PAUSE < ABSENCE, "no absence may hide inside a stretch");

const NAME_CHARS: usize = 120;
const PROSE_CHARS: usize = 280;

/// The most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    NeedsYou,
    Stuck,
    Working,
    Finished,
}

impl State {
    pub fn label(self) -> &'static str {
        match self {
            Self::NeedsYou => "Needs you",
            Self::Stuck => "Stuck",
            Self::Working => "Working",
            Self::Finished => "Finished",
        }
    }
}
