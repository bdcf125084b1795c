//! The packet that opens a session: a project's baked heat rows, and atlas's map of it.

mod packet;
mod quote;

use std::path::Path;

use atlas::Graph;
use ratchet_projections::friction::{Lessons, SlowCommand, Trap};
use ratchet_projections::orientation::{self, Heat, PagedFile, Profile, WorkingFile};
use ratchet_projections::text::{counted, duration, grouped};

use self::packet::{Packet, Section, Topic};
use self::quote::quote;
use crate::store::Store;
use crate::{ErrorKind, Result, places};

const TRAPS: Topic = Topic { title: "Traps", cap: 5, worth: 12 };
const SLOW: Topic = Topic { title: "Slow commands, with median times", cap: 5, worth: 8 };
const READ: Topic = Topic { title: "Files that editing sessions read", cap: 10, worth: 10 };
const PAGED: Topic = Topic { title: "Paged files, better searched than read", cap: 5, worth: 5 };
const ENTRY_POINTS: Topic = Topic { title: "Entry points", cap: 5, worth: 4 };
const HUBS: Topic = Topic { title: "Import hubs", cap: 5, worth: 3 };

pub struct Orientation {
    pub project: String,
    /// `None` when nothing has been measured.
    pub packet: Option<String>,
    /// Why a half is missing, where that is not for want of data.
    pub problems: Vec<String>,
}

/// Reads two things that others have built, and writes nothing. Either will do without the other.
pub fn orient(store: &Store, cwd: &Path) -> Orientation {
    let (roots, mut problems) = (places::spellings(&cwd.to_string_lossy()), Vec::new());
    let (project, heat) = heat(store, &roots)
        .inspect_err(|error| problems.push(error.to_string()))
        .unwrap_or_default()
        .unzip();
    let graph = atlas::find_root(cwd).and_then(|root| {
        Graph::cached(&root).inspect_err(|error| problems.push(error.to_string())).ok()?
    });
    let project = project.or_else(|| roots.into_iter().next()).unwrap_or_default();
    Orientation { project, packet: packet(heat.as_ref(), graph.as_ref()), problems }
}

/// Never that of a folder further up, such as a home that someone once started an agent in.
fn heat(store: &Store, roots: &[String]) -> Result<Option<(String, Heat)>> {
    let reader = match store.peek() {
        Err(error) if error.kind == ErrorKind::NoStore => return Ok(None),
        reader => reader?,
    };
    for root in roots {
        if let Some(heat) = orientation::heat(&reader.views, root)? {
            return Ok(Some((root.clone(), heat)));
        }
    }
    Ok(None)
}

pub fn packet(heat: Option<&Heat>, graph: Option<&Graph>) -> Option<String> {
    let mut packet = Packet::default();
    match heat {
        Some(Heat { profile, lessons }) => {
            packet.remarks.push(baseline(profile));
            match lessons {
                Some(lessons) => packet.sections.extend(commands(lessons)),
                None => packet.remarks.push("Traps and command times: not measured yet.".into()),
            }
            packet.sections.extend(files(profile));
        }
        None => packet.remarks.push("No earlier session here has been measured.".into()),
    }
    packet.sections.extend(graph.into_iter().flat_map(map));
    packet.render()
}

fn baseline(Profile { measures, .. }: &Profile) -> String {
    match measures.median_pre_edit_read_only_calls.zip(measures.median_distinct_files_read) {
        Some((calls, files)) => format!(
            "Medians of {}: {calls} read-only calls before the first edit, {files} files read.",
            counted(measures.editing_sessions, "editing session")
        ),
        None => "Working set: not measured, since no session here has edited a file.".into(),
    }
}

fn commands(lessons: &Lessons) -> [Section; 2] {
    // An error's words are anyone's, so they stay in `ratchet brief`.
    let trap = |Trap { stem, failed, worked, occurrences, .. }: &Trap| {
        let failed = quote(failed.as_str()).or_else(|| quote(stem.as_str()))?;
        let (worked, times) = (quote(worked.as_str())?, counted(*occurrences, "time"));
        Some(format!("{failed} failed, then {worked} worked ({times})"))
    };
    let slow = |command: &SlowCommand| {
        let bound = if command.duration_provenance.derived > 0 { "at most " } else { "" };
        let median = duration((command.median_seconds * 1000.0) as u64);
        let (stem, runs) = (quote(command.stem.as_str())?, counted(command.runs, "run"));
        Some(format!("{stem}: {bound}{median} ({runs})"))
    };
    [
        TRAPS.section(lessons.traps_total, lessons.traps.iter().filter_map(trap)),
        SLOW.section(lessons.slow_commands_total, lessons.slow_commands.iter().filter_map(slow)),
    ]
}

fn files(profile: &Profile) -> [Section; 2] {
    let read = |file: &WorkingFile| {
        Some(format!("{}: {}", quote(file.path.as_str())?, counted(file.sessions, "session")))
    };
    let paged = |file: &PagedFile| {
        let lines = file.lines.map(|lines| counted(lines.into(), "line") + ", ");
        let (path, pages) = (quote(file.path.as_str())?, counted(file.extra_pages, "extra read"));
        Some(format!("{path}: {}{pages}", lines.unwrap_or_default()))
    };
    [
        READ.section(profile.working_set_total, profile.working_set.iter().filter_map(read)),
        PAGED.section(profile.paging_files_total, profile.paging_files.iter().filter_map(paged)),
    ]
}

fn map(graph: &Graph) -> [Section; 2] {
    let (entries, hubs) = (&graph.entry_points, graph.hubs());
    let entry = |entry: &atlas::EntryPoint| quote(&format!("{}:{}", entry.file, entry.line));
    let hub = |hub: &atlas::Hub| {
        Some(format!("{}: imported by {}", quote(hub.file)?, grouped(hub.importers as u64)))
    };
    [
        ENTRY_POINTS.section(entries.len() as u64, entries.iter().filter_map(entry)),
        HUBS.section(hubs.len() as u64, hubs.iter().filter_map(hub)),
    ]
}
