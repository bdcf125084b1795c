//! What is stored about a tree.
//!
//! A manifest is a base layer, and perhaps a patch that holds the few files changed since. So an
//! edit costs a small write. Each layer has a table of the whole tree; a patch names its base and
//! is ignored beside any other. Every state that racing processes can leave is a true record of
//! some moment, which the freshness check then brings up to date.

mod digest;
mod layer;
pub mod names;
mod section;
mod sweep;
pub mod trigrams;
mod update;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use digest::{Source, State, Summary};
use layer::{Block, Layer, LayerWriter};
use section::{Section, Span};
pub use sweep::sweep;
pub use update::{Changes, Layout};

use crate::tree::{self, Listing, Seen, Survey};
use crate::{Graph, Outline, Result};

/// Raise the number whenever the layout changes, or what is extracted from a file.
const FORMAT: &str = concat!(env!("CARGO_PKG_VERSION"), "/1");

pub struct Manifest {
    table: Table,
    base: Layer,
    patch: Option<Layer>,
}

#[derive(Default, Serialize, Deserialize)]
struct Table {
    format: String,
    root: OsString,
    /// In a patch, the table of its base.
    base: Option<Block>,
    listing: Listing,
    /// Sorted by path.
    files: Vec<Entry>,
    /// Those of the base, then those of the patch.
    chunks: [Vec<Block>; 2],
    graph: Option<Block>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub seen: Seen,
    pub summary: Summary,
    place: Place,
}

#[derive(Clone, Serialize, Deserialize)]
struct Place {
    in_patch: bool,
    names: Span,
    filter: Span,
    outline: Block,
}

impl Manifest {
    pub fn empty(root: &Path) -> Self {
        let table = Table { root: root.into(), ..Table::default() };
        Self { base: LayerWriter::new().finish(&table), table, patch: None }
    }

    /// `None` if there is no such file.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let Some(base) = Layer::open(path)? else { return Ok(None) };
        let patched = Layer::open(&patch_path(path)).ok().flatten().and_then(|patch| {
            let table: Table = patch.decode(patch.table).ok()?;
            (table.base == Some(base.table)).then_some((table, Some(patch)))
        });
        let (table, patch) = match patched {
            Some(patched) => patched,
            None => (base.decode(base.table)?, None),
        };
        if table.format != FORMAT || table.base.is_some() != patch.is_some() {
            return Err(base.damaged());
        }
        Ok(Some(Self { table, base, patch }))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        // The base is true without its patch. Renaming over the old patch instead would make
        // ext4 start writing the new one out at once, in the middle of a lookup.
        _ = std::fs::remove_file(patch_path(path));
        match &self.patch {
            Some(patch) => patch.save(&patch_path(path)),
            None => self.base.save(path),
        }
    }

    pub fn root(&self) -> &Path {
        Path::new(&self.table.root)
    }

    /// Whether the tree has ever been read into it.
    pub fn is_built(&self) -> bool {
        !self.table.format.is_empty()
    }

    pub fn is_stored_in(&self, file: &Path) -> bool {
        self.patch.iter().chain([&self.base]).any(|layer| layer.path == file)
    }

    pub fn listing(&self) -> &Listing {
        &self.table.listing
    }

    pub fn files(&self) -> &[Entry] {
        &self.table.files
    }

    pub fn entry(&self, path: &str) -> Option<&Entry> {
        let found = self.files().binary_search_by(|entry| entry.seen.path.as_str().cmp(path));
        found.ok().map(|position| &self.files()[position])
    }

    /// The tree as it is now, or `None` if it has not changed.
    pub fn survey(&self) -> Result<Option<Survey>> {
        tree::survey(self.root(), self.listing(), self.files().iter().map(|entry| &entry.seen))
    }

    pub fn outline(&self, entry: &Entry) -> Result<Outline> {
        self.layer_of(entry).decode(entry.place.outline)
    }

    pub fn names(&self) -> Section<'_> {
        Section::new(self, |place| &place.names)
    }

    pub fn filters(&self) -> Section<'_> {
        Section::new(self, |place| &place.filter)
    }

    /// The graph as of the last whole write, if any. A patch does not change it.
    pub fn stored_graph(&self) -> Result<Graph> {
        self.table.graph.map_or_else(|| Ok(Graph::default()), |graph| self.base.decode(graph))
    }

    pub fn graph(&self) -> Result<Graph> {
        if self.patch.is_none() {
            return self.stored_graph();
        }
        let outlines =
            self.files().iter().map(|e| Ok((e.seen.path.clone(), self.outline(e)?.into_links())));
        Ok(Graph::from_outlines(outlines.collect::<Result<Vec<_>>>()?))
    }

    fn layer_of(&self, entry: &Entry) -> &Layer {
        self.patch.as_ref().filter(|_| entry.place.in_patch).unwrap_or(&self.base)
    }
}

fn patch_path(base: &Path) -> PathBuf {
    base.with_added_extension("patch")
}

pub fn lock_path(base: &Path) -> PathBuf {
    base.with_added_extension("lock")
}
