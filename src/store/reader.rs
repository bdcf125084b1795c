//! Answering from the store: fresh when that is possible, and never waiting for a writer.

use ratchet_events::Snapshot;
use ratchet_projections::calendar::Calendar;
use ratchet_projections::query::{Caveat, Context};
use ratchet_projections::since::live::Observer;
use ratchet_projections::{Views, runner};

use super::{Store, views_may_be_at_fault};
use crate::pipeline::{self, Refresh};
use crate::{ErrorKind, Result, harness, panics, places};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// First take in what the watched transcripts gained.
    Refreshed,
    /// Answer from the log as it is.
    AsStored,
}

/// The log and the views at one moment.
pub struct Reader {
    pub log: Snapshot,
    pub views: Views,
    pub caveats: Vec<Caveat>,
    store: Option<Store>,
}

impl Store {
    /// Runs `answer` on views that are as current as they can be without waiting. It runs again if
    /// they turn out to be damaged.
    pub fn read<T>(
        &self,
        freshness: Freshness,
        answer: impl Fn(&Reader) -> Result<T>,
    ) -> Result<T> {
        self.require()?;
        let attempt = || answer(&self.current_reader(freshness)?);
        match panics::catch(attempt) {
            Err(error) if views_may_be_at_fault(&error) => {
                self.discard_views(&self.lock()?)?;
                panics::catch(attempt)
            }
            outcome => outcome,
        }
    }

    /// The store exactly as it is, for hooks: this never writes, repairs or waits.
    pub fn peek(&self) -> Result<Reader> {
        self.require()?;
        // The views go first, so that their checkpoints are never ahead of the log that is seen.
        let views = Views::open_read_only(&self.views_path())?;
        let log = Snapshot::open(&self.log_path())?;
        Ok(Reader { log, views, caveats: Vec::new(), store: Some(self.clone()) })
    }

    fn current_reader(&self, freshness: Freshness) -> Result<Reader> {
        let stale = match self.peek() {
            Ok(mut reader) if runner::is_current(&reader.log, &reader.views)? => match freshness {
                Freshness::AsStored => return Ok(reader),
                Freshness::Refreshed => match pipeline::check(self, &reader)? {
                    Refresh::Needless(caveats) => {
                        reader.caveats = caveats;
                        return Ok(reader);
                    }
                    Refresh::Due(scan) => Some((reader, Some(scan))),
                },
            },
            Ok(reader) => Some((reader, None)),
            Err(error) if error.kind == ErrorKind::NewerStore => return Err(error),
            // Missing, damaged, or left by a writer that was killed: a turn at writing mends each.
            Err(_) => None,
        };
        let (reader, mut scan) = stale.unzip();
        let lock = match (self.try_lock(), reader) {
            (Ok(Some(lock)), _) => lock,
            (Ok(None), Some(reader)) => {
                return Ok(reader.lagging(
                    "another process is writing to the store; ask again when it is done",
                ));
            }
            (Ok(None), None) => {
                return Ok(Reader::empty().lagging("another process is still building the views, so there is nothing to show yet; ask again when it is done"));
            }
            (Err(error), Some(reader)) => return Ok(reader.lagging(&error.message)),
            (Err(error), None) => return Err(error),
        };
        let caveats = self.write_under(&lock, |writer| match freshness {
            Freshness::Refreshed => pipeline::refresh(writer, scan.take().flatten()),
            Freshness::AsStored => Ok(Vec::new()),
        })?;
        Ok(Reader { caveats, ..self.peek()? })
    }
}

impl Reader {
    /// A store that holds nothing.
    pub fn empty() -> Self {
        Self { log: Snapshot::default(), views: Views::empty(), caveats: Vec::new(), store: None }
    }

    fn lagging(mut self, cause: &str) -> Self {
        self.caveats
            .push(Caveat::warning("STORE_LAG", format!("the latest work may be missing: {cause}")));
        self
    }

    pub fn context(&self, calendar: Calendar) -> Context<'_> {
        context(&self.log, &self.views, calendar, &self.caveats, self.store.as_ref())
    }
}

impl super::Writer<'_> {
    /// For asking in the middle of a turn, after [`Writer::catch_up`](super::Writer::catch_up).
    pub fn context(&self, calendar: Calendar) -> Context<'_> {
        context(self.snapshot(), &self.views, calendar, &[], Some(self.store))
    }
}

fn context<'a>(
    log: &'a Snapshot,
    views: &'a Views,
    calendar: Calendar,
    caveats: &'a [Caveat],
    store: Option<&'a Store>,
) -> Context<'a> {
    Context {
        log,
        views,
        calendar,
        locate: &places::spellings,
        readers: harness::ids(),
        caveats,
        observer: store.map(|store| store as &dyn Observer),
    }
}
