//! Checks a store against itself: the chain, every captured byte, and the views.

use ratchet_events::{LogError, Position, Snapshot};
use ratchet_projections::{Views, catalog, parallel, runner};
use serde::Serialize;

use super::{Freshness, Reader, Store};
use crate::{Error, ErrorKind, Result, panics};

#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    pub events: u64,
    /// The bytes of transcripts that were unpacked and matched their hashes.
    pub captured_bytes: u64,
    pub first_bad_event: Option<Position>,
    /// What is wrong with it.
    pub cause: Option<String>,
    /// The tables that differ from a fresh replay; null if they were not compared.
    pub differing_views: Option<Vec<String>>,
}

impl Store {
    pub fn verify(&self) -> Result<Verdict> {
        self.require()?;
        let log = match self.snapshot() {
            Err(LogError::Damaged { position, cause }) => {
                return Ok(Verdict::damaged(position, position, cause));
            }
            log => log?,
        };
        let events = log.head().position;
        if let Some((position, cause)) = first_broken_link(&log)? {
            return Ok(Verdict::damaged(events, position, cause));
        }
        self.read(Freshness::AsStored, replay_and_compare)
    }

    /// The log alone, whatever state the views are in.
    pub fn snapshot(&self) -> Result<Snapshot, LogError> {
        Snapshot::open(&self.log_path()).or_else(|error| match (&error, self.lock()) {
            // Only a writable open repairs what a killed writer left.
            (LogError::Storage(_), Ok(_lock)) => {
                ratchet_events::Log::open(&self.log_path())?.close()?;
                Snapshot::open(&self.log_path())
            }
            _ => Err(error),
        })
    }
}

impl Verdict {
    fn damaged(events: u64, position: Position, cause: String) -> Self {
        Self { events, first_bad_event: Some(position), cause: Some(cause), ..Self::default() }
    }
}

fn first_broken_link(log: &Snapshot) -> Result<Option<(Position, String)>> {
    for position in 1..=log.head().position {
        match panics::catch(|| Ok(log.get(position).and_then(|_| log.attachment(position)))) {
            Ok(Ok(_)) => {}
            Ok(Err(LogError::Damaged { cause, .. })) => return Ok(Some((position, cause))),
            Ok(Err(error)) if !error.is_damage() => return Err(error.into()),
            _ => return Ok(Some((position, "the pages that hold it cannot be read".into()))),
        }
    }
    Ok(None)
}

fn replay_and_compare(reader: &Reader) -> Result<Verdict> {
    let scratch = tempfile::tempdir().map_err(|error| {
        Error::new(ErrorKind::Io, format!("cannot make a scratch folder: {error}"))
    })?;
    let (log, fresh) = (&reader.log, Views::open_writable(&scratch.path().join("views.redb"))?);
    runner::catch_up(log, &fresh)?;
    let (events, mut captured_bytes, mut damaged) = (log.head().position, 0, Vec::new());
    let unpack = |(generation, _)| -> Result<_> {
        let pieces = catalog::pieces(&fresh, generation)?;
        Ok(catalog::bytes_from(log, &pieces, 0)
            .map(|bytes| bytes.map(|bytes| bytes.len() as u64))
            .sum::<Result<u64, _>>())
    };
    parallel::map(catalog::generations(&fresh)?, unpack, |unpacked| {
        match unpacked {
            Ok(bytes) => captured_bytes += bytes,
            Err(LogError::Damaged { position, cause }) => damaged.push((position, cause)),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    })?;
    if let Some((position, cause)) = damaged.into_iter().min() {
        return Ok(Verdict::damaged(events, position, cause));
    }
    // Views that another process is still advancing are behind, not wrong.
    let comparable = runner::is_current(log, &reader.views)?;
    let differing_views =
        comparable.then(|| runner::differences(&reader.views, &fresh)).transpose()?;
    Ok(Verdict { events, captured_bytes, differing_views, ..Verdict::default() })
}
