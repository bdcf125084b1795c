//! `query timeline`

use ratchet::demo::{Act, Billed};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, session};

fn column(rows: &Value, name: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn each_turn_has_its_own_usage_with_its_subagents_and_its_friction() {
    let (sandbox, mut script) = (Sandbox::new(), session("s1"));
    let output = |output| Billed { output, ..Billed::default() };
    script
        .bill(output(1))
        .act(Act::read("a.rs", 1, 9))
        .bill(output(2))
        .act(Act::read("a.rs", 1, 9));
    script.bill(output(4)).say("Read it.").wait(1_000).prompt("Now test it");
    sandbox
        .save(script.subagent("helper").bill(output(8)).act(Act::fail("make", "error: no rule")));
    sandbox.save(script.wait(60_000).bill(output(16)).say("It fails."));
    sandbox.ok(&["run"]);

    let answer = sandbox.json(&["query", "timeline", "--session", "s1"]);
    assert_eq!(column(&answer["turns"], "output_tokens"), json!([7, 24]));
    assert_eq!(column(&answer["turns"], "friction"), json!([1, 0]));
    assert_eq!(
        column(&answer["rows"], "text"),
        json!(["Fix the build", "a.rs", "a.rs", "Read it.", "Now test it", "make", "It fails."])
    );
    let steps = &answer["rows"];
    assert_eq!(steps[2]["friction"][0]["kind"], "REPEAT");
    assert_eq!(json!([steps[5]["agent"], steps[5]["outcome"]]), json!(["helper", "failed"]));
    assert_eq!(answer["resume"], "cd /srv/app && claude --resume s1");
}

#[test]
fn a_long_turn_is_cut_into_pages_that_a_line_can_be_found_in() {
    let (sandbox, mut script) = (Sandbox::new(), session("s1"));
    (1..=320).for_each(|number| _ = script.act(Act::edit(&format!("{number}.rs"))));
    sandbox.save(&script);
    sandbox.ok(&["run"]);

    let page = |flag| sandbox.json(&["query", "timeline", "--session", "s1", flag]);
    let last = page("--page=99");
    assert_eq!(
        json!([last["page"], last["pages"], last["rows"][0]["text"]]),
        json!([2, 2, "300.rs"])
    );
    assert_eq!(last["turns"][0]["tool_calls"], 320);
    // The prompt is one line, and each edit three: a thought, the call and its result.
    assert_eq!(json!([page("--line=897")["page"], page("--line=900")["page"]]), json!([1, 2]));
}
