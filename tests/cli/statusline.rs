//! The status line. Each response here is a million input tokens of a model that costs $1 for them.

use std::path::Path;

use ratchet::demo::{Billed, Dialect, Script};
use serde_json::{Value, json};

use crate::hooks::hook;
use crate::sandbox::{NOW, Sandbox, at};

fn session(id: &str, start: &str, responses: usize) -> Script {
    let mut script = Script::new(Dialect::Claude, id, "/srv/app", at(start));
    script.model("claude-haiku-4-5").prompt("Go on");
    respond(&mut script, responses);
    script
}

fn respond(script: &mut Script, responses: usize) {
    for _ in 0..responses {
        script.bill(Billed { input: 1_000_000, ..Billed::default() }).say("Done.");
    }
}

fn input(transcript: &Path) -> Value {
    json!({ "session_id": transcript.file_stem().unwrap().to_str(), "transcript_path": transcript })
}

fn status(sandbox: &Sandbox, transcript: &Path) -> Value {
    serde_json::from_str(&hook(sandbox, &["statusline", "--json"], &input(transcript))).unwrap()
}

/// Of the session, and of today.
fn costs(sandbox: &Sandbox, transcript: &Path) -> [Option<f64>; 2] {
    let status = status(sandbox, transcript);
    ["session_list_cost_usd", "today_list_cost_usd"].map(|field| status[field].as_f64())
}

#[test]
fn the_uncaptured_tail_and_subagents_count_before_any_run_and_once_after() {
    let sandbox = Sandbox::new();
    sandbox.save(&session("yesterday", "2027-01-01T09:00:00Z", 4));
    sandbox.save(&session("other", "2027-01-02T01:00:00Z", 2));
    let mut script = session("s1", "2027-01-02T11:00:00Z", 1);
    let transcript = sandbox.save(&script);
    assert_eq!(costs(&sandbox, &transcript), [Some(1.0), None]);
    sandbox.ok(&["run"]);
    assert_eq!(costs(&sandbox, &transcript), [Some(1.0), Some(3.0)]);

    let mut subagent = script.subagent("a1");
    respond(subagent.prompt("Look around"), 2);
    respond(&mut script, 1);
    _ = [&script, &subagent].map(|script| sandbox.save(script));
    let ahead = status(&sandbox, &transcript);
    assert_eq!(costs(&sandbox, &transcript), [Some(4.0), Some(6.0)]);
    assert_eq!(ahead["list_cost_usd_per_hour"].as_f64().map(f64::round), Some(4.0));
    assert_eq!(sandbox.json(&["query", "usage", "--no-refresh"])["totals"]["requests"], 7);
    sandbox.ok(&["run"]);
    assert_eq!(status(&sandbox, &transcript), ahead);
}

#[test]
fn a_response_counts_once_wherever_the_capture_cut_it() {
    let mut script = session("s1", "2027-01-02T11:00:00Z", 1);
    // Its first line has a placeholder for the output, which costs $5.
    script.bill(Billed { input: 1_000_000, output: 1_000_000, ..Billed::default() }).say("Done.");
    let text = script.text();
    let last_line = text.trim_end().rfind('\n').unwrap() + 1;
    for cut in [0, last_line - 30, last_line - 1, last_line, last_line + 30] {
        let sandbox = Sandbox::new();
        sandbox.write(script.path(), &text[..cut]);
        sandbox.ok(&["run"]);
        assert_eq!(costs(&sandbox, &sandbox.save(&script)), [Some(7.0); 2], "cut at {cut}");
    }
}

#[test]
fn a_fork_and_a_rewritten_file_add_only_what_is_new() {
    let sandbox = Sandbox::new();
    let mut script = session("s1", "2027-01-02T11:00:00Z", 2);
    sandbox.save(&script);
    sandbox.ok(&["run"]);
    let mut fork = script.fork("s2");
    respond(&mut fork, 1);
    assert_eq!(costs(&sandbox, &sandbox.save(&fork)), [Some(1.0), Some(3.0)]);

    respond(&mut script, 1);
    let rewritten = sandbox.write(script.path(), script.text().replace("Go on", "Please go on"));
    assert_eq!(costs(&sandbox, &rewritten), [Some(3.0); 2]);
}

#[test]
fn the_line_says_when_the_cache_goes_cold_and_what_has_no_price() {
    let sandbox = Sandbox::new();
    let cached = Billed { cache_write: 800_000, ..Billed::default() };
    let line = |script: &Script| hook(&sandbox, &["statusline"], &input(&sandbox.save(script)));
    let mut script = session("s1", "2027-01-02T11:50:00Z", 0);
    assert_eq!(line(script.bill(cached).say("Done.")), "$1.00 session · cache cold\n");
    script.wait(at("2027-01-02T11:58:00Z") - script.now()).model("unheard-of").prompt("Again");
    assert_eq!(line(script.bill(cached).say("Done.")), "$1.00+ session · cache warm until 12:03\n");
}

#[test]
fn limit_readings_are_shown_noted_when_they_change_and_reach_blocks() {
    let sandbox = Sandbox::new();
    let transcript = sandbox.save(&session("s1", "2027-01-02T11:00:00Z", 1));
    sandbox.ok(&["run"]);
    let show = |used: f64| {
        let (mut input, now) = (input(&transcript), at(NOW) / 1000);
        input["rate_limits"] = json!({
            "five_hour": { "used_percentage": used, "resets_at": now + 7_200 },
            "seven_day": { "used_percentage": 7, "resets_at": now + 300_000 },
        });
        hook(&sandbox, &["statusline"], &input)
    };
    let spooled = || std::fs::read_to_string(sandbox.store().join("spool/open.jsonl"));
    _ = [41.0, 41.0, 42.5].map(show);
    assert_eq!(spooled().unwrap().trim().lines().count(), 2);
    let limits = sandbox.rows(&["blocks"])[0]["limits"].take();
    assert_eq!([&limits[0]["used_pct"], &limits[1]["used_pct"]], [42.5, 7.0]);
    assert_eq!(show(42.5), "$1.00 session · $1.00 today · $1.00/h · 5h 42% until 14:00 · 7d 7%\n");
    assert!(spooled().is_err());
}

#[test]
fn what_was_captured_earlier_is_not_read_again() {
    let sandbox = Sandbox::new();
    let mut script = session("s1", "2027-01-02T11:00:00Z", 0);
    for _ in 0..2 {
        respond(&mut script, 1);
        sandbox.save(&script);
        sandbox.ok(&["run"]);
    }
    respond(&mut script, 1);
    // Read again, this line would be one more request.
    let altered = sandbox.write(script.path(), script.text().replacen("msg_", "MSG_", 1));
    assert_eq!(costs(&sandbox, &altered), [Some(3.0); 2]);
}
