//! Reads what a transcript has gained since it was captured, in memory and without writing.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use ratchet_events::Key;
use ratchet_events::capture::Source;
use ratchet_events::fact::Facts;
use ratchet_projections::catalog::{self, Piece};

use super::discover::is_absence;
use super::normalize::Normalizer;
use crate::store::Reader;
use crate::{Error, Result};

const CHUNK_BYTES: u64 = 2 << 20;

/// The facts that the log lacks. A file that does not go on from what was captured is read whole,
/// so some may be copies.
pub fn tail(Reader { log, views, .. }: &Reader, source: &Source) -> Result<Vec<Facts>> {
    let failed = |error| Error::io("read", source.path.as_ref())(error);
    let file = match File::open(&source.path) {
        Err(error) if is_absence(&error) => return Ok(Vec::new()),
        file => file.map_err(failed)?,
    };
    let (size, mut resumed) = (file.metadata().map_err(failed)?.len(), None);
    if let Some(key) = catalog::generations_named(views, &source.harness, &source.name)?.pop() {
        let pieces = catalog::pieces(views, key)?;
        match pieces.last() {
            Some(last)
                if last.end() == size && catalog::reading(views, key, last.offset)?.is_some() =>
            {
                return Ok(Vec::new());
            }
            Some(last) if holds(&file, last) => {
                let normalizer = Normalizer::after(log, views, key, source, &pieces)?;
                resumed = normalizer.map(|normalizer| (normalizer, last.end()));
            }
            _ => {}
        }
    }
    let (normalizer, offset) = resumed.unwrap_or_else(|| (Normalizer::new(Key::of(""), source), 0));
    read_from(&file, offset, size, normalizer).map_err(failed)
}

fn holds(file: &File, piece: &Piece) -> bool {
    let mut bytes = vec![0; piece.len as usize];
    file.read_exact_at(&mut bytes, piece.offset).is_ok() && Key::of_content(&bytes) == piece.hash
}

fn read_from(
    file: &File,
    start: u64,
    end: u64,
    mut normalizer: Normalizer,
) -> io::Result<Vec<Facts>> {
    let mut bytes = Vec::new();
    let read = |offset: u64| {
        bytes.resize((end - offset).min(CHUNK_BYTES) as usize, 0);
        file.read_exact_at(&mut bytes, offset)?;
        Ok(normalizer.advance(offset, &bytes).facts)
    };
    (start..end).step_by(CHUNK_BYTES as usize).map(read).collect()
}
