use std::fs;

use serde_json::json;

use super::{files, restored, short_session, text};
use crate::in_place::{self, CHAT, DATABASE, OpenCode};
use crate::sandbox::{Sandbox, at};

#[test]
fn a_session_comes_back_with_its_subagents_and_side_files_and_no_other() {
    let (sandbox, main) = (Sandbox::new(), short_session("abc-1"));
    let path = sandbox.save(&main);
    sandbox.save(main.subagent("helper").prompt("Look").say("Seen"));
    sandbox.write(path.with_extension("").join("tool-results/out.txt"), b"\xff no newline");
    let wanted = files(&sandbox.home());
    sandbox.save(&short_session("other"));
    sandbox.ok(&["run"]);
    fs::remove_dir_all(sandbox.home().join(".claude")).unwrap();

    assert_eq!(sandbox.json(&["restore", "abc"])["totals"]["written"], 3);
    let mut found = files(&sandbox.home());
    found.retain(|path, _| path.starts_with(".claude"));
    assert_eq!(found, wanted);
    assert_eq!(sandbox.json(&["restore", "abc"])["totals"]["present"], 3);
    assert_eq!(sandbox.json(&["run"])["totals"]["requests"], 3);
}

#[test]
fn a_different_file_is_never_overwritten_and_no_link_leads_out() {
    let (sandbox, script) = (Sandbox::new(), short_session("s"));
    sandbox.save(&script);
    sandbox.ok(&["run"]);
    let (target, outside) = (sandbox.path("target"), sandbox.path("outside"));
    let theirs = sandbox.write(target.join(script.path()), "mine");
    let output = sandbox.run(&["restore", "s", "--to", text(&target)]);
    assert!(output.code == Some(1) && output.stdout.contains("a different file"), "{output:?}");
    assert_eq!(fs::read(theirs).unwrap(), b"mine");

    fs::remove_dir_all(target.join(".claude")).unwrap();
    fs::create_dir(&outside).unwrap();
    std::os::unix::fs::symlink(&outside, target.join(".claude")).unwrap();
    sandbox.fails(1, &["restore", "--all", "--to", text(&target)]);
    assert_eq!(fs::read_dir(outside).unwrap().count(), 0);
}

#[test]
fn the_newest_generation_is_given_unless_another_is_asked_for() {
    let (sandbox, mut second) = (Sandbox::new(), crate::sandbox::session("s"));
    let first = short_session("s");
    for script in [&first, second.say("Otherwise")] {
        sandbox.save(script);
        sandbox.ok(&["run"]);
    }
    assert_eq!(restored(&sandbox)[&first.path()], second.text().as_bytes());
    let target = sandbox.path("target");
    sandbox.ok(&["restore", "s", "--generation", "1", "--to", text(&target)]);
    assert_eq!(files(&target)[&first.path()], first.text().as_bytes());
    assert!(sandbox.fails(2, &["restore", "s", "--generation", "3"]).contains("newest is 2"));
}

#[test]
fn a_document_comes_back_whole_and_a_database_as_its_sessions_rows() {
    let (sandbox, start) = (Sandbox::new(), at("2026-09-01T10:00:00Z"));
    let chat = in_place::write_chat(&sandbox, start, &[in_place::gemini_prompt(start, "Hello")]);
    let database = OpenCode::create(&sandbox, start);
    database.session("other", None, start);
    for session in ["ses", "other"] {
        let response = in_place::opencode_response(start, [5, 0, 1]);
        database.message(session, &format!("m-{session}"), &response);
    }
    sandbox.ok(&["run"]);
    assert_eq!(restored(&sandbox)[std::path::Path::new(CHAT)], chat.as_bytes());

    let target = sandbox.path("target");
    sandbox.ok(&["restore", "ses", "--to", text(&target)]);
    let rows = fs::read_to_string(target.join(format!("{DATABASE}.ses.jsonl"))).unwrap();
    let id = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["row"]["id"].take();
    assert_eq!(rows.lines().map(id).collect::<Vec<_>>(), [json!("ses"), json!("m-ses")]);
}
