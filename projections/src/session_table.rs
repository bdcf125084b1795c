//! Tables with a row for each session, which a long session writes a chapter at a time.

use std::marker::PhantomData;

use ratchet_events::{Key, codec};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::session::Session;
use crate::views::decode;
use crate::{Result, Views};

/// How the rows of a long session's chapters make the session's one row.
pub trait Join {
    /// Chapters come in no order that means anything.
    fn join(&mut self, other: Self);

    /// Works out what depends on the whole session, once all of it is here: before a short
    /// session's row is stored, and after a long one's chapters are joined.
    fn settle(&mut self) {}
}

impl<T> Join for Vec<T> {
    fn join(&mut self, other: Self) {
        self.extend(other);
    }
}

/// Rows under a group of the projection's choosing, such as a project or a day, and a session.
pub struct SessionTable<V> {
    name: &'static str,
    row: PhantomData<fn() -> V>,
}

/// The rows that one projection derives from one session, or from one chapter of it.
pub struct Rows {
    is_whole: bool,
    pub(crate) all: Vec<Row>,
}

pub(crate) struct Row {
    pub table: &'static str,
    pub group: String,
    pub value: Vec<u8>,
}

impl Rows {
    pub(crate) fn of(session: &Session) -> Self {
        Self { is_whole: session.is_whole, all: Vec::new() }
    }

    pub fn put<V: Join + Serialize>(
        &mut self,
        table: &SessionTable<V>,
        group: impl Into<String>,
        mut row: V,
    ) {
        if self.is_whole {
            row.settle();
        }
        self.all.push(Row { table: table.name, group: group.into(), value: codec::encode(&row) });
    }
}

pub(crate) fn row_key(group: &str, session: Key, chapter: Option<Key>) -> Vec<u8> {
    codec::encode(&(group, session, chapter))
}

impl<V: Join + DeserializeOwned> SessionTable<V> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, row: PhantomData }
    }

    pub fn get(&self, views: &Views, group: &str, session: Key) -> Result<Option<V>> {
        let mut found = None;
        self.scan(views, &codec::encode(&(group, session)), |_| true, |_, row| found = Some(row))?;
        Ok(found)
    }

    /// The rows of a group. Unlike [`SessionTable::each`], it leaves the views to other threads
    /// while it decodes.
    pub fn all(&self, views: &Views, group: &str) -> Result<Vec<(Key, V)>> {
        let mut rows = Vec::new();
        let mut joining = Joining::new(|session, row| rows.push((session, row)));
        for (key, value) in views.copy(self.name, &codec::encode(group))? {
            joining.take(&key, &value, |_| true)?;
        }
        joining.finish();
        Ok(rows)
    }

    /// Visits the rows of a group without holding them. `visit` must not use the views.
    pub fn each(&self, views: &Views, group: &str, visit: impl FnMut(Key, V)) -> Result<()> {
        self.each_wanted(views, group, |_| true, visit)
    }

    /// [`SessionTable::each`], decoding only the rows of wanted sessions.
    pub fn each_wanted(
        &self,
        views: &Views,
        group: &str,
        wanted: impl Fn(Key) -> bool,
        visit: impl FnMut(Key, V),
    ) -> Result<()> {
        self.scan(views, &codec::encode(group), wanted, visit)
    }

    /// [`SessionTable::each`] for every group.
    pub fn each_anywhere(&self, views: &Views, visit: impl FnMut(Key, V)) -> Result<()> {
        self.scan(views, &[], |_| true, visit)
    }

    fn scan(
        &self,
        views: &Views,
        prefix: &[u8],
        wanted: impl Fn(Key) -> bool,
        visit: impl FnMut(Key, V),
    ) -> Result<()> {
        let mut joining = Joining::new(visit);
        views.scan(self.name, prefix, |key, value| joining.take(key, value, &wanted))?;
        joining.finish();
        Ok(())
    }
}

/// Takes stored rows in the order of their keys, where a session's chapters are next to each other.
struct Joining<V, F> {
    /// The group and session whose chapters are being joined.
    open: Option<(String, Key, V)>,
    visit: F,
}

impl<V: Join + DeserializeOwned, F: FnMut(Key, V)> Joining<V, F> {
    fn new(visit: F) -> Self {
        Self { open: None, visit }
    }

    fn take(&mut self, key: &[u8], value: &[u8], wanted: impl Fn(Key) -> bool) -> Result<()> {
        let (group, session, chapter): (&str, Key, Option<Key>) = decode(key)?;
        if !wanted(session) {
            return Ok(());
        }
        let row = decode(value)?;
        match &mut self.open {
            Some((open_group, open, joined)) if (&**open_group, *open) == (group, session) => {
                joined.join(row)
            }
            _ => {
                self.close();
                match chapter {
                    Some(_) => self.open = Some((group.to_owned(), session, row)),
                    None => (self.visit)(session, row),
                }
            }
        }
        Ok(())
    }

    fn close(&mut self) {
        if let Some((_, session, mut joined)) = self.open.take() {
            joined.settle();
            (self.visit)(session, joined);
        }
    }

    fn finish(mut self) {
        self.close();
    }
}
