use ratchet_events::activity::Ran;
use serde_json::json;

use super::*;
use crate::sandbox::{Output, caveats, session};

const DATA_ONLY: &[&str] = &["--no-mcp", "--no-schedule"];

#[test]
fn no_store_and_an_empty_store_are_healthy_until_two_runs_find_nothing() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json(&["doctor"])["state"], "NO_STORE");
    assert!(!sandbox.store().exists());
    sandbox.ok(&["run"]);
    let report = sandbox.json(&["doctor"]);
    assert_eq!((&report["state"], &report["coverage_pct"]), (&json!("NEW"), &Value::Null));
    assert!(sandbox.ok(&["doctor"]).contains("ratchet run"));
    sandbox.ok(&["run"]);
    assert_eq!(faults(&sandbox, &[]), ["NEW_BUT_RAN"]);
}

#[test]
fn every_fault_of_the_data_is_named() {
    let sandbox = Sandbox::new();
    let transcript = sandbox.save(session("a").say("Done"));
    sandbox.ok(&["ingest"]);
    assert_eq!(faults(&sandbox, DATA_ONLY), ["STORE_UNMIGRATED"]);
    sandbox.ok(&["run"]);
    assert_eq!(sandbox.json(&["doctor", "--no-mcp"])["state"], "OK");

    sandbox.append(transcript, "{broken\n".repeat(10));
    sandbox.save(session("b").model("acme-1").say("Done"));
    sandbox.ok(&["run"]);
    let newer = Ran { version: "99.0.0".into(), sources: 2, new_bytes: 0, unreadable: 0 };
    let mut log = ratchet_events::Log::open(&sandbox.store().join("log.redb")).unwrap();
    log.append(crate::sandbox::at(crate::sandbox::NOW), newer).unwrap();
    log.close().unwrap();
    let sandbox = sandbox.with("RATCHET_NOW", "2027-01-04T00:00:00Z");
    assert_eq!(faults(&sandbox, DATA_ONLY), ["STALE", "LOW_COVERAGE", "UNPRICED", "STALE_BINARY"]);

    sandbox.write(".ratchet/log.redb", "not a log");
    assert_eq!(faults(&sandbox, DATA_ONLY), ["STORE_UNREADABLE"]);
    sandbox.ok(&["enabled", "--projects"]);
}

#[test]
fn every_fault_of_the_wiring_is_named_and_wire_mends_it() {
    let sandbox = machine("cron");
    sandbox.write(".claude.json", "{}");
    assert_eq!(
        faults(&sandbox, &[]),
        ["MCP_UNREGISTERED", "SCHEDULE_UNLOADED", "ATLAS_MCP_UNREGISTERED"]
    );
    assert_eq!(sandbox.run(&["doctor"]).stdout.matches("Fix: ratchet wire").count(), 3);
    assert!(faults(&sandbox, DATA_ONLY).is_empty());

    let moved = ratchet_in(&sandbox, "old");
    script(&moved.with_file_name("atlas"), "echo atlas 0.1.0");
    Output::of(sandbox.program(&moved).arg("wire"));
    assert_eq!(
        faults(&sandbox, &[]),
        ["MCP_STALE_PATH", "SCHEDULE_STALE_PATH", "ATLAS_MCP_STALE_PATH"]
    );
    fs::remove_dir_all(sandbox.home().join("old")).unwrap();
    let found = faults(&sandbox, &[]);
    assert!(
        ["BINARY_MISSING", "ATLAS_BINARY_MISSING"]
            .iter()
            .all(|code| found.contains(&code.to_string()))
    );
    sandbox.ok(&["wire"]);
    assert!(faults(&sandbox, &[]).is_empty());
}

#[test]
fn settings_that_silence_the_hooks_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    sandbox.write("managed-settings.json", r#"{"allowManagedHooksOnly": true}"#);
    sandbox.ok(&["hook", "install"]);
    assert_eq!(caveats(&sandbox.json(&["doctor", "--no-mcp"])), ["HOOKS_DISABLED"; 2]);
}

#[test]
fn what_a_harness_never_recorded_is_no_fault() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".gemini/antigravity/brain/c1/.system_generated/logs/transcript.jsonl",
        r#"{"step_index":1,"source":"MODEL","type":"PLANNER_RESPONSE","status":"DONE","created_at":"2026-09-01T10:00:01Z"}"#,
    );
    sandbox.ok(&["run"]);
    assert!(faults(&sandbox, DATA_ONLY).is_empty());
    let usage = sandbox.json(&["daily"]);
    assert_eq!(usage["totals"]["unpriced_requests"], 1);
    let notes = usage["meta"]["caveats"].as_array().unwrap();
    assert!(notes.iter().all(|caveat| caveat["severity"] == "info"), "{usage}");
}
