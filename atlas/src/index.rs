//! A tree with its manifest, and the rules for when atlas writes one by itself.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::answer::count;
use crate::manifest::{self, Changes, Entry, Layout, Manifest, Source};
use crate::tree::{Listing, Seen, Survey};
use crate::{Code, Error, Graph, Notice, Result, root};

/// The most files that a lookup reads unasked: under half a minute on two cores.
pub const CEILING: usize = 25_000;
/// With more to read than this, parallel lookups take turns, so that one does the work.
const WORTH_A_TURN: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Upkeep {
    /// Build or refresh the manifest, if that takes reading at most `ceiling` files.
    Automatic { ceiling: usize },
    /// Never write. Pointers are still verified, and the grep is still live.
    ReadOnly,
}

impl Default for Upkeep {
    fn default() -> Self {
        Self::Automatic { ceiling: CEILING }
    }
}

pub struct Index {
    pub(crate) manifest: Manifest,
    pub(crate) notices: Vec<Notice>,
    pub(crate) path: Option<PathBuf>,
    layout: Layout,
    upkeep: Upkeep,
    /// The tree as it is, where the manifest has not been brought up to it.
    drift: Option<Survey>,
}

/// A file of the tree as it is now.
pub(crate) struct LiveFile<'a> {
    pub path: &'a str,
    /// Its entry, if that is still true.
    pub entry: Option<&'a Entry>,
}

impl Index {
    /// Opens the manifest that the cache keeps for `root`.
    pub fn open(root: &Path, upkeep: Upkeep) -> Result<Self> {
        let mut index = Self::unread(&root::absolute(root)?, upkeep);
        match index.load().and_then(|()| index.catch_up()) {
            Err(Error::Damaged(_) | Error::Foreign(_)) => index.start_over()?,
            outcome => outcome?,
        }
        Ok(index)
    }

    /// Opens a manifest that the user named. It is theirs, so it is never written unasked.
    pub fn open_named(path: &Path) -> Result<Self> {
        let manifest = Manifest::open(path)?.ok_or_else(|| Error::NoManifest(path.to_owned()))?;
        let mut index = Self::unread(manifest.root(), Upkeep::ReadOnly).named(path);
        index.manifest = manifest;
        index.catch_up()?;
        Ok(index)
    }

    /// Reads all of `root`, with no ceiling, into the cache or into the file `db`.
    pub fn build(root: &Path, db: Option<&Path>) -> Result<Self> {
        let mut index = Self::unread(&root::absolute(root)?, Upkeep::ReadOnly);
        if let Some(db) = db {
            if let Err(refusal @ (Error::Foreign(_) | Error::Io { .. })) = Manifest::open(db) {
                return Err(refusal);
            }
            index = index.named(db);
        }
        index.refresh()?;
        Ok(index)
    }

    pub fn root(&self) -> &Path {
        self.manifest.root()
    }

    /// The import graph of the manifest as it is now.
    pub fn graph(&mut self) -> Result<Graph> {
        match self.manifest.graph() {
            Err(Error::Damaged(_)) => self.start_over().and_then(|()| self.manifest.graph()),
            graph => graph,
        }
    }

    /// Brings the manifest up to date because the user said so.
    pub(crate) fn refresh(&mut self) -> Result<()> {
        self.notices.clear();
        self.drift = None;
        let Some(survey) = self.manifest.survey()? else { return Ok(()) };
        self.update(survey)?;
        self.save()
    }

    /// Goes on without a manifest that turned out to be damaged.
    pub(crate) fn start_over(&mut self) -> Result<()> {
        self.manifest = Manifest::empty(self.root());
        self.drift = None;
        self.notices.clear();
        self.catch_up()?;
        for notice in &mut self.notices {
            if notice.code == Code::Built {
                notice.code = Code::Rebuilt;
            }
            notice.detail += " (the last manifest was damaged, or from another version)";
        }
        Ok(())
    }

