//! What has been captured and read of each source: the cursors that capture goes on from.

use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::capture::{Captured, Counts, Coverage, Normalized, Root, Source};
use ratchet_events::time::{DAY, Slot};
use ratchet_events::{Event, Key, LogError, Position, Recorded, Snapshot};
use serde::{Deserialize, Serialize};

use crate::{Feed, Projection, Result, Table, Views};

const GENERATIONS: Table<Key, Generation> = Table::new("sources/generations");
/// By harness and name, oldest first.
const NAMES: Table<(String, String), Vec<Key>> = Table::new("sources/names");
const PIECES: Table<(Key, u64), Piece> = Table::new("sources/pieces");
const READINGS: Table<(Key, u64), Reading> = Table::new("sources/readings");
/// Captures that no reader has seen, by generation and offset.
const UNREAD: Table<(Key, u64), ()> = Table::new("sources/unread");
const COVERAGE: Table<String, HarnessCoverage> = Table::new("sources/coverage");
/// By harness and UTC day.
const COUNTS: Table<(String, Option<i64>), BTreeMap<Option<Slot>, Counts>> =
    Table::new("sources/counts");
const WATCHED: Table<(), BTreeSet<Root>> = Table::new("sources/watched");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Generation {
    /// Where its bytes were seen last.
    pub source: Source,
    /// Every path that they were seen at.
    pub paths: Vec<String>,
    /// Where each of those belongs in a home.
    pub home_paths: Vec<String>,
}

/// One capture of a generation.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Piece {
    pub position: Position,
    pub offset: u64,
    pub len: u32,
    pub context_len: u32,
    pub hash: Key,
}

impl Piece {
    pub fn of(position: Position, captured: &Captured) -> Self {
        let &Captured { offset, len, context_len, hash, .. } = captured;
        Self { position, offset, len, context_len, hash: Key::from_hash(hash) }
    }

    pub fn end(&self) -> u64 {
        self.offset + u64::from(self.len)
    }

    fn unpack(&self, log: &Snapshot, before: &[u8]) -> Result<Vec<u8>, LogError> {
        let damaged = |cause: String| LogError::Damaged { position: self.position, cause };
        let Event::Captured(captured) = log.get(self.position)?.event else {
            return Err(damaged("it is no capture".into()));
        };
        let context = &before[before.len().saturating_sub(captured.context_len as usize)..];
        captured
            .unpack(&log.attachment(self.position)?, context)
            .map_err(|error| damaged(error.to_string()))
    }
}

/// The normalization in force for one capture.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reading {
    pub position: Position,
    pub reader_version: u32,
    coverage: Coverage,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HarnessCoverage {
    pub files: u64,
    pub bytes: u64,
    pub counts: Counts,
    pub unmeasured: BTreeMap<String, u64>,
    pub excluded: BTreeMap<String, u64>,
}

pub struct Sources;

impl Projection for Sources {
    fn name(&self) -> &'static str {
        "sources"
    }

    fn version(&self) -> u32 {
        3
    }

    fn feed(&self) -> Feed {
        Feed::Events
    }

    fn apply(&self, events: &[Recorded], views: &Views) -> Result<()> {
        let mut fold = Fold {
            views,
            coverage: coverage(views)?,
            counts: BTreeMap::new(),
            unread: BTreeSet::new(),
        };
        for recorded in events {
            match &recorded.event {
                Event::Captured(captured) => fold.captured(recorded.head.position, captured)?,
                Event::Normalized(normalized) => {
                    fold.normalized(recorded.head.position, normalized)?
                }
                Event::Moved(moved) => {
                    let (mut paths, mut home_paths) = generation(views, moved.generation)?
                        .map(|known| (known.paths, known.home_paths))
                        .unwrap_or_default();
                    paths.push(moved.to.path.clone());
                    home_paths.push(moved.to.home_path.clone());
                    let known = Generation { source: moved.to.clone(), paths, home_paths };
                    views.put(&GENERATIONS, &moved.generation, &known)?;
                }
                Event::Watched(watched) => {
                    views.update(&WATCHED, &(), |roots| roots.extend(watched.roots.clone()))?
                }
                _ => {}
            }
        }
        fold.finish()
    }
}

