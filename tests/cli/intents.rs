//! `query intents` and `intent`.

use std::fs;

use ratchet_events::time::{DAY, MINUTE};
use serde_json::{Value, json};

use crate::activity::{columns, record};
use crate::sandbox::{Output, Sandbox, session};

const PULL_REQUEST: &str = "https://example.com/app/pull/7";

fn intents(sandbox: &Sandbox, flags: &[&str]) -> Value {
    let answer = sandbox.json(&[&["query", "intents"], flags].concat());
    assert_eq!(answer["totals"], sandbox.json(&[&["query", "usage"], flags].concat())["totals"]);
    let mut rows = columns(&answer["rows"], &["source", "intent_id", "requests"]);
    rows.as_array_mut().unwrap().sort_by_key(Value::to_string);
    rows
}

#[test]
fn work_goes_to_a_pull_request_else_a_branch_else_a_row_of_its_own() {
    let (sandbox, mut author) = (Sandbox::new(), session("s"));
    author.say("Planned").branch("login").say("Written");
    record(&mut author, json!({ "type": "pr-link", "prUrl": PULL_REQUEST }));
    sandbox.save(author.say("Opened").branch("main").say("Back on main"));
    sandbox.save(session("reviewer").branch("login").say("Reviewed"));
    sandbox.save(session("spike").branch("spike").say("Tried").branch("HEAD").say("Detached"));
    sandbox.ok(&["run"]);
    assert_eq!(
        intents(&sandbox, &[]),
        json!([["branch", "spike", 1], ["none", null, 2], ["pull_request", PULL_REQUEST, 4]])
    );
    assert!(
        sandbox.ok(&["query", "intents"]).contains("5 requests in an intent and 2 outside any")
    );
}

#[test]
fn a_named_task_and_a_period_cut_a_session_at_the_exact_request() {
    let (sandbox, mut script) = (Sandbox::new(), session("s"));
    script.branch("login");
    (0..4).for_each(|_| _ = script.say("Step").wait(MINUTE));
    sandbox.save(script.wait(DAY).say("Next day"));
    sandbox.ok(&["run"]);
    sandbox.ok(&["intent", "Fix", "login", "--project", "app", "--at", "2027-01-01T10:01"]);
    sandbox.ok(&["intent", "--end", "--project", "app", "--at", "2027-01-01T10:03"]);
    let expected = json!([["branch", "login", 3], ["named", "Fix login", 2]]);
    assert_eq!(intents(&sandbox, &[]), expected);
    assert_eq!(intents(&sandbox, &["--since", "2027-01-02"]), json!([["branch", "login", 1]]));
    fs::remove_file(sandbox.store().join("views.redb")).unwrap();
    assert_eq!(intents(&sandbox, &[]), expected);
}

#[test]
fn a_task_can_be_named_in_a_repository_that_no_session_has_seen() {
    let sandbox = Sandbox::new();
    sandbox.fails(3, &["intent", "Start"]);
    sandbox.save(session("s").say("Done"));
    sandbox.ok(&["run"]);
    let file = sandbox.write("new/src/main.rs", "");
    sandbox.write("new/.git/HEAD", "ref: refs/heads/main\n");
    let inside = |args: &[&str]| {
        Output::of(sandbox.command(args).current_dir(file.parent().unwrap())).stdout
    };
    assert!(inside(&["intent"]).starts_with("No task is named in new"));
    inside(&["intent", "Start"]);
    assert_eq!(inside(&["intent"]), "Work in new belongs to \"Start\" from 2027-01-02 12:00.\n");
    assert!(sandbox.fails(2, &["intent", "Start", "--project", "apq"]).contains("`app`"));
    assert!(sandbox.fails(2, &["intent", " ", "--project", "app"]).contains("1 to 200 characters"));
}
