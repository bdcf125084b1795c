//! Opens another program's SQLite database without waiting for it, and without creating or
//! changing any file beside it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::Stop;
use crate::pipeline::stamps::{Stamp, beside};

/// The header's byte that says whether the database is in WAL mode, and what it then holds.
const WAL_MODE: (usize, u8) = (19, 2);

/// One read transaction.
pub(super) struct View {
    pub connection: Connection,
    /// The file as it was found, if no lock keeps a writer from changing it under us.
    unlocked: Option<(PathBuf, Stamp)>,
}

impl View {
    /// `None` for a database that nothing has been written to.
    pub fn open(path: &Path) -> Result<Option<Self>, Stop> {
        let path = path.canonicalize()?;
        let (found, mut header) = (Stamp::of_database(&path, &fs::metadata(&path)?), Vec::new());
        File::open(&path)?.take(100).read_to_end(&mut header)?;
        if header.is_empty() {
            return Ok(None);
        }
        // Left to itself, even a read-only connection creates `-wal` and `-shm` and writes to the latter.
        let (parameters, locked) = match ["-wal", "-shm"].map(|end| beside(&path, end).exists()) {
            [true, true] => ("readonly_shm=1", true),
            // A copy, or what a crash left. Without locks, the log is indexed in our own memory.
            [true, false] => ("vfs=unix-none", false),
            [false, _] if header.get(WAL_MODE.0) == Some(&WAL_MODE.1) => ("immutable=1", false),
            [false, _] => ("mode=ro", true),
        };
        let name = percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(format!("file:{name}?{parameters}"), flags)?;
        connection.busy_timeout(Duration::ZERO)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        if !locked {
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        }
        connection.execute_batch("BEGIN")?;
        Ok(Some(Self { connection, unlocked: (!locked).then_some((path, found)) }))
    }

    /// Fails if what was read so far may be a mix of two states.
    pub fn check_consistent(&self) -> io::Result<()> {
        match &self.unlocked {
            Some((path, found)) if Stamp::of_database(path, &fs::metadata(path)?) != *found => {
                Err(io::Error::other("its owner opened it while it was being read"))
            }
            _ => Ok(()),
        }
    }

    /// A view of that name does not count: it could show any other table.
    pub fn has_table(&self, name: &str) -> rusqlite::Result<bool> {
        let query = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?1";
        self.connection.prepare(query)?.exists([name])
    }
}

impl From<rusqlite::Error> for Stop {
    fn from(error: rusqlite::Error) -> Self {
        Self::Unreadable(io::Error::other(error.to_string()))
    }
}