/// Holds the rows that most events of a batch change, to write each once.
struct Fold<'a> {
    views: &'a Views,
    coverage: BTreeMap<String, HarnessCoverage>,
    counts: BTreeMap<(String, Option<i64>), BTreeMap<Option<Slot>, Counts>>,
    unread: BTreeSet<(Key, u64)>,
}

impl Fold<'_> {
    fn captured(&mut self, position: Position, captured: &Captured) -> Result<()> {
        let &Captured { generation: key, offset, len, .. } = captured;
        let harness = match &captured.opens {
            Some(source) => {
                self.views.put(
                    &GENERATIONS,
                    &key,
                    &Generation {
                        source: source.clone(),
                        paths: vec![source.path.clone()],
                        home_paths: vec![source.home_path.clone()],
                    },
                )?;
                let mut is_new = false;
                self.views.update(
                    &NAMES,
                    &(source.harness.clone(), source.name.clone()),
                    |generations| {
                        is_new = generations.is_empty();
                        generations.push(key);
                    },
                )?;
                self.coverage.entry(source.harness.clone()).or_default().files += u64::from(is_new);
                Some(source.harness.clone())
            }
            None => generation(self.views, key)?.map(|generation| generation.source.harness),
        };
        if let Some(harness) = harness {
            self.coverage.entry(harness).or_default().bytes += u64::from(len);
        }
        self.unread.insert((key, offset));
        self.views.put(&PIECES, &(key, offset), &Piece::of(position, captured))
    }

    fn normalized(&mut self, position: Position, normalized: &Normalized) -> Result<()> {
        let key = (normalized.generation, normalized.offset);
        if !self.unread.remove(&key) {
            self.views.remove(&UNREAD, &key)?;
            if let Some(superseded) = self.views.get(&READINGS, &key)? {
                self.tally(&normalized.harness, &superseded.coverage, u64::saturating_sub)?;
            }
        }
        self.tally(&normalized.harness, &normalized.coverage, u64::saturating_add)?;
        let coverage = normalized.coverage.clone();
        self.views.put(
            &READINGS,
            &key,
            &Reading { position, reader_version: normalized.reader_version, coverage },
        )
    }

    fn tally(
        &mut self,
        harness: &str,
        coverage: &Coverage,
        combine: fn(u64, u64) -> u64,
    ) -> Result<()> {
        let combined = |left: Counts, right: &Counts| Counts {
            captured: combine(left.captured, right.captured),
            in_scope: combine(left.in_scope, right.in_scope),
            measured: combine(left.measured, right.measured),
        };
        let totals = self.coverage.entry(harness.to_owned()).or_default();
        for (shapes, changes) in [
            (&mut totals.unmeasured, &coverage.unmeasured),
            (&mut totals.excluded, &coverage.excluded),
        ] {
            for (shape, change) in changes {
                let count = shapes.entry(shape.clone()).or_default();
                *count = combine(*count, *change);
            }
        }
        for (slot, change) in &coverage.by_time {
            totals.counts = combined(totals.counts, change);
            let key = (harness.to_owned(), slot.map(|slot| slot.start() / DAY));
            let day = match self.counts.entry(key) {
                std::collections::btree_map::Entry::Occupied(day) => day.into_mut(),
                std::collections::btree_map::Entry::Vacant(day) => {
                    let stored = self.views.get(&COUNTS, day.key())?;
                    day.insert(stored.unwrap_or_default())
                }
            };
            let counts = day.entry(*slot).or_default();
            *counts = combined(*counts, change);
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        for (harness, mut totals) in self.coverage {
            totals.unmeasured.retain(|_, count| *count > 0);
            totals.excluded.retain(|_, count| *count > 0);
            self.views.put(&COVERAGE, &harness, &totals)?;
        }
        for (key, mut day) in self.counts {
            day.retain(|_, counts| counts.captured > 0);
            self.views.set(&COUNTS, &key, Some(&day).filter(|day| !day.is_empty()))?;
        }
        self.unread.iter().try_for_each(|key| self.views.put(&UNREAD, key, &()))
    }
}

