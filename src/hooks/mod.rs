//! What a harness calls while an agent works: its hooks and its status line.
//!
//! A person is waiting on each of these. So none creates a store, ingests or waits for a lock:
//! they read through [`Store::peek`](crate::store::Store::peek) and write only to the spool.

pub mod away;
pub mod dialog;
mod input;
pub mod orient;
pub mod post_edit;
pub mod status;
pub mod trail;

use std::sync::mpsc;
use std::time::Duration;

pub use self::input::{Input, read_input};
use crate::{Error, ErrorKind, Result, panics};

pub const DEADLINE_MS: u64 = 1_500;

/// Gives up on `work` at the deadline, wherever it is stuck. The process then ends without it.
pub fn within<T: Send + 'static>(
    deadline_ms: u64,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(panics::catch(work)));
    receiver.recv_timeout(Duration::from_millis(deadline_ms)).unwrap_or_else(|_| {
        Err(Error::new(ErrorKind::Io, format!("there was no answer within {deadline_ms} ms")))
    })
}
