//! Streams requests, actions or signatures to files that other tools read.

mod parquet;
mod tables;
mod text;

use std::io::{self, BufWriter};
use std::path::Path;

use ratchet_events::time::Millis;
use ratchet_projections::calendar::Calendar;
use serde::Serialize;

pub use self::tables::Table;
use super::{file_beside, put_in_place, require_views};
use crate::store::Reader;
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Jsonl,
    Csv,
    Parquet,
}

#[derive(Serialize)]
pub struct Exported {
    pub rows: u64,
    pub files: u64,
}

type Column = (&'static str, Kind);

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Count,
    Real,
    Flag,
    Time,
}

/// A cell of any column may be `Null`.
enum Cell {
    Null,
    Text(String),
    Count(u64),
    Real(f64),
    Flag(bool),
    Time(Millis),
}

/// Without a `path`, the rows go to standard output.
pub fn export(
    reader: &Reader,
    calendar: &Calendar,
    table: Table,
    format: Format,
    path: Option<&Path>,
) -> Result<Exported> {
    require_views(reader)?;
    let write = match format {
        Format::Jsonl => text::json_lines,
        Format::Csv => text::csv,
        Format::Parquet => {
            let folder = path.ok_or_else(|| {
                Error::usage("Parquet is written as a folder of files").with_hint("give `-o DIR`")
            })?;
            return parquet::export(reader, calendar, table, folder);
        }
    };
    let Some(path) = path else {
        let rows = write(reader, table, &mut BufWriter::new(io::stdout().lock()))?;
        return Ok(Exported { rows, files: 0 });
    };
    if path.is_dir() {
        return Err(Error::usage(format!("{} is a folder", path.display()))
            .with_hint("give the name of a file; only Parquet is written as a folder"));
    }
    // A pipe or a device is written to, and never replaced.
    if path.exists() && !path.is_file() {
        let file = std::fs::File::create(path).map_err(Error::io("open", path))?;
        return Ok(Exported { rows: write(reader, table, &mut BufWriter::new(file))?, files: 0 });
    }
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut file = file_beside(path)?;
    let rows = write(reader, table, &mut BufWriter::new(&mut file))?;
    put_in_place(file, path).map(|()| Exported { rows, files: 1 })
}

fn unwritable(error: impl Into<io::Error>) -> Error {
    match error.into() {
        error if error.kind() == io::ErrorKind::BrokenPipe => {
            Error::new(ErrorKind::ClosedPipe, "the output was closed")
        }
        error => Error::new(ErrorKind::Io, format!("cannot write the export: {error}")),
    }
}