pub fn generation(views: &Views, key: Key) -> Result<Option<Generation>> {
    views.get(&GENERATIONS, &key)
}

/// `visit` must not use the views.
pub fn each_generation(views: &Views, visit: impl FnMut(Key, Generation)) -> Result<()> {
    views.each(&GENERATIONS, visit)
}

/// For work on all of them, which need not hold all their paths meanwhile.
pub fn generation_keys(views: &Views) -> Result<Vec<Key>> {
    let mut keys = Vec::new();
    each_generation(views, |key, _| keys.push(key)).map(|()| keys)
}

/// Oldest first.
pub fn generations_named(views: &Views, harness: &str, name: &str) -> Result<Vec<Key>> {
    Ok(views.get(&NAMES, &(harness.to_owned(), name.to_owned()))?.unwrap_or_default())
}

/// In the order of their offsets.
pub fn pieces(views: &Views, generation: Key) -> Result<Vec<Piece>> {
    let mut pieces: Vec<_> =
        views.under(&PIECES, &generation)?.into_iter().map(|(_, piece)| piece).collect();
    pieces.sort_unstable_by_key(|piece| piece.offset);
    Ok(pieces)
}

/// A generation's verbatim bytes from `offset` on, a piece at a time. `pieces` start at its beginning.
pub fn bytes_from<'a>(
    log: &'a Snapshot,
    pieces: &'a [Piece],
    offset: u64,
) -> impl Iterator<Item = Result<Vec<u8>, LogError>> + 'a {
    let wanted = pieces.partition_point(|piece| piece.end() <= offset);
    // A piece may need the ones before it to be unpacked.
    let anchor = pieces
        .get(..=wanted)
        .and_then(|earlier| earlier.iter().rposition(|piece| piece.context_len == 0));
    let mut context = Vec::new();
    (anchor.unwrap_or(wanted)..pieces.len()).filter_map(move |index| {
        let mut bytes = match pieces[index].unpack(log, &context) {
            Ok(bytes) => bytes,
            Err(error) => return Some(Err(error)),
        };
        match pieces.get(index + 1) {
            Some(next) if next.context_len > 0 => context.extend_from_slice(&bytes),
            _ => context.clear(),
        }
        (index >= wanted).then(|| {
            bytes.drain(..offset.saturating_sub(pieces[index].offset) as usize);
            Ok(bytes)
        })
    })
}

pub fn reading(views: &Views, generation: Key, offset: u64) -> Result<Option<Reading>> {
    views.get(&READINGS, &(generation, offset))
}

/// The generations with captures that no reader has seen.
pub fn unread(views: &Views) -> Result<BTreeSet<Key>> {
    Ok(views.all(&UNREAD)?.into_iter().map(|((generation, _), ())| generation).collect())
}

/// By harness.
pub fn coverage(views: &Views) -> Result<BTreeMap<String, HarnessCoverage>> {
    Ok(views.all(&COVERAGE)?.into_iter().collect())
}

/// How many records each harness wrote in each quarter of an hour. Undated ones are left out.
pub fn counts_by_time(views: &Views, mut visit: impl FnMut(&str, Slot, Counts)) -> Result<()> {
    views.each(&COUNTS, |(harness, _), day| {
        day.into_iter()
            .filter_map(|(slot, counts)| Some((slot?, counts)))
            .for_each(|(slot, counts)| visit(&harness, slot, counts));
    })
}

pub fn watched_roots(views: &Views) -> Result<BTreeSet<Root>> {
    Ok(views.get(&WATCHED, &())?.unwrap_or_default())
}
