//! JSON that is safe to print: JSON itself lets some control characters through.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::text::is_unprintable;

const BUFFER_BYTES: usize = 64 << 10;

/// A value of any type, to be written without holding all its text.
pub trait Json {
    fn write_line(&self, out: &mut dyn Write) -> io::Result<()>;
}

impl<T: Serialize> Json for T {
    fn write_line(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        write_json(&mut out, self)?;
        writeln!(out).and_then(|()| out.flush())
    }
}

/// On one line.
pub fn to_json(value: &impl Serialize) -> String {
    let mut json = Vec::new();
    write_json(&mut json, value).expect("answers have only string keys");
    String::from_utf8(json).expect("JSON is text")
}

pub fn write_json(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, Printable))?)
}

struct Printable;

impl Formatter for Printable {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (start, unprintable) in text.match_indices(is_unprintable) {
            out.write_all(&text.as_bytes()[written..start])?;
            unprintable.encode_utf16().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
            written = start + unprintable.len();
        }
        out.write_all(&text.as_bytes()[written..])
    }

    fn write_raw_fragment<W: ?Sized + Write>(&mut self, out: &mut W, json: &str) -> io::Result<()> {
        self.write_string_fragment(out, json)
    }
}
