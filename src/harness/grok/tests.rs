use super::*;
use ratchet_events::Key;

use crate::harness::testing;

/// Each update gets a line of its own in session `s`.
#[track_caller]
fn check(updates: &[String], expected: &[&str]) {
    let line = |(index, update)| {
        let meta = format!(r#"{{"eventId":"s-{index}","agentTimestampMs":1780000000000}}"#);
        format!(r#"{{"params":{{"sessionId":"s","update":{update},"_meta":{meta}}}}}"#)
    };
    let lines: Vec<_> = updates.iter().enumerate().map(line).collect();
    testing::check(Grok::ID, &lines, expected);
}

fn update(kind: &str, fields: &str) -> String {
    format!(r#"{{"sessionUpdate":"{kind}",{fields}}}"#)
}

fn exchange(tool: &str, input: &str, status: &str, text: &str, output: &str) -> [String; 2] {
    let id = format!(r#""toolCallId":"{}""#, Key::of([input, output].concat()));
    let content = format!(r#""content":[{{"content":{{"text":"{text}"}}}}]"#);
    [
        update("tool_call", &format!(r#"{id},"title":"{tool}","rawInput":{input}"#)),
        update(
            "tool_call_update",
            &format!(r#"{id},"status":"{status}",{content},"rawOutput":{{{output}}}"#),
        ),
    ]
}

#[test]
fn usage_is_split_by_model_and_a_partial_cost_is_no_cost() {
    let turn = |usage: &str| update("turn_completed", &format!(r#""usage":{{{usage}}}"#));
    let shares = r#""inputTokens":99,"modelUsage":{
        "a":{"inputTokens":10,"cachedReadTokens":4,"cacheCreationTokens":1,"modelCalls":3},
        "b":{"outputTokens":2,"costUsdTicks":7}}"#;
    check(
        &[
            update("user_message_chunk", r#""_meta":{"modelId":"m"}"#),
            turn(shares),
            turn(r#""inputTokens":1,"costUsdTicks":5"#),
            turn(r#""inputTokens":1,"costUsdTicks":5,"costIsPartial":true"#),
        ],
        &[
            "request #1 a 5/4/1/?/0 part of #2 x3",
            "request #3 b 0/0/?/?/2 part of #2 stated 700",
            "request #4 m 1/0/?/?/0 part of #2 stated 500",
            "request #5 m 1/0/?/?/0 part of #2",
        ],
    );
}

#[test]
fn only_a_turn_with_a_response_lacks_its_usage() {
    let reply = update("agent_message_chunk", r#""content":{"text":"Done"}"#);
    let turn = |reason: &str| update("turn_completed", &format!(r#""stop_reason":"{reason}""#));
    check(
        &[turn("end_turn"), reply.clone(), turn("end_turn"), reply, turn("cancelled")],
        &["unmeasured no_usage 1", "unmeasured pre_instrumentation 1"],
    );
}

#[test]
fn a_completed_call_may_have_failed() {
    let run = |text, output: &str| {
        let output = format!(r#""type":"Bash",{output}"#);
        exchange("run_terminal_command", r#"{"command":"make"}"#, "completed", text, &output)
    };
    let no_match = r#""type":"GrepSearch","exit_code":1"#;
    let started = r#""type":"BackgroundTaskStarted","task_id":"t""#;
    check(
        &[
            run("error: no rule", r#""exit_code":2"#),
            run("", r#""exit_code":-1,"timed_out":true"#),
            exchange("grep", r#"{"pattern":"x"}"#, "completed", "", no_match),
            exchange("write", "{}", "failed", "User rejected the execution for tool `write`", ""),
            exchange("bash", r#"{"command":"make"}"#, "completed", "", started),
        ]
        .concat(),
        &[
            "result #1 Failed (error: no rule)",
            "result #2 Failed (Command timed out)",
            "result #3 NoMatch",
            "result #4 Rejected by Person",
            "result #5 Running as t",
        ],
    );
}

#[test]
fn a_read_shows_its_lines_and_an_indirect_call_is_the_tool_that_it_names() {
    let (text, file) = (r"9→a\n10→b\nc\nd\n", r#""type":"ReadFile""#);
    let indirect = r#"{"tool_name":"tracker__list","tool_input":{}}"#;
    check(
        &[
            exchange("read_file", r#"{"target_file":"/a","offset":9}"#, "completed", text, file),
            exchange("use_tool", indirect, "completed", "", ""),
        ]
        .concat(),
        &[
            "call #1 in #2 read_file: read /a 9-",
            "result #1 Succeeded 9-12",
            "call #3 in #4 mcp__tracker__list: run",
            "result #3 Succeeded",
        ],
    );
}

#[test]
fn a_prompt_is_its_first_chunk_and_a_wake_up_is_not_typed() {
    let chunk = |index: u32, text: &str| {
        let fields = format!(r#""content":{{"text":"{text}"}},"_meta":{{"promptIndex":{index}}}"#);
        update("user_message_chunk", &fields)
    };
    check(
        &[chunk(0, "Fix it"), chunk(0, "Attached"), chunk(1, "<system-reminder>")],
        &["prompt typed: Fix it", "prompt relayed: <system-reminder>"],
    );
}
