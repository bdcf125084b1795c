//! Since you left. The clock stands at noon, and most stories begin with a prompt at 04:00.

mod away;
mod checks;
mod presence;
mod questions;
mod states;

use std::collections::BTreeSet;

use ratchet::demo::{Act, Billed, Dialect, Reply, Script};
use ratchet_events::time::{self, HOUR, MINUTE, Millis, SECOND};
use serde_json::{Value, json};

use crate::hooks::hook;
use crate::sandbox::{self, NOW, Output, Sandbox, at, caveats};

/// A time of the sandbox's day.
fn clock(time: &str) -> Millis {
    at(&format!("2027-01-02T{time}:00Z"))
}

/// A session in `/srv/<id>` whose prompt was typed at this time.
fn prompted(dialect: Dialect, id: &str, typed_at: Millis) -> Script {
    let mut script = Script::new(dialect, id, &format!("/srv/{id}"), typed_at - SECOND);
    script.prompt("Fix the build");
    script
}

fn claude(id: &str) -> Script {
    prompted(Dialect::Claude, id, clock("04:00"))
}

/// A store that watches its home.
fn watching() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["run"]);
    sandbox
}

/// Lists a session as running, in this test's own process unless `fields` say otherwise.
fn running(sandbox: &Sandbox, id: &str, fields: Value) {
    let pid = std::process::id();
    let mut file = json!({
        "pid": pid, "procStart": ratchet::live::started(pid), "sessionId": id,
        "cwd": format!("/srv/{id}"), "statusUpdatedAt": clock("04:01"),
    });
    file.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    sandbox.write(format!(".claude/sessions/{id}.json"), file.to_string());
}

fn waiting_for(what: &str) -> Value {
    json!({ "status": "waiting", "waitingFor": what })
}

/// What a command prints at another time of day.
#[track_caller]
fn run_at(sandbox: &Sandbox, now: Millis, args: &[&str], input: &Value) -> Value {
    let mut command = sandbox.command(&[args, &["--json"]].concat());
    let output =
        Output::with_input(command.env("RATCHET_NOW", time::format(now)), input.to_string());
    assert_eq!((output.code, output.stderr.as_str()), (Some(0), ""), "{args:?}");
    serde_json::from_str(&output.stdout).unwrap_or_default()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("-")
}

/// Each row as `repo state`.
fn states(sandbox: &Sandbox) -> Vec<String> {
    let line = |row: &Value| format!("{} {}", text(&row["repo"]), text(&row["state"]));
    sandbox.rows(&["since"]).iter().map(line).collect()
}

/// The lines with an arrow, as a person sees them.
fn asked(sandbox: &Sandbox) -> Vec<String> {
    let printed = sandbox.ok(&["since"]);
    printed.lines().filter(|line| line.contains('→')).map(|line| line.trim().into()).collect()
}

#[test]
fn the_cost_is_that_of_the_absence_to_the_second_with_subagents() {
    let (sandbox, left) = (watching(), clock("04:07"));
    let output = |output| Billed { output, ..Billed::default() };
    let mut script = claude("app");
    script.wait(left - script.now() - 6 * SECOND).model("claude-sonnet-4-5");
    script.bill(output(1)).say("Before.").wait(SECOND).prompt("Go on");
    let mut helper = script.subagent("a");
    helper
        .cd("/srv/app/.claude/worktrees/agent-a")
        .prompt("Look")
        .bill(output(20_000))
        .say("Seen.");
    sandbox.save(&helper);
    sandbox.save(script.bill(output(100_000)).say("After."));

    let answer = sandbox.json(&["since"]);
    assert_eq!(answer["period"]["from"], time::format(left));
    let [row] = answer["rows"].as_array().unwrap().as_slice() else { panic!("{answer:#}") };
    // Sonnet 4.5 writes a million tokens for $15.
    assert_eq!((&row["output_tokens"], &row["list_cost_usd"]), (&json!(120_000), &json!(1.8)));
    assert_eq!(row["last_words"], "After.");
    assert_eq!(sandbox.json(&["since", "--from", "today"])["totals"]["output_tokens"], 120_001);
    assert!(sandbox.fails(2, &["since", "--from", "2027-01-03"]).contains("in the future"));
}

