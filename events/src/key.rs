//! Short, stable digests: the natural keys that facts merge on.

use std::fmt;

use serde::{Deserialize, Serialize};

/// 64 bits of blake3. Equal input gives the same key on every machine and in every release.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key([u8; 8]);

impl Key {
    /// The key of one byte string.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::from(blake3::hash(bytes.as_ref()))
    }

    /// The key of several byte strings; `["ab", "c"]` and `["a", "bc"]` differ.
    pub fn of_parts(parts: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u32).to_le_bytes()).update(part);
        }
        Self::from(hasher.finalize())
    }

    pub fn as_bytes(&self) -> &[u8; 8] {
        &self.0
    }
}

impl From<blake3::Hash> for Key {
    fn from(hash: blake3::Hash) -> Self {
        Self(std::array::from_fn(|index| hash.as_bytes()[index]))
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