    pub(crate) fn files(&self) -> Vec<LiveFile<'_>> {
        let Some(survey) = &self.drift else {
            let live = |entry| LiveFile { entry: Some(entry), path: &entry.seen.path };
            return self.manifest.files().iter().map(live).collect();
        };
        let entries = self.manifest.entries_of(&survey.files);
        (survey.files.iter().zip(entries))
            .map(|(file, entry)| LiveFile { path: &file.path, entry: vouched(entry, file) })
            .collect()
    }

    pub(crate) fn listing(&self) -> &Listing {
        self.drift.as_ref().map_or(self.manifest.listing(), |survey| &survey.listing)
    }

    fn unread(root: &Path, upkeep: Upkeep) -> Self {
        let (manifest, path) = (Manifest::empty(root), root::manifest_path(root));
        Self { manifest, path, layout: Layout::MayPatch, upkeep, drift: None, notices: Vec::new() }
    }

    fn named(self, path: &Path) -> Self {
        Self { path: Some(path.to_owned()), layout: Layout::OneFile, ..self }
    }

    fn load(&mut self) -> Result<()> {
        match self.path.as_deref().map(Manifest::open) {
            Some(Ok(Some(manifest))) if manifest.root() == self.root() => self.manifest = manifest,
            Some(Err(damage @ (Error::Damaged(_) | Error::Foreign(_)))) => return Err(damage),
            // A cache that cannot be read is like an empty one. Saving will say what is wrong.
            _ => {}
        }
        Ok(())
    }

    fn catch_up(&mut self) -> Result<()> {
        let Some(survey) = self.manifest.survey()? else { return Ok(()) };
        let entries = self.manifest.entries_of(&survey.files);
        let pairs = survey.files.iter().zip(entries);
        let to_read = pairs.filter(|&(file, entry)| vouched(entry, file).is_none()).count();
        match self.upkeep {
            Upkeep::Automatic { ceiling } if to_read <= ceiling => {}
            _ => {
                self.stay_behind(survey, to_read);
                return Ok(());
            }
        }
        let turn = (to_read > WORTH_A_TURN).then(|| self.lock_file()).flatten();
        if turn.as_ref().is_some_and(|turn| turn.try_lock().is_err() && turn.lock().is_ok()) {
            // Whoever had the turn has probably done the work.
            drop(turn);
            _ = self.load();
            return self.catch_up();
        }
        self.update(survey)?;
        if let Err(error) = self.save() {
            let detail = format!("the answer is right, but each lookup reads again: {error}");
            self.notices.push(Notice::new(Code::NotSaved, detail));
        }
        Ok(())
    }

    fn update(&mut self, survey: Survey) -> Result<()> {
        let was_built = self.manifest.is_built();
        let empty = Manifest::empty(self.root());
        let old = std::mem::replace(&mut self.manifest, empty);
        let (manifest, Changes { read, removed }) = old.update(survey, self.layout)?;
        self.manifest = manifest;
        let files = count(read, "file");
        if !was_built {
            self.notices.push(Notice::new(Code::Built, format!("read {files}")));
        } else if read + removed > 0 {
            self.notices
                .push(Notice::new(Code::Rebuilt, format!("read {files}, dropped {removed}")));
        }
        Ok(())
    }

    fn stay_behind(&mut self, survey: Survey, to_read: usize) {
        let entries = self.manifest.entries_of(&survey.files);
        let mut changed = self.manifest.files().len() - entries.iter().flatten().count();
        for (file, entry) in survey.files.iter().zip(entries) {
            // A file that was only touched has not changed, which is worth knowing for a few.
            let is_same = |entry: &Entry| {
                entry.seen.stamp.vouches_for(file.stamp)
                    || to_read <= CEILING
                        && entry.seen.bytes == file.bytes
                        && Source::read(self.root(), &file.path).is_as(&entry.summary)
            };
            changed += usize::from(!entry.is_some_and(is_same));
        }
        let (files, root) = (count(changed, "file"), self.root().display());
        let notice = match (self.upkeep, self.manifest.is_built()) {
            (_, true) if changed == 0 => None,
            (Upkeep::ReadOnly, true) => Some(Notice::new(
                Code::Stale,
                format!(
                    "{files} changed since the manifest was written; `atlas stale --fix`, with any --db, reads them"
                ),
            )),
            (Upkeep::ReadOnly, false) => Some(Notice::new(
                Code::NoManifest,
                format!("only paths and text were searched; `atlas build {root}` makes a manifest"),
            )),
            (Upkeep::Automatic { ceiling }, true) => Some(Notice::new(
                Code::StaleButOverCeiling,
                format!(
                    "this manifest is OLD: {files} changed, above the ceiling of {ceiling}; run `atlas build {root}`"
                ),
            )),
            (Upkeep::Automatic { ceiling }, false) => Some(Notice::new(
                Code::OverCeiling,
                format!(
                    "only paths and text were searched: {files} is above the ceiling of {ceiling}; run `atlas build {root}`"
                ),
            )),
        };
        self.notices.extend(notice);
        self.drift = Some(survey);
    }

    fn save(&self) -> Result<()> {
        let path = self.writable_path()?;
        let is_new = self.layout == Layout::MayPatch && !path.exists();
        self.manifest.save(path)?;
        path.parent().filter(|_| is_new).into_iter().for_each(manifest::sweep);
        Ok(())
    }

    fn lock_file(&self) -> Option<File> {
        File::create(manifest::lock_path(self.writable_path().ok()?)).ok()
    }

    fn writable_path(&self) -> Result<&Path> {
        let path = self.path.as_deref().ok_or(Error::NoCache)?;
        if let Some(folder) = path.parent() {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(folder)
                .map_err(Error::at(folder))?;
        }
        Ok(path)
    }
}

fn vouched<'a>(entry: Option<&'a Entry>, file: &Seen) -> Option<&'a Entry> {
    entry.filter(|entry| entry.seen.stamp.vouches_for(file.stamp))
}

/// Runs `work`, and once more without any manifest that it finds damaged.
pub(crate) fn despite_damage<T>(
    indexes: &mut [Index],
    work: impl Fn(&[Index]) -> Result<T>,
) -> Result<T> {
    loop {
        let outcome = work(indexes);
        let Err(Error::Damaged(file)) = &outcome else { return outcome };
        match indexes.iter_mut().find(|index| index.manifest.is_stored_in(file)) {
            Some(damaged) => damaged.start_over()?,
            None => return outcome,
        }
    }
}
