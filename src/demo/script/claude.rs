//! A script's records as Claude Code writes them.

use serde_json::{Value, json};

use super::{Act, Billed, Call, Script};

pub(super) fn prompt(script: &mut Script, text: &str) {
    push(script, json!({ "type": "user", "message": { "role": "user", "content": text } }));
}

/// One line for each block. Only the last has the final output count.
pub(super) fn response(script: &mut Script, text: Option<&str>, calls: &[Call], billed: Billed) {
    let said = text.map(|text| json!({ "type": "text", "text": text }));
    let open = script.open_call.take().map(|(name, input)| {
        json!({ "type": "tool_use", "id": script.open_call_id(), "name": name, "input": input })
    });
    let stop_reason = if calls.is_empty() && open.is_none() { "end_turn" } else { "tool_use" };
    let uses = calls.iter().map(|(id, act, _)| tool_use(script, id, act));
    let blocks: Vec<_> = [json!({ "type": "thinking", "thinking": "" })]
        .into_iter()
        .chain(said)
        .chain(uses)
        .chain(open)
        .collect();
    let (id, last) = (script.response_id(), blocks.len() - 1);
    for (index, block) in blocks.into_iter().enumerate() {
        let stop_reason = (index == last).then_some(stop_reason);
        let usage = json!({
            "input_tokens": billed.input,
            "cache_read_input_tokens": billed.cache_read,
            "cache_creation_input_tokens": billed.cache_write,
            "output_tokens": if index == last { billed.output } else { billed.output.min(1) },
        });
        let message = json!({
            "id": format!("msg_{id}"), "role": "assistant", "model": script.model, "content": [block],
            "stop_reason": stop_reason, "usage": usage,
        });
        push(
            script,
            json!({ "type": "assistant", "requestId": format!("req_{id}"), "message": message }),
        );
    }
    for (id, act, output) in calls {
        script.wait(act.duration());
        let (content, is_error) = match act {
            Act::Read { first, .. } => (
                (*first..)
                    .zip(output.lines())
                    .map(|(number, line)| format!("{number}\t{line}\n"))
                    .collect(),
                false,
            ),
            Act::Shell { exit_code, .. } if *exit_code != 0 => {
                (format!("Exit code {exit_code}\n{output}"), true)
            }
            _ => (output.clone(), false),
        };
        let result = json!({ "type": "tool_result", "tool_use_id": format!("toolu_{id}"), "content": content, "is_error": is_error });
        push(script, json!({ "type": "user", "message": { "role": "user", "content": [result] } }));
    }
}

fn tool_use(script: &Script, id: &str, act: &Act) -> Value {
    let (name, input) = match act {
        Act::Read { file, first, last } => (
            "Read",
            json!({ "file_path": script.absolute(file), "offset": first, "limit": last - first + 1 }),
        ),
        Act::Search { pattern } => ("Grep", json!({ "pattern": pattern })),
        Act::Edit { file } => (
            "Edit",
            json!({ "file_path": script.absolute(file), "old_string": "before", "new_string": "after" }),
        ),
        Act::Shell { command, .. } => ("Bash", json!({ "command": command })),
    };
    json!({ "type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": input })
}

pub(super) fn push(script: &mut Script, mut record: Value) {
    record["uuid"] = format!("{}-line-{}", script.author, script.records.len()).into();
    record["timestamp"] = script.timestamp().into();
    record["sessionId"] = script.session.as_str().into();
    record["cwd"] = script.cwd.as_str().into();
    record["gitBranch"] = script.branch.as_str().into();
    record["isSidechain"] = script.agent.is_some().into();
    if let Some(agent) = &script.agent {
        record["agentId"] = agent.as_str().into();
    }
    script.record(record);
}
