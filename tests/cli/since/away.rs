use super::*;

fn switch(sandbox: &Sandbox, now: &str, word: &str) -> Value {
    run_at(sandbox, clock(now), &["away", word], &Value::Null)
}

/// What the hook answers for a call, or null.
fn decision(sandbox: &Sandbox, now: &str, tool: &str, arguments: Value) -> Value {
    let input = json!({ "session_id": "app", "tool_name": tool, "tool_input": arguments });
    run_at(sandbox, clock(now), &["hook", "away"], &input)["hookSpecificOutput"].clone()
}

fn approves(sandbox: &Sandbox, now: &str) -> bool {
    decision(sandbox, now, "ExitPlanMode", json!({}))["permissionDecision"] == "allow"
}

fn answer_to(sandbox: &Sandbox, labels: &[&str]) -> String {
    let options: Vec<_> = labels.iter().map(|label| json!({ "label": label })).collect();
    let arguments = json!({ "questions": [{ "question": "Redis?", "options": options }] });
    let decision = decision(sandbox, "04:10", "AskUserQuestion", arguments.clone());
    assert_eq!(decision["updatedInput"]["questions"], arguments["questions"]);
    text(&decision["updatedInput"]["answers"]["Redis?"]).to_owned()
}

#[test]
fn it_is_off_until_it_is_switched_on_and_needs_a_store() {
    let sandbox = Sandbox::new();
    assert!(!approves(&sandbox, "04:00"));
    sandbox.fails(3, &["away", "on"]);
    sandbox.ok(&["run"]);
    assert!(!approves(&sandbox, "04:00"));
    assert!(caveats(&switch(&sandbox, "04:00", "on")).contains(&"HOOKS_MISSING"));
    assert!(approves(&sandbox, "11:00"));
    assert_eq!(switch(&sandbox, "11:01", "OFF")["rows"][0]["on"], false);
    assert!(!approves(&sandbox, "11:02"));
}

#[test]
fn its_answers_say_that_they_are_automatic_and_are_labelled_as_its_own() {
    let sandbox = watching();
    switch(&sandbox, "04:00", "on");
    let recommended = answer_to(&sandbox, &["Yes", "No, drop it (Recommended)"]);
    let free = answer_to(&sandbox, &["Yes", "Nö"]);
    assert!([&recommended, &free].iter().all(|answer| answer.contains("not from the user")));

    let mut script = claude("app");
    script.ask("Keep Redis?", Reply::Hook(&recommended)).propose("# Drop it", Reply::Hook("Yes"));
    script.ask("Which port?", Reply::Hook(&free)).say("Chosen: 9090\n\nIt is free.");
    script.ask("Which name?", Reply::Hook(&free)).say("I went on.");
    sandbox.save(script.propose("# By hand", Reply::Person("Yes")));
    let expected = [
        "Question · Keep Redis? → Away mode: No, drop it",
        "Plan · Drop it → Away mode approved",
        "Question · Which port? → Away mode: 9090",
        "Question · Which name? → Away mode: left to the agent",
        "Plan · By hand → approved",
    ];
    assert_eq!(asked(&sandbox), expected);
}

#[test]
fn it_never_grants_a_permission() {
    let sandbox = watching();
    switch(&sandbox, "04:00", "on");
    for tool in ["Bash", "Edit", "mcp__x__AskUserQuestion", "ExitPlanModeNow"] {
        let arguments = json!({ "command": "rm -rf dist", "questions": [], "plan": "x" });
        assert_eq!(decision(&sandbox, "04:10", tool, arguments), Value::Null, "{tool}");
    }
    let greedy =
        json!({ "plan": "# Ship", "allowedPrompts": [{ "tool": "Bash", "prompt": "all" }] });
    let decision = decision(&sandbox, "04:10", "ExitPlanMode", greedy);
    assert_eq!(decision["updatedInput"], json!({ "plan": "# Ship" }));
    assert!(text(&decision["additionalContext"]).contains("automatically"));
}

#[test]
fn a_typed_prompt_ends_it_before_any_transcript_is_read() {
    let sandbox = watching();
    switch(&sandbox, "04:00", "on");
    let submit = |now, input| run_at(&sandbox, clock(now), &["hook", "prompted"], &input);
    submit("04:04", json!({ "prompt": "One last thing", "source": "user" }));
    submit("05:00", json!({ "prompt": "Check the queue", "source": "system" }));
    submit("05:01", json!({ "prompt": "<task-notification>done" }));
    assert!(approves(&sandbox, "06:00"));
    assert_eq!(submit("07:00", json!({ "prompt": "I am back" })), Value::Null);
    assert!(!approves(&sandbox, "07:01"));
    let ended_at = &switch(&sandbox, "11:00", "status")["rows"][0]["ended_at"];
    assert_eq!(*ended_at, time::format(clock("07:00")));
    assert!(!approves(&sandbox, "11:01"));
}

#[test]
fn a_screen_ends_it_by_coming_to_the_front_and_not_by_staying_there() {
    let sandbox = watching();
    let store = ratchet::store::Store::locate(Some(sandbox.store())).unwrap();
    switch(&sandbox, "04:00", "on");
    for now in (clock("03:50")..clock("05:00")).step_by(MINUTE as usize) {
        ratchet::live::presence::seen(&store, now).unwrap();
    }
    assert!(approves(&sandbox, "05:00"));
    ratchet::live::presence::seen(&store, clock("05:20")).unwrap();
    assert!(!approves(&sandbox, "05:21"));
}
