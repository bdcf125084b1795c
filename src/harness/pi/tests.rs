use super::*;
use crate::harness::testing;

#[track_caller]
fn check(records: &[String], expected: &[&str]) {
    let header = r#"{"type":"session","id":"s","cwd":"/app","timestamp":"2026-05-01T09:00:00Z"}"#;
    testing::check(Pi::ID, &[&[header.to_owned()], records].concat(), expected);
}

fn entry(second: u32, fields: &str) -> String {
    format!(r#"{{"timestamp":"2026-05-01T10:00:{second:02}Z",{fields}}}"#)
}

fn message(second: u32, role: &str, fields: &str) -> String {
    entry(second, &format!(r#""type":"message","message":{{"role":"{role}",{fields}}}"#))
}

/// A call and its result. Every call has the same id, as with some local models.
fn exchange(second: u32, tool: &str, arguments: &str, text: &str, fields: &str) -> [String; 2] {
    let call = format!(r#"{{"type":"toolCall","id":"0","name":"{tool}","arguments":{arguments}}}"#);
    let result = format!(r#"{fields}"toolCallId":"0","content":[{{"text":"{text}"}}]"#);
    [
        message(second, "assistant", &format!(r#""content":[{call}]"#)),
        message(second, "toolResult", &result),
    ]
}

#[test]
fn billing_follows_the_provider_and_a_cost_of_zero_is_no_cost() {
    let response = |second, provider: &str, usage: &str| {
        let fields = format!(r#""provider":"{provider}","model":"m","usage":{{{usage}}}"#);
        message(second, "assistant", &fields)
    };
    check(
        &[
            response(1, "anthropic", r#""cacheWrite":9,"cacheWrite1h":4,"cost":{"total":0.25}"#),
            response(2, "anthropic", r#""input":0,"output":0"#),
            response(3, "openai-codex", r#""input":3,"cost":{"total":0}"#),
            response(4, "openai-codex", r#""input":-3"#),
        ],
        &[
            "request #1 m 0/0/5/4/0 stated 250000000000",
            "billing Metered",
            "request #2 m 3/0/0/?/0",
            "billing Subscription",
            "unmeasured invalid_usage 1",
        ],
    );
}

#[test]
fn spend_beside_the_conversation_goes_to_the_model_in_force_unless_it_names_one() {
    check(
        &[
            entry(1, r#""type":"model_change","provider":"p","modelId":"m""#),
            entry(2, r#""type":"compaction","usage":{"input":1}"#),
            entry(3, r#""type":"usage","model":"small","usage":{"cacheRead":2}"#),
            message(4, "toolResult", r#""usage":{"output":3}"#),
        ],
        &[
            "compaction #1",
            "request #2 m 1/0/0/?/0 aside",
            "request #3 small 0/2/0/?/0 aside",
            "request #4 m 0/0/0/?/3 aside",
        ],
    );
}

#[test]
fn a_failure_is_told_by_the_last_line() {
    let failed = |second, command: &str, text| {
        let arguments = format!(r#"{{"command":"{command}"}}"#);
        exchange(second, "bash", &arguments, text, r#""isError":true,"#)
    };
    check(
        &[
            failed(1, "make", r"error: no rule\n\nCommand exited with code 2"),
            failed(2, "rg todo", r"(no output)\n\nCommand exited with code 1"),
            failed(3, "make", r"building\n\nCommand timed out after 5 seconds"),
            failed(4, "make", "Command aborted"),
        ]
        .concat(),
        &[
            "result #1 Failed (error: no rule)",
            "result #2 NoMatch",
            "result #3 Failed (Command timed out after 5 seconds)",
            "result #4 Interrupted",
        ],
    );
}

#[test]
fn a_read_that_stopped_early_has_the_lines_that_it_showed() {
    let cut = r"a\n\n[Showing lines 1-2000 of 2500. Use offset=2001 to continue.]";
    let limited = r"a\n\n[7 more lines in file. Use offset=15 to continue.]";
    check(
        &[
            exchange(1, "read", r#"{"path":"a.rs"}"#, cut, r#""durationMs":6,"#),
            exchange(2, "read", r#"{"path":"a.rs","offset":5,"limit":10}"#, limited, ""),
        ]
        .concat(),
        &[
            "call #1 in #2 read: read /app/a.rs 1-",
            "result #1 Succeeded 6ms 1-2000",
            "call #3 in #4 read: read /app/a.rs 5-14",
            "result #3 Succeeded 5-14",
        ],
    );
}

#[test]
fn a_branch_drops_context_and_typed_commands_are_prompts() {
    let linked = |id: &str, parent: &str, record: String| {
        record.replacen('{', &format!(r#"{{"id":"{id}","parentId":"{parent}","#), 1)
    };
    let skill = r#""content":"<skill name=\"ship\" location=\"x\">Steps</skill>\n\nnow""#;
    check(
        &[
            linked("a", "", message(1, "user", r#""content":[{"type":"text","text":"Hi"}]"#)),
            linked("b", "a", message(2, "bashExecution", r#""command":"ls""#)),
            linked("c", "a", message(3, "user", skill)),
        ],
        &[
            "prompt typed: Hi",
            "prompt typed: !ls",
            "dropped",
            "prompt typed: /skill:ship now",
            "skill #1 ship",
        ],
    );
}
