//! Files that are written whole, and databases.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use ratchet_events::time::{Millis, SECOND};
use serde_json::{Value, json};

use crate::in_place::*;
use crate::sandbox::{Sandbox, caveats};

const START: Millis = 1_788_256_800_000;

fn counts(sandbox: &Sandbox) -> Value {
    let totals = sandbox.totals();
    json!([totals["requests"], totals["input_tokens"], totals["output_tokens"]])
}

fn is_reported(sandbox: &Sandbox) -> bool {
    caveats(&sandbox.json(&["run"])).contains(&"UNREADABLE_SOURCE")
}

/// The name, size and modification time of each file beside the database.
fn beside_database(sandbox: &Sandbox) -> BTreeMap<PathBuf, (u64, i64, i64)> {
    let files = fs::read_dir(sandbox.home().join(DATABASE).parent().unwrap()).unwrap();
    let look = |path: PathBuf| {
        let file = path.metadata().unwrap();
        (path, (file.len(), file.mtime(), file.mtime_nsec()))
    };
    files.map(|file| look(file.unwrap().path())).collect()
}

#[test]
fn a_rewind_keeps_what_was_paid_for() {
    let sandbox = Sandbox::new();
    let response = |turn| gemini_response(START + turn * SECOND, "Yes", [10, 0, 1]);
    write_chat(&sandbox, START, &[response(1), response(2), response(3)]);
    sandbox.ok(&["run"]);
    let rewound = write_chat(&sandbox, START, &[response(1), response(4)]);
    assert_eq!(counts(&sandbox), json!([4, 40, 4]));
    assert_eq!(newest(&sandbox, "gemini", CHAT_NAME), rewound);
}

#[test]
fn a_file_in_mid_rewrite_is_reported_and_tried_again() {
    let sandbox = Sandbox::new();
    let messages = [1, 2].map(|turn| gemini_response(START + turn, "Yes", [10, 0, 1]));
    let first = write_chat(&sandbox, START, &messages[..1]);
    sandbox.ok(&["run"]);
    let second = write_chat(&sandbox, START, &messages);
    for cut in [0, second.len() - 9] {
        sandbox.write(CHAT, &second[..cut]);
        assert!(is_reported(&sandbox));
        assert_eq!(counts(&sandbox), json!([1, 10, 1]));
        assert_eq!(newest(&sandbox, "gemini", CHAT_NAME), first);
    }
    sandbox.write(CHAT, format!("\u{feff}{}", second.replace('\n', "\r\n")));
    assert!(!is_reported(&sandbox));
    assert_eq!(counts(&sandbox), json!([2, 20, 2]));
}

#[test]
fn a_response_that_gains_calls_ended_no_turn() {
    let mut response = gemini_response(START + SECOND, "Looking", [10, 0, 1]);
    let read =
        gemini_call(START + 2 * SECOND, "read_file", json!({"file_path": "a.rs"}), "fn a() {}");
    let (watched, once) = (Sandbox::new(), Sandbox::new());
    write_chat(&watched, START, std::slice::from_ref(&response));
    watched.ok(&["run"]);
    response["toolCalls"] = json!([read]);
    let marks = [watched, once].map(|sandbox| {
        write_chat(&sandbox, START, std::slice::from_ref(&response));
        sandbox.ok(&["run"]);
        let store = ratchet::store::Store::locate(Some(sandbox.store())).unwrap().peek().unwrap();
        let key = ratchet_projections::catalog::SessionId::key_of("gemini", "c0de");
        let count = |session: &ratchet_projections::session::Session| session.marks().count();
        let (loader, mut marks) =
            (ratchet_projections::session::Loader::new(&store.log, &store.views), None);
        loader.each_session(&[key], None, count, |count| marks = Some(count)).unwrap();
        marks
    });
    assert_eq!(marks, [Some(1); 2], "only the reply");
}

