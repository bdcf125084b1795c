//! The source tree on disk: which files belong to it, what they hold, and what has changed.
//!
//! Paths are strings relative to the root, with `/` between their parts. The root itself is "".

mod stamp;
mod survey;
mod walk;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use survey::{Listing, Seen, Survey, survey};
pub use walk::{is_excluded, list_files};

/// Larger files are left to the live grep, which streams them.
const MAX_READ_BYTES: u64 = 8 << 20;
const SNIFFED_BYTES: u64 = 8 << 10;

pub enum Content {
    Text(String),
    Binary,
    TooLarge,
}

/// A file's text as atlas sees it, or `None` if it is binary or above 8 MiB.
pub fn read_text(path: &Path) -> io::Result<Option<String>> {
    Ok(match read(path)? {
        Content::Text(text) => Some(text),
        Content::Binary | Content::TooLarge => None,
    })
}

pub fn read(path: &Path) -> io::Result<Content> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut bytes = Vec::with_capacity(size.min(SNIFFED_BYTES) as usize);
    file.by_ref().take(SNIFFED_BYTES).read_to_end(&mut bytes)?;
    if decode(&bytes).contains('\0') {
        return Ok(Content::Binary);
    }
    if size > MAX_READ_BYTES {
        return Ok(Content::TooLarge);
    }
    if bytes.len() as u64 == SNIFFED_BYTES {
        file.read_to_end(&mut bytes)?;
    }
    Ok(Content::Text(decode(&bytes).into_owned()))
}

fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Whether a root-relative path is a test, a fixture, an example or a benchmark.
pub fn is_test_path(path: &str) -> bool {
    let name = file_name(path);
    let stem = without_extension(name);
    name.starts_with("test_")
        || matches!(stem, "tests" | "conftest")
        || ["_test", "_spec", ".test", ".spec", "Test", "Tests"]
            .iter()
            .any(|end| stem.ends_with(end))
        || folder_of(path).split('/').any(|folder| {
            matches!(folder, "test" | "tests" | "Tests" | "__tests__" | "spec" | "testdata")
                || matches!(folder, "fixtures" | "examples" | "benches" | "__mocks__")
        })
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders that hold `path`, nearest first, ending with the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| folder_of(path))).skip(1)
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn without_extension(path: &str) -> &str {
    match extension(path) {
        "" => path,
        extension => &path[..path.len() - extension.len() - 1],
    }
}

/// The path by which code names a file: `a/b` for `a/b.py`, `a/b/mod.rs` or `a/b/index.ts`.
pub fn module_path(path: &str) -> &str {
    let module = without_extension(path);
    if matches!(file_name(module), "index" | "mod" | "__init__") { folder_of(path) } else { module }
}

/// Whether `path` ends with the whole parts of `tail`.
pub fn ends_with_parts(path: &str, tail: &str) -> bool {
    path.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with('/'))
}
