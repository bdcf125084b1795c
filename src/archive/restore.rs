//! Writes captured sources back, at their paths in a home folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use ratchet_events::Key;
use ratchet_events::capture::{Form, Source};
use ratchet_projections::catalog::{self, SessionId};
use ratchet_projections::parallel;
use ratchet_projections::session::{Loader, Session};
use serde::Serialize;

use super::{file_beside, require_views};
use crate::rewritten::{self, document};
use crate::sieve::{content, ids_in_name};
use crate::store::Reader;
use crate::{Error, Result};

pub struct Request<'a> {
    /// `None` for everything.
    pub session: Option<Key>,
    /// From 1, the oldest. `None` for the newest, which a file that has fewer also gives.
    pub generation: Option<usize>,
    pub target: &'a Path,
}

#[derive(Serialize)]
pub struct Restored {
    /// Relative to the target.
    pub path: String,
    pub status: Status,
    pub bytes: Option<u64>,
    pub generation: usize,
    pub generations: usize,
    /// Why it was refused.
    pub cause: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Written,
    /// The same bytes were there.
    Present,
    Refused,
}

/// One state that a file has had.
enum Edition {
    Generation(Key),
    /// Of a document that is written whole.
    Version(Key, usize),
    /// The rows of every database that was at that path.
    Rows(Vec<Key>),
}

/// Whose files are wanted.
struct Owner {
    /// The session's id and its subagents'.
    ids: Vec<String>,
    harness: String,
    generations: BTreeSet<Key>,
}

pub fn restore(reader: &Reader, request: &Request) -> Result<Vec<Restored>> {
    require_views(reader)?;
    let owner = request.session.map(|session| Owner::of(reader, session)).transpose()?;
    let mut by_path: BTreeMap<String, Vec<(Key, Source)>> = BTreeMap::new();
    catalog::each_generation(&reader.views, |key, known| {
        for home_path in BTreeSet::from_iter(known.home_paths) {
            by_path.entry(home_path).or_default().push((key, known.source.clone()));
        }
    })?;
    let mut files = Vec::new();
    for (path, generations) in by_path {
        if owner.as_ref().is_none_or(|owner| generations.iter().any(|it| owner.has(it))) {
            files.push((path, editions(reader, generations)?));
        }
    }
    let most = files.iter().map(|(_, editions)| editions.len()).max().unwrap_or(1);
    if let Some(wanted) = request.generation.filter(|wanted| !(1..=most).contains(wanted)) {
        return Err(Error::usage(format!("there is no generation {wanted}"))
            .with_hint(format!("they count from 1, the oldest, and the newest is {most}")));
    }
    let work = |(mut path, editions): (String, Vec<Edition>)| {
        let generations = editions.len();
        let generation = request.generation.map_or(generations, |wanted| wanted.min(generations));
        let edition = &editions[generation - 1];
        if let Edition::Rows(_) = edition {
            let id = owner.iter().map(|owner| format!(".{}", owner.ids[0].replace('/', "-")));
            path.extend(id.chain([".jsonl".to_owned()]));
        }
        let write = |out: &mut dyn Write| edition.write(reader, owner.as_ref(), out);
        let (status, bytes, cause) = match place(request.target, &path, write) {
            Ok((status, bytes)) => (status, Some(bytes), None),
            Err(error) if error.kind == crate::ErrorKind::DamagedViews => return Err(error),
            Err(error) => (Status::Refused, None, Some(error.message)),
        };
        Ok(Restored { path, status, bytes, generation, generations, cause })
    };
    let mut restored = Vec::new();
    files.retain(|(_, editions)| !editions.is_empty());
    parallel::map(files, work, |file| {
        restored.push(file);
        Ok(())
    })?;
    restored.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(restored)
}

impl Owner {
    fn of(Reader { log, views, .. }: &Reader, session: Key) -> Result<Self> {
        let SessionId { harness, id } = catalog::session_id(views, session)?
            .ok_or_else(|| Error::usage("there is no such session"))?;
        let mut agents = BTreeSet::new();
        let of = |session: &Session| Vec::from_iter(session.subagents().map(str::to_owned));
        Loader::new(log, views).each_session(&[session], None, of, |found| agents.extend(found))?;
        let ids = Vec::from_iter([id].into_iter().chain(agents));
        let mut generations = BTreeSet::new();
        for id in &ids {
            generations.extend(catalog::generations_of(views, SessionId::key_of(&harness, id))?);
        }
        Ok(Self { ids, harness, generations })
    }

    fn has(&self, (generation, source): &(Key, Source)) -> bool {
        self.generations.contains(generation)
            || (source.harness == self.harness && ids_in_name(source).any(|id| id == self.ids[0]))
    }
}

