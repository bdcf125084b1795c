use serde_json::{Value, json};

use super::*;
use crate::harness::testing;

/// Version 7 UUIDs, in the order of their times.
const OLD_TURN: &str = "01900000-0001-7000-8000-000000000000";
const THREAD: &str = "01900000-0002-7000-8000-000000000000";
const NEW_TURN: &str = "01900000-0003-7000-8000-000000000000";

/// Each record is stamped `gap_ms` after the one before.
fn rollout(records: &[Value], gap_ms: i64) -> Vec<String> {
    let stamp = |(record, index): (&Value, i64)| {
        let mut record = record.clone();
        record["timestamp"] =
            ratchet_events::time::format(1_777_000_000_000 + index * gap_ms).into();
        record.to_string()
    };
    records.iter().zip(0..).map(stamp).collect()
}

/// The records follow a plain header.
#[track_caller]
fn check(records: &[Value], expected: &[&str]) {
    testing::check(Codex::ID, &rollout(&[&[header(json!({}))], records].concat(), 1), expected);
}

fn record(kind: &str, payload: Value) -> Value {
    json!({"type": kind, "payload": payload})
}

fn header(mut fields: Value) -> Value {
    (fields["id"], fields["cwd"]) = (THREAD.into(), "/app".into());
    record("session_meta", fields)
}

fn event(payload: Value) -> Value {
    record("event_msg", payload)
}

fn item(item: Value) -> Value {
    event(json!({"type": "item_completed", "item": item}))
}

fn turn(id: &str) -> Value {
    record("turn_context", json!({"turn_id": id, "model": "gpt"}))
}

fn count(total: i64, input: i64) -> Value {
    let (total, last) = (json!({"input_tokens": total}), json!({"input_tokens": input}));
    event(
        json!({"type": "token_count", "info": {"total_token_usage": total, "last_token_usage": last}}),
    )
}

fn call(id: &str, name: &str, arguments: Value) -> Value {
    let arguments = arguments.to_string();
    record(
        "response_item",
        json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments}),
    )
}

fn script(id: &str, source: &str) -> Value {
    record(
        "response_item",
        json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source}),
    )
}

fn output(id: &str, texts: &[&str]) -> Value {
    let output: Value = match texts {
        [text] => (*text).into(),
        _ => texts.iter().map(|text| json!({"text": text})).collect(),
    };
    record(
        "response_item",
        json!({"type": "function_call_output", "call_id": id, "output": output}),
    )
}

fn ran(id: &str, line: &str, code: i64) -> Value {
    item(json!({"type": "CommandExecution", "id": id, "command": ["bash", "-lc", line],
        "cwd": "file:///app", "exit_code": code, "duration": {"secs": 2, "nanos": 5_000_000}}))
}

const COMPLETED: &str = "Script completed\nWall time 0.1 seconds\nOutput:\n";

#[test]
fn repeats_estimates_and_absurd_snapshots_are_no_requests() {
    check(
        &[count(5, 5), turn(NEW_TURN), count(5, 5), count(6, 0), count(3, 3), count(9, -1)],
        &["request #1 ? 5/0/0/0/0", "request #2 gpt 3/0/0/0/0", "unmeasured invalid_usage 1"],
    );
}

#[test]
fn usage_records_take_over_from_snapshots() {
    let usage = json!({"input_tokens": 10, "cached_input_tokens": 6, "cache_write_input_tokens": 3, "output_tokens": 2});
    let billed = |thread| {
        record(
            "token_usage_record",
            json!({"thread_id": thread, "response_id": "r", "model": "new", "usage": usage}),
        )
    };
    let fast = event(
        json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": "priority"}}),
    );
    check(
        &[turn(NEW_TURN), billed("other"), count(5, 5), fast, billed(THREAD), count(15, 10)],
        &["request #1 gpt 5/0/0/0/0", "request #2 new 1/6/3/0/2 Fast aside"],
    );
}

