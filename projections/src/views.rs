//! Typed tables over one transaction of `views.redb`.

mod pending;

use std::collections::BTreeMap;
use std::marker::PhantomData;

use ratchet_events::codec;
use redb::{
    Database, ReadOnlyDatabase, ReadTransaction, ReadableDatabase, ReadableTable, TableDefinition,
    TableError, TableHandle,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::pending::Pending;
use crate::{Error, Result};

type Bytes = &'static [u8];

/// A table named `owner/purpose`. Rebuilding a projection drops the tables that it owns.
pub struct Table<K, V> {
    pub(crate) name: &'static str,
    types: PhantomData<fn() -> (K, V)>,
}

impl<K, V> Table<K, V> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, types: PhantomData }
    }
}

/// What one command sees of the views, and for a writer what it has changed. Shareable between threads.
pub struct Views {
    transaction: Transaction,
    /// Owners whose tables were written by another version, and read as empty.
    hidden: Vec<&'static str>,
}

enum Transaction {
    None,
    Read(
        ReadTransaction,
        #[expect(dead_code, reason = "it must outlive the transaction")] ReadOnlyDatabase,
    ),
    Write(Box<Pending>, Database),
}

/// Runs `$body` on the named table of either kind of transaction, or gives `$absent`.
macro_rules! reading {
    ($views:expr, $name:expr, $absent:expr, |$table:ident| $body:expr) => {
        match &$views.transaction {
            _ if $views.hidden.contains(&owner($name)) => $absent,
            Transaction::None => $absent,
            Transaction::Read(transaction, _) => match transaction.open_table(definition($name)) {
                Err(TableError::TableDoesNotExist(_)) => $absent,
                opened => {
                    let $table = opened.map_err(Error::views)?;
                    $body
                }
            },
            Transaction::Write(pending, _) => pending.read($name, |$table| Ok($body))?,
        }
    };
}

impl Views {
    /// Views that hold nothing, for a reader that arrives before the first writer is done.
    pub fn empty() -> Self {
        Self { transaction: Transaction::None, hidden: Vec::new() }
    }

    /// Never writes and never waits.
    pub fn open_read_only(path: &std::path::Path) -> Result<Self> {
        let database = ratchet_events::database::open_read_only(path).map_err(Error::views)?;
        let transaction = Transaction::Read(database.begin_read().map_err(Error::views)?, database);
        let mut views = Self { transaction, hidden: Vec::new() };
        views.hidden = crate::runner::outdated(&views)?;
        Ok(views)
    }

    /// Nothing changes in the file until [`Views::commit`].
    pub fn open_writable(path: &std::path::Path) -> Result<Self> {
        Self::over(ratchet_events::database::open_writable(path).map_err(Error::views)?)
    }

    /// Views in a file that has no name, and goes with them.
    pub fn in_scratch(file: std::fs::File) -> Result<Self> {
        Self::over(ratchet_events::database::over(file).map_err(Error::views)?)
    }

    pub fn over(database: Database) -> Result<Self> {
        let transaction = Box::new(Pending::new(database.begin_write().map_err(Error::views)?));
        Ok(Self { transaction: Transaction::Write(transaction, database), hidden: Vec::new() })
    }

    pub fn commit(self) -> Result<()> {
        let Transaction::Write(transaction, database) = self.transaction else { return Ok(()) };
        transaction.commit()?;
        database.close().map_err(Error::views)
    }

    pub fn get<K: Serialize, V: DeserializeOwned>(
        &self,
        table: &Table<K, V>,
        key: &K,
    ) -> Result<Option<V>> {
        let key = codec::encode(key);
        let value = match self.transaction {
            Transaction::Write(..) => self.writer().get(table.name, &key)?,
            _ => reading!(self, table.name, None, |rows| {
                rows.get(key.as_slice()).map_err(Error::views)?.map(|value| value.value().to_vec())
            }),
        };
        value.map(|value| decode(&value)).transpose()
    }

    /// Every row, in an order that is stable but not that of `K`.
    pub fn all<K: DeserializeOwned, V: DeserializeOwned>(
        &self,
        table: &Table<K, V>,
    ) -> Result<Vec<(K, V)>> {
        let mut rows = Vec::new();
        self.each(table, |key, value| rows.push((key, value)))?;
        Ok(rows)
    }

    /// Like [`Views::all`] without holding the rows. `visit` must not use these views.
    pub fn each<K: DeserializeOwned, V: DeserializeOwned>(
        &self,
        table: &Table<K, V>,
        mut visit: impl FnMut(K, V),
    ) -> Result<()> {
        self.scan(table.name, &[], |key, value| {
            visit(decode(key)?, decode(value)?);
            Ok(())
        })
    }

    /// The rows whose key starts with `first`, each with the rest of its key.
    pub fn under<A: Serialize, B: DeserializeOwned, V: DeserializeOwned>(
        &self,
        table: &Table<(A, B), V>,
        first: &A,
    ) -> Result<Vec<(B, V)>> {
        let prefix = codec::encode(first);
        let decoded =
            |(key, value): (Vec<u8>, Vec<u8>)| Ok((decode(&key[prefix.len()..])?, decode(&value)?));
        self.copy(table.name, &prefix)?.into_iter().map(decoded).collect()
    }

