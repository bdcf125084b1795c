//! Keeps the cache from growing with every worktree that ever existed.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Manifest, lock_path, patch_path};

/// Long enough for a tree on a disk that is not always mounted.
const GRACE: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// Removes old manifests whose tree is gone, and what killed writers left. Failures cost only space.
pub fn sweep(cache: &Path) {
    let is_old = |file: &PathBuf| {
        let age = file.metadata().ok().and_then(|file| file.modified().ok()?.elapsed().ok());
        age.is_some_and(|age| age > GRACE)
    };
    let files = fs::read_dir(cache).into_iter().flatten().flatten().map(|entry| entry.path());
    for file in files.filter(is_old) {
        let is_useless = match file.extension() {
            Some(kind) if kind == "atlas" => {
                !matches!(Manifest::open(&file), Ok(Some(manifest)) if manifest.root().exists())
            }
            _ => file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".tmp")),
        };
        if is_useless {
            for part in [patch_path(&file), lock_path(&file), file] {
                _ = fs::remove_file(part);
            }
        }
    }
}
