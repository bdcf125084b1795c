//! `ratchet import`, and folders of trajectories that the config names.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, caveats};

/// An undated trajectory with a response for each of these prompt sizes.
fn trajectory(prompts: &[u64]) -> Value {
    let responses = prompts.iter().map(|tokens| {
        json!({"source": "agent", "message": "On it", "metrics": {"prompt_tokens": tokens, "completion_tokens": 1}})
    });
    let steps: Vec<_> =
        [json!({"source": "user", "message": "Fix it"})].into_iter().chain(responses).collect();
    json!({"schema_version": "ATIF-v1.7", "session_id": "PLACEHOLDER", "agent": {"name": "any"}, "steps": steps})
}

fn counts(sandbox: &Sandbox) -> Value {
    let totals = sandbox.totals();
    json!([totals["requests"], totals["input_tokens"]])
}

#[test]
fn a_folder_is_walked_and_other_files_are_counted() {
    let sandbox = Sandbox::new();
    sandbox.write("job/1/agent/trajectory.json", trajectory(&[10, 20]).to_string());
    sandbox.write("job/2/agent/TRAJECTORY.JSON", format!("\u{feff}{:#}", trajectory(&[10, 300])));
    sandbox.write("job/result.json", json!({"inner": trajectory(&[7])}).to_string());
    sandbox.write("job/broken.json", "{");
    sandbox.write("job/notes.txt", "ATIF-v1.7");
    for new_bytes in [true, false] {
        let totals = &sandbox.json(&["import", "job", "job/1", "--harness", "Rift"])["totals"];
        assert_eq!([&totals["imported"], &totals["skipped"]], [2, 3]);
        assert_eq!(totals["new_bytes"] != 0, new_bytes);
        assert_eq!(counts(&sandbox), json!([4, 340]));
    }
    assert_eq!(sandbox.rows(&["query", "usage", "--by", "harness"])[0]["key"], "rift");
    assert_eq!(sandbox.rows(&["query", "sessions"]).len(), 2);
}

#[test]
fn a_copy_adds_nothing_and_a_grown_file_only_its_new_steps() {
    let sandbox = Sandbox::new();
    for (name, prompts, expected) in [
        ("a.json", &[10][..], [1, 10]),
        ("copy.json", &[10], [1, 10]),
        ("a.json", &[10, 20], [2, 30]),
    ] {
        sandbox.write(name, trajectory(prompts).to_string());
        sandbox.ok(&["import", name]);
        assert_eq!(counts(&sandbox), json!(expected));
    }
}

#[test]
fn what_cannot_be_imported_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("other.json", "{}");
    assert!(sandbox.fails(2, &["import", "other.json"]).contains("not an ATIF trajectory"));
    assert!(sandbox.fails(2, &["import", "missing"]).contains("cannot read missing"));
    assert!(sandbox.fails(2, &["import", ".", "--harness", "claude"]).contains("rift"));
    assert!(!sandbox.store().exists());

    let whole = trajectory(&[10]).to_string();
    sandbox.write("job/good.json", &whole);
    sandbox.write("job/cut.json", &whole[..whole.len() - 5]);
    sandbox
        .write("job/next.atif.jsonl", r#"{"type":"meta","meta":{"schema_version":"ATIF-v2.0"}}"#);
    let output = sandbox.run(&["import", "job", "--json"]);
    assert_eq!(output.code, Some(1));
    for cause in ["ATIF-v2.0 is not supported", "not one whole JSON object"] {
        assert!(output.stdout.contains(cause), "{output:?}");
    }
    assert_eq!(counts(&sandbox), json!([1, 10]));
}

#[test]
fn a_folder_in_the_config_is_kept_fresh() {
    let sandbox = Sandbox::new();
    sandbox.write("exports/settings.json", r#"{"token": "zq"}"#);
    sandbox.ok(&["init"]);
    sandbox.write(".ratchet/config.toml", "[roots]\nrift = [\"~/exports\"]\n");
    assert_eq!(sandbox.json(&["run"])["new_bytes"], 0);
    sandbox.write("exports/today/run.json", trajectory(&[10]).to_string());
    let usage = sandbox.json(&["query", "usage", "--by", "harness"]);
    assert_eq!(
        [&usage["rows"][0]["key"], &usage["rows"][0]["input_tokens"]],
        [&json!("rift"), &json!(10)]
    );
    assert!(!caveats(&usage).contains(&"UNREADABLE_SOURCE"));
    sandbox.ok(&["import", "exports", "--harness", "rift"]);
    assert_eq!(counts(&sandbox), json!([1, 10]));
}
