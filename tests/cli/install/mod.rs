//! Wiring, teaching, checking, updating and removing.

mod doctor;
mod hooks;
mod release;
mod schedule;
mod teach;
mod wire;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::sandbox::Sandbox;

const RATCHET: &str = env!("CARGO_BIN_EXE_ratchet");

/// Each keeps its state in a file beside it, and logs the calls that change something.
const SYSTEMCTL: &str = r#"
case $2 in
is-enabled | is-active) test -f "$0.loaded" ;;
show) cat "$0.shown" ;;
show-environment) ;;
enable) echo "$*" >>"$0.log"; touch "$0.loaded" ;;
disable) echo "$*" >>"$0.log"; rm "$0.loaded" ;;
*) echo "$*" >>"$0.log" ;;
esac"#;
const LAUNCHCTL: &str = r#"
case $1 in
print) test -f "$0.loaded" || exit 113; cat "$0.shown" || true ;;
bootstrap) echo "$1" >>"$0.log"; if rm "$0.busy"; then exit 5; fi; touch "$0.loaded" ;;
bootout) echo "$1" >>"$0.log"; rm "$0.loaded"; touch "$0.busy" ;;
esac"#;
const CRONTAB: &str = r#"
case $1 in
-l) test -f "$0.table" || { echo "no crontab for you" >&2; exit 1; }; cat "$0.table" ;;
-) echo write >>"$0.log"; cat >"$0.table" ;;
esac"#;

/// A sandbox whose only scheduler is a stand-in for this one.
fn machine(scheduler: &str) -> Sandbox {
    let sandbox = Sandbox::new().with("RATCHET_SCHEDULER", scheduler);
    let (name, body) = match scheduler {
        "systemd" => ("systemctl", SYSTEMCTL),
        "launchd" => ("launchctl", LAUNCHCTL),
        _ => ("crontab", CRONTAB),
    };
    script(&sandbox.path("bin").join(name), body);
    sandbox
}

fn script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Puts ratchet, without atlas, in a folder below the home.
fn ratchet_in(sandbox: &Sandbox, folder: &str) -> PathBuf {
    let binary = sandbox.home().join(folder).join("ratchet");
    fs::create_dir_all(binary.parent().unwrap()).unwrap();
    // Another process copies it: a file that a forking test holds open for writing cannot be run.
    assert!(sandbox.program("/bin/cp").arg(RATCHET).arg(&binary).status().unwrap().success());
    binary
}

fn text(sandbox: &Sandbox, path: impl AsRef<Path>) -> String {
    fs::read_to_string(sandbox.home().join(path)).unwrap()
}

fn parsed(sandbox: &Sandbox, path: impl AsRef<Path>) -> Value {
    serde_json::from_str(&text(sandbox, path)).unwrap()
}

fn walk<T>(sandbox: &Sandbox, look: impl Fn(&Path, fs::Metadata) -> T) -> BTreeMap<PathBuf, T> {
    let entries = walkdir::WalkDir::new(sandbox.home()).into_iter().map(Result::unwrap);
    entries
        .map(|entry| (entry.path().into(), look(entry.path(), entry.metadata().unwrap())))
        .collect()
}

/// The mode and text of everything in the home.
fn contents(sandbox: &Sandbox) -> BTreeMap<PathBuf, (u32, Option<String>)> {
    walk(sandbox, |path, found| (found.mode(), fs::read_to_string(path).ok()))
}

/// What any write to a file in the home would change.
fn stamps(sandbox: &Sandbox) -> BTreeMap<PathBuf, Option<(u64, i64, i64)>> {
    walk(sandbox, |_, found| {
        found.is_file().then(|| (found.ino(), found.mtime(), found.mtime_nsec()))
    })
}

/// The faults that `doctor` names, which must agree with its exit code.
#[track_caller]
fn faults(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let output = sandbox.run(&[&["doctor", "--json"], flags].concat());
    let mut report: Value = serde_json::from_str(&output.stdout).unwrap();
    let faults: Vec<String> = serde_json::from_value(report["faults"].take()).unwrap();
    assert_eq!(output.code, Some(i32::from(!faults.is_empty())), "{output:#?}");
    faults
}
