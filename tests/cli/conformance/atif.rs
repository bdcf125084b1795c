use ratchet_events::time::format;

use super::*;

#[test]
fn atif_conforms_under_either_name() {
    let response = |at, text: &str| {
        json!({"source": "agent", "timestamp": format(at), "message": text, "metrics": {"cost_usd": 0.001,
            "prompt_tokens": BILLED.input + BILLED.cache_read, "cached_tokens": BILLED.cache_read,
            "completion_tokens": BILLED.output}})
    };
    let mut steps = vec![json!({"source": "user", "timestamp": format(START), "message": PROMPT})];
    for (index, act) in story().iter().enumerate() {
        let (name, arguments) = match act {
            Act::Read { file, first, last } => (
                "str_replace_editor",
                json!({"command": "view", "path": file, "view_range": [first, last]}),
            ),
            Act::Search { pattern } => ("Grep", json!({"pattern": pattern})),
            Act::Edit { file } => {
                ("str_replace_editor", json!({"command": "str_replace", "path": file}))
            }
            Act::Shell { command, .. } => ("execute_bash", json!({"command": command})),
        };
        let failed = matches!(act, Act::Shell { exit_code: 1.., .. });
        let mut step = response(times(index).0, "");
        step["tool_calls"] =
            json!([{"tool_call_id": "1", "function_name": name, "arguments": arguments}]);
        step["observation"] =
            json!({"results": [{"content": output(act), "extra": {"is_error": failed}}]});
        steps.push(step);
    }
    steps.push(response(times(6).0, REPLY));
    let trajectory = json!({"schema_version": "ATIF-v1.7", "session_id": SESSION, "steps": steps,
        "agent": {"name": "any", "model_name": "openai/gpt-4o", "extra": {"cwd": CWD}}});
    for harness in ["atif", "rift"] {
        let sandbox = Sandbox::new();
        sandbox.write("trajectory.json", trajectory.to_string());
        sandbox.ok(&["import", "trajectory.json", "--harness", harness]);
        check(&sandbox, harness, Records { durations: None, cost_basis: "stated" });
    }
}
