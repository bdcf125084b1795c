//! Appends the other store's transcripts, as far as this one lacks them.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use ratchet_events::archive::Forgotten;
use ratchet_events::capture::Source;
use ratchet_events::time::Millis;
use ratchet_events::{Event, Key, Snapshot};
use ratchet_projections::catalog::{self, Piece};
use ratchet_projections::parallel::{self, Emit};
use ratchet_projections::{Views, archive};

use super::Other;
use crate::Result;
use crate::sieve::content;
use crate::sieve::sifted;
use crate::store::Writer;

const COMPARED_BYTES: u64 = 256 << 10;

type Appended = Result<(Millis, Event, Vec<u8>)>;

/// Gives the number of new bytes. Each round takes one generation of each source, so that it is
/// compared with all that came before it.
pub(super) fn append(other: &Other, writer: &mut Writer) -> Result<u64> {
    let mut rounds: BTreeMap<usize, Vec<Key>> = BTreeMap::new();
    for key in catalog::generation_keys(&other.views)? {
        let Some(known) = catalog::generation(&other.views, key)? else { continue };
        let Source { harness, name, .. } = &known.source;
        let namesakes = catalog::generations_named(&other.views, harness, name)?;
        let round = namesakes.iter().position(|&namesake| namesake == key).unwrap_or_default();
        rounds.entry(round).or_default().push(key);
    }
    let (tombstone, mut new_bytes) = (archive::tombstone(&writer.views)?.map(Arc::new), 0);
    for generations in rounds.into_values() {
        let Writer { log, views, .. } = writer;
        let ours = Ours { log: log.snapshot().clone(), views, tombstone: tombstone.as_ref() };
        let work = |key, emit: Emit<Appended>| {
            if let Err(error) = ours.take(other, key, emit) {
                emit(Err(error));
            }
        };
        parallel::stream(generations, work, |appended| -> Result<()> {
            let (at, event, attachment) = appended?;
            if let Event::Captured(captured) = &event {
                new_bytes += u64::from(captured.len);
            }
            Ok(log.append_with(at, event, attachment).map(drop)?)
        })?;
        writer.fold()?;
    }
    Ok(new_bytes)
}

struct Ours<'a> {
    log: Snapshot,
    views: &'a Views,
    tombstone: Option<&'a Arc<Forgotten>>,
}

impl Ours<'_> {
    fn take(&self, other: &Other, key: Key, emit: Emit<Appended>) -> Result<()> {
        let Some(theirs) = &catalog::generation(&other.views, key)? else { return Ok(()) };
        let (source, pieces) = (&theirs.source, catalog::pieces(&other.views, key)?);
        let at = content::captured_at(&other.log, &pieces)?;
        let open = || sifted(self.tombstone, source, content::stream(&other.log, &pieces));
        let namesakes = catalog::generations_named(self.views, &source.harness, &source.name)?;
        let mut sightings = content::sightings(theirs).map(|source| other.qualify(source));

        // Their bytes are the start of a generation here, go on from one, or are a new one.
        let mut continued = None;
        for &candidate in namesakes.iter().rev() {
            let (held, mut input) = (catalog::pieces(self.views, candidate)?, open());
            match self.compare(&held, &mut input)? {
                Overlap::Holds(0) => return Ok(()),
                Overlap::Holds(_) => return self.add_places(candidate, sightings, at, emit),
                Overlap::Starts(len)
                    if continued.as_ref().is_none_or(|(_, most, _)| len > *most) =>
                {
                    continued = Some((candidate, len, input));
                }
                Overlap::Starts(_) | Overlap::Differs => {}
            }
        }
        let append = |captured: ratchet_events::capture::Captured, packed| {
            emit(Ok((at, captured.into(), packed)));
            Ok(())
        };
        if let Some((generation, len, rest)) = continued {
            content::pack((generation, source), len, rest, append)?;
            return self.add_places(generation, sightings, at, emit);
        }
        // Their key may be in use here for other bytes, now or later.
        let ordinal = (namesakes.len() as u64).to_le_bytes();
        let generation = Key::of_parts(&[b"merged", key.as_bytes(), &ordinal]);
        let first = sightings.next().unwrap_or_else(|| source.clone());
        if content::pack((generation, &first), 0, open(), append)? > 0 {
            for moved in content::moves(generation, sightings) {
                emit(Ok((at, moved.into(), Vec::new())));
            }
        }
        Ok(())
    }

    /// Reads `input` as far as the generation goes.
    fn compare(&self, held: &[Piece], input: &mut dyn Read) -> Result<Overlap> {
        let (mut stored, mut same) = (content::stream(&self.log, held), 0);
        let read = |from: &mut dyn Read, len: u64| {
            let mut bytes = Vec::with_capacity(len as usize);
            from.take(len).read_to_end(&mut bytes).map(|_| bytes).map_err(content::unreadable)
        };
        loop {
            let ours = read(&mut stored, COMPARED_BYTES)?;
            let theirs = read(input, ours.len() as u64)?;
            same += theirs.len() as u64;
            match ours.starts_with(&theirs) {
                false => return Ok(Overlap::Differs),
                true if ours.is_empty() => return Ok(Overlap::Starts(same)),
                true if theirs.len() < ours.len() => return Ok(Overlap::Holds(same)),
                true => {}
            }
        }
    }

    /// `restore` needs to know each place in a home where the bytes belong.
    fn add_places(
        &self,
        generation: Key,
        sightings: impl Iterator<Item = Source>,
        at: Millis,
        emit: Emit<Appended>,
    ) -> Result<()> {
        let Some(known) = catalog::generation(self.views, generation)? else { return Ok(()) };
        let elsewhere = sightings.filter(|seen| !known.home_paths.contains(&seen.home_path));
        for moved in content::moves(generation, elsewhere) {
            emit(Ok((at, moved.into(), Vec::new())));
        }
        Ok(())
    }
}

/// What a generation here is to one of theirs, with the length of what they share.
enum Overlap {
    /// It has all of theirs, and more.
    Holds(u64),
    /// It is the start of theirs, or all of it.
    Starts(u64),
    Differs,
}
