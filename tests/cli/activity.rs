//! `query who`, `query skills` and `query background`.

use ratchet::demo::{Act, Dialect, Script};
use ratchet_events::time::{self, DAY, MINUTE, SECOND};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, at, caveats, session};

/// The named fields of each row.
pub fn columns(rows: &Value, fields: &[&str]) -> Value {
    let pick = |row: &Value| fields.iter().map(|field| row[field].clone()).collect::<Value>();
    rows.as_array().unwrap().iter().map(pick).collect()
}

/// A record of Claude Code's session `s`, a second after the one before.
pub fn record(script: &mut Script, mut record: Value) {
    let now = script.wait(SECOND).now();
    record["uuid"] = format!("record-{now}").into();
    record["timestamp"] = time::format(now).into();
    record["sessionId"] = "s".into();
    record["cwd"] = "/srv/app".into();
    script.record(record);
}

pub fn call(script: &mut Script, tool: &str, input: Value, details: Value) {
    let id = format!("toolu_{}", script.now());
    let block = json!({ "type": "tool_use", "id": id, "name": tool, "input": input });
    let message = json!({ "id": format!("msg_{id}"), "role": "assistant", "content": [block] });
    record(script, json!({ "type": "assistant", "message": message }));
    let result = json!({ "type": "tool_result", "tool_use_id": id, "content": "ok" });
    let message = json!({ "role": "user", "content": [result] });
    record(script, json!({ "type": "user", "message": message, "toolUseResult": details }));
}

pub fn notify(script: &mut Script, task: &str, status: &str) {
    let text = format!(
        "<task-notification><task-id>{task}</task-id><status>{status}</status></task-notification>"
    );
    record(script, json!({ "type": "user", "message": { "role": "user", "content": text } }));
}

fn two_sessions_on_one_file() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut claude = session("a");
    claude.act(Act::read("src/db.ts", 1, 20)).act(Act::read("src/db.tsx", 1, 20));
    claude.act(Act::run("./migrate --schema=src/db.ts", "", 1));
    sandbox.save(claude.wait(20 * MINUTE).act(Act::edit("src/db.ts")));
    let mut codex = Script::new(Dialect::Codex, "b", "/srv/app", at("2027-01-01T10:03:00Z"));
    sandbox.save(codex.prompt("Tidy up").act(Act::edit("src/db.ts")));
    sandbox.ok(&["run"]);
    sandbox
}

#[test]
fn who_lists_what_touched_or_named_a_path_within_the_window() {
    let sandbox = two_sessions_on_one_file();
    let who = |path, more: &[&str]| {
        let answer = sandbox.json(&[&["query", "who", "--path", path], more].concat());
        assert!(
            ["WHO_LOWER_BOUND", "STORE_LAG"].iter().all(|code| caveats(&answer).contains(code))
        );
        columns(&answer["rows"], &["session_id", "access"])
    };
    let near = json!([["a", "read"], ["a", "named"], ["b", "edit"]]);
    for path in ["/srv/app/src/db.ts", "/srv/app/lib/../src/db.ts", "src/db.ts"] {
        assert_eq!(who(path, &["--at", "2027-01-01T10:00"]), near, "{path}");
    }
    assert_eq!(
        who("src/db.ts", &["--at", "2027-01-01T10:20", "--window", "90s"]),
        json!([["a", "edit"]])
    );
    assert_eq!(who("/srv/app/src/", &["--at", "2027-01-01"]).as_array().unwrap().len(), 5);
}

#[test]
fn who_says_why_it_found_nothing() {
    let sandbox = two_sessions_on_one_file();
    let ask = |path, at| sandbox.ok(&["query", "who", "--path", path, "--at", at]);
    assert!(
        ask("/srv/app/src/bd.ts", "2027-01-01")
            .contains("the nearest path is `/srv/app/src/db.ts`")
    );
    assert!(
        ask("/srv/app/src/db.ts", "2026-06-01").contains("of a session is 2027-01-01T10:00:01")
    );
    let refusal = sandbox.fails(2, &["query", "who", "--path", "a", "--window", "5"]);
    assert!(refusal.contains("`5` is not a length of time"), "{refusal}");
}

#[test]
fn skills_are_counted_over_thirty_days_and_their_scope_is_null() {
    let sandbox = Sandbox::new();
    let mut script = Script::new(Dialect::Claude, "s", "/srv/app", at("2026-11-20T10:00:00Z"));
    for (skill, days_later) in [("deploy", 0), ("review", 40), ("review", 1)] {
        call(script.wait(days_later * DAY), "Skill", json!({ "skill": skill }), json!({}));
    }
    sandbox.save(&script);
    sandbox.ok(&["run"]);
    let answer = sandbox.json(&["query", "skills", "--project", "app"]);
    let fields = ["skill_name", "project", "invocations", "sessions", "scope"];
    assert_eq!(columns(&answer["rows"], &fields), json!([["review", "/srv/app", 2, 1, null]]));
    assert!(caveats(&answer).contains(&"SCOPE_NOT_CAPTURED"));
    assert_eq!(sandbox.rows(&["query", "skills", "--since", "2026-11"]).len(), 2);
    assert!(sandbox.ok(&["query", "skills", "--since", "today"]).contains("from 2026-11-20 10:00"));
    assert!(sandbox.fails(2, &["query", "skills", "--project", "apq"]).contains("`app`"));
}

