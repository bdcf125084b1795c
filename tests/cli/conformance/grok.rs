use ratchet_events::time::format;

use super::*;

#[test]
fn grok_conforms() {
    let chunk = |kind: &str, text: &str| json!({"sessionUpdate": kind, "content": {"type": "text", "text": text}});
    let mut updates = vec![(START, None, chunk("user_message_chunk", PROMPT))];
    let mut events = Vec::new();
    for (index, act) in story().iter().enumerate() {
        let (name, input, raw_output) = match act {
            Act::Read { file, first, last } => (
                "read_file",
                json!({"target_file": file, "offset": first, "limit": last - first + 1}),
                json!({"type": "ReadFile"}),
            ),
            Act::Search { pattern } => {
                ("grep", json!({"pattern": pattern}), json!({"type": "GrepSearch", "exit_code": 0}))
            }
            Act::Edit { file } => {
                ("search_replace", json!({"file_path": file}), json!({"type": "SearchReplace"}))
            }
            Act::Shell { command, exit_code, .. } => (
                "run_terminal_command",
                json!({"command": command}),
                json!({"type": "Bash", "exit_code": exit_code}),
            ),
        };
        let (id, (called, ended)) = (format!("call_{index}"), times(index));
        let call = json!({"sessionUpdate": "tool_call", "toolCallId": id, "title": name,
            "rawInput": input});
        let result = json!({"sessionUpdate": "tool_call_update", "toolCallId": id,
            "status": "completed", "rawOutput": raw_output,
            "content": [{"type": "content", "content": {"type": "text", "text": output(act)}}]});
        // The second that the approval took is in the gap, and not in the stated time.
        updates.extend([(called - SECOND, Some(called), call), (ended, Some(called), result)]);
        events.push(json!({"ts": format(ended), "type": "tool_completed", "tool_call_id": id,
            "duration_ms": COMMAND_MS}));
    }
    let (replied, ended) = times(6);
    let usage = json!({"inputTokens": (BILLED.input + BILLED.cache_read) * RESPONSES,
        "cachedReadTokens": BILLED.cache_read * RESPONSES, "modelCalls": RESPONSES,
        "outputTokens": BILLED.output * RESPONSES});
    let turn = json!({"sessionUpdate": "turn_completed", "stop_reason": "end_turn",
        "usage": {"modelUsage": {"grok-4.5": usage}}});
    updates.extend([
        (replied, Some(replied), chunk("agent_message_chunk", REPLY)),
        (ended, None, turn),
    ]);

    let lines = updates.into_iter().enumerate().map(|(index, (at, stream, update))| {
        let meta = json!({"eventId": format!("{SESSION}-{index}"), "agentTimestampMs": at,
            "streamStartMs": stream});
        json!({"timestamp": at / SECOND, "method": "session/update",
            "params": {"sessionId": SESSION, "update": update, "_meta": meta}})
    });
    let (sandbox, folder) = (Sandbox::new(), format!(".grok/sessions/%2Fsrv%2Fapp/{SESSION}"));
    sandbox.write(format!("{folder}/updates.jsonl"), json_lines(lines));
    sandbox.write(format!("{folder}/events.jsonl"), json_lines(events));
    let records = Records { durations: Some(Provenance::HarnessStated), cost_basis: "list" };
    check(&sandbox, "grok", records);
}