#[test]
fn a_replay_ends_at_the_first_turn_that_is_younger_than_the_thread() {
    let spawn = json!({"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}});
    let child = header(json!({"forked_from_id": "parent", "source": spawn}));
    let records = [child, turn(OLD_TURN), count(5, 5), turn(NEW_TURN), count(5, 5), count(7, 2)];
    for gap_ms in [0, 5000] {
        testing::check(
            Codex::ID,
            &rollout(&records, gap_ms),
            &[
                &format!("opened parent /app @{THREAD}"),
                &format!("request #1 gpt 2/0/0/0/0 @{THREAD}"),
                "excluded replayed_history 2",
            ],
        );
    }
}

#[test]
fn without_dated_turns_the_opening_burst_is_the_replay() {
    let fork = header(json!({"forked_from_id": "parent"}));
    testing::check(
        Codex::ID,
        &rollout(&[fork, turn("1"), count(5, 5), count(7, 2)], 400),
        &["request #1 gpt 2/0/0/0/0", "excluded replayed_history/inferred 2"],
    );
}

#[test]
fn imported_turns_are_not_codex_work() {
    check(
        &[turn("external-import-turn-1"), count(5, 5), turn(NEW_TURN), count(7, 2)],
        &["request #1 gpt 2/0/0/0/0", "excluded imported_turn 2"],
    );
}

#[test]
fn a_bill_finds_its_calls_whether_it_follows_or_leads_them() {
    let plan = |id| call(id, "update_plan", json!({}));
    check(
        &[plan("a"), plan("b"), output("a", &[""]), output("b", &[""]), count(5, 5), plan("c")],
        &[
            "call #1 in #1 update_plan: bookkeeping",
            "call #2 in #1 update_plan: bookkeeping",
            "request #3 ? 5/0/0/0/0 for #1",
            "call #4 in #4 update_plan: bookkeeping",
        ],
    );
    check(
        &[count(5, 5), plan("a"), output("a", &[""]), count(7, 2), plan("b")],
        &[
            "request #1 ? 5/0/0/0/0",
            "call #2 in #1 update_plan: bookkeeping",
            "request #3 ? 2/0/0/0/0",
            "call #4 in #3 update_plan: bookkeeping",
        ],
    );
}

#[test]
fn polls_fold_into_their_command() {
    check(
        &[
            call("a", "exec_command", json!({"cmd": "make > log", "workdir": "lib"})),
            output(
                "a",
                &[
                    "Chunk ID: 1\nWall time: 1.0 seconds\nProcess running with session ID 7\nOutput:\n",
                ],
            ),
            call("b", "write_stdin", json!({"session_id": 7, "chars": ""})),
            output(
                "b",
                &[
                    "Chunk ID: 2\nWall time: 3.0 seconds\nProcess exited with code 2\nOutput:\nerror: x",
                ],
            ),
        ],
        &[
            "call #1 in #1 exec_command: run, edit /app/lib/log",
            "result #1 Running as 7",
            "call #2 in #2 write_stdin: poll 7",
            "result #1 Failed (error: x)",
            "result #2 Succeeded",
        ],
    );
}

#[test]
fn only_the_header_of_an_output_is_believed() {
    check(
        &[
            output(
                "a",
                &["Exit code: 0\nWall time: 0.2 seconds\nOutput:\nExit code: 1\nOutput:\n"],
            ),
            call("b", "shell", json!({"command": ["rg", "x"]})),
            output("b", &[r#"{"output":"","metadata":{"exit_code":1,"duration_seconds":0.5}}"#]),
            output("c", &["aborted by user after 2.0s"]),
            output("d", &["apply_patch verification failed: no such lines"]),
            output("e", &["patch rejected by user"]),
        ],
        &[
            "result #1 Succeeded 200ms",
            "result #2 NoMatch 500ms",
            "result #3 Interrupted",
            "result #4 Failed (apply_patch verification failed: no such lines)",
            "result #5 Rejected by Person",
        ],
    );
}

#[test]
fn an_item_of_a_direct_call_is_no_second_action() {
    check(
        &[call("a", "exec_command", json!({"cmd": "rg x"})), ran("a", "rg x", 1)],
        &["call #1 in #1 exec_command: search x in /app", "result #1 NoMatch 2005ms"],
    );
}

#[test]
fn each_command_of_a_script_is_one_action_with_or_without_an_item() {
    let source = "// tools.exec_command({cmd: 'no'})\n\
        await tools.exec_command({cmd: \"cat 'a'\", workdir: '/lib'});\n\
        await tools.exec_command({\"cmd\": `ls`}); await tools.exec_command({cmd: `make ${x}`});";
    check(
        &[script("s", source), ran("exec-1", "ls", 0), ran("exec-2", "make all", 2)],
        &[
            "call #1 in #2 exec_command: read /lib/a 1-",
            "call #3 in #2 exec_command: list /app",
            "result #3 Succeeded 2005ms",
            "call #4 in #2 exec_command: run",
            "result #4 Failed 2005ms (Exit code 2)",
        ],
    );
}

#[test]
fn a_completed_script_does_not_say_that_its_command_succeeded() {
    let make = "text(await tools.exec_command({cmd: 'make'}))";
    check(
        &[
            script("a", make),
            output("a", &[COMPLETED, "error: x"]),
            script("b", make),
            output("b", &["Script running with cell ID 3\nWall time 9.0 seconds\nOutput:\n"]),
            call("c", "wait", json!({"cell_id": "3"})),
            output("c", &[COMPLETED, r#"{"chunk_id":"1","exit_code":2,"output":"error: y"}"#]),
        ],
        &["result #1", "result #2 as cell 3", "result #3 Succeeded", "result #2 Failed (error: y)"],
    );
}

#[test]
fn a_rejected_patch_and_an_opaque_script_are_actions() {
    check(
        &[
            script(
                "a",
                r#"await tools.apply_patch("*** Begin Patch\n*** Update File: a\n*** End Patch")"#,
            ),
            output(
                "a",
                &["Script failed\nOutput:\n", "Script error:\napply_patch verification failed: no"],
            ),
            script("b", "text(1 + 1)"),
            output("b", &[COMPLETED, "2"]),
        ],
        &[
            "call #1 in #2 apply_patch: edit /app/a",
            "result #1 Failed (apply_patch verification failed: no)",
            "call #3 in #3 exec: run",
            "result #3 Succeeded",
        ],
    );
}

#[test]
fn an_accepted_question_is_not_an_answered_one() {
    check(
        &[
            call(
                "a",
                "request_user_input",
                json!({"questions": [{"id": "q", "question": "Tabs?"}]}),
            ),
            output("a", &[r#"{"answers":{"q":{"answers":["No"]}}}"#]),
            call("b", "request_user_input_async", json!({"questions": [{"title": "More?"}]})),
            output("b", &[r#"{"accepted":true}"#]),
            item(json!({"type": "Plan", "text": "Do it."})),
        ],
        &[
            "call #1 in #1 request_user_input: ask Tabs?",
            "result #1 Succeeded by Person Tabs? No",
            "call #2 in #2 request_user_input_async: ask More?",
            "result #2 Running",
            "call #3 in #3 plan: plan Do it.",
        ],
    );
}

#[test]
fn a_skill_is_used_once_a_turn() {
    let prompt = event(json!({"type": "user_message", "message": "Use $tidy"}));
    let named = json!({"type": "message", "role": "user", "content": [{"text": "<skill>\n<name>tidy</name>"}]});
    let read = call("a", "exec_command", json!({"cmd": "cat skills/tidy/SKILL.md"}));
    check(
        &[prompt.clone(), record("response_item", named), read.clone(), prompt, read],
        &["skill #1 tidy", "skill #1 tidy", "skill #2 tidy"],
    );
}

#[test]
fn plans_and_limits_are_told_when_they_change() {
    let limits =
        |limits| event(json!({"type": "token_count", "info": null, "rate_limits": limits}));
    let used =
        |percent| limits(json!({"primary": {"used_percent": percent, "window_minutes": 300}}));
    check(
        &[limits(Value::Null), used(1.5), used(1.5), used(2.0), limits(json!({}))],
        &[
            "billing Subscription",
            "limit Some(300) Some(150) false",
            "limit Some(300) Some(200) false",
            "billing Metered",
        ],
    );
}

#[test]
fn the_oldest_shape_has_work_but_no_usage() {
    let said = |text| json!({"type": "message", "role": "user", "content": [{"text": text}]});
    let records = [
        json!({"id": "t", "timestamp": "2025-08-01T10:00:00Z"}),
        json!({"record_type": "state"}),
        said("<environment_context><cwd>/app</cwd></environment_context>"),
        said("Look"),
        call("a", "shell", json!({"command": ["bash", "-lc", "ls"]}))["payload"].clone(),
    ];
    testing::check(
        Codex::ID,
        &records.map(|record| record.to_string()),
        &[
            "opened t ?",
            "opened t /app",
            "prompt typed: Look",
            "call #1 in #1 shell: list /app",
            "unmeasured pre_instrumentation 1",
            "excluded state 1",
        ],
    );
}
