//! Captures one source: extends the generation that it goes on from, or opens a new one.

use std::cell::RefCell;
use std::fs::File;

use ratchet_events::capture::{Captured, Moved};
use ratchet_events::{Key, Snapshot};
use ratchet_projections::Views;
use ratchet_projections::catalog::{self, Piece};
use ratchet_projections::parallel::Emit;

use super::resume::Input;
use super::{Depth, Message, Stop, changes};
use crate::Result;
use crate::pipeline::discover::Changed;
use crate::pipeline::normalize::Normalizer;
use crate::pipeline::stamps::Stamp;

/// The most that one event holds. Longer runs compress no better.
pub(super) const CAPTURE_BYTES: usize = 2 << 20;
/// Small captures are compressed against those before them, up to this much in all. It bounds
/// what reading one costs, and what damage to one can take along.
const CHAIN_BYTES: u64 = 256 << 10;

thread_local! {
    /// Kept between files, since fresh pages would cost more than reading into them.
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// A generation with what this job has added to it.
struct Generation {
    key: Key,
    paths: Vec<String>,
    pieces: Vec<Piece>,
    /// The views know all of its pieces.
    folded: bool,
}

/// Captures each copy of one source in turn.
pub(super) fn source(
    log: &Snapshot,
    views: &Views,
    copies: Vec<Changed>,
    depth: Depth,
    emit: Emit<Message>,
) -> Result<()> {
    let Some(first) = copies.first() else { return Ok(()) };
    let mut generations = Vec::new();
    for key in catalog::generations_named(views, &first.source.harness, &first.source.name)? {
        let paths = catalog::generation(views, key)?.map(|known| known.paths).unwrap_or_default();
        generations.push(Generation {
            key,
            paths,
            pieces: catalog::pieces(views, key)?,
            folded: true,
        });
    }
    let mut job = Job { log, views, depth, emit, generations };
    for mut file in copies {
        let outcome = changes::recognize(views, &file).and_then(|(_, source)| {
            file.source = source;
            job.capture(&file)
        });
        super::report(file, outcome, emit)?;
    }
    Ok(())
}

struct Job<'a> {
    log: &'a Snapshot,
    views: &'a Views,
    depth: Depth,
    emit: Emit<'a, Message>,
    /// Oldest first.
    generations: Vec<Generation>,
}

impl Job<'_> {
    /// Gives the stamp that stands for what was captured, if one can be trusted.
    fn capture(&mut self, file: &Changed) -> Result<Option<Stamp>, Stop> {
        let handle = File::open(&file.path)?;
        let metadata = handle.metadata()?;
        let settled = Stamp::settled(&metadata);
        let (mut continued, mut input) = (None, Input::from_start(file, &handle)?);
        for index in self.candidates(&file.source.path) {
            if input.starts_with(&self.generations[index].pieces, file, Stamp::of(&metadata))? {
                continued = Some(index);
                break;
            }
            input = Input::from_start(file, &handle)?;
        }
        if let Some(generation) = continued.map(|index| &mut self.generations[index])
            && !generation.paths.contains(&file.source.path)
        {
            generation.paths.push(file.source.path.clone());
            (self.emit)(Message::Moved(Moved {
                generation: generation.key,
                to: file.source.clone(),
            }));
        }
        BUFFER.with_borrow_mut(|buffer| self.append_rest(file, &mut input, continued, buffer))?;
        Ok(settled)
    }

    /// Newest first. A path never goes back to a generation older than its own last one.
    fn candidates(&self, path: &str) -> Vec<usize> {
        let own = self
            .generations
            .iter()
            .rposition(|generation| generation.paths.iter().any(|known| known == path));
        (own.unwrap_or(0)..self.generations.len()).rev().collect()
    }

    fn append_rest(
        &mut self,
        file: &Changed,
        input: &mut Input,
        continued: Option<usize>,
        buffer: &mut Vec<u8>,
    ) -> Result<(), Stop> {
        buffer.clear();
        if input.fill(buffer, CAPTURE_BYTES)? == 0 {
            return Ok(());
        }
        let index = continued.unwrap_or_else(|| self.open_generation(file, buffer));
        let (mut context, mut normalizer) =
            self.resume(file, &self.generations[index], buffer.len()).map_err(Stop::Failed)?;
        let generation = &mut self.generations[index];
        generation.folded = false;
        while !buffer.is_empty() {
            let full = buffer.len() == CAPTURE_BYTES;
            let len =
                memchr::memrchr(b'\n', buffer).filter(|_| full).map_or(buffer.len(), |end| end + 1);
            let offset = end_of(&generation.pieces);
            let opens = (offset == 0).then(|| file.source.clone());
            let (captured, packed) = Captured::pack(
                generation.key,
                opens,
                offset,
                &std::mem::take(&mut context),
                &buffer[..len],
            );
            generation.pieces.push(Piece::of(0, &captured));
            if !(self.emit)(Message::Captured(Box::new(captured), packed)) {
                break;
            }
            if let Some(normalizer) = &mut normalizer {
                (self.emit)(Message::Read(Box::new(normalizer.read(offset, &buffer[..len]))));
            }
            buffer.drain(..len);
            if full {
                input.fill(buffer, CAPTURE_BYTES)?;
            }
        }
        Ok(())
    }

    fn open_generation(&mut self, file: &Changed, start: &[u8]) -> usize {
        let (source, ordinal) = (&file.source, self.generations.len());
        let start = &start[..start.len().min(4096)];
        let key = Key::of_parts(&[
            source.harness.as_bytes(),
            source.name.as_bytes(),
            &(ordinal as u64).to_le_bytes(),
            start,
        ]);
        self.generations.push(Generation {
            key,
            paths: vec![source.path.clone()],
            pieces: Vec::new(),
            folded: true,
        });
        ordinal
    }

    /// The compression context and the reader to go on with. Without a reader, the normalize stage
    /// takes the captures up from the log.
    fn resume(
        &self,
        file: &Changed,
        generation: &Generation,
        new_bytes: usize,
    ) -> Result<(Vec<u8>, Option<Normalizer>)> {
        if !generation.folded {
            return Ok((Vec::new(), None));
        }
        let pieces = generation.pieces.as_slice();
        let context = compression_context(self.log, pieces, new_bytes)?;
        let normalizer = match self.depth {
            Depth::Normalized => {
                Normalizer::after(self.log, self.views, generation.key, &file.source, pieces)?
            }
            Depth::Verbatim => None,
        };
        Ok((context, normalizer))
    }
}

/// What to compress `new_bytes` against, when they follow `pieces`.
pub(super) fn compression_context(
    log: &Snapshot,
    pieces: &[Piece],
    new_bytes: usize,
) -> Result<Vec<u8>> {
    let anchor = pieces.iter().rfind(|piece| piece.context_len == 0).map(|piece| piece.offset);
    match anchor.filter(|anchor| end_of(pieces) - anchor + new_bytes as u64 <= CHAIN_BYTES) {
        Some(anchor) => {
            Ok(catalog::bytes_from(log, pieces, anchor).collect::<Result<Vec<_>, _>>()?.concat())
        }
        None => Ok(Vec::new()),
    }
}

fn end_of(pieces: &[Piece]) -> u64 {
    pieces.last().map_or(0, Piece::end)
}
