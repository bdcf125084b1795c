//! JSON Lines and CSV. Each gives the number of rows that it wrote.

use std::borrow::Cow;
use std::io::Write;

use ratchet_events::time;
use serde::{Serialize, Serializer};

use super::{Cell, Table, unwritable};
use crate::Result;
use crate::store::Reader;

pub(super) fn json_lines(reader: &Reader, table: Table, out: &mut dyn Write) -> Result<u64> {
    let columns = table.columns();
    let rows = table.each_row(reader, |row| {
        let fields = columns.iter().map(|(name, _)| name).zip(&row);
        serde_json::Serializer::new(&mut *out).collect_map(fields).map_err(unwritable)?;
        writeln!(out).map_err(unwritable)
    })?;
    out.flush().map(|()| rows).map_err(unwritable)
}

/// Null is an empty field. No text is empty, so the two cannot be confused.
pub(super) fn csv(reader: &Reader, table: Table, out: &mut dyn Write) -> Result<u64> {
    let mut writer = csv::Writer::from_writer(out);
    let failed = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => unwritable(error),
        other => unwritable(std::io::Error::other(format!("{other:?}"))),
    };
    writer.write_record(table.columns().iter().map(|(name, _)| name)).map_err(failed)?;
    let rows = table.each_row(reader, |row| {
        row.iter()
            .try_for_each(|cell| writer.write_field(&*cell.for_spreadsheet()))
            .map_err(failed)?;
        writer.write_record(None::<&[u8]>).map_err(failed)
    })?;
    writer.flush().map(|()| rows).map_err(unwritable)
}

impl Cell {
    /// A spreadsheet would run a text that starts like a formula, unless an apostrophe leads.
    fn for_spreadsheet(&self) -> Cow<'_, str> {
        match self {
            Self::Null => "".into(),
            Self::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
                format!("'{text}").into()
            }
            Self::Text(text) => text.into(),
            Self::Count(count) => count.to_string().into(),
            Self::Real(number) => number.to_string().into(),
            Self::Flag(flag) => flag.to_string().into(),
            Self::Time(at) => time::format(*at).into(),
        }
    }
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Text(text) => text.serialize(serializer),
            Self::Count(count) => count.serialize(serializer),
            Self::Real(number) => number.serialize(serializer),
            Self::Flag(flag) => flag.serialize(serializer),
            Self::Time(at) => time::format(*at).serialize(serializer),
        }
    }
}
