//! The one rule for what belongs to a tree. The index and the live grep both get their files here.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use crate::root::CACHE_FOLDER;

const VERSION_CONTROL: [&str; 4] = [".git", ".hg", ".svn", ".jj"];
const AGENT_FURNITURE: [&str; 15] = [
    ".claude",
    ".codex",
    ".rift",
    ".ratchet",
    ".cursor",
    ".arc",
    ".gemini",
    ".grok",
    ".opencode",
    ".windsurf",
    ".pi",
    ".serena",
    ".scratch",
    ".scratchpad",
    ".worktrees",
];
const DEPENDENCIES: [&str; 17] = [
    "node_modules",
    "bower_components",
    ".yarn",
    ".pnpm-store",
    ".next",
    ".nuxt",
    ".svelte-kit",
    "site-packages",
    ".venv",
    ".tox",
    "__pycache__",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    "Pods",
    ".gradle",
    CACHE_FOLDER,
];
/// Ordinary words, which name installed or built code only beside, or around, these files.
const KNOWN_BY_MARKS: [(&[&str], &[&str]); 4] = [
    (&["vendor"], &["../go.mod", "../composer.json", "../Gemfile", "../Cargo.toml"]),
    (&["target"], &["../Cargo.toml", "../pom.xml", "CACHEDIR.TAG"]),
    (&["venv", "env", ".env", "virtualenv"], &["pyvenv.cfg"]),
    (&[".build"], &["../Package.swift"]),
];

/// Whether a folder is version control, an agent's furniture or installed dependencies.
pub fn is_excluded(folder: &Path) -> bool {
    let Some(name) = folder.file_name().and_then(|name| name.to_str()) else { return false };
    [&VERSION_CONTROL[..], &AGENT_FURNITURE, &DEPENDENCIES]
        .iter()
        .any(|names| names.contains(&name))
        || KNOWN_BY_MARKS.iter().any(|(names, marks)| {
            names.contains(&name) && marks.iter().any(|mark| folder.join(mark).exists())
        })
}

/// Every regular file of the tree, sorted: all but those that are ignored or [`is_excluded`].
/// Symbolic links are not followed.
pub fn list_files(root: &Path) -> Vec<String> {
    let mut files = walk(root, HashSet::new()).files;
    files.sort_unstable();
    files
}

#[derive(Default)]
pub struct Walked {
    pub files: Vec<String>,
    pub folders: Vec<String>,
    /// Those of the `trusted` folders that still belong to the tree. They were not entered.
    pub kept: HashSet<String>,
    pub unreadable: Vec<String>,
}

pub fn walk(root: &Path, trusted: HashSet<String>) -> Walked {
    let (keep, kept) = crossbeam_channel::unbounded();
    let top = root.to_owned();
    let enter = move |entry: &DirEntry| {
        if !is_folder(entry) {
            // In a worktree or a submodule, `.git` is a file.
            return entry.file_name() != ".git";
        }
        let folder = relative(&top, entry.path());
        !is_excluded(entry.path()) && (!trusted.contains(&folder) || keep.send(folder).is_err())
    };
    let mut builder = WalkBuilder::new(root);
    builder.hidden(false).parents(false).require_git(false).current_dir(root).filter_entry(enter);
    let mut walked = Walked::default();
    for entry in builder.build() {
        match entry {
            Ok(entry) if is_folder(&entry) => walked.folders.push(relative(root, entry.path())),
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                walked.files.push(relative(root, entry.path()));
            }
            Err(ignore::Error::WithPath { path, .. }) => {
                walked.unreadable.push(relative(root, &path));
            }
            Ok(_) | Err(_) => {}
        }
    }
    walked.kept = kept.try_iter().collect();
    walked
}

/// The files outside the tree's own folders whose rules apply to it.
pub fn outer_rule_files() -> impl Iterator<Item = String> {
    let global = ignore::gitignore::gitconfig_excludes_path();
    let files = [Some(PathBuf::from(".git/info/exclude")), global];
    files.into_iter().flatten().map(|file| file.to_string_lossy().into_owned())
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

fn relative(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned()
}