    pub fn put<K: Serialize, V: Serialize>(
        &self,
        table: &Table<K, V>,
        key: &K,
        value: &V,
    ) -> Result<()> {
        self.write(table.name, &codec::encode(key), Some(codec::encode(value)))
    }

    pub fn remove<K: Serialize, V>(&self, table: &Table<K, V>, key: &K) -> Result<()> {
        self.write(table.name, &codec::encode(key), None)
    }

    /// Puts the row, or removes it if there is none: how a summary keeps up with its group.
    pub fn set<K: Serialize, V: Serialize>(
        &self,
        table: &Table<K, V>,
        key: &K,
        value: Option<&V>,
    ) -> Result<()> {
        self.write(table.name, &codec::encode(key), value.map(codec::encode))
    }

    pub fn update<K: Serialize, V: Default + Serialize + DeserializeOwned>(
        &self,
        table: &Table<K, V>,
        key: &K,
        change: impl FnOnce(&mut V),
    ) -> Result<()> {
        let mut value = self.get(table, key)?.unwrap_or_default();
        change(&mut value);
        self.put(table, key, &value)
    }

    /// Keeps what would take long to work out again, if these views can be written to.
    pub(crate) fn remember<K: Serialize, V: Serialize>(
        &self,
        table: &Table<K, V>,
        key: &K,
        value: &V,
    ) -> Result<()> {
        match self.transaction {
            Transaction::Write(..) => self.put(table, key, value),
            _ => Ok(()),
        }
    }

    pub(crate) fn remembered<K: Serialize, V: Serialize + DeserializeOwned>(
        &self,
        table: &Table<K, V>,
        key: &K,
        work_out: impl FnOnce() -> Result<V>,
    ) -> Result<V> {
        if let Some(known) = self.get(table, key)? {
            return Ok(known);
        }
        let value = work_out()?;
        self.remember(table, key, &value).map(|()| value)
    }

    pub(crate) fn write(&self, name: &str, key: &[u8], value: Option<Vec<u8>>) -> Result<()> {
        self.writer().write(name, key, value)
    }

    pub(crate) fn drop_tables(&self, of_owner: impl Fn(&str) -> bool) -> Result<()> {
        for name in self.table_names()?.iter().filter(|name| of_owner(owner(name))) {
            self.writer().whole()?.delete_table(definition(name)).map_err(Error::views)?;
        }
        Ok(())
    }

    /// A digest of each table that has rows and whose owner is accepted.
    pub(crate) fn digests(&self, of_owner: impl Fn(&str) -> bool) -> Result<BTreeMap<String, u64>> {
        let mut digests = BTreeMap::new();
        for name in self.table_names()?.into_iter().filter(|name| of_owner(owner(name))) {
            let mut digest = None;
            self.scan(&name, &[], |key, value| {
                digest = Some(xxh3_64_with_seed(
                    value,
                    xxh3_64_with_seed(key, digest.unwrap_or_default()),
                ));
                Ok(())
            })?;
            digests.extend(digest.map(|digest| (name, digest)));
        }
        Ok(digests)
    }

    fn table_names(&self) -> Result<Vec<String>> {
        let name = |table: redb::UntypedTableHandle| table.name().to_owned();
        match &self.transaction {
            Transaction::None => Ok(Vec::new()),
            Transaction::Read(transaction, _) => {
                Ok(transaction.list_tables().map_err(Error::views)?.map(name).collect())
            }
            Transaction::Write(..) => {
                Ok(self.writer().whole()?.list_tables().map_err(Error::views)?.map(name).collect())
            }
        }
    }

    /// The keys and values under a prefix, to decode once the transaction is free for other threads.
    pub(crate) fn copy(&self, name: &str, prefix: &[u8]) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let mut rows = Vec::new();
        self.scan(name, prefix, |key, value| {
            rows.push((key.to_vec(), value.to_vec()));
            Ok(())
        })?;
        Ok(rows)
    }

    pub(crate) fn scan(
        &self,
        name: &str,
        prefix: &[u8],
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        reading!(self, name, (), |rows| {
            for row in rows.range(prefix..).map_err(Error::views)? {
                let (key, value) = row.map_err(Error::views)?;
                if !key.value().starts_with(prefix) {
                    break;
                }
                visit(key.value(), value.value())?;
            }
        });
        Ok(())
    }

    fn writer(&self) -> &Pending {
        match &self.transaction {
            Transaction::Write(pending, _) => pending,
            _ => unreachable!("only a store's writer folds events"),
        }
    }
}

fn definition(name: &str) -> TableDefinition<'_, Bytes, Bytes> {
    TableDefinition::new(name)
}

fn owner(table_name: &str) -> &str {
    table_name.split_once('/').map_or(table_name, |(owner, _)| owner)
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    codec::decode(bytes).map_err(|error| Error::DamagedViews(error.to_string()))
}
