//! `.ratchet.yml`: what a repository says about how it is scored and improved.
//!
//! The file's paths and globs are relative to its own folder. Here they are all relative to
//! [`RepoConfig::root`], as git prints them, so they hold in any worktree of the repository.

mod detect;
mod pattern;
mod reader;
mod sections;
mod starter;
mod values;

use std::path::{Path, PathBuf};

use ratchet_events::capture::Place;
use ratchet_projections::query::Caveat;

pub use self::detect::Detected;
pub use self::pattern::Pattern;
use self::reader::Document;
pub use self::sections::{
    Advanced, Agent, Boundary, Defaults, Guards, InlineGuards, Notifications, Target, Thresholds,
};
pub use self::starter::{Starter, write_starter};
pub use self::values::{BoundaryRule, GuardProfile, Language, Provider, Scope};
use crate::places::Locator;
use crate::text::read_text;
use crate::{Error, Result, environment};

/// The first is the one that `init` writes, and wins where a folder has both.
pub const FILE_NAMES: [&str; 2] = [".ratchet.yml", ".ratchet.yaml"];

/// A key that was not set is `None` or empty: the defaults belong to whoever uses it.
#[derive(Clone, Debug, Default)]
pub struct RepoConfig {
    /// The top of the checkout, with symlinks resolved. Outside a repository, that of the project.
    pub root: PathBuf,
    /// The file that was read, if there is one.
    pub file: Option<PathBuf>,
    /// Where the project's commands run, below `root`: the file's folder, else the nearest with
    /// a package's manifest. Empty at the top.
    pub base: PathBuf,
    pub language: Option<Language>,
    pub agent: Agent,
    pub defaults: Defaults,
    pub targets: Vec<Target>,
    pub boundaries: Vec<Boundary>,
    pub guards: Guards,
    pub thresholds: Thresholds,
    pub notifications: Notifications,
    pub advanced: Advanced,
    /// Unknown keys and keys without effect, each with its line. Whoever loads the file shows them.
    pub caveats: Vec<Caveat>,
}

impl RepoConfig {
    /// The nearest file from `folder` up to the top of its repository. With none, nothing is set.
    pub fn find(folder: &Path) -> Result<Self> {
        let folder = real_folder(folder)?;
        let root = checkout_of(&folder).or_else(|| atlas::find_root(&folder));
        let root = root.unwrap_or_else(|| folder.clone());
        let file = up_to(&root, &folder).find_map(file_in);
        let home = file.as_deref().and_then(Path::parent);
        let home = home.unwrap_or_else(|| project_folder(&root, &folder));
        let base = home.strip_prefix(&root).unwrap_or(Path::new("")).to_owned();
        let unset = Self { root, base, ..Self::default() };
        match file {
            Some(file) => unset.read(file),
            None => Ok(unset),
        }
    }

    /// The command that gates a click: the file's, else the detected one. `""` in the file means none.
    pub fn test_command(&self) -> Option<String> {
        let detected = || Detected::in_folder(&self.root.join(&self.base), self.language);
        let command = self.defaults.test_command.clone().or_else(|| detected()?.test_command);
        command.filter(|command| !command.is_empty())
    }

    /// The target that a user named, in any letter case.
    pub fn target(&self, name: &str) -> Result<&Target> {
        let found = self.targets.iter().find(|target| target.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            let names = self.targets.iter().map(|target| target.name.as_str());
            let error = Error::from(ratchet_projections::Error::unknown("target", name, names));
            match self.targets.is_empty() {
                true => error.with_hint("list it under `targets` in .ratchet.yml"),
                false => error,
            }
        })
    }

    /// Whether `advanced` keeps a file out of the analysis. `path` is below [`Self::root`], or
    /// relative to it. Tests stay in, if only a pattern that names tests matches them.
    pub fn excludes(&self, path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        self.advanced.excludes(&path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy())
    }

    fn read(self, file: PathBuf) -> Result<Self> {
        let text = read_text(&file).map_err(Error::io("read", &file))?;
        let document = Document::parse(&text, &file, &self.base)?;
        let config = document.read(|top| {
            Ok(Self {
                language: top.get("language")?,
                agent: top.section("agent", Agent::read)?,
                defaults: top.section("defaults", Defaults::read)?,
                targets: Target::read_all(top)?,
                boundaries: top.sections("boundaries", Boundary::read)?,
                guards: top.section("guards", Guards::read)?,
                thresholds: top.section("thresholds", Thresholds::read)?,
                notifications: top.section("notifications", Notifications::read)?,
                advanced: top.section("advanced", Advanced::read)?,
                ..self.clone()
            })
        })?;
        Ok(Self { caveats: document.caveats(), file: Some(file), ..config })
    }
}

/// A folder that the user typed, absolute and with symlinks resolved.
pub fn real_folder(folder: &Path) -> Result<PathBuf> {
    let real = environment::absolute(folder.to_owned())?.canonicalize().ok();
    real.filter(|real| real.is_dir())
        .ok_or_else(|| Error::usage(format!("{} is not a folder", folder.display())))
}

/// The top of the checkout that holds `folder`. A home kept in git for its dotfiles is no project.
fn checkout_of(folder: &Path) -> Option<PathBuf> {
    let Place::Repository(repository) = Locator::default().place(&folder.to_string_lossy()) else {
        return None;
    };
    let home = environment::home().ok().and_then(|home| home.folder().canonicalize().ok());
    let checkout = PathBuf::from(repository.checkout);
    (Some(&checkout) != home.as_ref() || checkout == folder).then_some(checkout)
}

fn up_to<'a>(root: &Path, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
    folder.ancestors().take_while(move |ancestor| ancestor.starts_with(root))
}

fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.symlink_metadata().is_ok())
}

fn project_folder<'a>(root: &'a Path, folder: &'a Path) -> &'a Path {
    up_to(root, folder).find(|folder| Detected::is_project(folder)).unwrap_or(root)
}
