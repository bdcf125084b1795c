use super::*;
use crate::in_place::{DATABASE, OpenCode, opencode_call, opencode_response};

const RECORDS: Records = Records { durations: Some(Provenance::Derived), cost_basis: "stated" };

/// Each message with its one part.
fn messages() -> Vec<(Value, Value)> {
    let response = |at| opencode_response(at, [BILLED.input, BILLED.cache_read, BILLED.output]);
    let text = |text| json!({"type": "text", "text": text});
    let mut messages = vec![(json!({"role": "user", "time": {"created": START}}), text(PROMPT))];
    for (index, act) in story().iter().enumerate() {
        let (tool, input) = match act {
            Act::Read { file, first, last } => {
                ("read", json!({"filePath": file, "offset": first, "limit": last - first + 1}))
            }
            Act::Search { pattern } => ("grep", json!({"pattern": pattern})),
            Act::Edit { file } => ("edit", json!({"path": file})),
            Act::Shell { command, .. } => ("bash", json!({"command": command})),
        };
        let mut call = opencode_call(times(index), tool, input, &output(act));
        if let Act::Shell { exit_code, .. } = act {
            call["state"]["metadata"] = json!({"exit": exit_code});
        }
        messages.push((response(times(index).0), call));
    }
    messages.push((response(times(6).0), text(REPLY)));
    messages
}

#[test]
fn opencode_1_conforms() {
    let sandbox = Sandbox::new();
    let database = OpenCode::create(&sandbox, START);
    for (index, (message, part)) in messages().iter().enumerate() {
        database.message("ses", &index.to_string(), message);
        database.part("ses", &index.to_string(), part);
    }
    check(&sandbox, "opencode", RECORDS);
}

#[test]
fn opencode_2_conforms() {
    let sandbox = Sandbox::new();
    let database = rusqlite::Connection::open(sandbox.write(DATABASE, "")).unwrap();
    let schema = format!(
        "CREATE TABLE session_v2 (id, parent_id, directory, version, time_created);
        CREATE TABLE session_message (id, session_id, type, time_updated, data);
        INSERT INTO session_v2 VALUES ('ses', NULL, '{CWD}', '2.2.5', {START})"
    );
    database.execute_batch(&schema).unwrap();
    for (index, (mut message, part)) in messages().into_iter().enumerate() {
        let (role, state) = (message["role"].take(), &part["state"]);
        let call = json!({"type": "tool", "id": part["callID"], "name": part["tool"],
            "time": {"created": state["time"]["start"], "completed": state["time"]["end"]},
            "state": {"status": "completed", "input": state["input"], "metadata": state["metadata"],
                "content": [{"type": "text", "text": state["output"]}]}});
        message["model"] = json!({"id": message["modelID"].take()});
        message["text"] = part["text"].clone();
        message["content"] = json!([if state.is_null() { &part } else { &call }]);
        let row = (format!("m{index}"), role.as_str(), message.to_string());
        database.execute("INSERT INTO session_message VALUES (?1, 'ses', ?2, 1, ?3)", row).unwrap();
    }
    check(&sandbox, "opencode", RECORDS);
}

#[test]
fn opencode_files_conform() {
    let sandbox = Sandbox::new();
    let write = |path: String, mut record: Value| {
        record["sessionID"] = "ses".into();
        sandbox.write(format!(".local/share/opencode/storage/{path}.json"), format!("{record:#}"));
    };
    write(
        "session/app/ses".into(),
        json!({"id": "ses", "directory": CWD, "time": {"created": START}}),
    );
    for (index, (message, part)) in messages().into_iter().enumerate() {
        write(format!("message/ses/m{index}"), message);
        write(format!("part/m{index}/p{index}"), part);
    }
    check(&sandbox, "opencode", RECORDS);
}
