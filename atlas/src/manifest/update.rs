//! Makes the next manifest from the last one and a survey, reading only the files that changed.

use std::cmp::Reverse;

use super::digest::Parts;
use super::layer::{LayerWriter, decode, encode};
use super::section::Chunks;
use super::{Entry, FORMAT, Manifest, Place, Source, Summary, Table};
use crate::tree::{Seen, Survey};
use crate::{Graph, Outline, Result, parallel};

/// A patch is folded into its base once it holds this many files, or this share of them.
const MAX_PATCH_FILES: usize = 256;
const MAX_PATCH_SHARE: usize = 8;
/// One worker takes all the files above this, so that only one large syntax tree is ever alive.
const LARGE_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    OneFile,
    MayPatch,
}

#[derive(Clone, Copy, Default)]
pub struct Changes {
    pub read: usize,
    pub removed: usize,
}

enum Next<'a> {
    Kept(&'a Entry),
    Read(Summary, Parts),
}

impl Manifest {
    /// For each of `files`, which are sorted, its entry if it has one.
    pub fn entries_of<'a>(&'a self, files: &[Seen]) -> Vec<Option<&'a Entry>> {
        let mut entries = self.files().iter().peekable();
        let entry_of = |file: &Seen| {
            while entries.next_if(|entry| entry.seen.path < file.path).is_some() {}
            entries.next_if(|entry| entry.seen.path == file.path)
        };
        files.iter().map(entry_of).collect()
    }

    pub fn update(self, survey: Survey, layout: Layout) -> Result<(Self, Changes)> {
        let entries = self.entries_of(&survey.files);
        let next = self.read_changed(&survey.files, &entries);
        let changes = Changes {
            read: next.iter().filter(|file| matches!(file, Next::Read(..))).count(),
            removed: self.files().len() - entries.iter().flatten().count(),
        };
        let in_base = |file: &&Next| matches!(file, Next::Kept(entry) if !entry.place.in_patch);
        let patched = next.len() - next.iter().filter(in_base).count() + changes.removed;
        let as_patch = layout == Layout::MayPatch
            && self.is_built()
            && patched <= MAX_PATCH_FILES.min(next.len() / MAX_PATCH_SHARE);

        let (table, writer) = self.write(survey, next, as_patch)?;
        let layer = writer.finish(&table);
        let (base, patch) = if as_patch { (self.base, Some(layer)) } else { (layer, None) };
        Ok((Self { table, base, patch }, changes))
    }

    fn read_changed<'a>(&self, files: &[Seen], entries: &[Option<&'a Entry>]) -> Vec<Next<'a>> {
        let mut next: Vec<Option<Next>> = (files.iter().zip(entries))
            .map(|(file, entry)| entry.filter(|e| e.seen.stamp.vouches_for(file.stamp)))
            .map(|unchanged| unchanged.map(Next::Kept))
            .collect();
        let mut suspects: Vec<usize> = (0..files.len()).filter(|&at| next[at].is_none()).collect();
        // The largest go first, so that the workers finish together.
        suspects.sort_by_key(|&at| Reverse(files[at].bytes));
        let (large, small) =
            suspects.split_at(suspects.partition_point(|&at| files[at].bytes > LARGE_BYTES));
        let jobs: Vec<&[usize]> =
            [large].into_iter().filter(|job| !job.is_empty()).chain(small.chunks(1)).collect();
        let read = |&at: &usize| {
            let source = Source::read(self.root(), &files[at].path);
            if let Some(same) = entries[at].filter(|entry| source.is_as(&entry.summary)) {
                return Next::Kept(same);
            }
            let (summary, parts) = source.digest(&files[at].path);
            Next::Read(summary, parts)
        };
        let done =
            parallel::map(&jobs, 1, || (), |_, job| job.iter().map(read).collect::<Vec<_>>());
        for (&at, file) in suspects.iter().zip(done.into_iter().flatten()) {
            next[at] = Some(file);
        }
        next.into_iter().flatten().collect()
    }

    fn write(
        &self,
        survey: Survey,
        next: Vec<Next>,
        as_patch: bool,
    ) -> Result<(Table, LayerWriter)> {
        let (mut old_names, mut old_filters) = (self.names(), self.filters());
        let mut writer = LayerWriter::new();
        let (mut chunks, mut names, mut filters) = (Chunks::default(), None, None);
        let mut links = Vec::new();
        let mut files = Vec::with_capacity(next.len());
        for (seen, file) in survey.files.into_iter().zip(next) {
            let (summary, parts) = match file {
                Next::Kept(entry) if as_patch && !entry.place.in_patch => {
                    files.push(Entry { seen, summary: entry.summary, place: entry.place.clone() });
                    continue;
                }
                Next::Kept(entry) => {
                    let outline = self.layer_of(entry).read(entry.place.outline)?;
                    let (names, filter) =
                        (old_names.of(entry)?.into(), old_filters.of(entry)?.into());
                    (entry.summary, Parts { names, filter, outline })
                }
                Next::Read(summary, parts) => (summary, parts),
            };
            if !as_patch {
                let outline: Outline = decode(&parts.outline).ok_or_else(|| self.base.damaged())?;
                links.push((seen.path.clone(), outline.into_links()));
            }
            let place = Place {
                in_patch: as_patch,
                names: chunks.add(&mut names, &parts.names),
                filter: chunks.add(&mut filters, &parts.filter),
                outline: writer.append(&parts.outline),
            };
            files.push(Entry { seen, summary, place });
        }

        let mut layers = self.table.chunks.clone();
        layers[usize::from(as_patch)] = chunks.write(&mut writer);
        let graph = match as_patch {
            true => self.table.graph,
            false => Some(writer.append(&encode(&Graph::from_outlines(links)))),
        };
        let table = Table {
            format: FORMAT.to_owned(),
            root: self.table.root.clone(),
            base: as_patch.then_some(self.base.table),
            listing: survey.listing,
            files,
            chunks: layers,
            graph,
        };
        Ok((table, writer))
    }
}
