//! What passes between stores, and what a store was told to forget.

use serde::{Deserialize, Serialize};

use crate::Key;
use crate::verdict::{Shape, ShapeCounts};

/// What this store's own work is listed under from now on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MachineNamed {
    pub name: String,
}

/// Another store's content was appended just before this.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merged {
    pub from: String,
    /// The sessions that each machine captured itself. `None` is this store's own machine.
    pub origins: Vec<(Option<String>, Vec<Key>)>,
}

/// The findings of another store. They replace the earlier ones under that name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingsImported {
    pub from: String,
    pub findings: Vec<SharedFinding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedFinding {
    pub shape: Shape,
    pub counts: ShapeCounts,
    pub contested: bool,
}

/// A tombstone: enough to know erased content when it turns up again, and none of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Forgotten {
    pub sessions: Digests,
    /// The sessions that stay, and held copies.
    pub kin: Digests,
    /// The natural keys of what was said and done.
    pub records: Digests,
    /// The strings in those records.
    pub texts: Digests,
    /// The folders, fixes and tasks that went with them.
    pub statements: Digests,
}

impl Forgotten {
    pub fn absorb(&mut self, other: &Self) {
        self.sessions.extend(other.sessions.iter());
        self.kin.extend(other.kin.iter());
        self.records.extend(other.records.iter());
        self.texts.extend(other.texts.iter());
        self.statements.extend(other.statements.iter());
    }
}

/// A set of keys, at eight bytes each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digests(Vec<Key>);

impl Digests {
    pub fn contains(&self, key: Key) -> bool {
        self.0.binary_search(&key).is_ok()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Key> {
        self.0.iter().copied()
    }
}

impl Extend<Key> for Digests {
    fn extend<I: IntoIterator<Item = Key>>(&mut self, keys: I) {
        self.0.extend(keys);
        self.0.sort();
        self.0.dedup();
    }
}

impl FromIterator<Key> for Digests {
    fn from_iter<I: IntoIterator<Item = Key>>(keys: I) -> Self {
        let mut digests = Self::default();
        digests.extend(keys);
        digests
    }
}
