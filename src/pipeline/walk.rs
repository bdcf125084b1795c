//! Visits every file below a folder, through links. Each query pays for this, so folders are read
//! in parallel and a file is looked up from its open folder, which walking libraries do not do.

use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use ratchet_projections::parallel;
use rayon::prelude::*;

/// Fewer entries than this are not worth sharing between threads.
const SHARED_ENTRIES: usize = 64;

pub struct Found<'a> {
    pub path: &'a Path,
    /// `None` for a link, and for a root that is itself a file.
    entry: Option<&'a DirEntry>,
}

impl Found<'_> {
    pub fn may_be_link(&self) -> bool {
        self.entry.is_none()
    }

    /// Of the file that any link leads to.
    pub fn metadata(&self) -> io::Result<Metadata> {
        self.entry.map_or_else(|| self.path.metadata(), DirEntry::metadata)
    }
}

pub type Outcome<T> = Result<T, (PathBuf, io::Error)>;

pub trait Visitor: Sync {
    type Finding: Send;

    fn root(&self) -> &Path;

    fn enters(&self, folder: &Path) -> bool;

    fn visit(&self, file: &Found) -> io::Result<Option<Self::Finding>>;
}

/// What each visitor made of the files under its root, and what could not be read.
pub fn walk<V: Visitor>(visitors: &[V]) -> Vec<Vec<Outcome<V::Finding>>> {
    parallel::pool().install(|| visitors.par_iter().map(|it| follow(it, it.root(), true)).collect())
}

fn follow<V: Visitor>(visitor: &V, path: &Path, is_root: bool) -> Vec<Outcome<V::Finding>> {
    match path.metadata() {
        Ok(target) if target.is_file() => Vec::from_iter(file(visitor, path, None)),
        Ok(target) if target.is_dir() && (is_root || visitor.enters(path) && !leads_back(path)) => {
            folder(visitor, path)
        }
        Ok(_) => Vec::new(),
        Err(error) => vec![Err((path.to_owned(), error))],
    }
}

/// A link to a folder that holds the way to it. Below the root all of that is read already, and
/// above it lies the rest of the home or the disk.
fn leads_back(link: &Path) -> bool {
    let mut above = link.ancestors().skip(1).flat_map(Path::canonicalize);
    link.canonicalize().is_ok_and(|target| above.any(|folder| folder.starts_with(&target)))
}

fn folder<V: Visitor>(visitor: &V, path: &Path) -> Vec<Outcome<V::Finding>> {
    let entries = match fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Ok(entries) => entries,
        Err(error) => return vec![Err((path.to_owned(), error))],
    };
    let (files, others): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let files = (files.par_iter().with_min_len(SHARED_ENTRIES))
        .filter_map(|entry| file(visitor, &entry.path(), Some(entry)));
    let others = others.par_iter().flat_map_iter(|entry| match (entry.path(), entry.file_type()) {
        (path, Ok(kind)) if kind.is_dir() && visitor.enters(&path) => folder(visitor, &path),
        (_, Ok(kind)) if !kind.is_symlink() => Vec::new(),
        (path, _) => follow(visitor, &path, false),
    });
    files.chain(others).collect()
}

fn file<V: Visitor>(
    visitor: &V,
    path: &Path,
    entry: Option<&DirEntry>,
) -> Option<Outcome<V::Finding>> {
    visitor.visit(&Found { path, entry }).map_err(|error| (path.to_owned(), error)).transpose()
}
