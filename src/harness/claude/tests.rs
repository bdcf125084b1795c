use super::*;
use crate::harness::testing;

#[track_caller]
fn check(records: &[String], expected: &[&str]) {
    testing::check(Claude::ID, records, expected);
}

fn line(kind: &str, fields: &str) -> String {
    format!(
        r#"{{"type":"{kind}","sessionId":"s","cwd":"/app","timestamp":"2026-05-01T10:00:00Z",{fields}}}"#
    )
}

fn response(usage: &str, fields: &str) -> String {
    let message = r#""id":"m","model":"opus","stop_reason":"end_turn""#;
    line("assistant", &format!(r#""message":{{{message},"usage":{{{usage}}}}},{fields}"#))
}

fn call(id: &str, tool: &str, input: &str) -> String {
    let block = format!(r#"{{"type":"tool_use","id":"{id}","name":"{tool}","input":{input}}}"#);
    line("assistant", &format!(r#""message":{{"id":"m","content":[{block}]}}"#))
}

fn result(id: &str, text: &str, details: &str) -> String {
    let block = format!(r#"{{"type":"tool_result","tool_use_id":"{id}","content":"{text}"}}"#);
    line("user", &format!(r#""message":{{"content":[{block}]}},"toolUseResult":{details}"#))
}

fn error(id: &str, text: &str) -> String {
    result(id, text, r#""Error""#).replace(r#""tool_use_id""#, r#""is_error":true,"tool_use_id""#)
}

fn user(text: &str, fields: &str) -> String {
    line("user", &format!(r#"{fields}"message":{{"content":"{text}"}}"#))
}

const DIRECT: &str = r#""requestId":"r""#;

#[test]
fn one_hour_writes_are_capped_and_absent_counters_are_zero() {
    let usage =
        r#""cache_creation_input_tokens":9,"cache_creation":{"ephemeral_1h_input_tokens":4}"#;
    check(
        &[
            response(&format!(r#"{usage},"input_tokens":2,"speed":"fast""#), DIRECT),
            response(&usage.replace('9', "0"), r#""forkedFrom":{"messageUuid":"u"}"#),
        ],
        &["request #1 opus 2/0/5/4/0 Fast", "request #1 opus 0/0/0/0/0 copied"],
    );
}

#[test]
fn a_relayed_id_has_a_variant_for_each_prompt_size() {
    let relayed = |usage| response(usage, r#""requestId":null"#);
    check(
        &[
            relayed(r#""input_tokens":1,"output_tokens":1"#),
            relayed(r#""input_tokens":1,"output_tokens":5"#),
            relayed(r#""input_tokens":2"#),
            relayed(r#""input_tokens":3"#).replace(r#""end_turn""#, "null"),
        ],
        &[
            "request #1 opus 1/0/0/0/1 variant #2",
            "request #1 opus 1/0/0/0/5 variant #2",
            "request #1 opus 2/0/0/0/0 variant #3",
            "request #1 opus 3/0/0/0/0 partial",
        ],
    );
}

#[test]
fn iterations_outside_the_counters_are_side_requests() {
    let advised = r#""input_tokens":1,"iterations":[{"type":"message","output_tokens":1},
        {"type":"advisor_message","model":"fable","input_tokens":7},{"type":"compaction","input_tokens":8}]"#;
    let fell_back = r#""input_tokens":1,"iterations":[{"type":"message","input_tokens":5},
        {"type":"message","model":"fable","output_tokens":2},{"type":"fallback_message","input_tokens":1}]"#;
    check(
        &[response(advised, DIRECT), response(fell_back, DIRECT)],
        &[
            "request #1 opus 1/0/0/0/0 + fable 7/0/0/0/0 + opus 8/0/0/0/0",
            "request #1 opus 1/0/0/0/0 + fable 0/0/0/0/2",
        ],
    );
}

#[test]
fn a_compaction_request_takes_the_model_that_its_chain_leads_to() {
    let side = |kind, fields: &str| line(kind, &format!(r#""agentId":"model-calls",{fields}"#));
    let sent = |id, model| {
        side(
            "attachment",
            &format!(r#""uuid":"{id}","attachment":{{"sent":{{"model":"{model}"}}}}"#),
        )
    };
    let came = r#""came":{"requestId":"r","stop_reason":"end_turn","usage":{"input_tokens":3}}"#;
    check(
        &[
            sent("a", "opus"),
            sent("b", "haiku"),
            side("user", r#""uuid":"c","parentUuid":"a","message":{"content":"Summarize"}"#),
            side("attachment", &format!(r#""parentUuid":"c","attachment":{{{came}}}"#)),
        ],
        &["request #1 opus 3/0/0/0/0 aside", "excluded model_call/user 1"],
    );
}

#[test]
fn only_absurd_counters_lose_a_request() {
    let odd =
        r#""requestId":"r","data":7,"attachment":[],"origin":"\ud83d","uuid":{},"gitBranch":null"#;
    check(
        &[
            response(r#""input_tokens":-1"#, DIRECT),
            response(r#""output_tokens":1.5"#, DIRECT),
            response(r#""output_tokens":1e30"#, DIRECT),
            response(r#""input_tokens":4.0,"cache_creation":"none","iterations":{}"#, odd),
            response(r#""input_tokens":1"#, DIRECT).replace("opus", "<synthetic>"),
            line("new thing!", r#""a":1"#),
            "{}".into(),
        ],
        &[
            "request #1 opus 4/0/0/0/0",
            "unmeasured invalid_usage 3",
            "excluded (unclassified) 1",
            "excluded assistant/synthetic 1",
            "excluded new_thing_ 1",
        ],
    );
}

#[test]
fn subagents_have_contexts_of_their_own() {
    let progress = |inner: String| {
        line(
            "progress",
            &format!(r#""data":{{"type":"agent_progress","agentId":"a1","message":{inner}}}"#),
        )
    };
    let old = |uuid: &str, parent: &str| {
        user(uuid, &format!(r#""isSidechain":true,"uuid":"{uuid}","parentUuid":{parent},"#))
    };
    check(
        &[
            progress(call("t", "LS", "{}")),
            progress(result("t", "a", "null")),
            old("x", "null"),
            old("y", "null"),
            old("z", r#""x""#),
            user("Go on", ""),
        ],
        &[
            "call #1 in #2 LS: list /app @a1",
            "result #1 Succeeded @a1",
            "prompt relayed: x @x",
            "prompt relayed: y @y",
            "prompt relayed: z @x",
            "prompt typed: Go on",
        ],
    );
}

#[test]
fn a_read_reports_the_lines_that_it_returned() {
    check(
        &[
            call("a", "Read", r#"{"file_path":"src\\a.rs","offset":"5","limit":10}"#),
            result("a", "", r#"{"file":{"startLine":5,"numLines":3,"totalLines":7}}"#),
            call("b", "Read", r#"{"file_path":"/b","offset":"[8, 9]"}"#),
            result("b", r"   8→x\n   9→y\n\n<system-reminder>\n1\tz</system-reminder>\n", "null"),
            result("c", "", r#"{"type":"file_unchanged"}"#),
        ],
        &[
            "call #1 in #2 Read: read /app/src/a.rs 5-14",
            "result #1 Succeeded 5-7",
            "call #3 in #2 Read: read /b ?",
            "result #3 Succeeded 8-9",
            "result #4 Succeeded unchanged",
        ],
    );
}

#[test]
fn errors_are_not_all_failures() {
    check(
        &[
            error("a", r"Exit code 101\n Compiling\nerror: no `x`\nmore"),
            error("b", r"<tool_use_error>String not found.\nString: error: x</tool_use_error>"),
            call("c", "Bash", r#"{"command":"grep x a"}"#),
            error("c", "Exit code 1"),
            error(
                "d",
                r"The user doesn't want to proceed. To tell you how, the user said:\nUse tabs",
            ),
            error("e", "Hook PreToolUse:Bash denied this tool"),
            error("f", "[Request interrupted by user for tool use]"),
            error("g", "<tool_use_error>Sibling tool call errored</tool_use_error>"),
            error("h", r"Exit code 137\n[Request interrupted by user for tool use]"),
            error("i", "This Bash command contains multiple operations."),
            error("j", "rm in 'dist' needs approval."),
            error("k", r"Exit code 2\nrelease 'v1' needs approval."),
        ],
        &[
            "result #1 Failed (error: no `x`)",
            "result #2 Failed (String not found.)",
            "result #3 NoMatch",
            "result #4 Rejected by Person (Use tabs)",
            "result #5 Denied by Hook (Hook PreToolUse:Bash denied this tool)",
            "result #6 Interrupted",
            "result #7 NeverRan",
            "result #8 Interrupted",
            "result #9 Denied by Rule (This Bash command contains multiple operations.)",
            "result #10 Denied by Rule (rm in 'dist' needs approval.)",
            "result #11 Failed (release 'v1' needs approval.)",
        ],
    );
}

#[test]
fn results_carry_fees_answers_and_background_tasks() {
    let ended = "<task-notification><task-id>b1</task-id><status>completed</status>\
        <summary>Done (exit code 2)</summary></task-notification>";
    check(
        &[
            result("a", "", r#"{"query":"q","results":[{},"text",{}],"durationSeconds":1.5}"#),
            call("b", "AskUserQuestion", r#"{"questions":[{"question":"Tabs?"}]}"#),
            result("b", "", r#"{"answers":{"Tabs?":"No"}}"#),
            result("c", "", r#"{"answers":{},"afkTimeoutMs":60000}"#),
            result("d", "", r#"{"backgroundTaskId":"b1"}"#),
            line("queue-operation", &format!(r#""operation":"enqueue","content":"{ended}""#)),
        ],
        &[
            "result #1 Succeeded 1500ms 2 searches",
            "result #2 Succeeded by Person Tabs? No",
            "result #3 Succeeded by Timeout",
            "result #4 Running as b1",
            "task b1 Some(Failed) None",
        ],
    );
}

#[test]
fn few_user_lines_are_typed() {
    let queued =
        r#""attachment":{"type":"queued_command","commandMode":"prompt","prompt":"Also this"}"#;
    check(
        &[
            user("<ide_selection>x</ide_selection> Fix it", ""),
            user("Run it", r#""promptSource":"sdk","#),
            user("<local-command-stdout>ok", ""),
            user("A summary", r#""isCompactSummary":true,"#),
            user("<command-name>/tidy</command-name><command-args>src</command-args>", ""),
            user("Base directory for this skill: /x", r#""isMeta":true,"#),
            line("attachment", queued),
            user("[Request interrupted by user]", ""),
        ],
        &[
            "prompt typed: Fix it",
            "prompt relayed: Run it",
            "prompt typed: /tidy src",
            "skill #1 tidy",
            "prompt typed: Also this",
            "turn #2 stopped",
        ],
    );
}

#[test]
fn a_summary_titles_only_the_session_that_holds_its_leaf() {
    let summary =
        |leaf| format!(r#"{{"type":"summary","summary":"Of {leaf}","leafUuid":"{leaf}"}}"#);
    let custom = line("custom-title", r#""customTitle":"Mine""#);
    check(
        &[summary("other"), summary("u"), user("Hi", r#""uuid":"u","#), custom.clone(), custom],
        &["title 1 Of u", "title 0 Hi", "title 3 Mine"],
    );
}

#[test]
fn a_plan_limit_is_told_once() {
    let refused = line(
        "assistant",
        r#""error":"rate_limit","message":{"model":"<synthetic>"},
        "quotaLimits":{"status":"rejected","resetsAt":1777640000,"rateLimitType":"five_hour"}"#,
    );
    check(&[refused.clone(), refused], &["limit Some(300) None true"]);
}

#[test]
fn files_are_known_without_their_project_folder() {
    let identify =
        |path| Claude::identify(path).map(|it| (it.name, it.content == Content::Records));
    for (path, is_read) in [
        ("-app/s.jsonl", true),
        ("-app/s/subagents/workflows/w/agent-a.jsonl", true),
        ("-app/s/subagents/model-calls/calls.jsonl.record", true),
        ("-app/s/subagents/agent-a.meta.json", false),
        ("-app/s/tool-results/out.jsonl", false),
    ] {
        assert_eq!(identify(path), Some((path["-app/".len()..].to_owned(), is_read)));
    }
    assert_eq!(identify("-app/memory/notes.jsonl"), None);
    assert_eq!(identify("-app/s/tool-results/1.key"), None);
}