#[test]
fn background_work_shows_its_time_its_polls_and_whether_it_was_read() {
    let (sandbox, mut script) = (Sandbox::new(), session("s"));
    for task in ["read", "ignored", "endless"] {
        call(
            &mut script,
            "Bash",
            json!({ "command": "make" }),
            json!({ "backgroundTaskId": task }),
        );
    }
    call(
        &mut script,
        "Agent",
        json!({}),
        json!({ "status": "async_launched", "agentId": "scout" }),
    );
    for task in ["read", "ignored", "endless"] {
        call(&mut script, "TaskOutput", json!({ "task_id": task }), json!({}));
    }
    script.wait(MINUTE);
    for (task, status) in [("read", "completed"), ("ignored", "failed"), ("scout", "completed")] {
        notify(&mut script, task, status);
    }
    sandbox.save(script.act(Act::run("tail /tmp/claude-1/tasks/read.output", "done", 1)));
    sandbox.ok(&["run"]);
    let answer = sandbox.json(&["query", "background"]);
    assert_eq!(
        columns(&answer["rows"], &["task_id", "kind", "status", "seconds", "polls", "result_read"]),
        json!([
            ["scout", "agent", "succeeded", 70.0, 0, true],
            ["endless", "command", "no_end_recorded", null, 1, null],
            ["ignored", "command", "failed", 73.0, 1, false],
            ["read", "command", "succeeded", 74.0, 2, true],
        ])
    );
    assert_eq!(
        columns(&sandbox.json(&["query", "background", "--unread"])["rows"], &["task_id"]),
        json!([["ignored"]])
    );
}

#[test]
fn a_codex_script_ends_with_its_cell_even_if_it_prints_no_exit_code() {
    let sandbox = Sandbox::new();
    let mut script = Script::new(Dialect::Codex, "c", "/srv/app", at("2027-01-01T10:00:00Z"));
    script.prompt("Test it");
    let input = r#"await tools.exec_command({cmd: "go test ./..."});"#;
    for payload in [
        json!({ "type": "custom_tool_call", "call_id": "1", "name": "exec", "input": input }),
        json!({ "type": "custom_tool_call_output", "call_id": "1", "output": "Script running with cell ID 7\nWall time 10.0 seconds\nOutput:\n" }),
        json!({ "type": "function_call", "call_id": "2", "name": "wait", "arguments": r#"{"cell_id":"7"}"# }),
        json!({ "type": "function_call_output", "call_id": "2", "output": "Script completed\nWall time 10.0 seconds\nOutput:\n" }),
    ] {
        let timestamp = time::format(script.wait(10 * SECOND).now());
        script
            .record(json!({ "timestamp": timestamp, "type": "response_item", "payload": payload }));
    }
    sandbox.save(&script);
    sandbox.ok(&["run"]);
    let rows = &sandbox.json(&["query", "background"])["rows"];
    assert_eq!(columns(rows, &["seconds", "polls", "result_read"]), json!([[30.0, 1, true]]));
}

#[test]
fn codex_subagents_are_background_work_however_their_end_is_told() {
    let sandbox = Sandbox::new();
    let mut script = Script::new(Dialect::Codex, "c", "/srv/app", at("2027-01-01T10:00:00Z"));
    script.prompt("Review it");
    let call = |id: usize, (name, arguments, output): (&str, Value, &str)| {
        let (id, arguments) = (id.to_string(), arguments.to_string());
        [
            json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments }),
            json!({ "type": "function_call_output", "call_id": id, "output": output }),
        ]
    };
    let calls = [
        ("spawn_agent", json!({}), r#"{"agent_id":"a"}"#),
        ("spawn_agent", json!({}), r#"{"agent_id":"b"}"#),
        ("spawn_agent", json!({}), r#"{"agent_id":"c"}"#),
        ("spawn_agent", json!({}), r#"{"task_name":"/root/d"}"#),
        ("spawn_agent", json!({}), "Unknown model `x` for spawn_agent."),
        ("wait_agent", json!({ "targets": ["a", "b"] }), r#"{"status":{"a":{"completed":null}}}"#),
        ("close_agent", json!({ "target": "c" }), r#"{"previous_status":"running"}"#),
        ("wait_agent", json!({}), r#"{"message":"Wait completed."}"#),
    ];
    let notice = r#"<subagent_notification>{"agent_path":"b","status":{"errored":"no"}}</subagent_notification>"#;
    let ends = [
        json!({ "type": "message", "role": "user", "content": [{ "text": notice }] }),
        json!({ "type": "agent_message", "author": "/root/d", "content": [{ "text": "Message Type: FINAL_ANSWER" }] }),
    ];
    for payload in (0..).zip(calls).flat_map(|(id, parts)| call(id, parts)).chain(ends) {
        let timestamp = time::format(script.wait(10 * SECOND).now());
        script
            .record(json!({ "timestamp": timestamp, "type": "response_item", "payload": payload }));
    }
    sandbox.save(script.wait(SECOND).act(Act::run("ls", "", 1)));
    sandbox.ok(&["run"]);
    let rows = &sandbox.json(&["query", "background", "--kind", "agent"])["rows"];
    assert_eq!(
        columns(rows, &["task_id", "status", "seconds", "polls", "result_read"]),
        json!([
            ["d", "ended", 110.0, 1, true],
            ["c", "stopped", 90.0, 0, false],
            ["b", "failed", 140.0, 2, true],
            ["a", "succeeded", 110.0, 1, true],
        ])
    );
}
