//! A part of every file, kept together so that one pass scans them all.
//!
//! A section is cut into chunks that a scan reads into one buffer. Fresh memory for the whole
//! section would cost more in page faults than the search itself.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::layer::{Block, LayerWriter};
use super::{Entry, Manifest, Place};
use crate::Result;

const CHUNK_BYTES: usize = 64 << 10;

/// Where one file's part is.
#[derive(Clone, Serialize, Deserialize)]
pub struct Span {
    chunk: u32,
    bytes: Range<u32>,
}

pub struct Section<'a> {
    manifest: &'a Manifest,
    span: fn(&Place) -> &Span,
    /// For the base and for the patch: the chunk last read, and its bytes.
    loaded: [(Option<u32>, Vec<u8>); 2],
}

impl<'a> Section<'a> {
    pub(super) fn new(manifest: &'a Manifest, span: fn(&Place) -> &Span) -> Self {
        Self { manifest, span, loaded: Default::default() }
    }

    /// Cheapest when entries are asked for in order.
    pub fn of(&mut self, entry: &Entry) -> Result<&[u8]> {
        let (layer, span) = (usize::from(entry.place.in_patch), (self.span)(&entry.place));
        let (loaded, bytes) = &mut self.loaded[layer];
        if loaded.take() != Some(span.chunk) {
            let block = self.manifest.table.chunks[layer][span.chunk as usize];
            self.manifest.layer_of(entry).read_into(block, bytes)?;
        }
        *loaded = Some(span.chunk);
        Ok(&bytes[span.bytes.start as usize..span.bytes.end as usize])
    }
}

/// The chunks of all the sections of a layer that is being written.
#[derive(Default)]
pub struct Chunks(Vec<Vec<u8>>);

impl Chunks {
    /// Adds to the section whose latest chunk is `open`.
    pub fn add(&mut self, open: &mut Option<usize>, part: &[u8]) -> Span {
        let has_room = |&chunk: &usize| self.0[chunk].len() < CHUNK_BYTES;
        let chunk = *open.insert(open.filter(has_room).unwrap_or_else(|| {
            self.0.push(Vec::new());
            self.0.len() - 1
        }));
        let start = self.0[chunk].len() as u32;
        self.0[chunk].extend_from_slice(part);
        Span { chunk: chunk as u32, bytes: start..self.0[chunk].len() as u32 }
    }

    pub fn write(self, writer: &mut LayerWriter) -> Vec<Block> {
        self.0.into_iter().map(|chunk| writer.append(&chunk)).collect()
    }
}
