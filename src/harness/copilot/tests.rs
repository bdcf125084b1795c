use super::*;
use crate::harness::testing;

/// Events are given as their type and the fields of their data.
#[track_caller]
fn check(events: &[(&str, &str)], expected: &[&str]) {
    let line = |(id, (kind, data))| format!(r#"{{"type":"{kind}","id":"{id}","data":{{{data}}}}}"#);
    let lines: Vec<_> = events.iter().copied().enumerate().map(line).collect();
    testing::check(Copilot::ID, &lines, expected);
}

const START: &str = "tool.execution_start";
const COMPLETE: &str = "tool.execution_complete";

#[test]
fn a_usage_record_leads_its_response_and_marks_an_own_key() {
    let usage = r#""usage":{"model":"m","inputTokens":9,"cacheReadTokens":4,"cacheWriteTokens":2,
        "outputTokens":1,"isByok":true}"#;
    check(
        &[
            ("session.usage_record", usage),
            ("assistant.message", r#""outputTokens":1"#),
            (START, r#""toolCallId":"a","toolName":"report_intent""#),
            ("session.shutdown", r#""modelMetrics":{"m":{"usage":{"inputTokens":9}}}"#),
        ],
        &["request #1 m 3/4/2/?/1", "billing Metered", "call #2 in #1 report_intent: bookkeeping"],
    );
}

#[test]
fn a_response_alone_has_only_its_output_however_many_chunks_it_takes() {
    check(
        &[
            ("session.start", r#""selectedModel":"m""#),
            ("assistant.message", r#""chunkIndex":0"#),
            ("assistant.message", r#""chunkIndex":1,"outputTokens":7"#),
        ],
        &[
            "request #1 m ?/?/?/?/? part of #2",
            "billing Subscription",
            "request #1 m ?/?/?/?/7 part of #2",
        ],
    );
}

#[test]
fn a_successful_command_ends_as_its_last_line_says() {
    let make = (START, r#""toolCallId":"a","toolName":"bash","arguments":{"command":"make"}"#);
    let ended =
        |text: &str| format!(r#""toolCallId":"a","success":true,"result":{{"content":"{text}"}}"#);
    let endings = [
        ended(r"error: no rule\n<exited with exit code 2>"),
        ended(r"ok\n<shellId: 3 completed with exit code 0>"),
        ended("<command with shellId: 4 is still running after 30 seconds.>"),
        ended("it said: with exit code 1"),
        ended("ok") + r#","shellExecution":{"exitCode":0}"#,
    ];
    let events: Vec<_> = endings.iter().flat_map(|ending| [make, (COMPLETE, ending)]).collect();
    check(
        &events,
        &[
            "result #1 Failed (error: no rule)",
            "result #2 Succeeded",
            "result #3 Running as 4",
            "result #4",
            "result #5 Succeeded",
        ],
    );
}

#[test]
fn work_starts_at_its_approval_and_a_refusal_is_no_failure() {
    let refusal = r#""toolCallId":"b","result":{"kind":"denied-interactively-by-user",
        "feedback":"Not there"}"#;
    check(
        &[
            (START, r#""toolCallId":"a","toolName":"edit""#),
            (START, r#""toolCallId":"b","toolName":"edit""#),
            ("permission.completed", r#""toolCallId":"a","result":{"kind":"approved"}"#),
            ("permission.completed", refusal),
        ],
        &["started #1", "result #2 Rejected by Person (Not there)"],
    );
}

#[test]
fn each_tool_says_what_it_touched() {
    let call = |tool: &str, arguments: &str| {
        format!(r#""toolCallId":"a","toolName":"{tool}","arguments":{arguments}"#)
    };
    check(
        &[
            ("session.start", r#""context":{"cwd":"/old"}"#),
            ("session.context_changed", r#""cwd":"/app""#),
            ("assistant.message", ""),
            (START, &call("view", r#"{"path":"a","view_range":[5,-1]}"#)),
            (START, &call("rg", r#"{"pattern":"x","paths":["src"]}"#)),
            (START, &call("apply_patch", r#""*** Begin Patch\n*** Add File: b\n+b""#)),
            (START, &(call("t", "{}") + r#","mcpServerName":"s","mcpToolName":"t""#)),
            (START, &(call("ask_user", r#"{"question":"Go?"}"#) + r#","parentToolCallId":"p""#)),
            (
                COMPLETE,
                r#""toolCallId":"a","success":true,"result":{"content":"User selected: Yes"}"#,
            ),
        ],
        &[
            "call #1 in #2 view: read /app/a 5-",
            "call #3 in #2 rg: search x in /app/src",
            "call #4 in #2 apply_patch: edit /app/b",
            "call #5 in #2 mcp__s__t: run",
            "call #6 in #6 ask_user: ask Go? @p",
            "result #6 Succeeded by Person Go? Yes",
        ],
    );
}
