//! A bounded memory, for readers that wait for records which may never come.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// A map that forgets its oldest entry once it holds `LIMIT`.
#[derive(Serialize, Deserialize)]
pub struct Recent<K, V, const LIMIT: usize = 64>(VecDeque<(K, V)>);

impl<K: PartialEq, V, const LIMIT: usize> Recent<K, V, LIMIT> {
    pub fn insert(&mut self, key: K, value: V) {
        self.remove(&key);
        if self.0.len() == LIMIT {
            self.0.pop_front();
        }
        self.0.push_back((key, value));
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.0.iter().rev().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.take(|known, _| known == key).map(|(_, value)| value)
    }

    /// Removes the newest entry that matches.
    pub fn take(&mut self, matches: impl Fn(&K, &V) -> bool) -> Option<(K, V)> {
        let index = self.0.iter().rposition(|(key, value)| matches(key, value))?;
        self.0.remove(index)
    }

    /// The oldest first.
    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.0.iter().map(|(key, _)| key)
    }

    /// The newest first.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.0.iter_mut().rev().map(|(_, value)| value)
    }

    /// Stores the value, and says whether it differs from the one before.
    pub fn changes(&mut self, key: K, value: V) -> bool
    where
        V: PartialEq,
    {
        let changed = self.get(&key) != Some(&value);
        if changed {
            self.insert(key, value);
        }
        changed
    }
}

impl<K, V, const LIMIT: usize> Default for Recent<K, V, LIMIT> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}