#[test]
fn a_task_is_a_main_folder_or_a_worktree_whichever_agents_worked_there() {
    let sandbox = watching();
    let main = crate::hooks::repository(&sandbox, "shop");
    sandbox.write("tax/.git", format!("gitdir: {}/.git/worktrees/tax\n", main.display()));
    let (main, tree) = (main.to_str().unwrap(), sandbox.home().join("tax"));
    let start = |id, cwd: &str| Script::new(Dialect::Claude, id, cwd, clock("04:00"));
    sandbox.save(start("one", &format!("{main}/src")).prompt("Go").say("In src."));
    let mut mover = start("two", main);
    mover.prompt("Go").wait(MINUTE).say("In main.").cd(tree.to_str().unwrap()).branch("tax");
    sandbox.save(mover.say("In the worktree.").cd("/tmp").say("Done, from elsewhere."));

    let fields = ["repo", "worktree", "branch", "requests", "last_words"];
    let rows = sandbox.rows(&["since"]);
    let rows: Vec<_> = rows.iter().map(|row| fields.map(|name| &row[name])).collect();
    let expected = json!([
        ["shop", "tax", "tax", 2, "Done, from elsewhere."],
        ["shop", null, "main", 2, "In main."],
    ]);
    assert_eq!(json!(rows), expected);
}

#[test]
fn secrets_and_escapes_reach_no_answer() {
    let (sandbox, secret) = (watching(), "ghp_abcdefghij0123456789abcdefghij012345");
    let words = format!("\u{1b}[2Juse {secret}");
    sandbox.save(claude("app").branch(&words).ask(&words, Reply::Person(&words)).say(&words));
    running(&sandbox, "app", waiting_for("permission prompt"));
    let input =
        json!({ "session_id": "app", "tool_name": "Bash", "tool_input": { "command": words } });
    hook(&sandbox, &["hook", "dialog"], &input);
    for printed in [sandbox.ok(&["since"]), sandbox.ok(&["since", "--json"])] {
        assert!(printed.contains("Bash") && printed.contains("[2Juse"), "{printed}");
        assert!(![secret, "\u{1b}", "\\u001b"].iter().any(|it| printed.contains(it)), "{printed}");
    }
}

#[test]
fn the_sample_shows_every_state_and_label() {
    let answer = Sandbox::new().json(&["demo", "--since"]);
    let rows = answer["rows"].as_array().unwrap();
    let states: BTreeSet<_> = rows.iter().map(|row| text(&row["state"])).collect();
    assert_eq!(states, ["needs_you", "stuck", "working", "finished"].into());
    let questions = rows.iter().flat_map(|row| row["questions"].as_array().unwrap());
    let labels: BTreeSet<_> = questions.map(|it| (text(&it["kind"]), text(&it["label"]))).collect();
    let expected = [
        ("question", "After three years"),
        ("question", "Away mode: No, drop it"),
        ("question", "waiting for you"),
        ("question", "no answer"),
        ("plan", "approved"),
        ("plan", "Away mode approved"),
        ("plan", "rejected"),
        ("plan", "waiting for you"),
        ("plan", "no answer"),
        ("permission", "waiting for you"),
    ];
    assert_eq!(labels, expected.into());
    let banner =
        "While you were away (8 h 20 min): 3 need you · 1 stuck · 1 working · 2 finished · ~$";
    assert!(text(&answer["banner"]["text"]).starts_with(banner), "{}", answer["banner"]);
}

#[test]
#[ignore = "needs the corpus"]
fn over_all_time_the_tasks_add_up_to_the_usage() {
    let sandbox = Sandbox::new().with("RATCHET_NOW", "2028-01-01T00:00:00Z");
    let home = sandbox::shared_folder("RATCHET_CORPUS").join("claude/entireio+cli");
    sandbox.ok(&["run", "--home", home.to_str().unwrap()]);
    let (rows, totals) = (sandbox.rows(&["since", "--from", "2020-01-01"]), sandbox.totals());
    for field in ["requests", "cache_read_tokens", "output_tokens"] {
        let sum: u64 = rows.iter().filter_map(|row| row[field].as_u64()).sum();
        assert_eq!(totals[field], sum, "{field}");
    }
}
