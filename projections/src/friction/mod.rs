//! Where time and money were wasted: detectors, their signatures, and the hotspots that sum them up.
//!
//! The projection runs the detectors over one session. What depends on other sessions (a
//! median, how often an error was met) is stored as a candidate, and confirmed against the
//! project's norms whenever signatures are read.

pub mod detectors;
mod hotspot;
mod ledger;
mod lessons;
mod lookup;
mod norms;
mod opportunity;
pub(crate) mod outline;
pub(crate) mod scene;
mod signature;
mod sweep;
mod view;

pub(crate) use detectors::each_extra_page;
pub use detectors::{Evidence, Kind};
pub use hotspot::{Confidence, Digest, FLOOR, Hotspot, Provenances, Tally};
pub use ledger::Waste;
pub use lessons::{Lessons, SlowCommand, Trap};
pub use lookup::{
    digest, each_occurrence, each_signature, hotspots, lessons, medians, signatures, signatures_in,
    timed_calls, tools,
};
pub use norms::Median;
pub use opportunity::{History, Subject, Unit, histories};
pub use signature::{Origin, Signature, Spot, Target};
pub use sweep::{Settings, is_outdated, sweep};
pub use view::Friction;
