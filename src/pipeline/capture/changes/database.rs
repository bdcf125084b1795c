//! Captures the new and changed rows of a harness's session tables, and nothing else of its database.

use std::path::Path;

use ratchet_events::Key;
use ratchet_projections::catalog;
use rusqlite::types::ValueRef;
use rusqlite::{OptionalExtension, Statement};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::sqlite::View;
use super::{Changes, Stop};
use crate::harness::{Lookup, Table};
use crate::pipeline::stamps::Stamp;
use crate::rewritten::rows::{self, Row};

/// The marks of each capture's rows. It only saves unpacking the capture to find them.
const MARKS: ratchet_projections::Table<(Key, u64), Vec<u64>> =
    ratchet_projections::Table::new("cache/marks");

pub(super) fn capture(
    path: &Path,
    tables: &[Table],
    changes: &mut Changes,
) -> Result<Option<Stamp>, Stop> {
    let settled = Stamp::of_settled_database(path)?;
    let Some(view) = View::open(path)? else { return Ok(settled) };
    let mut copier = Copier { view: &view, known: known_marks(changes)?, changes };
    for table in tables {
        if view.has_table(table.name)? {
            copier.table(table)?;
        }
    }
    copier.flush()?;
    Ok(settled)
}

/// Sorted: at eight bytes a row, this is all the memory that a large database takes.
fn known_marks(changes: &Changes) -> Result<Vec<u64>, Stop> {
    let &Changes { log, views, generation, ref pieces, .. } = changes;
    let mut known = Vec::new();
    let Some(generation) = generation else { return Ok(known) };
    for piece in pieces {
        if let Some(marks) = views.get(&MARKS, &(generation, piece.offset))? {
            known.extend(marks);
        } else if let Some(capture) = catalog::bytes_from(log, pieces, piece.offset).next() {
            let marks = rows::marks(&capture?);
            views.put(&MARKS, &(generation, piece.offset), &marks)?;
            known.extend(marks);
        }
    }
    known.sort_unstable();
    Ok(known)
}

struct Copier<'a, 'c> {
    view: &'a View,
    known: Vec<u64>,
    changes: &'a mut Changes<'c>,
}

impl Copier<'_, '_> {
    fn table(&mut self, &Table { name, watched, lookups }: &Table) -> Result<(), Stop> {
        let connection = &self.view.connection;
        let mut scan = connection.prepare(&format!("SELECT rowid, {watched} FROM {name}"))?;
        let mut fetch = connection.prepare(&format!("SELECT * FROM {name} WHERE rowid = ?1"))?;
        let columns: Vec<_> = fetch.column_names().map(str::to_owned).collect();
        let mut finders = Vec::new();
        for lookup in lookups {
            if self.view.has_table(lookup.table)? {
                let Lookup { select, table, .. } = lookup;
                let query = format!("SELECT {select} FROM {table} WHERE id = ?1");
                finders.push(Finder { lookup, query: connection.prepare(&query)?, last: None });
            }
        }
        let (width, seed) = (scan.column_count(), xxh3_64(name.as_bytes()));
        let mut scanned = scan.query([])?;
        while let Some(row) = scanned.next()? {
            let mark = (1..width).fold(seed, |mark, index| mix(mark, row.get_ref_unwrap(index)));
            if self.known.binary_search(&mark).is_ok() {
                continue;
            }
            let rowid: i64 = row.get(0)?;
            let mut fetched = fetch.query([rowid])?;
            let row = fetched.next()?.ok_or(rusqlite::Error::QueryReturnedNoRows)?;
            let mut lookups = Vec::with_capacity(finders.len());
            for finder in &mut finders {
                lookups.extend(finder.find(row)?);
            }
            let values = (0..).map(|index: usize| row.get_ref_unwrap(index));
            let columns = columns.iter().map(String::as_str).zip(values);
            Row { table: name, rowid: rowid.unsigned_abs(), mark, columns, lookups: &lookups }
                .push_to(&mut self.changes.lines);
            if self.changes.is_full() {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Stop> {
        self.view.check_consistent()?;
        let marks = rows::marks(&self.changes.lines);
        if let Some(capture) = self.changes.flush()? {
            self.changes.views.put(&MARKS, &capture, &marks)?;
        }
        Ok(())
    }
}

fn mix(mark: u64, value: ValueRef) -> u64 {
    match value {
        ValueRef::Null => mark.rotate_left(1),
        ValueRef::Integer(number) => xxh3_64_with_seed(&number.to_le_bytes(), mark),
        ValueRef::Real(number) => xxh3_64_with_seed(&number.to_le_bytes(), mark),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => xxh3_64_with_seed(bytes, mark),
    }
}

/// Neighbouring rows mostly ask the same, so it remembers its last answer.
struct Finder<'a> {
    lookup: &'a Lookup,
    query: Statement<'a>,
    last: Option<(String, Option<String>)>,
}

impl Finder<'_> {
    fn find(&mut self, row: &rusqlite::Row) -> rusqlite::Result<Option<(&str, &str)>> {
        let Ok(id) = row.get_ref(self.lookup.by)?.as_str() else { return Ok(None) };
        if self.last.as_ref().is_none_or(|(asked, _)| asked != id) {
            let found = self
                .query
                .query_row([id], |found| Ok(found.get_ref(0)?.as_str().ok().map(str::to_owned)));
            self.last = Some((id.to_owned(), found.optional()?.flatten()));
        }
        Ok(self.last.as_ref().and_then(|(_, json)| Some((self.lookup.name, json.as_deref()?))))
    }
}
