//! Runs captured bytes through their harness's reader.

use ratchet_events::capture::{Carry, Counts, Coverage, Normalized, Source};
use ratchet_events::fact::{Body, Effect, Facts};
use ratchet_events::{Event, Key, Snapshot};
use ratchet_projections::Views;
use ratchet_projections::catalog::{self, Piece};
use ratchet_projections::parallel::{self, Emit};

use super::locate::Locating;
use crate::Result;
use crate::harness::{self, Content, MAX_LINE_BYTES, Reading, Registered};
use crate::store::Writer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The captures that no reader has seen.
    Unread,
    /// Every capture again, through today's readers.
    Everything,
}

/// The outcome of reading one capture.
pub(super) struct Read {
    /// `None` if the log has the same already.
    pub normalized: Option<Normalized>,
    /// The folders that its facts name.
    pub folders: Vec<String>,
}

/// Returns how many captures got a new normalization.
pub fn normalize(writer: &mut Writer, scope: Scope) -> Result<u64> {
    let Writer { log, views, .. } = writer;
    let (snapshot, views) = (log.snapshot().clone(), &*views);
    let generations: Vec<_> = match scope {
        Scope::Unread => catalog::unread(views)?.into_iter().collect(),
        Scope::Everything => catalog::generation_keys(views)?,
    };
    let work = |generation, emit: Emit<Result<Read>>| {
        if let Err(error) = read_generation(&snapshot, views, generation, scope, emit) {
            emit(Err(error));
        }
    };
    let (mut locating, mut changed) = (Locating::default(), 0);
    parallel::stream(generations, work, |read| {
        let read = read?;
        changed += u64::from(read.normalized.is_some());
        locating.append(log, views, read)
    })?;
    writer.fold()?;
    Ok(changed)
}

fn read_generation(
    log: &Snapshot,
    views: &Views,
    key: Key,
    scope: Scope,
    emit: Emit<Result<Read>>,
) -> Result<()> {
    let Some(source) = catalog::generation(views, key)?.map(|known| known.source) else {
        return Ok(());
    };
    let pieces = catalog::pieces(views, key)?;
    let readings = pieces
        .iter()
        .map(|piece| catalog::reading(views, key, piece.offset))
        .collect::<Result<Vec<_>, _>>()?;
    let read = if scope == Scope::Unread {
        readings.iter().take_while(|reading| reading.is_some()).count()
    } else {
        0
    };
    let (mut normalizer, first) =
        match Normalizer::after(log, views, key, &source, &pieces[..read])? {
            Some(normalizer) => (normalizer, read),
            None => (Normalizer::new(key, &source), 0),
        };
    let captures =
        catalog::bytes_from(log, &pieces, pieces.get(first).map_or(u64::MAX, |piece| piece.offset));
    for ((piece, reading), bytes) in pieces.iter().zip(&readings).skip(first).zip(captures) {
        let mut read = normalizer.read(piece.offset, &bytes?);
        if let Some(reading) = reading
            && let Event::Normalized(before) = log.get(reading.position)?.event
        {
            read.normalized.take_if(|normalized| normalized.says_the_same_as(&before));
        }
        if !emit(Ok(read)) {
            break;
        }
    }
    Ok(())
}

/// Reads one generation, capture by capture.
pub(crate) struct Normalizer {
    generation: Key,
    source: Source,
    /// `None` for a harness that this build has no reader for.
    harness: Option<&'static Registered>,
    content: Content,
    carry: Carry,
    /// The unfinished line, cut off once it is known to be too long to parse.
    unfinished: Vec<u8>,
    /// How much was cut off it.
    skipped: u64,
}

impl Normalizer {
    pub fn new(generation: Key, source: &Source) -> Self {
        let harness = harness::by_id(&source.harness);
        let content = match harness {
            Some(harness) => {
                harness.content_of(source).unwrap_or(Content::SideFile("(unclassified)"))
            }
            None => Content::SideFile(Coverage::NO_READER),
        };
        Self {
            generation,
            source: source.clone(),
            harness,
            content,
            carry: Carry::default(),
            unfinished: Vec::new(),
            skipped: 0,
        }
    }

