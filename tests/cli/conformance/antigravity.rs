use ratchet_events::time::format;

use super::*;

/// `encode` writes an argument as the transcript of that name does.
fn told_in(name: &str, encode: fn(&Value) -> Value) -> Sandbox {
    let response = |at, text: &str, calls: Value| {
        json!({"source": "MODEL", "type": "PLANNER_RESPONSE", "created_at": format(at), "content": text,
            "tool_calls": calls, "input_tokens": BILLED.input, "cache_read_tokens": BILLED.cache_read,
            "output_tokens": BILLED.output})
    };
    let mut steps =
        vec![json!({"source": "USER_EXPLICIT", "type": "USER_INPUT", "created_at": format(START),
        "content": format!("<USER_REQUEST>\n{PROMPT}\n</USER_REQUEST>")})];
    for (index, act) in story().iter().enumerate() {
        let (name, mut args) = match act {
            Act::Read { file, first, last } => (
                "view_file",
                json!({"AbsolutePath": format!("{CWD}/{file}"), "StartLine": first, "EndLine": last}),
            ),
            Act::Search { pattern } => {
                ("grep_search", json!({"Query": pattern, "SearchPath": CWD}))
            }
            Act::Edit { file } => {
                ("replace_file_content", json!({"TargetFile": format!("{CWD}/{file}")}))
            }
            Act::Shell { command, .. } => {
                ("run_command", json!({"CommandLine": command, "Cwd": CWD}))
            }
        };
        args.as_object_mut().unwrap().values_mut().for_each(|value| *value = encode(value));
        let text = match act {
            Act::Shell { output, exit_code, .. } => {
                format!(
                    "\n\t\tThe command exited with code {exit_code}.\n\t\tOutput:\n\t\t{output}\n"
                )
            }
            _ => output(act),
        };
        let (called, ended) = times(index);
        let content =
            format!("Created At: {}\nCompleted At: {}\n{text}", format(called), format(ended));
        steps.push(response(called, "", json!([{"name": name, "args": args}])));
        steps.push(json!({"source": "MODEL", "type": "GENERIC", "created_at": format(called), "content": content}));
    }
    steps.push(response(times(6).0, REPLY, json!([])));
    (0..).zip(&mut steps).for_each(|(index, step)| step["step_index"] = index.into());
    // A result may be written before the response that asked for it.
    steps.swap(5, 6);

    let (sandbox, root) = (Sandbox::new(), ".gemini/antigravity-cli");
    sandbox.write(
        format!("{root}/history.jsonl"),
        json_lines([json!({"conversationId": SESSION, "workspace": CWD})]),
    );
    sandbox
        .write(format!("{root}/brain/{SESSION}/.system_generated/logs/{name}"), json_lines(steps));
    sandbox
}

#[test]
fn antigravity_conforms_in_both_transcripts() {
    let abridged = told_in("transcript.jsonl", |value| value.to_string().into());
    for sandbox in [abridged, told_in("transcript_full.jsonl", Value::clone)] {
        let records =
            Records { durations: Some(Provenance::HarnessStated), cost_basis: "unpriced" };
        check(&sandbox, "antigravity", records);
    }
}
