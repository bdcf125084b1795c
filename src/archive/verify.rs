//! Checks a store against itself: each page, the chain, every captured byte, and the views.

use ratchet_events::{LogError, Mending, Position, Survey};
use ratchet_projections::{catalog, parallel, runner};
use serde::Serialize;

use crate::store::{Freshness, Reader, Store, replay_in_scratch};
use crate::{ErrorKind, Result};

#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    pub events: u64,
    /// The bytes of transcripts that were unpacked and matched their hashes.
    pub captured_bytes: u64,
    pub first_bad_event: Option<Position>,
    /// The offsets of the pages of log.redb that fail their checksums.
    pub damaged_pages: Vec<u64>,
    /// What is wrong with the log; null if it is sound.
    pub cause: Option<String>,
    /// The tables that differ from a fresh replay; null if they were not compared.
    pub differing_views: Option<Vec<String>>,
}

impl Store {
    pub fn verify(&self) -> Result<Verdict> {
        self.require()?;
        self.refuse_newer()?;
        let mut verdict = self.check_log()?;
        // A writer reuses some pages at once, so damage counts only if it is seen without one.
        if verdict.cause.is_some()
            && let Ok(_turn) = self.lock()
        {
            verdict = self.check_log()?;
        }
        match verdict.cause {
            Some(_) => Ok(verdict),
            None => self.read(Freshness::AsStored, replay_and_compare),
        }
    }

    fn check_log(&self) -> Result<Verdict> {
        let opened = match self.snapshot() {
            Err(error) if error.kind != ErrorKind::DamagedLog => return Err(error),
            opened => opened,
        };
        let survey = Survey::of(&self.log_path(), Mending::None)?;
        let (events, damaged_pages) =
            (survey.last_position(), Vec::from_iter(survey.damaged_pages()));
        for position in 1..=events {
            match survey.get(position).and_then(|_| survey.attachment(position)) {
                Err(LogError::Damaged { cause, .. }) => {
                    return Ok(Verdict {
                        damaged_pages,
                        ..Verdict::damaged(events, position, cause)
                    });
                }
                read => _ = read?,
            }
        }
        let page = damaged_pages
            .first()
            .map(|offset| format!("log.redb is damaged in the page at byte {offset}"));
        let short = survey.is_cut_short().then(|| "log.redb is shorter than it was written".into());
        let cause = short.or(page).or(opened.err().map(|error| error.message));
        Ok(Verdict { events, damaged_pages, cause, ..Verdict::default() })
    }
}

impl Verdict {
    fn damaged(events: u64, position: Position, cause: String) -> Self {
        let cause = Some(LogError::Damaged { position, cause }.to_string());
        Self { events, first_bad_event: Some(position), cause, ..Self::default() }
    }
}

fn replay_and_compare(reader: &Reader) -> Result<Verdict> {
    let (log, fresh) = (&reader.log, replay_in_scratch(&reader.log)?);
    let (events, mut captured_bytes, mut damaged) = (log.head().position, 0, Vec::new());
    let unpack = |generation| -> Result<_> {
        let pieces = catalog::pieces(&fresh, generation)?;
        Ok(catalog::bytes_from(log, &pieces, 0)
            .map(|bytes| bytes.map(|bytes| bytes.len() as u64))
            .sum::<Result<u64, _>>())
    };
    parallel::map(catalog::generation_keys(&fresh)?, unpack, |unpacked| {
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
