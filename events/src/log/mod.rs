//! The append-only log. There is no way to change or remove an event.
//!
//! Each event has a [`Header`] in an index table and its bytes in a [`Stream`]. Headers form a
//! blake3 chain, which is checked whenever another process's event is read.

mod header;
mod snapshot;
mod stream;
mod survey;

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use redb::{Database, ReadableDatabase, TableDefinition};

use self::header::Header;
pub use self::header::{ChainHash, Head};
use self::snapshot::Entry;
pub use self::snapshot::{Recorded, Snapshot};
use self::stream::{ATTACHMENTS, PAYLOADS};
pub use self::survey::{Mending, Survey};
use crate::archive::Forgotten;
use crate::time::Millis;
use crate::{Event, Key, codec, database, packed};

/// An event's place in the log, from 1. Position 0 is the empty log.
pub type Position = u64;

const INDEX: TableDefinition<Position, &[u8]> = TableDefinition::new("index");
/// The newest version of each kind in the log, and of the layout itself under [`LAYOUT_KIND`].
const FORMATS: TableDefinition<u16, u16> = TableDefinition::new("formats");
const LAYOUT_KIND: u16 = 0;
const LAYOUT_VERSION: u16 = 1;

/// Appends are committed at the latest when this much is waiting.
const MAX_PENDING_BYTES: usize = 8 << 20;

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("event {position} is damaged: {cause}")]
    Damaged { position: Position, cause: String },
    #[error("the log was written by a newer version of ratchet")]
    Newer,
    #[error(transparent)]
    Storage(redb::Error),
}

impl LogError {
    /// The file's contents are at fault, and not the disk or the permissions.
    pub fn is_damage(&self) -> bool {
        match self {
            Self::Storage(error) => database::is_damage(error),
            other => matches!(other, Self::Damaged { .. }),
        }
    }
}

impl<E: Into<redb::Error>> From<E> for LogError {
    fn from(error: E) -> Self {
        match database::cause(error) {
            error if database::is_newer(&error) => Self::Newer,
            error => Self::Storage(error),
        }
    }
}

fn damaged(position: Position, cause: impl std::fmt::Display) -> LogError {
    LogError::Damaged { position, cause: cause.to_string() }
}

/// The writing end. Only one process may hold it at a time; the caller sees to that.
pub struct Log {
    /// Includes what is appended but not committed.
    snapshot: Snapshot,
    payloads_end: u64,
    attachments_end: u64,
    pending_bytes: usize,
    database: Database,
    /// Kept to make room in before each commit, since the one before may have trimmed it.
    file: Option<File>,
}

impl Log {
    /// Opens the log, or creates an empty one.
    pub fn open(path: &Path) -> Result<Self, LogError> {
        match Snapshot::open(path) {
            // A writable open changes the file, which a newer version's log must be spared.
            Err(LogError::Newer) => Err(LogError::Newer),
            // redb would take it for a new file, and nobody would learn that the events are gone.
            _ if path.metadata().is_ok_and(|file| file.len() == 0) => {
                Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the file was emptied").into())
            }
            _ => {
                let file = database::create(path)?;
                Ok(Self { file: Some(file.try_clone()?), ..Self::over(database::over(file)?)? })
            }
        }
    }

    /// The log in a database that is open already, such as one on a simulated disk.
    pub fn over(database: Database) -> Result<Self, LogError> {
        let snapshot = Snapshot::of(&database.begin_read()?, None)?;
        let (payloads_end, attachments_end) = snapshot.stream_ends()?;
        Ok(Self { snapshot, payloads_end, attachments_end, pending_bytes: 0, database, file: None })
    }

    /// Everything appended so far. A clone of it does not see later appends.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// The event is durable after the next [`Log::commit`].
    pub fn append(&mut self, at: Millis, event: impl Into<Event>) -> Result<Position, LogError> {
        self.append_with(at, event, Vec::new())
    }

    /// Appends an event with bulk bytes that are read only on request.
    pub fn append_with(
        &mut self,
        at: Millis,
        event: impl Into<Event>,
        attachment: Vec<u8>,
    ) -> Result<Position, LogError> {
        let (format, payload) = event.into().encode();
        let previous = self.snapshot.head();
        let mut header = Header {
            format,
            at,
            payload: (self.payloads_end, packed::len(&payload)),
            attachment: (!attachment.is_empty())
                .then(|| (self.attachments_end, packed::len(&attachment), Key::of(&attachment))),
            hash: previous.hash,
        };
        header.hash = header.link(previous, &payload);
        self.payloads_end += payload.len() as u64;
        self.attachments_end += attachment.len() as u64;
        self.pending_bytes += payload.len() + attachment.len();
        self.snapshot.push(Arc::new(Entry { header, payload, attachment }));
        if self.pending_bytes >= MAX_PENDING_BYTES {
            self.commit()?;
        }
        Ok(previous.position + 1)
    }

    /// Appends it twice, since losing it to a flipped byte would let everything be captured again.
    pub fn append_tombstone(&mut self, at: Millis, tombstone: &Forgotten) -> Result<(), LogError> {
        (0..2).try_for_each(|_| self.append(at, tombstone.clone()).map(drop))
    }

    /// Makes every append durable: all of them, or after a crash none.
    pub fn commit(&mut self) -> Result<(), LogError> {
        let (committed, pending) = self.snapshot.pending();
        if pending.is_empty() {
            return Ok(());
        }
        self.file.iter().try_for_each(database::make_room)?;
        let transaction = self.database.begin_write()?;
        {
            let (mut index, mut formats) =
                (transaction.open_table(INDEX)?, transaction.open_table(FORMATS)?);
            formats.insert(LAYOUT_KIND, LAYOUT_VERSION)?;
            for (entry, position) in pending.iter().zip(committed + 1..) {
                index.insert(position, codec::encode(&entry.header).as_slice())?;
                formats.insert(entry.header.format.kind, entry.header.format.version)?;
            }
            PAYLOADS.extend(&transaction, pending.iter().map(|entry| entry.payload.as_slice()))?;
            ATTACHMENTS
                .extend(&transaction, pending.iter().map(|entry| entry.attachment.as_slice()))?;
        }
        transaction.commit()?;
        self.snapshot.renew(&self.database.begin_read()?)?;
        self.pending_bytes = 0;
        Ok(())
    }

    /// Commits, and reports the errors that dropping would hide.
    pub fn close(mut self) -> Result<(), LogError> {
        self.commit()?;
        drop(self.snapshot);
        Ok(self.database.close()?)
    }
}
