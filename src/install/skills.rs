//! One user-scope skill per tool, which reaches every project and writes into none.

use std::fs;
use std::path::{Path, PathBuf};

use super::blocks::State;
use super::editor::{self, MARKER};
use super::{Change, Client, Editor, Machine, Outcome, Part, Tool};

/// The folders that these clients load skills from.
pub fn folders(machine: &Machine, clients: &[Client]) -> Vec<PathBuf> {
    let mut folders: Vec<_> = clients.iter().map(|client| client.skills_folder(machine)).collect();
    folders.dedup();
    folders
}

pub(super) fn path(folder: &Path, tool: Tool) -> PathBuf {
    folder.join(tool.name()).join("SKILL.md")
}

/// The description is all that a model sees until it invokes the skill, so it says when to.
pub fn text(tool: Tool) -> String {
    let description = match tool {
        Tool::Ratchet => {
            "Use before starting work in a project, when a command fails or seems to hang, or when asked what agent sessions cost, where time was lost or whether a fix held. ratchet answers from the transcripts of earlier sessions on this machine."
        }
        Tool::Atlas => {
            "Use when you need to find where a symbol, file, endpoint or config key is defined or used, before grepping or opening files on a guess. atlas answers in one call, with file and line checked against disk."
        }
    };
    let (name, lesson) = (tool.name(), tool.lesson());
    format!(
        "---\nname: {name}\ndescription: {description}\n---\n<!-- {MARKER}: `ratchet skill` rewrites this file. Delete this line to make it yours. -->\n\n{lesson}"
    )
}

pub fn write(folder: &Path, tool: Tool, editor: &mut Editor) -> Change {
    let path = path(folder, tool);
    Change::written(Part::Skill, editor.own(&path, Some(&text(tool)))).of_tool(tool).at(&path)
}

pub fn remove(folder: &Path, tool: Tool, editor: &mut Editor) -> Change {
    let path = path(folder, tool);
    let change = Change::removed(Part::Skill, editor.own(&path, None)).of_tool(tool).at(&path);
    if change.outcome == Outcome::Removed && !editor.dry_run {
        // It stays if the user keeps anything else in it.
        _ = fs::remove_dir(folder.join(tool.name()));
    }
    change
}

pub(super) fn state(folder: &Path, tool: Tool) -> State {
    match editor::read(&path(folder, tool)) {
        Ok(None) => State::Absent,
        Ok(Some(found)) if found == text(tool) => State::Current,
        Ok(Some(found)) if found.contains(MARKER) => State::Stale,
        _ => State::Refusing,
    }
}

/// Every place where a client would find a skill of ours.
pub(super) fn places(machine: &Machine, clients: &[Client]) -> Vec<(PathBuf, Tool)> {
    let both = |folder: PathBuf| Tool::ALL.map(|tool| (folder.clone(), tool));
    folders(machine, clients).into_iter().flat_map(both).collect()
}

/// Rewrites the skills that another version installed.
pub(super) fn refresh(machine: &Machine, editor: &mut Editor) -> Vec<Change> {
    let places = places(machine, &Client::ALL).into_iter();
    let stale = places.filter(|(folder, tool)| state(folder, *tool) == State::Stale);
    stale.map(|(folder, tool)| write(&folder, tool, editor)).collect()
}