    /// A reader that stands after `pieces`; `None` unless today's reader has read them all.
    pub fn after(
        log: &Snapshot,
        views: &Views,
        generation: Key,
        source: &Source,
        pieces: &[Piece],
    ) -> ratchet_projections::Result<Option<Self>> {
        let mut normalizer = Self::new(generation, source);
        let Some(last) = pieces.last() else { return Ok(Some(normalizer)) };
        let reading = catalog::reading(views, generation, last.offset)?;
        let Some(reading) =
            reading.filter(|reading| reading.reader_version == normalizer.reader_version())
        else {
            return Ok(None);
        };
        let Event::Normalized(Normalized { carry, .. }) = log.get(reading.position)?.event else {
            return Ok(None);
        };
        for bytes in catalog::bytes_from(log, pieces, carry.offset) {
            normalizer.hold(&bytes?);
        }
        Ok(Some(Self { carry, ..normalizer }))
    }

    pub(super) fn read(&mut self, offset: u64, bytes: &[u8]) -> Read {
        let Reading { facts, coverage, carry } = self.advance(offset, bytes);
        let normalized = Normalized::new(
            &self.source.harness,
            (self.generation, offset),
            self.reader_version(),
            carry,
            coverage,
            &facts,
        );
        Read { normalized: Some(normalized), folders: folders(&facts) }
    }

    /// Reads the next bytes without packing them into an event.
    pub fn advance(&mut self, offset: u64, bytes: &[u8]) -> Reading {
        let reading = match (self.harness, self.content) {
            (Some(harness), Content::Records) => self.read_records(harness, bytes),
            (_, content) => side_file(content, offset, bytes),
        };
        self.carry = reading.carry.clone();
        reading
    }

    fn read_records(&mut self, harness: &Registered, bytes: &[u8]) -> Reading {
        let Some(last_newline) = memchr::memrchr(b'\n', bytes) else {
            self.hold(bytes);
            return harness.read(&self.source, &self.carry, &self.unfinished);
        };
        let mut joined = std::mem::take(&mut self.unfinished);
        joined.extend_from_slice(if joined.is_empty() { &[] } else { bytes });
        let mut reading = harness.read(
            &self.source,
            &self.carry,
            if joined.is_empty() { bytes } else { &joined },
        );
        reading.carry.offset += std::mem::take(&mut self.skipped);
        self.hold(&bytes[last_newline + 1..]);
        reading
    }

    fn hold(&mut self, bytes: &[u8]) {
        match self.unfinished.len() > MAX_LINE_BYTES {
            true => self.skipped += bytes.len() as u64,
            false => self.unfinished.extend_from_slice(bytes),
        }
    }

    fn reader_version(&self) -> u32 {
        self.harness.map_or(0, |harness| harness.reader_version)
    }
}

/// A side file is one record, however many captures it takes.
fn side_file(content: Content, offset: u64, bytes: &[u8]) -> Reading {
    let mut coverage = Coverage::default();
    if let (0, Content::SideFile(shape)) = (offset, content) {
        coverage.by_time.push((None, Counts { captured: 1, ..Counts::default() }));
        coverage.excluded.push((shape.to_owned(), 1));
    }
    Reading {
        facts: Facts::default(),
        coverage,
        carry: Carry { offset: offset + bytes.len() as u64, ..Carry::default() },
    }
}

fn folders(facts: &Facts) -> Vec<String> {
    let effects = facts.facts.iter().flat_map(|fact| match &fact.body {
        Body::Call(call) => call.effects.as_slice(),
        _ => &[],
    });
    let cwds = facts.scopes.iter().filter_map(|scope| scope.cwd.as_deref());
    let distinct: foldhash::HashSet<_> = effects.filter_map(Effect::folder).chain(cwds).collect();
    distinct.into_iter().map(str::to_owned).collect()
}