#[test]
fn a_live_database_is_read_as_committed_and_left_untouched() {
    let sandbox = Sandbox::new();
    let owner = OpenCode::create(&sandbox, START);
    owner.message("ses", "m1", &opencode_response(START, [10, 0, 1]));
    let before = beside_database(&sandbox);
    assert!(!is_reported(&sandbox));
    assert_eq!((counts(&sandbox), beside_database(&sandbox)), (json!([1, 10, 1]), before));

    owner.0.execute_batch("BEGIN IMMEDIATE").unwrap();
    owner.message("ses", "m2", &opencode_response(START + 5, [20, 0, 2]));
    assert_eq!(counts(&sandbox), json!([1, 10, 1]));
    owner.0.execute_batch("COMMIT").unwrap();
    assert_eq!(counts(&sandbox), json!([2, 30, 3]));
}

#[test]
fn a_closed_or_copied_database_gains_no_files() {
    let (sandbox, copy) = (Sandbox::new(), Sandbox::new());
    let owner = OpenCode::create(&sandbox, START);
    owner.message("ses", "m1", &opencode_response(START, [10, 0, 1]));
    for file in [DATABASE.to_owned(), format!("{DATABASE}-wal")] {
        copy.write(&file, fs::read(sandbox.home().join(&file)).unwrap());
    }
    drop(owner);
    for (sandbox, files) in [(sandbox, 1), (copy, 2)] {
        let before = beside_database(&sandbox);
        assert!(!is_reported(&sandbox));
        assert_eq!((before.len(), beside_database(&sandbox)), (files, before));
        assert_eq!(counts(&sandbox), json!([1, 10, 1]));
    }
}

#[test]
fn only_session_rows_are_kept_and_the_last_version_is_given_back() {
    let sandbox = Sandbox::new();
    let owner = OpenCode::create(&sandbox, START);
    for tokens in [[0; 3], [10, 0, 1]] {
        owner.message("ses", "m1", &opencode_response(START, tokens));
        sandbox.ok(&["run"]);
    }
    owner.0.execute_batch("DELETE FROM message; VACUUM").unwrap();
    fs::remove_file(sandbox.store().join("views.redb")).unwrap();
    assert_eq!(sandbox.json(&["run"])["new_bytes"], 0);
    let kept = newest(&sandbox, "opencode", "opencode.db");
    let rows: Vec<Value> = kept.lines().map(|row| serde_json::from_str(row).unwrap()).collect();
    assert_eq!(rows.iter().map(|row| &row["table"]).collect::<Vec<_>>(), ["session", "message"]);
    assert_eq!(rows[1]["row"]["data"], opencode_response(START, [10, 0, 1]));
    assert!(!kept.contains(SECRET));
}

#[test]
fn a_locked_or_damaged_database_is_reported_and_the_rest_is_read() {
    let sandbox = Sandbox::new();
    let owner = OpenCode::create(&sandbox, START);
    owner.message("ses", "m1", &opencode_response(START, [10, 0, 1]));
    sandbox.ok(&["run"]);
    owner.0.execute_batch("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE").unwrap();
    owner.message("ses", "m2", &opencode_response(START + 5, [20, 0, 2]));
    write_chat(&sandbox, START, &[gemini_response(START, "Yes", [100, 0, 10])]);
    assert!(is_reported(&sandbox));
    assert_eq!(counts(&sandbox), json!([2, 110, 11]));

    owner.0.execute_batch("COMMIT").unwrap();
    drop(owner);
    let whole = fs::read(sandbox.home().join(DATABASE)).unwrap();
    for damaged in [&whole[..5000], b"no database, though it has that name"] {
        sandbox.write(DATABASE, damaged);
        assert!(is_reported(&sandbox));
        assert_eq!(counts(&sandbox), json!([2, 110, 11]));
    }
    sandbox.write(DATABASE, whole);
    assert!(!is_reported(&sandbox));
    assert_eq!(counts(&sandbox), json!([3, 130, 13]));
}

