//! Prints JSON as it is made, since an answer may be as large as a session.

use std::io::{self, BufWriter, StdoutLock, Write};

use ratchet_projections::query::{Meta, to_json, write_json};
use serde::Serialize;

use super::output_error;
use crate::Result;

const BUFFER_BYTES: usize = 64 << 10;

/// An envelope whose rows are never all in memory.
pub struct Streamed {
    out: BufWriter<StdoutLock<'static>>,
    separator: &'static str,
}

impl Streamed {
    pub fn begin(meta: &Meta) -> Result<Self> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
        write!(out, r#"{{"meta":{},"rows":["#, to_json(meta)).map_err(output_error)?;
        Ok(Self { out, separator: "" })
    }

    pub fn row(&mut self, row: &impl Serialize) -> Result<()> {
        let separator = std::mem::replace(&mut self.separator, ",");
        write!(self.out, "{separator}")
            .and_then(|()| write_json(&mut self.out, row))
            .map_err(output_error)
    }

    /// `summary` is a struct with at least one field, which follow the rows.
    pub fn end(&mut self, summary: &impl Serialize) -> Result<()> {
        let fields = &to_json(summary)["{".len()..];
        writeln!(self.out, "],{fields}").and_then(|()| self.out.flush()).map_err(output_error)
    }
}
