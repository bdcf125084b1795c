//! The reading end: the log as it stood at one moment.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use redb::{
    ReadOnlyDatabase, ReadOnlyTable, ReadTransaction, ReadableDatabase, ReadableTable, TableError,
};

use super::header::{Head, Header};
use super::stream::{ATTACHMENTS, Blocks, PAYLOADS};
use super::{FORMATS, INDEX, LAYOUT_KIND, LAYOUT_VERSION, LogError, Position, damaged};
use crate::time::Millis;
use crate::{Event, Format, codec, database};

/// An event as the log holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recorded {
    pub head: Head,
    /// When it was appended.
    pub at: Millis,
    pub format: Format,
    pub payload_bytes: u32,
    pub attachment_bytes: u32,
    pub event: Event,
}

/// Cheap to clone and safe to share between threads. The default is an empty log.
#[derive(Clone, Default)]
pub struct Snapshot {
    tables: Option<Arc<Tables>>,
    committed: Head,
    pending: Vec<Arc<Entry>>,
    /// This process linked the events after this itself, and need not check them again.
    appended_after: Option<Position>,
}

struct Tables {
    index: ReadOnlyTable<Position, &'static [u8]>,
    payloads: Blocks,
    attachments: Blocks,
    /// Last, so that it outlives the tables.
    _database: Option<ReadOnlyDatabase>,
}

pub(super) struct Entry {
    pub header: Header,
    pub payload: Vec<u8>,
    pub attachment: Vec<u8>,
}

impl Snapshot {
    /// Never writes and never waits; see [`database::open_read_only`].
    pub fn open(path: &Path) -> Result<Self, LogError> {
        let database = database::open_read_only(path)?;
        Self::of(&database.begin_read()?, Some(database))
    }

    pub(super) fn of(
        transaction: &ReadTransaction,
        database: Option<ReadOnlyDatabase>,
    ) -> Result<Self, LogError> {
        let formats = match transaction.open_table(FORMATS) {
            Err(TableError::TableDoesNotExist(_)) => return Ok(Self::default()),
            formats => formats?,
        };
        for row in formats.range(..)? {
            let (kind, version) = row.map(|(kind, version)| (kind.value(), version.value()))?;
            let known =
                |(_, format): &(_, Format)| format.kind == kind && format.version >= version;
            if (kind, version) != (LAYOUT_KIND, LAYOUT_VERSION) && !Event::FORMATS.iter().any(known)
            {
                return Err(LogError::Newer);
            }
        }
        let index = transaction.open_table(INDEX)?;
        let last = index.last()?.map(|(position, _)| position.value());
        let (payloads, attachments) =
            (transaction.open_table(PAYLOADS.table)?, transaction.open_table(ATTACHMENTS.table)?);
        let tables = Some(Arc::new(Tables { index, payloads, attachments, _database: database }));
        let mut snapshot = Self { tables, ..Self::default() };
        if let Some(position) = last {
            snapshot.committed = Head { position, hash: snapshot.committed_header(position)?.hash };
        }
        Ok(snapshot)
    }

    pub fn head(&self) -> Head {
        let position = self.committed.position + self.pending.len() as u64;
        self.pending
            .last()
            .map_or(self.committed, |entry| Head { position, hash: entry.header.hash })
    }

    /// What [`Snapshot::head`] was when the log ended at `position`.
    pub fn head_at(&self, position: Position) -> Result<Head, LogError> {
        if position == 0 {
            Ok(Head::default())
        } else {
            Ok(Head { position, hash: self.header(position)?.hash })
        }
    }

    /// Reads an event and checks its link in the chain.
    pub fn get(&self, position: Position) -> Result<Recorded, LogError> {
        let header = self.header(position)?;
        let payload = match self.pending_entry(position) {
            Some(entry) => Cow::Borrowed(entry.payload.as_slice()),
            None => PAYLOADS
                .read(&self.tables(position)?.payloads, header.payload.0, header.payload.1)?
                .into(),
        };
        match self.appended_after {
            Some(appended_after) if position > appended_after => header.decode(position, &payload),
            _ => header.open(self.head_at(position - 1)?, &payload),
        }
    }

    /// The events after `after`, up to and including `through`.
    pub fn between(
        &self,
        after: Position,
        through: Position,
    ) -> impl DoubleEndedIterator<Item = Result<Recorded, LogError>> {
        (after + 1..=through.min(self.head().position)).map(|position| self.get(position))
    }

    /// An event's bulk bytes, checked against their digest. Empty if it has none.
    pub fn attachment(&self, position: Position) -> Result<Vec<u8>, LogError> {
        if let Some(entry) = self.pending_entry(position) {
            return Ok(entry.attachment.clone());
        }
        let blocks = &self.tables(position)?.attachments;
        self.header(position)?.attached(position, |at, len| Ok(ATTACHMENTS.read(blocks, at, len)?))
    }

    fn header(&self, position: Position) -> Result<Header, LogError> {
        self.pending_entry(position)
            .map_or_else(|| self.committed_header(position), |entry| Ok(entry.header.clone()))
    }

    fn committed_header(&self, position: Position) -> Result<Header, LogError> {
        let row = self
            .tables(position)?
            .index
            .get(position)?
            .ok_or_else(|| damaged(position, "it is missing"))?;
        codec::decode(row.value()).map_err(|error| damaged(position, error))
    }

    fn tables(&self, position: Position) -> Result<&Tables, LogError> {
        self.tables.as_deref().ok_or_else(|| damaged(position, "it is missing"))
    }

    fn pending_entry(&self, position: Position) -> Option<&Entry> {
        self.pending
            .get(position.checked_sub(self.committed.position + 1)? as usize)
            .map(Arc::as_ref)
    }

    /// The last committed position, and the entries after it.
    pub(super) fn pending(&self) -> (Position, &[Arc<Entry>]) {
        (self.committed.position, &self.pending)
    }

    /// The log once what is pending has been committed.
    pub(super) fn renew(&mut self, transaction: &ReadTransaction) -> Result<(), LogError> {
        *self = Self { appended_after: self.appended_after, ..Self::of(transaction, None)? };
        Ok(())
    }

    pub(super) fn push(&mut self, entry: Arc<Entry>) {
        self.appended_after.get_or_insert(self.committed.position);
        self.pending.push(entry);
    }

    pub(super) fn stream_ends(&self) -> Result<(u64, u64), LogError> {
        let Some(tables) = &self.tables else { return Ok((0, 0)) };
        Ok((PAYLOADS.end(&tables.payloads)?, ATTACHMENTS.end(&tables.attachments)?))
    }
}
