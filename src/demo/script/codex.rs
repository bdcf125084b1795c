//! A script's records as Codex writes them.

use serde_json::{Value, json};

use super::{Act, Billed, Call, Script};

pub(super) fn header(script: &mut Script) {
    let header = json!({ "id": script.session, "cwd": script.cwd, "source": "cli", "git": { "branch": script.branch } });
    push(script, "session_meta", header);
}

pub(super) fn prompt(script: &mut Script, text: &str) {
    push(script, "turn_context", json!({ "model": script.model, "cwd": script.cwd }));
    push(script, "event_msg", json!({ "type": "user_message", "message": text }));
}

pub(super) fn response(script: &mut Script, text: Option<&str>, calls: &[Call], billed: Billed) {
    if let Some(text) = text {
        push(script, "event_msg", json!({ "type": "agent_message", "message": text }));
        let content = json!([{ "type": "output_text", "text": text }]);
        push(
            script,
            "response_item",
            json!({ "type": "message", "role": "assistant", "content": content }),
        );
    }
    for (id, act, _) in calls {
        push(script, "response_item", call(script, id, act));
    }
    let open = script.open_call.take();
    if let Some((name, input)) = &open {
        push(script, "response_item", function_call(name, &script.open_call_id(), input));
    }
    let total = &mut script.running_total;
    *total = Billed {
        input: total.input + billed.input,
        cache_read: total.cache_read + billed.cache_read,
        cache_write: total.cache_write + billed.cache_write,
        output: total.output + billed.output,
    };
    let count = json!({ "type": "token_count", "info": { "total_token_usage": usage(*total), "last_token_usage": usage(billed) } });
    push(script, "event_msg", count.clone());
    for (id, act, output) in calls {
        script.wait(act.duration());
        let seconds = act.duration() as f64 / 1000.0;
        let (kind, header) = match act {
            Act::Edit { .. } => {
                ("custom_tool_call_output", format!("Exit code: 0\nWall time: {seconds} seconds"))
            }
            Act::Shell { exit_code, .. } => (
                "function_call_output",
                format!("Wall time: {seconds} seconds\nProcess exited with code {exit_code}"),
            ),
            _ => (
                "function_call_output",
                format!("Wall time: {seconds} seconds\nProcess exited with code 0"),
            ),
        };
        push(
            script,
            "response_item",
            json!({ "type": kind, "call_id": format!("call_{id}"), "output": format!("{header}\nOutput:\n{output}") }),
        );
    }
    // Codex repeats its last count under a new timestamp.
    push(script, "event_msg", count);
    if calls.is_empty() && open.is_none() {
        push(script, "event_msg", json!({ "type": "task_complete", "last_agent_message": text }));
    }
}

fn call(script: &Script, id: &str, act: &Act) -> Value {
    let command = match act {
        Act::Read { file, first, last } => format!("sed -n '{first},{last}p' '{file}'"),
        Act::Search { pattern } => format!("rg -n '{pattern}'"),
        Act::Shell { command, .. } => command.clone(),
        Act::Edit { file } => {
            let patch = format!(
                "*** Begin Patch\n*** Update File: {file}\n@@\n-before\n+after\n*** End Patch"
            );
            return json!({ "type": "custom_tool_call", "name": "apply_patch", "call_id": format!("call_{id}"), "input": patch });
        }
    };
    function_call(
        "exec_command",
        &format!("call_{id}"),
        &json!({ "cmd": command, "workdir": script.cwd }),
    )
}

fn function_call(name: &str, id: &str, arguments: &Value) -> Value {
    json!({ "type": "function_call", "name": name, "call_id": id, "arguments": arguments.to_string() })
}

fn usage(billed: Billed) -> Value {
    let input = billed.input + billed.cache_read + billed.cache_write;
    json!({
        "input_tokens": input, "cached_input_tokens": billed.cache_read, "cache_write_input_tokens": billed.cache_write,
        "output_tokens": billed.output, "total_tokens": input + billed.output,
    })
}

pub(super) fn push(script: &mut Script, kind: &str, payload: Value) {
    script.record(json!({ "timestamp": script.timestamp(), "type": kind, "payload": payload }));
}
