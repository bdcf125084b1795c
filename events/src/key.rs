//! Short, stable digests: the natural keys that facts merge on.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// 64 bits of XXH3. Equal input gives the same key on every machine and in every release.
///
/// A key tells things apart and vouches for nothing; what must be trusted is hashed with blake3.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub struct Key([u8; 8]);

impl Key {
    /// The key of one byte string.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        xxh3_64(bytes.as_ref()).into()
    }

    /// The key of several byte strings; `["ab", "c"]` and `["a", "bc"]` differ.
    pub fn of_parts(parts: &[&[u8]]) -> Self {
        parts
            .iter()
            .fold(1, |seed, part| xxh3_64_with_seed(part, xxh3_64(&u64::to_le_bytes(seed))))
            .into()
    }

    /// The start of a blake3 hash.
    pub fn from_hash(hash: [u8; 32]) -> Self {
        Self(std::array::from_fn(|index| hash[index]))
    }

    /// The start of the blake3 hash of these bytes.
    pub fn of_content(bytes: &[u8]) -> Self {
        Self::from_hash(blake3::hash(bytes).into())
    }

    pub fn from_bytes(bytes: [u8; 8]) -> Self {
        Self(bytes)
    }

    pub fn as_bytes(&self) -> &[u8; 8] {
        &self.0
    }
}

impl From<u64> for Key {
    fn from(number: u64) -> Self {
        Self(number.to_be_bytes())
    }
}

impl From<Key> for u64 {
    fn from(key: Key) -> Self {
        Self::from_be_bytes(key.0)
    }
}

/// The order of the bytes, in one comparison: merging is mostly sorting keys.
impl Ord for Key {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        u64::from_be_bytes(self.0).cmp(&u64::from_be_bytes(other.0))
    }
}

impl PartialOrd for Key {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", u64::from(*self))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
