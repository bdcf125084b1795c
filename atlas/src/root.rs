//! Which tree a path belongs to, and where that tree's manifest is kept.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

pub const CACHE_FOLDER: &str = "ratchet-map";
const REPOSITORY_MARKS: [&str; 4] = [".git", ".hg", ".arc", ".jj"];
const PROJECT_MARKS: [&str; 12] = [
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "Package.swift",
    "CMakeLists.txt",
    "composer.json",
];

/// The folder that holds every manifest. It may not exist yet, and is safe to delete.
pub fn cache_dir() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join(CACHE_FOLDER))
}

/// Whether a manifest has been built for exactly this root.
pub fn has_manifest(root: &Path) -> bool {
    absolute(root).is_ok_and(|root| is_built(&root))
}

/// The root of the tree that holds `path`: the nearest folder that is a repository or has a
/// manifest, else the outermost with a project file. The home, temporary and top folders count
/// only once someone has built them on purpose.
pub fn find_root(path: &Path) -> Option<PathBuf> {
    let path = path.ancestors().find_map(|known| known.canonicalize().ok())?;
    let too_wide = [dirs::home_dir(), Some(std::env::temp_dir()), Some("/".into())]
        .map(|folder| folder?.canonicalize().ok());
    let has_any = |folder: &Path, marks: &[&str]| {
        !too_wide.iter().flatten().any(|wide| wide == folder)
            && marks.iter().any(|mark| folder.join(mark).exists())
    };
    path.ancestors()
        .find(|folder| has_any(folder, &REPOSITORY_MARKS) || is_built(folder))
        .or_else(|| path.ancestors().filter(|folder| has_any(folder, &PROJECT_MARKS)).last())
        .map(Path::to_owned)
}

/// The one spelling of a root that manifests are keyed by.
pub fn absolute(root: &Path) -> Result<PathBuf> {
    let absolute = root.canonicalize().map_err(Error::at(root))?;
    if absolute.is_dir() { Ok(absolute) } else { Err(Error::NotAFolder(root.to_owned())) }
}

/// The folder's name is there for people; the hash of the whole path is the key.
pub fn manifest_path(root: &Path) -> Option<PathBuf> {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
    let key = blake3::hash(root.as_os_str().as_bytes()).to_hex();
    Some(cache_dir()?.join(format!("{name}-{}.atlas", &key[..24])))
}

fn is_built(root: &Path) -> bool {
    manifest_path(root).is_some_and(|manifest| manifest.is_file())
}
