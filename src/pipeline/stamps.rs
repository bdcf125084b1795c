//! What each source looked like when it was last captured, so that an unchanged one costs one `stat`.
//!
//! Stamps are a cache and no projection: without them, every file is compared with the log by hash.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use ratchet_projections::{Table, Views};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::Result;

/// By the digest of the path, in shards so that neither reading all nor changing one is slow.
const STAMPS: Table<u8, Vec<(u64, Stamp)>> = Table::new("cache/stamps");
const SHARDS: u64 = 32;

/// File times move in ticks. A second write within the tick of a fresh one would go unseen.
const TICK: Duration = Duration::from_millis(10);
/// A commit is written to the `-wal` file, then synced, and only then can it be seen.
const COMMIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    inode: u64,
    /// The change time is there because some rewrites put the modification time back.
    times: u64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let times =
            [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()];
        Self {
            size: metadata.len(),
            inode: metadata.ino(),
            times: xxh3_64(times.map(i64::to_le_bytes).as_flattened()),
        }
    }

    /// `None` for a file that changed so recently that its stamp cannot be trusted yet.
    pub fn settled(metadata: &Metadata) -> Option<Self> {
        let changed = Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32);
        let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
        (now.abs_diff(changed) > TICK).then(|| Self::of(metadata))
    }

    /// A database in WAL mode changes without its main file doing so. The change time of the `-wal`
    /// file is left out, since SQLite sets its owner whenever root reads it.
    pub fn of_database(path: &Path, metadata: &Metadata) -> Self {
        let main = Self::of(metadata);
        let Ok(log) = write_ahead_log(path) else { return main };
        let marks = [main.times, log.len(), log.mtime() as u64, log.mtime_nsec() as u64];
        Self { times: xxh3_64(marks.map(u64::to_le_bytes).as_flattened()), ..main }
    }

    /// As [`Stamp::settled`].
    pub fn of_settled_database(path: &Path) -> io::Result<Option<Self>> {
        let metadata = path.metadata()?;
        let stamp = Self::of_database(path, &metadata);
        let age = write_ahead_log(path).and_then(|log| log.modified()).map(|at| at.elapsed());
        let committing = matches!(age, Ok(Ok(age)) if age < COMMIT);
        Ok(Self::settled(&metadata).filter(|_| !committing).map(|_| stamp))
    }

    /// How much the same file has grown since `earlier`; `None` if it did not, or is another file.
    pub fn growth_since(&self, earlier: &Self) -> Option<u64> {
        self.size
            .checked_sub(earlier.size)
            .filter(|&growth| growth > 0 && self.inode == earlier.inode)
    }
}

/// One of the files that SQLite keeps beside a database.
pub fn beside(database: &Path, ending: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn write_ahead_log(database: &Path) -> io::Result<Metadata> {
    match database.is_symlink() {
        true => beside(&database.canonicalize()?, "-wal").metadata(),
        false => beside(database, "-wal").metadata(),
    }
}

pub struct Stamps(HashMap<u64, Stamp>);

impl Stamps {
    pub fn load(views: &Views) -> Result<Self> {
        let mut stamps = HashMap::default();
        views.each(&STAMPS, |_, shard| {
            stamps.reserve(if stamps.is_empty() { shard.len() * SHARDS as usize } else { 0 });
            stamps.extend(shard);
        })?;
        Ok(Self(stamps))
    }

    pub fn get(&self, harness: &str, path: &Path) -> Option<Stamp> {
        self.0.get(&digest(harness, path)).copied()
    }
}

/// Takes each stamp with its [`digest`].
pub fn record(views: &Views, stamps: Vec<(u64, Stamp)>) -> Result<()> {
    let mut shards: BTreeMap<u8, HashMap<u64, Stamp>> = BTreeMap::new();
    for (digest, stamp) in stamps {
        shards.entry((digest % SHARDS) as u8).or_default().insert(digest, stamp);
    }
    for (shard, changed) in shards {
        views.update(&STAMPS, &shard, |stamps| {
            stamps.retain(|(digest, _)| !changed.contains_key(digest));
            stamps.extend(changed);
        })?;
    }
    Ok(())
}

/// The harness is part of it, since the config may give a folder to another.
pub fn digest(harness: &str, path: &Path) -> u64 {
    xxh3_64(path.as_os_str().as_bytes()) ^ xxh3_64(harness.as_bytes())
}

/// For a log that was rewritten from another, and has all that it is to have of each source.
pub fn copy_stamps(from: &Views, to: &Views) -> Result<()> {
    record(to, Stamps::load(from)?.0.into_iter().collect())
}
