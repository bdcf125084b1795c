//! Claude Code's list of its running sessions: `sessions/<pid>.json`, beside `projects`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ratchet_events::capture::Root;
use ratchet_events::time;
use ratchet_projections::catalog::SessionId;
use ratchet_projections::since::live::{Process, Processes, Status};
use serde_json::Value;

use super::{load, process};

const HARNESS: &str = "claude";

pub(super) fn running(roots: &BTreeSet<Root>) -> Processes {
    let files = session_folders(roots).flat_map(session_files);
    let mut alive: Vec<_> = files.filter_map(|path| alive(&load(&path)?)).collect();
    // Of two processes in one session, the more urgent is put in last.
    alive.sort_by_key(|process| std::cmp::Reverse(process.status));
    let keyed = |process: Process| (SessionId::key_of(HARNESS, &process.session.id), process);
    Processes { harnesses: &[HARNESS], alive: alive.into_iter().map(keyed).collect() }
}

pub fn session_folders(roots: &BTreeSet<Root>) -> impl Iterator<Item = PathBuf> {
    let own = roots.iter().filter(|root| root.harness == HARNESS);
    own.map(|root| Path::new(&root.path).with_file_name("sessions"))
}

/// The folder also holds each session's secret, in `*.key`, which is never opened.
fn session_files(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    files.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|it| it == "json"))
}

/// The file outlives a crash, so it counts only while its process does.
fn alive(file: &Value) -> Option<Process> {
    let (pid, id) = (file["pid"].as_u64()?.try_into().ok()?, file["sessionId"].as_str()?);
    let status = match (file["status"].as_str(), file["waitingFor"].as_str()) {
        (Some("waiting"), Some("input needed")) => Status::AwaitsAnswer,
        // A panel that the user opened, behind which the agent may or may not be at work.
        (Some("waiting"), Some("dialog open")) => Status::Unstated,
        (Some("waiting"), _) => Status::AwaitsPermission,
        (Some("busy"), _) => Status::Busy,
        (Some("idle" | "shell"), _) => Status::Idle,
        _ => Status::Unstated,
    };
    let since =
        ["statusUpdatedAt", "updatedAt", "startedAt"].iter().find_map(|at| file[at].as_i64());
    process::is_alive(pid, file["procStart"].as_str()).then(|| Process {
        session: SessionId { harness: HARNESS.into(), id: id.into() },
        cwd: file["cwd"].as_str().map(str::to_owned),
        status,
        since: since.and_then(time::plausible),
    })
}
