//! Which files import which, and where programs start.

mod resolve;

use std::cmp::Reverse;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;
use crate::tree::is_test_path;
use crate::{Language, Outline, Result, root};
use resolve::Resolver;

/// The imports among a tree's own source files. Those of other packages are left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Graph {
    /// Every source file, relative to the root and sorted.
    pub files: Vec<String>,
    /// The importer and the imported, as positions in `files`; sorted, without repeats.
    pub imports: Vec<(usize, usize)>,
    /// Outside tests and examples, those nearest the root first.
    pub entry_points: Vec<EntryPoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntryPoint {
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hub<'a> {
    pub file: &'a str,
    pub importers: usize,
}

impl Graph {
    /// The graph in `root`'s manifest, or `None` if it has none. Made for hooks: it neither walks
    /// the tree nor writes, so it can lag by the latest edits. [`crate::Index::graph`] is current.
    pub fn cached(root: &Path) -> Result<Option<Self>> {
        let Some(path) = root::manifest_path(&root::absolute(root)?) else { return Ok(None) };
        Manifest::open(&path)?.map(|manifest| manifest.stored_graph()).transpose()
    }

    /// Resolves the imports of files, each given by its root-relative path.
    pub fn from_outlines(mut outlines: Vec<(String, Outline)>) -> Self {
        outlines.sort_by(|a, b| a.0.cmp(&b.0));
        let is_code = |(path, outline): &&(String, Outline)| {
            outline.entry.is_some() || Language::of(path).is_some_and(Language::is_code)
        };
        let code: Vec<_> = outlines.iter().filter(is_code).collect();
        let files: Vec<String> = code.iter().map(|(path, _)| path.clone()).collect();
        let resolver = Resolver::new(&files, &outlines);

        let mut imports = Vec::new();
        let mut starts = Vec::new();
        for (from, (_, outline)) in code.into_iter().enumerate() {
            let targets = outline.imports.iter().filter_map(|import| resolver.import(from, import));
            imports.extend(targets.filter(|&to| to != from).map(|to| (from, to)));
            starts.extend(outline.entry.map(|line| (from, line)));
        }
        imports.sort_unstable();
        imports.dedup();
        for (package, outline) in &outlines {
            let launched = outline.launches.iter().filter_map(|to| resolver.launch(package, to));
            starts.extend(launched.map(|file| (file, 1)));
        }
        starts.extend(resolver.library_roots().map(|file| (file, 1)));
        starts.retain(|&(file, _)| !is_test_path(&files[file]));
        let is_script =
            |file: usize| Language::of(&files[file]).is_none_or(|l| l == Language::Shell);
        starts.sort_by_key(|&(file, _)| (is_script(file), files[file].matches('/').count(), file));
        starts.dedup_by_key(|(file, _)| *file);
        let entry = |(file, line): (usize, u32)| EntryPoint { file: files[file].clone(), line };
        let entry_points = starts.into_iter().map(entry).collect();
        Self { files, imports, entry_points }
    }

    /// The files that others import, most imported first. Tests are not among them.
    pub fn hubs(&self) -> Vec<Hub<'_>> {
        let mut hubs: Vec<Hub> = self.files.iter().map(|file| Hub { file, importers: 0 }).collect();
        for &(_, imported) in &self.imports {
            hubs[imported].importers += 1;
        }
        hubs.retain(|hub| hub.importers > 0 && !is_test_path(hub.file));
        hubs.sort_by_key(|hub| Reverse(hub.importers));
        hubs
    }
}
