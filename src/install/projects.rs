//! The projects that the store has measured, as they are on disk now.

use std::collections::BTreeSet;
use std::path::Path;

use ratchet_events::capture::Place;
use ratchet_projections::query::Context;
use ratchet_projections::{orientation, usage};
use serde::Serialize;

use super::blocks::{self, AGENTS_FILE, CLAUDE_FILE, State};
use super::editor::through_symlinks;
use super::enabled::PerTool;
use super::{Change, Outcome, Part};
use crate::places::Locator;

#[derive(Debug, Serialize)]
pub struct Project {
    pub project: String,
    /// Whether a repository still has its root there. If not, the fields about files are null.
    pub tracked_root: bool,
    pub editing_sessions: u64,
    /// Whether a sweep has baked what `hook orient` serves there.
    pub heat_baked: bool,
    pub atlas_manifest: Option<bool>,
    pub agents_md: Option<PerTool<State>>,
    pub claude_md: Option<PerTool<State>>,
}

pub fn survey(context: &Context) -> ratchet_projections::Result<Vec<Project>> {
    let describe = |project: String| {
        let (root, tracked_root) = (Path::new(&project), is_tracked(&project));
        let blocks_in =
            |name| tracked_root.then(|| PerTool::of(|tool| blocks::state(&root.join(name), tool)));
        let heat = orientation::heat(context.views, &project)?;
        Ok(Project {
            tracked_root,
            editing_sessions: heat
                .as_ref()
                .map_or(0, |heat| heat.profile.measures.editing_sessions),
            heat_baked: heat.is_some_and(|heat| heat.lessons.is_some()),
            atlas_manifest: tracked_root.then(|| atlas::has_manifest(root)),
            agents_md: blocks_in(AGENTS_FILE),
            claude_md: blocks_in(CLAUDE_FILE),
            project,
        })
    };
    // A project where no request was made may still have been edited from another.
    let mut roots: BTreeSet<_> = usage::projects(context.views)?.into_keys().collect();
    roots.extend(orientation::profiles(context.views)?.into_iter().map(|(root, _)| root));
    roots.into_iter().map(describe).collect()
}

/// Runs `edit` on the file of this name in each project that sessions have edited.
pub fn edit_each(
    projects: &[Project],
    name: &Path,
    mut edit: impl FnMut(&Path) -> Change,
) -> Vec<Change> {
    let visit = |project: &Project| {
        let root = Path::new(&project.project);
        let file = root.join(name);
        let left = |outcome, why| Change::new(Part::Blocks, outcome).at(&file).because(why);
        if !is_tracked(&project.project) {
            left(Outcome::Skipped, "no repository has its root there now")
        } else if leads_out_of(root, &file) {
            left(Outcome::Refused, "it is a link that leads out of the repository")
        } else {
            edit(&file)
        }
    };
    projects.iter().filter(|project| project.editing_sessions > 0).map(visit).collect()
}

fn is_tracked(root: &str) -> bool {
    matches!(Locator::default().place(root), Place::Repository(found) if found.checkout == root)
}

/// A cloned repository chooses its own links, and must not get to choose what is written to.
fn leads_out_of(root: &Path, file: &Path) -> bool {
    let folder = through_symlinks(file).parent().and_then(|folder| folder.canonicalize().ok());
    !folder.zip(root.canonicalize().ok()).is_some_and(|(folder, root)| folder.starts_with(root))
}
