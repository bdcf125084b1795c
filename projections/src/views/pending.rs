//! A write transaction that gathers changes, and hands them to redb a table at a time in key order.
//!
//! Folds change the same rows again and again, all over a dozen tables. Row by row, most of their
//! time would go to opening tables and to pages that the cache has just dropped.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use redb::{ReadableTable, WriteTransaction};

use super::{Bytes, definition};
use crate::{Error, Result, parallel};

const MAX_WAITING_BYTES: usize = 12 << 20;
/// Less than this is not worth sharing between threads.
const SHARED_BYTES: usize = 1 << 20;
/// About what a change takes in memory besides its key and value.
const CHANGE_BYTES: usize = 96;

/// By key. `None` removes the row.
type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;
type Rows<'t> = redb::Table<'t, Bytes, Bytes>;

pub(super) struct Pending {
    transaction: WriteTransaction,
    /// redb opens a table only once at a time, so whoever holds its changes may. Others go on.
    tables: Mutex<HashMap<String, Arc<Mutex<Changes>>>>,
    bytes: AtomicUsize,
}

impl Pending {
    pub fn new(transaction: WriteTransaction) -> Self {
        Self { transaction, tables: Mutex::default(), bytes: AtomicUsize::new(0) }
    }

    pub fn write(&self, table: &str, key: &[u8], value: Option<Vec<u8>>) -> Result<()> {
        let waiting = self.bytes.fetch_add(weight(key, &value), Relaxed);
        if let Some(replaced) = self.hold(table, |changes| changes.insert(key.to_owned(), value)) {
            self.bytes.fetch_sub(weight(key, &replaced), Relaxed);
        }
        if waiting > MAX_WAITING_BYTES {
            // Every writer comes here and takes the tables that no other has.
            for (table, changes) in self.all() {
                changes
                    .try_lock()
                    .map_or(Ok(()), |mut changes| self.flush(&table, &mut changes))?;
            }
        }
        Ok(())
    }

    pub fn get(&self, table: &str, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.hold(table, |changes| match changes.get(key) {
            Some(change) => Ok(change.clone()),
            None => {
                let rows = self.open(table)?;
                Ok(rows.get(key).map_err(Error::views)?.map(|value| value.value().to_vec()))
            }
        })
    }

    /// Runs `read` on the table, once it has every change.
    pub fn read<T>(&self, table: &str, read: impl FnOnce(&Rows) -> Result<T>) -> Result<T> {
        self.hold(table, |changes| {
            self.flush(table, changes)?;
            read(&self.open(table)?)
        })
    }

    /// The transaction, once it has every change. No other thread may be at work.
    pub fn whole(&self) -> Result<&WriteTransaction> {
        let flush = |(table, _): &(String, _)| self.hold(table, |it| self.flush(table, it));
        match self.bytes.load(Relaxed) < SHARED_BYTES {
            true => self.all().iter().try_for_each(flush)?,
            false => parallel::in_order(&self.all(), flush).into_iter().collect::<Result<()>>()?,
        }
        Ok(&self.transaction)
    }

    pub fn commit(self) -> Result<()> {
        self.whole()?;
        self.transaction.commit().map_err(Error::views)
    }

    fn hold<T>(&self, table: &str, work: impl FnOnce(&mut Changes) -> T) -> T {
        let mut tables = self.tables.lock().unwrap_or_else(PoisonError::into_inner);
        let known = tables.get(table).cloned();
        let changes = known.unwrap_or_else(|| tables.entry(table.to_owned()).or_default().clone());
        drop(tables);
        work(&mut changes.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn all(&self) -> Vec<(String, Arc<Mutex<Changes>>)> {
        self.tables.lock().unwrap_or_else(PoisonError::into_inner).clone().into_iter().collect()
    }

    fn open(&self, table: &str) -> Result<Rows<'_>> {
        self.transaction.open_table(definition(table)).map_err(Error::views)
    }

    fn flush(&self, table: &str, changes: &mut Changes) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        self.bytes.fetch_sub(changes.iter().map(|(key, value)| weight(key, value)).sum(), Relaxed);
        let mut rows = self.open(table)?;
        for (key, value) in std::mem::take(changes) {
            match value {
                Some(value) => rows.insert(key.as_slice(), value.as_slice()),
                None => rows.remove(key.as_slice()),
            }
            .map_err(Error::views)?;
        }
        Ok(())
    }
}

fn weight(key: &[u8], value: &Option<Vec<u8>>) -> usize {
    CHANGE_BYTES + key.len() + value.as_ref().map_or(0, Vec::capacity)
}
