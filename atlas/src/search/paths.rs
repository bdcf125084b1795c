//! The doors that the list of files holds: paths, modules by their place, and folders.

use super::hit::{Hit, Hits, Origin};
use super::symbols::MIN_SUBSTRING;
use super::term::Term;
use crate::index::LiveFile;
use crate::tree::{ends_with_parts, file_name, folder_of, module_path, without_extension};
use crate::{Door, Index, Kind, Language, Relation, Symbol};

pub fn search<'a>(
    index: &'a Index,
    files: &[LiveFile<'a>],
    term: &Term,
    doors: &[Door],
) -> Hits<'a> {
    let asked = term.path(index.root());
    let as_module = match &term.qualified {
        Some((owners, name)) => [owners.as_slice(), std::slice::from_ref(name)].concat().join("/"),
        None => asked.clone(),
    };
    let piece = Piece::new(&asked);
    let mut best = Vec::new();
    let mut add = |path: &'a str, name: &str, kind, door, relation, is_whole: bool| {
        let (symbol, origin) = (Symbol::new(name, kind, 1), Origin::Listing(door));
        let distance = u8::from(relation != Relation::Exact || doors == [Door::Paths] && !is_whole);
        best.push(Hit { tree: 0, path, symbol, relation, distance, origin });
    };
    let wants = |door| doors.contains(&door);

    let last_part = file_name(&as_module);
    for &LiveFile { path, .. } in files {
        let is_module = || {
            path.contains(last_part)
                && ends_with_parts(module_path(path), &as_module)
                && Language::of(path).is_some_and(Language::is_code)
        };
        let is_named =
            || [path, without_extension(path)].iter().any(|p| ends_with_parts(p, &asked));
        let is_inside = piece.is_in(path);
        let (kind, door, relation) = if asked.is_empty() {
            (Kind::File, Door::Paths, Relation::Exact)
        } else if wants(Door::Modules) && (is_inside || term.qualified.is_some()) && is_module() {
            (Kind::Module, Door::Modules, Relation::Exact)
        } else if is_inside && is_named() {
            (Kind::File, Door::Paths, Relation::Exact)
        } else if is_inside && piece.is_telling(path) {
            (Kind::File, Door::Paths, Relation::Contains)
        } else {
            continue;
        };
        if wants(door) {
            let name = file_name(if kind == Kind::Module { module_path(path) } else { path });
            add(path, name, kind, door, relation, path == asked);
        }
    }

    if wants(Door::Routes) && wants(Door::Paths) && !asked.is_empty() {
        let folders = index.listing().folders.iter().map(|folder| folder.path.as_str());
        for folder in folders.filter(|folder| ends_with_parts(folder, &asked)) {
            let Some(door_file) = way_in(folder, files) else { continue };
            if module_path(door_file) != folder {
                add(
                    door_file,
                    folder,
                    Kind::Directory,
                    Door::Routes,
                    Relation::Exact,
                    folder == asked,
                );
            }
        }
    }
    Hits { best, left_out: 0 }
}

/// The file to open first in a folder: its module, its README, or whichever comes first.
fn way_in<'a>(folder: &str, files: &[LiveFile<'a>]) -> Option<&'a str> {
    let prefix = format!("{folder}/");
    let from = files.partition_point(|file| file.path < prefix.as_str());
    let inside = files[from..].iter().map(|file| file.path).take_while(|p| p.starts_with(&prefix));
    inside.min_by_key(|path| {
        let name = file_name(path);
        let is_plain = !name.starts_with("README");
        (folder_of(path) != folder, module_path(path) != folder, is_plain, name.starts_with('.'))
    })
}

/// A piece of a path, in any ASCII case and with any word separator.
struct Piece(Vec<u8>);

impl Piece {
    fn new(text: &str) -> Self {
        Self(text.bytes().map(Self::level).collect())
    }

    fn level(byte: u8) -> u8 {
        if matches!(byte, b'-' | b' ') { b'_' } else { byte.to_ascii_lowercase() }
    }

    fn is_in(&self, path: &str) -> bool {
        let Some(&first) = self.0.first() else { return true };
        let other = if first == b'_' { b'-' } else { first.to_ascii_uppercase() };
        memchr::memchr2_iter(first, other, path.as_bytes()).any(|start| {
            let window = path.as_bytes().get(start..start + self.0.len());
            window.is_some_and(|bytes| {
                bytes.iter().map(|&b| Self::level(b)).eq(self.0.iter().copied())
            })
        })
    }

    /// A word in a folder's name says little about each file below it.
    fn is_telling(&self, path: &str) -> bool {
        self.0.len() >= MIN_SUBSTRING && (self.0.contains(&b'/') || self.is_in(file_name(path)))
    }
}
