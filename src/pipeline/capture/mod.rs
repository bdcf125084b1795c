//! Copies what is new in each source into the log. Workers read, hash, compress and parse; one thread writes.

mod append;
mod changes;
mod resume;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use ratchet_events::capture::{Captured, Form, Moved};
use ratchet_projections::query::Caveat;
use ratchet_projections::{archive, parallel};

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

/// Why the capture of a file ended early.
enum Stop {
    Unreadable(io::Error),
    Failed(Error),
    /// The writer has given up.
    Abandoned,
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<ratchet_projections::Error> for Stop {
    fn from(error: ratchet_projections::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl From<ratchet_events::LogError> for Stop {
    fn from(error: ratchet_events::LogError) -> Self {
        Self::Failed(error.into())
    }
}

/// Tells the writer how the capture of a file ended: with its stamp, if one can be trusted.
fn report(
    Changed { path, source, .. }: Changed,
    outcome: Result<Option<Stamp>, Stop>,
    emit: parallel::Emit<Message>,
) -> Result<()> {
    match outcome {
        Ok(Some(stamp)) => _ = emit(Message::Done(stamps::digest(&source.harness, &path), stamp)),
        Err(Stop::Unreadable(error)) if !discover::is_absence(&error) => {
            emit(Message::Unreadable(Problem { path, cause: error.to_string() }));
        }
        Err(Stop::Failed(error)) => return Err(error),
        Ok(None) | Err(Stop::Unreadable(_) | Stop::Abandoned) => {}
    }
    Ok(())
}

/// `progress` is told of each run of bytes as it is stored.
pub fn capture(
    writer: &mut Writer,
    mut scan: Scan,
    depth: Depth,
    progress: &dyn Fn(u64),
) -> Result<Captures> {
    if !scan.is_unchanged() {
        let tombstone = archive::tombstone(&writer.views)?.map(Arc::new);
        scan.changed.iter_mut().for_each(|file| file.tombstone.clone_from(&tombstone));
    }
    let mut captures = Captures { sources: scan.sources, new_bytes: 0, problems: scan.problems };
    let (mut done, mut locating) = (Vec::new(), Locating::default());
    let Writer { log, views, .. } = writer;
    let (snapshot, views) = (log.snapshot().clone(), &*views);
    let work = |copies: Vec<Changed>, emit: parallel::Emit<Message>| {
        let in_place = copies.iter().any(|file| file.source.form != Form::Verbatim);
        let source = if in_place { changes::source } else { append::source };
        if let Err(error) = source(&snapshot, views, copies, depth, emit) {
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
