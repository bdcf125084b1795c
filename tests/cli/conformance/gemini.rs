use super::*;
use crate::in_place::{CHAT, gemini_call, gemini_prompt, gemini_response, write_chat};

fn messages() -> Vec<Value> {
    let response =
        |at, text| gemini_response(at, text, [BILLED.input, BILLED.cache_read, BILLED.output]);
    let mut messages = vec![gemini_prompt(START, PROMPT)];
    for (index, act) in story().iter().enumerate() {
        let (name, args) = match act {
            Act::Read { file, first, last } => (
                "read_file",
                json!({"file_path": file, "offset": first - 1, "limit": last - first + 1}),
            ),
            Act::Search { pattern } => ("grep_search", json!({"pattern": pattern})),
            Act::Edit { file } => ("replace", json!({"file_path": file})),
            Act::Shell { command, .. } => ("run_shell_command", json!({"command": command})),
        };
        let text = match act {
            Act::Shell { output, exit_code, .. } => format!(
                "Output: {output}\nError: (none)\nExit Code: {exit_code}\nSignal: 0\nProcess Group PGID: {index}"
            ),
            _ => output(act),
        };
        let (called, ended) = times(index);
        messages.push(response(called, ""));
        messages[index + 1]["toolCalls"] = json!([gemini_call(ended, name, args, &text)]);
    }
    messages.push(response(times(6).0, REPLY));
    messages
}

#[test]
fn gemini_cli_conforms_in_both_layouts() {
    let (document, lines) = (Sandbox::new(), Sandbox::new());
    write_chat(&document, START, &messages());
    let header = json!({"sessionId": SESSION, "projectHash": "f00d"});
    lines.write(".gemini/projects.json", json!({"projects": {CWD: "app"}}).to_string());
    lines.write(format!("{CHAT}l"), json_lines([header].into_iter().chain(messages())));
    for sandbox in [document, lines] {
        check(
            &sandbox,
            "gemini",
            Records { durations: Some(Provenance::Derived), cost_basis: "list" },
        );
    }
}
