//! Short, stable digests: the natural keys that facts merge on.

use std::fmt;

use serde::{Deserialize, Serialize};

/// 64 bits of blake3. Equal input gives the same key on every machine and in every release.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key([u8; 8]);

impl Key {
    /// The key of one byte string.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::from_hash(blake3::hash(bytes.as_ref()).into())
    }

    /// The key of several byte strings; `["ab", "c"]` and `["a", "bc"]` differ.
    pub fn of_parts(parts: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u32).to_le_bytes()).update(part);
        }
        Self::from_hash(hasher.finalize().into())
    }

    /// The key of the bytes that have this blake3 hash.
    pub fn from_hash(hash: [u8; 32]) -> Self {
        Self(std::array::from_fn(|index| hash[index]))
    }

    pub fn from_bytes(bytes: [u8; 8]) -> Self {
        Self(bytes)
    }

    pub fn as_bytes(&self) -> &[u8; 8] {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", u64::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
