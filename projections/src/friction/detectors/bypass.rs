//! BYPASS: SQL by hand on a database that a registered tool serves.

use ratchet_events::fact::Effect;
use serde::{Deserialize, Serialize};

use super::{Detector, Sighting, how_often, subject};
use crate::friction::norms::Norms;
use crate::friction::scene::{self, Scene};
use crate::friction::signature::excerpt;
use crate::friction::{Hotspot, Spot, Target, Unit};
use crate::text::Excerpt;

/// Folders in which each program keeps its data under its own name.
const DATA_FOLDERS: &[&str] = &["share", "state", "lib", ".config", ".cache", "application support", "local", "roaming"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bypass {
    pub shape: Shape,
    pub database: Excerpt,
    pub command: Option<Excerpt>,
    /// The tool that serves it.
    pub served_by: Excerpt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// The session used the tool too, which therefore lacks something.
    CoverageGap,
    NeverUsed,
}

impl Detector for Bypass {
    const NAME: &str = "BYPASS";
    const VERSION: u32 = 1;
    const ABOUT: &str = "A tool's database is queried by hand and not through the tool";
    const THRESHOLDS: &[(&str, u64)] = &[];
    const UNIT: Unit = Unit::Call;
    const PER_TARGET: bool = false;

    /// One candidate for each tool that a database may belong to.
    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>> {
        let mut sightings = Vec::new();
        for (_, action) in scene.actions() {
            let databases = action.call.effects.iter().filter_map(|effect| match effect {
                Effect::Database { path } => Some(path),
                _ => None,
            });
            let mut owners: Vec<_> = databases.flat_map(|path| owners(path).into_iter().map(move |owner| (owner, path))).collect();
            owners.sort_unstable();
            owners.dedup_by(|a, b| a.0 == b.0);
            sightings.extend(owners.into_iter().map(|(owner, path)| {
                let evidence = Self {
                    shape: if scene.toolbox.has(&owner) { Shape::CoverageGap } else { Shape::NeverUsed },
                    database: excerpt(path),
                    command: scene::command(action).map(excerpt),
                    served_by: excerpt(&owner),
                };
                // A tool's store mostly lies outside the project that the session is working in.
                let project = action.project.as_deref().or(scene.toolbox.home());
                Sighting { project, target: Some(Target::Store(excerpt(&owner))), ..Sighting::at(action, evidence) }
            }));
        }
        sightings
    }

    fn confirm(&mut self, _: &Spot, norms: &Norms) -> bool {
        norms.registered_tools.iter().any(|tool| tool == self.served_by.as_str())
    }

    fn describe(&self, hotspot: &Hotspot) -> String {
        format!("The database of {} was queried by hand with `sqlite3`, {}.", subject(hotspot), how_often(hotspot))
    }

    fn remedy(&self, _: &Hotspot) -> String {
        let Self { served_by: tool, database, .. } = self;
        match self.shape {
            Shape::CoverageGap => format!("The agent knew `{tool}` and still needed SQL, so give `{tool}` a command for these queries."),
            Shape::NeverUsed => format!("Add to AGENTS.md: \"Do not open `{database}` with sqlite3; ask `{tool}` (see `{tool} --help`).\""),
        }
    }

    fn recount(&self) -> String {
        format!("ran `{}`", self.command.as_ref().unwrap_or(&self.database))
    }
}

/// The names that a path gives away: `~/.arc/tasks.db` may be that of `arc`, or of `tasks`.
fn owners(path: &str) -> Vec<String> {
    let path = path.to_lowercase();
    let parts: Vec<_> = path.split('/').collect();
    let folders = &parts[..parts.len() - 1];
    let hidden = folders.iter().filter_map(|folder| folder.strip_prefix('.'));
    let in_data_folder = folders.windows(2).filter(|pair| DATA_FOLDERS.contains(&pair[0])).map(|pair| pair[1]);
    let file = parts.last().and_then(|file| file.split('.').find(|part| !part.is_empty()));
    hidden.chain(in_data_folder).chain(file).map(str::to_owned).collect()
}
