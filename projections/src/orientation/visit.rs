//! The attribution pass: what one session read of a project, and how long it looked before editing.

use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::Key;
use ratchet_events::fact::{Effect, Outcome};
use ratchet_events::time::Millis;
use serde::{Deserialize, Serialize};

use crate::Join;
use crate::friction::{self, scene};
use crate::session::{Action, Moment, ProjectFile, Session};
use crate::text::Excerpt;

const PATH_CHARS: usize = 240;

/// Where agents keep their own settings, memory, plans and scratch files.
const FURNITURE_FOLDERS: [&str; 10] = [
    ".agents",
    ".arc",
    ".claude",
    ".codex",
    ".copilot",
    ".cursor",
    ".gemini",
    ".opencode",
    ".ratchet",
    ".rift",
];
const FURNITURE_FILES: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"];
const SCRATCH_ROOTS: [&str; 2] = ["/tmp/claude", "/private/tmp/claude"];

#[derive(Default, Serialize, Deserialize)]
pub struct Visit {
    is_home: bool,
    first_edit: Option<Moment>,
    pub before: BeforeEditing,
    /// The read-only calls that may be before the first edit, until that is settled.
    looks: Vec<(Moment, BeforeEditing)>,
    pub files: BTreeMap<Excerpt, FileUse>,
    /// A digest of each file's name.
    pub edited: BTreeSet<Key>,
    /// Those of them that were edited again as the first answer to a command that failed.
    pub reworked: BTreeSet<Key>,
    /// By file: edits that failed, and those that reworked it.
    pub failures: BTreeMap<Excerpt, u64>,
    pub foreign_reads: u64,
    pub furniture_reads: u64,
}

/// Calls before the first edit, subagents' included, wherever they looked.
#[derive(Default, Serialize, Deserialize)]
pub struct BeforeEditing {
    pub read_only_calls: u64,
    /// Those of them that read a file.
    pub reading_calls: u64,
    pub searches: u64,
    /// Searches that follow a response which searched and opened nothing.
    pub re_searches: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct FileUse {
    pub reads: u64,
    /// Reads that went on to another part of the file.
    pub extra_pages: u64,
    pub lines: Option<u32>,
    pub edited: bool,
}

/// One for each project that the session edited, and for the one that it began in.
pub fn visits<'s>(session: &'s Session) -> impl Iterator<Item = (&'s str, Visit)> {
    let mut first_edits: BTreeMap<&str, Moment> = BTreeMap::new();
    for action in session.actions() {
        for file in edits(action) {
            let first = first_edits.entry(&file.project).or_insert(action.moment);
            *first = action.moment.min(*first);
        }
    }
    let mut projects: BTreeMap<_, _> =
        first_edits.into_iter().map(|(project, first_edit)| (project, Some(first_edit))).collect();
    let has_worked = session.requests().next().is_some() || session.actions().next().is_some();
    let home = session.project.as_deref().filter(|_| has_worked);
    // What a chapter read counts once another has an edit there.
    let reads = session.actions().filter(|_| !session.is_whole).flat_map(scene::reads);
    for project in reads.filter_map(|read| read.project).chain(home) {
        projects.entry(project).or_default();
    }
    projects.into_iter().map(move |(project, first_edit)| {
        let mut visit = Visit { is_home: home == Some(project), first_edit, ..Visit::default() };
        if first_edit.is_some() || !session.is_whole {
            visit.looks = looks(session, first_edit);
            visit.count_edits(session, project);
            visit.attribute_reads(session, project);
        }
        (project, visit)
    })
}

impl Join for Visit {
    fn join(&mut self, other: Self) {
        self.first_edit = self.first_edit.into_iter().chain(other.first_edit).min();
        self.is_home |= other.is_home;
        self.looks.extend(other.looks);
        for (path, other) in other.files {
            let file = self.files.entry(path).or_default();
            file.reads += other.reads;
            file.extra_pages += other.extra_pages;
            file.lines = file.lines.max(other.lines);
            file.edited |= other.edited;
        }
        self.edited.extend(other.edited);
        self.reworked.extend(other.reworked);
        for (path, failures) in other.failures {
            *self.failures.entry(path).or_default() += failures;
        }
        self.foreign_reads += other.foreign_reads;
        self.furniture_reads += other.furniture_reads;
    }

    fn settle(&mut self) {
        let looks = std::mem::take(&mut self.looks).into_iter();
        for (_, look) in looks.filter(|(moment, _)| Some(*moment) < self.first_edit) {
            self.before.read_only_calls += look.read_only_calls;
            self.before.reading_calls += look.reading_calls;
            self.before.searches += look.searches;
            self.before.re_searches += look.re_searches;
        }
        for (path, file) in &mut self.files {
            file.edited |= self.edited.contains(&Key::of(path.as_str()));
        }
    }
}

