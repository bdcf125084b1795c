//! Indexes into the log: what was captured, which events make up a session, and where folders lie.

mod links;
mod places;
mod sessions;
mod sources;

pub(crate) use links::families;
pub use links::holders;
pub use places::{Places, place_history};
pub(crate) use sessions::{Entry, entries};
pub use sessions::{
    SessionId, Sessions, generations_of, last_normalized, session_id, session_ids,
    sessions_changed, sessions_normalized, unmoved_through,
};
pub use sources::{
    Generation, HarnessCoverage, Piece, Reading, Sources, bytes_from, counts_by_time, coverage,
    each_generation, generation, generation_keys, generations_named, pieces, reading, unread,
    watched_roots,
};
