//! The folders that the config adds for each harness: other accounts, containers, mounted homes.
//!
//! They are worked out at every scan and never watched, so one that leaves the config is left alone.

use std::path::{Path, PathBuf};

use ratchet_events::capture::Root;
use ratchet_projections::Views;

use super::discover::{Problem, Scan, scan};
use crate::harness::{self, Home, Registered, atif};
use crate::store::Store;
use crate::{Error, ErrorKind, Result, environment};

/// Scans `roots` and those of the store's config.
pub fn scan_with_extra_roots(store: &Store, mut roots: Vec<Root>, views: &Views) -> Result<Scan> {
    let mut missing = Vec::new();
    for (name, folders) in store.config()?.roots {
        let name = name.trim().to_lowercase();
        check_name(&name).map_err(|error| in_config(store, error))?;
        for folder in folders {
            let folder = absolute(folder).map_err(|error| in_config(store, error))?;
            match folder.read_dir() {
                Ok(_) => roots.extend(roots_in(&name, &folder)),
                Err(error) => missing.push(Problem { path: folder, cause: error.to_string() }),
            }
        }
    }
    let mut seen = foldhash::HashSet::default();
    roots.retain(|root| seen.insert((root.harness.clone(), PathBuf::from(&root.path))));
    let mut scan = scan(&roots, views)?;
    scan.problems.extend(missing);
    Ok(scan)
}

/// A name without a reader is allowed, unless it looks like an attempt at one that has a reader.
fn check_name(name: &str) -> Result<()> {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    let is_near = |id: &&str| {
        name != *id && (name.split(['-', '_']).next() == Some(id) || id.starts_with(name))
    };
    if harness::ids().iter().any(is_near) || !name.chars().all(is_plain) {
        let known = harness::ids().iter().copied();
        return Err(ratchet_projections::Error::unknown("harness", name, known).into());
    }
    Ok(())
}

/// A relative path would mean another folder for each caller.
fn absolute(folder: PathBuf) -> Result<PathBuf> {
    if folder.is_relative() && !folder.starts_with("~") {
        let error = Error::usage(format!("`{}` is a relative path", folder.display()));
        return Err(error.with_hint("start it with / or ~/"));
    }
    Ok(environment::absolute(folder)?.components().collect())
}

fn in_config(store: &Store, error: Error) -> Error {
    let message = format!("{}: roots: {}", store.config_path().display(), error.message);
    Error { kind: ErrorKind::Config, message, ..error }
}

fn roots_in(name: &str, folder: &Path) -> Vec<Root> {
    let root = |path: &Path, home_path: String| Root {
        harness: name.to_owned(),
        path: path.to_string_lossy().into_owned(),
        home_path,
    };
    match harness::by_id(name) {
        Some(_) if atif::IDS.contains(&name) => vec![atif::root(name, folder)],
        Some(harness) => places(harness, folder).into_iter().map(|it| root(&it.0, it.1)).collect(),
        None => vec![root(folder, [harness::UNKNOWN_HOME, name].concat())],
    }
}

/// The folder may be a home, the harness's own folder or the one with the transcripts: for
/// `.claude/projects`, the first that exists of `.claude/projects`, `projects` and the folder itself.
fn places(harness: &Registered, folder: &Path) -> Vec<(PathBuf, String)> {
    let home = Home::foreign(folder.to_owned());
    let usual: Vec<_> = harness.roots(&home).map(|root| root.home_path).collect();
    let deepest = usual.iter().map(|path| path.split('/').count()).max().unwrap_or(0);
    for depth in 0..deepest {
        let below = |home_path: &String| {
            let path = folder.join(home_path.splitn(depth + 1, '/').nth(depth)?);
            path.is_dir().then(|| (path, home_path.clone()))
        };
        let found: Vec<_> = usual.iter().filter_map(below).collect();
        if !found.is_empty() {
            return found;
        }
    }
    usual.into_iter().take(1).map(|home_path| (folder.to_owned(), home_path)).collect()
}
