//! Says which project a path or a working directory belongs to, from what was `Located`.

use std::borrow::Cow;
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;
use ratchet_events::Position;
use ratchet_events::capture::{Place, Repository};
use ratchet_events::fact::Effect;

use super::{Action, Project, ProjectFile};
use crate::{Result, Views, catalog};

/// Folders in which agents keep a repository's worktrees, one in each subfolder.
const WORKTREE_FOLDERS: [&str; 2] = ["/.claude/worktrees/", "/.worktrees/"];

/// The repository of each folder as the log stood at one position, shared by the workers.
pub(super) struct PlaceCache {
    through: Position,
    repositories: RwLock<HashMap<String, Option<Arc<Repository>>>>,
}

impl PlaceCache {
    pub fn new(through: Position) -> Self {
        Self { through, repositories: RwLock::default() }
    }

    fn repository(&self, views: &Views, folder: &str) -> Result<Option<Arc<Repository>>> {
        if let Some(known) =
            self.repositories.read().unwrap_or_else(PoisonError::into_inner).get(folder)
        {
            return Ok(known.clone());
        }
        let history = catalog::place_history(views, folder)?;
        let repository = match history.into_iter().rfind(|(position, _)| *position <= self.through)
        {
            Some((_, Place::Repository(repository))) => Some(Arc::new(repository)),
            _ => None,
        };
        self.repositories
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(folder.to_owned(), repository.clone());
        Ok(repository)
    }
}

/// Attribution within one session.
pub(super) struct Roots<'v> {
    places: &'v PlaceCache,
    views: &'v Views,
    /// The project of the session's first working directory.
    pub home: Option<Project>,
    /// `home` is no repository, only a folder that stands in for one.
    pub stands_in: bool,
}

impl<'v> Roots<'v> {
    pub fn new(places: &'v PlaceCache, views: &'v Views, first_cwd: Option<&str>) -> Result<Self> {
        let mut roots = Self { places, views, home: None, stands_in: false };
        if let Some(cwd) = first_cwd {
            let repository = places.repository(views, cwd)?;
            roots.stands_in = repository.is_none();
            roots.home = Some(
                repository
                    .as_ref()
                    .map_or_else(|| split_worktree(cwd).0, |found| &found.root)
                    .into(),
            );
        }
        Ok(roots)
    }

    pub fn of_cwd(&self, cwd: Option<&str>) -> Result<Option<Project>> {
        let repository =
            cwd.map(|cwd| self.places.repository(self.views, cwd)).transpose()?.flatten();
        Ok(repository
            .map(|repository| self.project(&repository.root))
            .or_else(|| self.home.clone()))
    }

    pub fn attribute<'a>(&self, action: &mut Action<'a>) -> Result<()> {
        let effects = &action.call.effects;
        action.files =
            effects.iter().map(|effect| self.of_effect(effect)).collect::<Result<_>>()?;
        // `cargo test > /tmp/log` is the work of its directory, whatever file it also names.
        let goes_by_cwd =
            effects.contains(&Effect::Run) || effects.iter().all(|effect| effect.path().is_none());
        action.project = match goes_by_cwd {
            true => self.of_cwd(action.claim.scope.cwd.as_deref())?,
            false => action.files.iter().flatten().next().map(|file| file.project.clone()),
        };
        Ok(())
    }

    fn of_effect<'a>(&self, effect: &'a Effect) -> Result<Option<ProjectFile<'a>>> {
        let Some((path, folder)) = effect.path().zip(effect.folder()) else { return Ok(None) };
        let (project, inside) = match self.places.repository(self.views, folder)? {
            Some(repository) => {
                (Some(self.project(&repository.root)), below(path, &repository.checkout))
            }
            None => (
                self.home.clone(),
                self.home.as_ref().filter(|_| self.stands_in).and_then(|home| below(path, home)),
            ),
        };
        Ok(project.zip(inside).map(|(project, inside)| {
            let file = match split_worktree(inside) {
                (file, "") | ("", file) => Cow::Borrowed(file.trim_start_matches('/')),
                (base, rest) => Cow::Owned(format!("{}{rest}", base.trim_start_matches('/'))),
            };
            ProjectFile { project, file }
        }))
    }

    fn project(&self, root: &str) -> Project {
        self.home.clone().filter(|home| **home == *root).unwrap_or_else(|| root.into())
    }
}

/// What follows `folder` in `path`, with its leading slash.
fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder.trim_end_matches('/'))
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// `/a/.worktrees/x/b` is `("/a", "/b")`; a path in no worktree is itself and nothing.
pub(crate) fn split_worktree(path: &str) -> (&str, &str) {
    if !path.contains("worktrees/") {
        return (path, "");
    }
    let outermost = WORKTREE_FOLDERS
        .iter()
        .filter_map(|folder| path.split_once(folder))
        .min_by_key(|(base, _)| base.len());
    outermost.map_or((path, ""), |(base, inside)| {
        let rest = inside.find('/').map_or("", |slash| &inside[slash..]);
        match split_worktree(rest) {
            ("", nested) => (base, nested),
            _ => (base, rest),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worktrees_fold_into_their_base() {
        assert_eq!(split_worktree("/r/.claude/worktrees/x/src/a.rs"), ("/r", "/src/a.rs"));
        assert_eq!(split_worktree("/r/.worktrees/x"), ("/r", ""));
        assert_eq!(split_worktree("/r/.worktrees/x/.claude/worktrees/y/a.rs"), ("/r", "/a.rs"));
        assert_eq!(split_worktree("/r/worktrees/x/a.rs"), ("/r/worktrees/x/a.rs", ""));
    }

    #[test]
    fn a_sibling_with_a_longer_name_is_not_below() {
        assert_eq!(below("/app-old/a.rs", "/app"), None);
        assert_eq!(below("/app/a.rs", "/app"), Some("/a.rs"));
        assert_eq!(below("/a.rs", "/"), Some("/a.rs"));
    }
}