impl Visit {
    pub fn is_editing(&self) -> bool {
        self.first_edit.is_some()
    }

    /// It began here and never edited, so how long it would have looked is unknown.
    pub fn is_censored(&self) -> bool {
        self.is_home && !self.is_editing()
    }

    pub fn first_edit_at(&self) -> Option<Millis> {
        self.first_edit?.at
    }

    fn count_edits(&mut self, session: &Session, project: &str) {
        for context in &session.contexts {
            let mut after_failure = false;
            for action in &context.actions {
                let answers_failure = after_failure;
                for file in edits(action).filter(|file| *file.project == *project) {
                    let name = Key::of(&*file.file);
                    if !self.edited.insert(name) && answers_failure {
                        self.reworked.insert(name);
                        self.count_failure(file);
                    }
                    after_failure = false;
                }
                failed_edits(action)
                    .filter(|file| *file.project == *project)
                    .for_each(|file| self.count_failure(file));
                if action.call.effects.contains(&Effect::Run) {
                    after_failure = action.outcome() == Some(Outcome::Failed);
                }
            }
        }
    }

    fn count_failure(&mut self, file: &ProjectFile) {
        *self.failures.entry(Excerpt::new(&file.file, PATH_CHARS)).or_default() += 1;
    }

    fn attribute_reads(&mut self, session: &Session, project: &str) {
        let mut files: BTreeMap<&str, FileUse> = BTreeMap::new();
        for read in session.actions().flat_map(scene::reads) {
            if is_furniture(read.file) {
                self.furniture_reads += 1;
            } else if read.project != Some(project) {
                self.foreign_reads += 1;
            } else {
                let file = files.entry(read.file).or_default();
                file.reads += 1;
                file.lines = read.file_lines.or(file.lines);
            }
        }
        let kept = |(name, file)| {
            (
                Excerpt::new(name, PATH_CHARS),
                FileUse { edited: self.edited.contains(&Key::of(name)), ..file },
            )
        };
        self.files = files.into_iter().map(kept).collect();
        if self.files.values().any(|file| file.reads > 1) {
            friction::each_extra_page(session, |owner, name| {
                if let Some(file) = self.files.get_mut(name).filter(|_| owner == Some(project)) {
                    file.extra_pages += 1;
                }
            });
        }
    }
}

/// What each read-only call before `first_edit` adds to the counts.
fn looks(session: &Session, first_edit: Option<Moment>) -> Vec<(Moment, BeforeEditing)> {
    let is_early = |action: &Action| first_edit.is_none_or(|edit| action.moment < edit);
    let mut looks = Vec::new();
    for context in &session.contexts {
        let mut after_search = false;
        for step in context.actions.chunk_by(|a, b| a.call.step == b.call.step) {
            let (mut searched, mut opened) = (false, false);
            for action in step.iter().filter(|action| is_early(action) && action.is_read_only()) {
                let searches = scene::searches(action).next().is_some();
                let reads = scene::does(action, |effect| matches!(effect, Effect::Read { .. }));
                let look = BeforeEditing {
                    read_only_calls: 1,
                    reading_calls: reads.into(),
                    searches: searches.into(),
                    re_searches: (searches && after_search).into(),
                };
                looks.push((action.moment, look));
                (searched, opened) = (searched || searches, opened || reads);
            }
            after_search = searched && !opened;
        }
    }
    looks
}

/// The files of any project that a call really changed. Writing a plan or a memory is no edit.
fn edits<'s, 'a>(action: &'s Action<'a>) -> impl Iterator<Item = &'s ProjectFile<'a>> {
    let happened = !action.outcome().is_some_and(Outcome::came_to_nothing);
    let edits = action
        .effects()
        .filter(move |(effect, _)| happened && matches!(effect, Effect::Edit { .. }));
    edits.filter_map(|(_, file)| file).filter(|file| !is_furniture(&file.file))
}

/// The files that an editing tool could not change. A command that fails may still have written.
fn failed_edits<'s, 'a>(action: &'s Action<'a>) -> impl Iterator<Item = &'s ProjectFile<'a>> {
    let failed =
        action.outcome() == Some(Outcome::Failed) && !action.call.effects.contains(&Effect::Run);
    let edits =
        action.effects().filter(move |(effect, _)| failed && matches!(effect, Effect::Edit { .. }));
    edits.filter_map(|(_, file)| file)
}

/// `path` is relative to its project, or absolute outside any.
fn is_furniture(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    FURNITURE_FILES.contains(&name)
        || folders
            .split('/')
            .any(|folder| folder.starts_with('.') && FURNITURE_FOLDERS.contains(&folder))
        || SCRATCH_ROOTS.iter().any(|root| folders.starts_with(root))
}