#[test]
fn an_opencode_fork_counts_once_and_parallel_subagents_twice() {
    let sandbox = Sandbox::new().with("OPENCODE_DB", "elsewhere.sqlite");
    let owner = OpenCode::create_at(&sandbox.write(".local/share/opencode/elsewhere.sqlite", ""));
    let sessions =
        [("ses", None, 0), ("a-fork", None, 50), ("kid", Some("ses"), 1), ("twin", Some("ses"), 1)];
    for ((id, parent, age), (at, input)) in
        sessions.into_iter().zip([(1, 10), (1, 10), (2, 200), (2, 300)])
    {
        owner.session(id, parent, START + age);
        owner.message(id, &format!("m-{id}"), &opencode_response(START + at, [input, 0, 1]));
    }
    sandbox.ok(&["run"]);
    let rows = sandbox.rows(&["query", "sessions"]);
    let rows: Vec<_> = rows.iter().map(|row| [&row["session_id"], &row["input_tokens"]]).collect();
    assert_eq!(json!(rows), json!([["ses", 510]]));
}

#[test]
fn an_encrypted_conversation_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write(".gemini/antigravity/conversations/old.pb", [7; 40]);
    assert!(caveats(&sandbox.json(&["run"])).contains(&"ENCRYPTED_SOURCE"));
}

/// Protobuf: a field of bytes, and one of a number.
fn bytes(field: u64, parts: &[&[u8]]) -> Vec<u8> {
    [varint(field << 3 | 2), varint(parts.concat().len() as u64), parts.concat()].concat()
}

fn number(field: u64, value: u64) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn varint(value: u64) -> Vec<u8> {
    if value < 0x80 {
        vec![value as u8]
    } else {
        [vec![value as u8 | 0x80], varint(value >> 7)].concat()
    }
}

#[test]
fn an_antigravity_database_gives_usage_to_the_steps_of_its_transcript() {
    let (sandbox, root) = (Sandbox::new(), ".gemini/antigravity-cli");
    let line = |index: u32| {
        json!({"step_index": index, "source": "MODEL", "type": "PLANNER_RESPONSE",
        "status": "DONE", "created_at": "2026-09-01T10:00:00Z", "content": "Yes"})
    };
    sandbox.write(
        format!("{root}/brain/c1/.system_generated/logs/transcript.jsonl"),
        format!("{}\n{}\n", line(1), line(3)),
    );
    assert!(caveats(&sandbox.json(&["run"])).contains(&"PRE_INSTRUMENTATION"));
    assert_eq!(counts(&sandbox), json!([2, null, null]));

    let database =
        rusqlite::Connection::open(sandbox.write(format!("{root}/conversations/c1.db"), ""))
            .unwrap();
    let schema = "CREATE TABLE steps (idx INTEGER PRIMARY KEY, step_type, status, metadata, step_payload);
        CREATE TABLE gen_metadata (idx INTEGER PRIMARY KEY, data); CREATE TABLE trajectory_metadata_blob (id, data)";
    database.execute_batch(schema).unwrap();
    let usage = |input, id: &[u8]| {
        [number(1, 1016), number(2, input), number(3, 5), bytes(11, &[id])].concat()
    };
    let created = bytes(1, &[&number(1, 1_788_256_800)]);
    for (index, kind, usage) in [(1, 15, usage(900, b"r1")), (2, 23, usage(40, b"r2"))] {
        let metadata = [created.clone(), bytes(9, &[&usage])].concat();
        database
            .execute("INSERT INTO steps VALUES (?1, ?2, 3, ?3, NULL)", (index, kind, metadata))
            .unwrap();
    }
    let generation =
        bytes(1, &[&bytes(4, &[&usage(900, b"r1")]), &bytes(21, &[b"Gemini 3.1 Pro (High)"])]);
    database.execute("INSERT INTO gen_metadata VALUES (0, ?1)", [generation]).unwrap();
    let workspace = bytes(7, &[b"file:///srv/my%20app"]);
    database
        .execute("INSERT INTO trajectory_metadata_blob VALUES ('main', ?1)", [workspace])
        .unwrap();

    assert_eq!(counts(&sandbox), json!([3, 940, 10]));
    let by = |grouping| sandbox.rows(&["query", "usage", "--by", grouping]);
    assert!(
        by("model")
            .iter()
            .any(|row| row["key"] == "Gemini 3.1 Pro (High)" && row["input_tokens"] == 900)
    );
    assert_eq!(by("project")[0]["key"], "/srv/my app");
    assert_eq!(sandbox.totals()["cache_write_tokens"], Value::Null);
}
