//! A session's records as they were captured, secrets included.

use std::collections::{BTreeMap, BTreeSet};

use memchr::memmem;
use ratchet_events::capture::Form;
use ratchet_events::{Key, Snapshot};
use ratchet_projections::session::{Loader, Passage};
use ratchet_projections::{Views, catalog};

use crate::Result;

/// Hands over the newest generation of each of the session's files, the main one first.
pub fn raw(
    log: &Snapshot,
    views: &Views,
    key: Key,
    mut write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let Some(session) = catalog::session_id(views, key)? else { return Ok(()) };
    let of_chapter = |passage: &Passage| {
        let own = passage.session(key)?;
        Ok(own
            .map(|own| (passage.captures(&own), Vec::from_iter(own.subagents().map(String::from)))))
    };
    let (loader, mut generations, mut ids) =
        (Loader::new(log, views), BTreeSet::new(), BTreeSet::new());
    for (captures, agents) in
        loader.family(&[key])?.map_chapters(|_| true, of_chapter)?.into_iter().flatten()
    {
        generations.extend(captures.into_keys());
        ids.extend(agents);
    }
    generations.extend(catalog::generations_of(views, key)?);
    ids.insert(session.id.clone());

    let mut files = BTreeMap::new();
    for &generation in &generations {
        let Some(known) = catalog::generation(views, generation)? else { continue };
        let source = known.source;
        let lives = catalog::generations_named(views, &source.harness, &source.name)?;
        let newest = lives.into_iter().rfind(|life| generations.contains(life));
        let is_named = source.home_path.contains(&session.id);
        // A database may hold every session of its harness.
        let is_shared = source.form == Form::Rows && !is_named;
        let order = (!is_named, source.home_path.len(), source.name);
        files.insert(order, (newest.unwrap_or(generation), is_shared));
    }
    let is_ours = |row: &&[u8]| ids.iter().any(|id| memmem::find(row, id.as_bytes()).is_some());
    let mut ends_a_line = true;
    for (generation, is_shared) in files.into_values() {
        if !std::mem::replace(&mut ends_a_line, true) {
            write(b"\n")?;
        }
        let (pieces, mut rows) = (catalog::pieces(views, generation)?, Vec::new());
        for bytes in catalog::bytes_from(log, &pieces, 0) {
            let bytes = bytes?;
            if is_shared {
                rows.extend(bytes);
                let unfinished =
                    rows.split_off(memchr::memrchr(b'\n', &rows).map_or(0, |at| at + 1));
                let finished = std::mem::replace(&mut rows, unfinished);
                let lines = finished.split_inclusive(|byte| *byte == b'\n');
                lines.filter(is_ours).try_for_each(&mut write)?;
            } else {
                ends_a_line = bytes.ends_with(b"\n");
                write(&bytes)?;
            }
        }
    }
    Ok(())
}
