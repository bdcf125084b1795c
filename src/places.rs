//! Asks the file system which repository a folder is in.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ratchet_events::capture::{Place, Repository};

use crate::environment;

const MARKERS: [&str; 3] = [".git", ".hg", ".arc"];

/// Remembers its answers, since most folders share their ancestors.
#[derive(Default)]
pub struct Locator {
    checkouts: HashMap<PathBuf, Option<Repository>>,
}

impl Locator {
    pub fn place(&mut self, folder: &str) -> Place {
        let folder = Path::new(folder);
        if !folder.is_absolute() {
            return Place::Gone;
        }
        let exists = folder.exists();
        let found = folder.ancestors().find_map(|ancestor| self.checkout_at(ancestor));
        // A deleted project must not fall to the repository that someone keeps their dotfiles in.
        let encloses_everything = |top: &str| {
            top == "/" || environment::home().is_ok_and(|home| home.folder() == Path::new(top))
        };
        match found.filter(|repository| exists || !encloses_everything(&repository.checkout)) {
            Some(repository) => Place::Repository(repository),
            None if exists => Place::Plain,
            None => Place::Gone,
        }
    }

    fn checkout_at(&mut self, folder: &Path) -> Option<Repository> {
        if let Some(known) = self.checkouts.get(folder) {
            return known.clone();
        }
        let repository =
            MARKERS.iter().any(|marker| folder.join(marker).exists()).then(|| describe(folder));
        self.checkouts.insert(folder.to_owned(), repository.clone());
        repository
    }
}

/// The absolute paths that transcripts may know a typed path by: its repository's root, then itself.
pub fn spellings(path: &str) -> Vec<String> {
    let Ok(absolute) = environment::absolute(path.into()) else { return Vec::new() };
    let real = text(&absolute.canonicalize().unwrap_or_else(|_| absolute.clone()));
    let root = match Locator::default().place(&real) {
        Place::Repository(repository) => Some(repository.root),
        _ => None,
    };
    root.into_iter().chain([text(&absolute), real]).collect()
}

fn describe(checkout: &Path) -> Repository {
    let marker = checkout.join(".git");
    // In a linked worktree `.git` is a file that points at `<shared>/worktrees/<name>`.
    let private = first_line(&marker)
        .and_then(|line| Some(checkout.join(line.strip_prefix("gitdir:")?.trim())));
    let shared = private
        .as_deref()
        .and_then(Path::parent)
        .filter(|folder| folder.ends_with("worktrees"))
        .and_then(Path::parent);
    let root = match shared {
        Some(shared) if shared.ends_with(".git") || shared.ends_with(".bare") => {
            shared.parent().unwrap_or(shared)
        }
        Some(bare) => bare,
        None => checkout,
    };
    let git = shared.or(private.as_deref()).unwrap_or(&marker);
    let origin_head = first_line(&git.join("refs/remotes/origin/HEAD"));
    Repository {
        checkout: text(checkout),
        root: text(&root.canonicalize().unwrap_or_else(|_| root.to_owned())),
        remote: fs::read_to_string(git.join("config")).ok().and_then(|config| origin_url(&config)),
        default_branch: origin_head
            .and_then(|line| Some(line.strip_prefix("ref: refs/remotes/origin/")?.to_owned())),
    }
}

fn origin_url(config: &str) -> Option<String> {
    let section =
        config.lines().map(str::trim).skip_while(|line| *line != r#"[remote "origin"]"#).skip(1);
    let mut settings =
        section.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    let url = settings.find(|(name, _)| name.trim() == "url")?.1.trim();
    // What stands before an `@` may be a token.
    Some(match url.split_once("://") {
        Some((scheme, rest)) => format!("{scheme}://{}", rest.rsplit('@').next()?),
        None => url.to_owned(),
    })
}

fn first_line(path: &Path) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.lines().next()?.trim().to_owned())
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_is_recorded_without_its_credentials() {
        let config = "[core]\n\turl = no\n[remote \"origin\"]\r\n\turl = https://ann:token@git.example/app.git\r\n";
        assert_eq!(origin_url(config).as_deref(), Some("https://git.example/app.git"));
    }
}