/// Oldest first.
fn editions(reader: &Reader, generations: Vec<(Key, Source)>) -> Result<Vec<Edition>> {
    let mut dated = Vec::new();
    for (key, source) in generations {
        let pieces = catalog::pieces(&reader.views, key)?;
        let age =
            (content::captured_at(&reader.log, &pieces)?, pieces.last().map(|it| it.position));
        dated.push((age, key, source.form, pieces));
    }
    dated.sort_by_key(|(age, ..)| *age);
    let mut editions = Vec::new();
    for (_, key, form, pieces) in dated {
        match (form, editions.last_mut()) {
            (Form::Verbatim, _) => editions.push(Edition::Generation(key)),
            (Form::Rows, Some(Edition::Rows(databases))) => databases.push(key),
            (Form::Rows, _) => editions.push(Edition::Rows(vec![key])),
            (Form::Versions, _) => {
                let versions = document::versions(catalog::bytes_from(&reader.log, &pieces, 0))?;
                editions.extend((0..versions).map(|index| Edition::Version(key, index)));
            }
        }
    }
    Ok(editions)
}

impl Edition {
    fn write(&self, reader: &Reader, owner: Option<&Owner>, out: &mut dyn Write) -> Result<()> {
        let Reader { log, views, .. } = reader;
        match self {
            Self::Generation(key) => rewritten::write_content(log, views, *key, out),
            Self::Version(key, index) => {
                let pieces = catalog::pieces(views, *key)?;
                let bytes = document::version(catalog::bytes_from(log, &pieces, 0), *index)?;
                out.write_all(&bytes.unwrap_or_default()).map_err(Error::io("write", "it".as_ref()))
            }
            Self::Rows(databases) => databases.iter().try_for_each(|&key| {
                let known = catalog::generation(views, key)?;
                // A database that is named after the session holds nothing else.
                let shared = |owner: &&Owner| {
                    known.is_some_and(|it| ids_in_name(&it.source).all(|id| id != owner.ids[0]))
                };
                let ids = owner.filter(shared).map(|owner| owner.ids.as_slice());
                let pieces = catalog::pieces(views, key)?;
                rewritten::rows::each_latest(
                    || catalog::bytes_from(log, &pieces, 0),
                    |row| match ids.is_none_or(|ids| ids.iter().any(|id| names(row, id))) {
                        true => writeln!(out, "{row}").map_err(Error::io("write", "it".as_ref())),
                        false => Ok(()),
                    },
                )
            }),
        }
    }
}

fn names(row: &str, id: &str) -> bool {
    row.contains(&format!("\"{id}\""))
}

/// Writes a file unless one is there, and gives its length. It appears whole or not at all.
fn place(
    target: &Path,
    relative: &str,
    write: impl Fn(&mut dyn Write) -> Result<()>,
) -> Result<(Status, u64)> {
    let path = inside(target, relative)?;
    if path.symlink_metadata().is_ok() {
        let (mut ours, mut theirs) = (blake3::Hasher::new(), blake3::Hasher::new());
        write(&mut ours)?;
        if path.is_file() {
            File::open(&path)
                .and_then(|mut file| io::copy(&mut file, &mut theirs))
                .map_err(Error::io("read", &path))?;
        }
        return match ours.finalize() == theirs.finalize() {
            true => Ok((Status::Present, ours.count())),
            false => Err(Error::usage("a different file is there")),
        };
    }
    let mut file = file_beside(&path)?;
    let mut out = BufWriter::new(&mut file);
    write(&mut out)?;
    out.flush().map_err(Error::io("write", &path))?;
    drop(out);
    let written = file.persist_noclobber(&path).map_err(|failure| failure.error);
    let len = written.and_then(|file| file.metadata()).map_err(Error::io("write", &path))?.len();
    Ok((Status::Written, len))
}

/// A path may come from another machine's store, and a folder on the way may be a link.
fn inside(target: &Path, relative: &str) -> Result<PathBuf> {
    let is_plain = |part| matches!(part, Component::Normal(_));
    if relative.is_empty() || !Path::new(relative).components().all(is_plain) {
        return Err(Error::usage("its path leads out of the target"));
    }
    let path = target.join(relative);
    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != target);
    let real = |path| fs::canonicalize(path).map_err(Error::io("resolve", path));
    match folders.find(|folder| folder.symlink_metadata().is_ok()) {
        Some(folder) if !real(folder)?.starts_with(real(target)?) => {
            Err(Error::usage("a link on its path leads out of the target"))
        }
        _ => Ok(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_leaves_the_target_is_refused() {
        let target = tempfile::tempdir().unwrap();
        for relative in ["../x", "a/../../x", "/x", ""] {
            assert!(inside(target.path(), relative).is_err(), "{relative}");
        }
        assert_eq!(inside(target.path(), "a/x").unwrap(), target.path().join("a/x"));
    }
}
