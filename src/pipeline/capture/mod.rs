//! Copies what is new in each source into the log. Workers read, hash, compress and parse; one thread writes.

mod append;
mod resume;

use std::collections::BTreeMap;

use ratchet_events::capture::{Captured, Moved};
use ratchet_projections::parallel;
use ratchet_projections::query::Caveat;

use super::discover::{self, Changed, Problem, Scan};
use super::locate::Locating;
use super::normalize::Read;
use super::stamps::{self, Stamp};
use crate::store::Writer;
use crate::{Error, Result, environment};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Verbatim,
    /// Also normalize, while the bytes are at hand.
    Normalized,
}

#[derive(Default)]
pub struct Captures {
    /// How many sources each harness has.
    pub sources: BTreeMap<&'static str, u64>,
    pub new_bytes: u64,
    pub problems: Vec<Problem>,
}

impl Captures {
    pub fn caveats(&self) -> Vec<Caveat> {
        discover::caveats(&self.problems)
    }
}

/// What a worker sends to the writer.
enum Message {
    Captured(Box<Captured>, Vec<u8>),
    Read(Box<Read>),
    Moved(Moved),
    /// The log now holds all that the file had when it looked like this. See [`stamps::digest`].
    Done(u64, Stamp),
    Unreadable(Problem),
    Failed(Error),
}

/// `progress` is told of each run of bytes as it is stored.
pub fn capture(
    writer: &mut Writer,
    scan: Scan,
    depth: Depth,
    progress: &dyn Fn(u64),
) -> Result<Captures> {
    let mut captures = Captures { sources: scan.sources, new_bytes: 0, problems: scan.problems };
    let (mut done, mut locating) = (Vec::new(), Locating::default());
    let Writer { log, views, .. } = writer;
    let (snapshot, views) = (log.snapshot().clone(), &*views);
    let work = |copies: Vec<Changed>, emit: parallel::Emit<Message>| {
        if let Err(error) = append::source(&snapshot, views, copies, depth, emit) {
            emit(Message::Failed(error));
        }
    };
    parallel::stream(jobs(scan.changed), work, |message| {
        match message {
            Message::Captured(captured, bytes) => {
                captures.new_bytes += u64::from(captured.len);
                progress(captured.len.into());
                log.append_with(environment::now(), *captured, bytes)?;
            }
            Message::Read(read) => locating.append(log, views, *read)?,
            Message::Moved(moved) => _ = log.append(environment::now(), moved)?,
            Message::Done(file, stamp) => done.push((file, stamp)),
            Message::Unreadable(problem) => captures.problems.push(problem),
            Message::Failed(error) => return Err(error),
        }
        Ok(())
    })?;
    stamps::record(views, done)?;
    writer.fold()?;
    Ok(captures)
}

/// The copies of one source are one job, shortest first so that each extends the one before.
/// The largest jobs go first so that the workers finish together.
fn jobs(changed: Vec<Changed>) -> Vec<Vec<Changed>> {
    let mut by_name: BTreeMap<_, Vec<Changed>> = BTreeMap::new();
    for file in changed {
        by_name
            .entry((file.source.harness.clone(), file.source.name.clone()))
            .or_default()
            .push(file);
    }
    let mut jobs: Vec<_> = by_name.into_values().collect();
    jobs.iter_mut().for_each(|copies| copies.sort_by_key(|file| file.new_bytes));
    jobs.sort_by_key(|copies| {
        std::cmp::Reverse(copies.iter().map(|file| file.new_bytes).sum::<u64>())
    });
    jobs
}
