use super::*;

/// A session in mid-turn whose last line is this old.
fn silent_for(dialect: Dialect, id: &str, silence: Millis) -> Script {
    let mut script = prompted(dialect, id, clock("04:00"));
    script.wait(at(NOW) - silence - script.now() - 4 * SECOND);
    script.start(None, "Bash", json!({ "command": "make" }));
    script
}

#[test]
fn the_four_states_come_most_urgent_first_and_silence_takes_thirty_minutes() {
    let sandbox = watching();
    for (id, silence, status) in [
        ("idle", SECOND, json!({ "status": "idle" })),
        ("fresh", 30 * MINUTE - 1, json!({ "status": "busy" })),
        ("silent", 30 * MINUTE, json!({ "status": "busy" })),
        ("asks", 5 * HOUR, waiting_for("permission prompt")),
    ] {
        sandbox.save(&silent_for(Dialect::Claude, id, silence));
        running(&sandbox, id, status);
    }
    assert_eq!(
        states(&sandbox),
        ["asks needs_you", "silent stuck", "fresh working", "idle finished"]
    );
    assert_eq!(asked(&sandbox), ["Permission · Bash · make → waiting for you"]);
}

#[test]
fn a_dead_process_is_finished_whatever_its_file_says() {
    let sandbox = watching();
    let mut ended =
        sandbox.command(&["--version"]).stdout(std::process::Stdio::null()).spawn().unwrap();
    ended.wait().unwrap();
    for (id, fields) in [
        ("crashed", json!({ "status": "busy", "pid": ended.id(), "procStart": null })),
        ("reused", json!({ "status": "waiting", "procStart": "1" })),
        ("dated", json!({ "status": "busy", "procStart": "Mon Jun 15 01:02:45 2020" })),
        ("broken", json!({ "status": "busy", "pid": "x" })),
    ] {
        sandbox.save(&silent_for(Dialect::Claude, id, HOUR));
        running(&sandbox, id, fields);
    }
    sandbox.save(&silent_for(Dialect::Claude, "keyed", MINUTE));
    running(&sandbox, "keyed", json!({ "status": "busy" }));
    let folder = sandbox.home().join(".claude/sessions");
    std::fs::rename(folder.join("keyed.json"), folder.join("keyed.key")).unwrap();
    assert_eq!(sandbox.json(&["since"])["totals"]["finished"], 5);
}

#[test]
fn a_start_that_is_a_date_is_checked_with_ps() {
    let (sandbox, pid) = (watching(), std::process::id().to_string());
    let date = Output::of(sandbox.program("/bin/ps").args(["-o", "lstart=", "-p", &pid])).stdout;
    sandbox.save(&silent_for(Dialect::Claude, "app", HOUR));
    running(&sandbox, "app", json!({ "status": "busy", "procStart": date.trim() }));
    assert_eq!(states(&sandbox), ["app stuck"]);
}

#[test]
fn a_subagent_s_line_or_a_fresh_answer_ends_the_silence() {
    let sandbox = watching();
    for (id, status) in [("parent", "busy"), ("background", "idle")] {
        let parent = silent_for(Dialect::Claude, id, HOUR);
        sandbox.save(parent.subagent("a").wait(55 * MINUTE).act(Act::search("x")));
        sandbox.save(&parent);
        running(&sandbox, id, json!({ "status": status }));
    }
    sandbox.save(&silent_for(Dialect::Claude, "answered", 5 * HOUR));
    running(&sandbox, "answered", json!({ "status": "busy", "statusUpdatedAt": clock("11:59") }));
    assert_eq!(sandbox.json(&["since"])["totals"]["working"], 3);
}

#[test]
fn an_agent_that_waits_is_listed_even_from_before_the_period_or_without_a_transcript() {
    let sandbox = watching();
    for id in ["old", "idle"] {
        sandbox.save(prompted(Dialect::Claude, id, clock("01:00")).say("Shall I?"));
    }
    sandbox.save(&claude("prompt-only"));
    running(&sandbox, "old", waiting_for("input needed"));
    running(&sandbox, "idle", waiting_for("dialog open"));
    running(&sandbox, "new", waiting_for("sandbox request"));
    assert_eq!(states(&sandbox), ["old needs_you", "new needs_you"]);
    assert_eq!(sandbox.rows(&["since"])[0]["list_cost_usd"], Value::Null);
}

#[test]
fn without_a_process_to_check_nothing_is_stuck() {
    let sandbox = watching();
    sandbox.save(&silent_for(Dialect::Codex, "fresh", MINUTE));
    sandbox.save(&silent_for(Dialect::Codex, "silent", HOUR));
    sandbox.save(silent_for(Dialect::Codex, "done", 2 * MINUTE).say("Done."));
    sandbox.save(silent_for(Dialect::Codex, "asks", HOUR).ask("Which?", Reply::Open));
    assert_eq!(
        states(&sandbox),
        ["asks needs_you", "fresh working", "done finished", "silent finished"]
    );
    assert!(caveats(&sandbox.json(&["since"])).contains(&"PROCESS_UNCHECKED"));
}

#[test]
fn a_hook_tells_that_codex_waits_for_a_permission_until_the_turn_moves_on() {
    let (sandbox, mut script) = (watching(), silent_for(Dialect::Codex, "app", HOUR));
    sandbox.save(&script);
    let input =
        json!({ "session_id": "app", "tool_name": "Bash", "tool_input": { "command": "make" } });
    run_at(&sandbox, script.now(), &["hook", "dialog", "--harness", "codex"], &input);
    assert_eq!(asked(&sandbox), ["Permission · Bash · make → waiting for you"]);
    sandbox.save(script.act(Act::search("x")));
    assert_eq!(states(&sandbox), ["app finished"]);
}
