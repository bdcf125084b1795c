//! The one way that ratchet opens a redb file, so that all processes agree on how it is shared.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use redb::backends::FileBackend;
use redb::{Builder, ConcurrencyMode, Database, ReadOnlyDatabase};

/// redb's default is 1 GiB a handle.
const CACHE_BYTES: usize = 8 << 20;

fn builder() -> Builder {
    let mut builder = Builder::new();
    builder.set_concurrency_mode(ConcurrencyMode::MultiWriter).set_cache_size(CACHE_BYTES);
    builder
}

/// Creates the file, owner-only, if it is missing, and repairs it if its last writer was killed.
pub fn open_writable(path: &Path) -> Result<Database, redb::Error> {
    let file = OpenOptions::new()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600)
        .open(path)?;
    Ok(builder().create_with_backend(FileBackend::new(file))?)
}

/// Never writes and never waits. After a writer was killed it fails until the next writable open.
pub fn open_read_only(path: &Path) -> Result<ReadOnlyDatabase, redb::Error> {
    Ok(builder().open_read_only(path)?)
}

/// The file's contents are at fault, and not the disk, the permissions or another process.
pub fn is_damage(error: &redb::Error) -> bool {
    use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    match error {
        redb::Error::Io(error) => {
            matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof)
        }
        redb::Error::LockProtocolMismatch
        | redb::Error::DatabaseAlreadyOpen
        | redb::Error::PreviousIo => false,
        _ => true,
    }
}
