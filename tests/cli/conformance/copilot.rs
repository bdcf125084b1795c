use ratchet_events::time::format;

use super::*;

#[test]
fn copilot_cli_conforms() {
    let start = json!({"sessionId": SESSION, "copilotVersion": "1.0.102", "context": {"cwd": CWD}});
    let usage = json!({"usage": {"model": "claude-sonnet-4.6", "outputTokens": BILLED.output,
        "inputTokens": BILLED.input + BILLED.cache_read, "cacheReadTokens": BILLED.cache_read}});
    let mut events =
        vec![(START, "session.start", start), (START, "user.message", json!({"content": PROMPT}))];
    for (index, act) in story().iter().enumerate() {
        let (name, arguments) = match act {
            Act::Read { file, first, last } => {
                ("view", json!({"path": format!("{CWD}/{file}"), "view_range": [first, last]}))
            }
            Act::Search { pattern } => ("grep", json!({"pattern": pattern})),
            Act::Edit { file } => ("edit", json!({"path": format!("{CWD}/{file}")})),
            Act::Shell { command, .. } => ("bash", json!({"command": command})),
        };
        let text = match act {
            Act::Shell { output, exit_code, .. } => {
                format!("{output}\n<shellId: {index} completed with exit code {exit_code}>")
            }
            _ => output(act),
        };
        let (id, (called, ended)) = (format!("call_{index}"), times(index));
        let call = json!({"toolCallId": id, "toolName": name, "arguments": arguments});
        let result = json!({"toolCallId": id, "success": true, "result": {"content": text}});
        events.extend([
            (called, "session.usage_record", usage.clone()),
            (called, "assistant.message", json!({"toolRequests": [{"toolCallId": id}]})),
            (called, "tool.execution_start", call),
            (ended, "tool.execution_complete", result),
        ]);
    }
    events.extend([
        (times(6).0, "session.usage_record", usage),
        (times(6).0, "assistant.message", json!({"content": REPLY})),
    ]);

    let lines = events.into_iter().enumerate().map(|(index, (at, kind, data))| {
        json!({"type": kind, "id": format!("event-{index}"), "timestamp": format(at), "data": data})
    });
    let sandbox = Sandbox::new();
    sandbox.write(format!(".copilot/session-state/{SESSION}/events.jsonl"), json_lines(lines));
    let records = Records { durations: Some(Provenance::Derived), cost_basis: "subscription" };
    check(&sandbox, "copilot", records);
}
