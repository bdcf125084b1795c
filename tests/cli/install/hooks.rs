use serde_json::json;

use super::*;
use crate::sandbox::Output;

const SETTINGS: &str = ".claude/settings.json";

#[test]
fn each_client_gets_its_own_events_and_units() {
    let sandbox = Sandbox::new();
    let clients = [
        ("claude", SETTINGS, ["SessionStart", "PostToolUseFailure", "Stop"], 5),
        ("codex", ".codex/hooks.json", ["SessionStart", "PostToolUse", "Stop"], 5),
        ("gemini", ".gemini/settings.json", ["SessionStart", "AfterTool", "AfterAgent"], 5000),
    ];
    clients.iter().for_each(|(_, path, ..)| _ = sandbox.write(path, "{}"));
    assert!(sandbox.ok(&["hook", "install"]).contains("trust it under /hooks"));
    for (client, path, events, timeout) in clients {
        for (event, verb) in events.into_iter().zip(["orient", "post-edit", "stop-check"]) {
            let command = format!("{RATCHET} hook {verb} --harness {client}");
            let entry = json!({ "type": "command", "command": command, "timeout": timeout });
            assert_eq!(parsed(&sandbox, path)["hooks"][event], json!([{ "hooks": [entry] }]));
        }
        assert_eq!(parsed(&sandbox, path).get("statusLine").is_some(), client == "claude");
    }
}

#[test]
fn the_users_hooks_and_status_line_stay_first_and_stay_theirs() {
    let sandbox = Sandbox::new();
    let command = |text: &str| json!({ "type": "command", "command": text });
    let group = json!({ "hooks": [command("echo ratchet hook orient"), command("ratchet hook orient | head")] });
    let mut theirs = json!({ "statusLine": command("ratchet statusline | cut -c-40"), "hooks": { "SessionStart": [group] } });
    sandbox.write("other.json", theirs.to_string());
    assert!(
        sandbox
            .ok(&["hook", "install", "--settings", "other.json"])
            .contains("status line is kept")
    );
    let mut installed = parsed(&sandbox, "other.json");
    assert_eq!(
        (&installed["statusLine"], &installed["hooks"]["SessionStart"][0]),
        (&theirs["statusLine"], &group)
    );
    assert!(!sandbox.home().join(".claude").exists());

    installed["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(command("say done"));
    sandbox.write("other.json", installed.to_string());
    sandbox.ok(&["hook", "install", "--remove", "--settings", "other.json"]);
    theirs["hooks"]["Stop"] = json!([{ "hooks": [command("say done")] }]);
    assert_eq!(parsed(&sandbox, "other.json"), theirs);
}

#[test]
fn a_dry_run_prints_the_change_and_odd_settings_are_refused() {
    let sandbox = Sandbox::new();
    assert!(sandbox.ok(&["hook", "install", "--dry-run"]).contains("hook orient --harness claude"));
    assert_eq!(contents(&sandbox).len(), 1);
    for settings in ["{\"hooks\": 1}", "{\"hooks\": {\"Stop\": {}}}", "{,}"] {
        sandbox.write(SETTINGS, settings);
        assert!(sandbox.fails(1, &["hook", "install"]).contains("left alone"));
        assert_eq!(text(&sandbox, SETTINGS), settings);
    }
}

#[test]
fn paths_reach_the_hook_whole_through_the_shell() {
    let sandbox = Sandbox::new().with("RATCHET_DATA_DIR", "~/it's $HOME; x");
    let binary = ratchet_in(&sandbox, "my tools & co");
    for _ in 0..2 {
        assert_eq!(Output::of(sandbox.program(&binary).args(["hook", "install"])).code, Some(0));
    }
    fs::remove_file(&binary).unwrap();
    script(&binary, r#"printf '%s|' "$@""#);
    let groups = parsed(&sandbox, SETTINGS)["hooks"]["Stop"].take();
    assert_eq!(groups.as_array().unwrap().len(), 1);
    let command = groups[0]["hooks"][0]["command"].as_str().unwrap();
    assert_eq!(
        Output::of(sandbox.program("/bin/sh").args(["-c", command])).stdout,
        format!(
            "hook|stop-check|--harness|claude|--data-dir|{}/it's $HOME; x|",
            sandbox.home().display()
        )
    );
}

#[test]
fn a_hook_from_another_place_is_repointed_with_the_users_flags() {
    let sandbox = Sandbox::new();
    let settings = |entry| json!({ "hooks": { "SessionStart": [{ "hooks": [entry] }] } });
    let words = ["hook", "orient", "--data-dir=/old", "--timeout-ms", "800"];
    sandbox
        .write(SETTINGS, settings(json!({ "command": "/old/ratchet", "args": words })).to_string());
    sandbox.ok(&["wire"]);
    let command = format!("{RATCHET} hook orient --harness claude --timeout-ms 800");
    assert_eq!(parsed(&sandbox, SETTINGS), settings(json!({ "command": command })));
    assert!(faults(&sandbox, &[]).is_empty());
    assert!(
        sandbox.ok(&["hook", "install", "--data-dir", "other"]).contains("the rest is wired to")
    );
}
