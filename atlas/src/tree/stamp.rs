//! Tells that a file is unchanged without reading it.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, statat};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// How long after a write another one may still get the same time: a tick of the kernel's
/// coarse clock, or two seconds on a file system that keeps no fractions.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A digest of a file's size, inode and times. The change time is among them, and no program
/// can set that back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stamp {
    Absent,
    /// Written so lately that a further write might not show, so it vouches for nothing.
    Unsettled,
    Settled(u64),
}

impl Stamp {
    pub fn vouches_for(self, now: Self) -> bool {
        self == now && self != Self::Unsettled
    }
}

/// Must be made before the files or folders that it stamps are read.
pub struct Stamper {
    root: File,
    started: Duration,
}

impl Stamper {
    pub fn new(root: &Path) -> Result<Self> {
        let started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(Self { root: File::open(root).map_err(Error::at(root))?, started })
    }

    /// The stamp and the size in bytes.
    pub fn stamp(&self, path: &str) -> (Stamp, u64) {
        let path = if path.is_empty() { "." } else { path };
        let Ok(stat) = statat(&self.root, path, AtFlags::empty()) else {
            return (Stamp::Absent, 0);
        };
        let changed = Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32);
        let tick = if stat.st_ctime_nsec == 0 { COARSE_TICK } else { FINE_TICK };
        if changed + tick > self.started {
            return (Stamp::Unsettled, stat.st_size as u64);
        }
        let mut digest = DefaultHasher::new();
        (stat.st_size, stat.st_ino, stat.st_mtime, stat.st_mtime_nsec, changed).hash(&mut digest);
        (Stamp::Settled(digest.finish()), stat.st_size as u64)
    }
}
