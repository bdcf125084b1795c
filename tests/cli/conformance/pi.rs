use ratchet_events::time::format;

use super::*;

#[test]
fn pi_conforms() {
    let response = |block: Value, stop: &str| {
        json!({"role": "assistant", "content": [block], "stopReason": stop,
            "provider": "anthropic", "model": "claude-sonnet-4-6",
            "usage": {"input": BILLED.input, "cacheRead": BILLED.cache_read, "cacheWrite": 0,
                "output": BILLED.output, "cost": {"total": 0.00135}}})
    };
    let mut messages = vec![(START, json!({"role": "user", "content": PROMPT}))];
    for (index, act) in story().iter().enumerate() {
        let (name, arguments) = match act {
            Act::Read { file, first, last } => {
                ("read", json!({"path": file, "offset": first, "limit": last - first + 1}))
            }
            Act::Search { pattern } => ("grep", json!({"pattern": pattern})),
            Act::Edit { file } => ("edit", json!({"path": file, "edits": []})),
            Act::Shell { command, .. } => ("bash", json!({"command": command})),
        };
        let (text, failed) = match act {
            Act::Shell { output, exit_code: code @ 1.., .. } => {
                (format!("{output}\n\nCommand exited with code {code}"), true)
            }
            _ => (output(act), false),
        };
        let (id, (called, ended)) = (format!("call_{index}"), times(index));
        let call = json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments});
        let result = json!({"role": "toolResult", "toolCallId": id, "isError": failed,
            "content": [{"type": "text", "text": text}], "durationMs": COMMAND_MS});
        messages.extend([(called, response(call, "toolUse")), (ended, result)]);
    }
    messages.push((times(6).0, response(json!({"type": "text", "text": REPLY}), "stop")));

    let header = json!({"type": "session", "version": 3, "id": SESSION, "cwd": CWD,
        "timestamp": format(START)});
    let entries = messages.into_iter().zip(1..).map(|((at, message), id)| {
        json!({"type": "message", "id": format!("{id:08x}"), "parentId": format!("{:08x}", id - 1),
            "timestamp": format(at), "message": message})
    });
    let sandbox = Sandbox::new();
    sandbox.write(
        format!(".pi/agent/sessions/--srv-app--/2026-09-01T10-00-00-000Z_{SESSION}.jsonl"),
        json_lines([header].into_iter().chain(entries)),
    );
    let records = Records { durations: Some(Provenance::HarnessStated), cost_basis: "stated" };
    check(&sandbox, "pi", records);
}
