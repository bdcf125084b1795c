use super::*;

fn saw_dialog(sandbox: &Sandbox, at: Millis, tool: &str, arguments: Value) {
    let input = json!({ "session_id": "app", "tool_name": tool, "tool_input": arguments });
    assert_eq!(run_at(sandbox, at, &["hook", "dialog"], &input), Value::Null);
}

fn question(text: &str) -> Value {
    json!({ "questions": [{ "question": text }] })
}

#[test]
fn closed_questions_and_plans_have_their_labels() {
    let (sandbox, mut script) = (watching(), prompted(Dialect::Claude, "app", clock("03:00")));
    script.ask("From before?", Reply::Person("Yes")).wait(HOUR).prompt("Go on");
    script.ask("Keep Redis for sessions?", Reply::Person("No, drop it"));
    script.ask("Which licence?", Reply::Refused(None));
    script.propose("\n# First\n\nSteps", Reply::Refused(Some("Too big")));
    script
        .propose("# Second", Reply::Person("Yes"))
        .propose("# By another hook", Reply::Hook("Yes"));
    sandbox.save(script.ask("Killed while open?", Reply::Open));
    let expected = [
        "Question · Keep Redis for sessions? → No, drop it",
        "Question · Which licence? → no answer",
        "Plan · First → rejected",
        "Plan · Second → approved",
        "Plan · By another hook → approved",
        "Question · Killed while open? → no answer",
    ];
    assert_eq!(asked(&sandbox), expected);
    assert_eq!(sandbox.rows(&["since"])[0]["questions"][2]["answer"], "Too big");
}

#[test]
fn a_plan_approved_with_a_cleared_context_is_approved() {
    let (sandbox, mut script) = (watching(), claude("app"));
    let plan = format!("# Discounts\n\n{}", "A step. ".repeat(80));
    script.propose(&plan, Reply::Refused(None)).wait(10 * MINUTE);
    script.propose("# Another", Reply::Refused(None)).propose(&plan, Reply::Refused(None));
    let mut next = Script::new(Dialect::Claude, "next", "/srv/app", script.now());
    sandbox.save(next.prompt(&format!("Implement the following plan:\n\n{plan}")).say("Done."));
    sandbox.save(&script);
    let expected =
        ["Plan · Discounts → rejected", "Plan · Another → rejected", "Plan · Discounts → approved"];
    assert_eq!(asked(&sandbox), expected);
}

#[test]
fn an_open_question_needs_you_without_hooks_and_has_its_words_with_them() {
    let (sandbox, mut script) = (watching(), claude("app"));
    sandbox.save(&script);
    running(&sandbox, "app", waiting_for("input needed"));
    assert_eq!(asked(&sandbox), ["Question → waiting for you"]);
    assert!(caveats(&sandbox.json(&["since"])).contains(&"DIALOG_TEXT_UNKNOWN"));

    saw_dialog(&sandbox, clock("04:01"), "AskUserQuestion", question("Keep Redis?"));
    assert_eq!(asked(&sandbox), ["Question · Keep Redis? → waiting for you"]);
    assert_eq!(states(&sandbox), ["app needs_you"]);

    running(&sandbox, "app", json!({ "procStart": "1" }));
    assert_eq!(asked(&sandbox), ["Question · Keep Redis? → no answer"]);

    sandbox.save(script.wait(MINUTE).ask("Keep Redis?", Reply::Person("No")));
    assert_eq!(asked(&sandbox), ["Question · Keep Redis? → No"]);
    sandbox.ok(&["verify"]);
}

#[test]
fn a_permission_shows_only_while_it_is_the_one_awaited() {
    let (sandbox, mut script) = (watching(), claude("app"));
    sandbox.save(&script);
    saw_dialog(&sandbox, clock("04:01"), "Bash", json!({ "command": "rm -rf dist" }));
    running(&sandbox, "app", waiting_for("permission prompt"));
    assert_eq!(asked(&sandbox), ["Permission · Bash · rm -rf dist → waiting for you"]);

    running(&sandbox, "app", json!({ "status": "busy" }));
    assert!(asked(&sandbox).is_empty());

    sandbox.save(script.wait(MINUTE).act(Act::run("rm -rf dist", "", 1)));
    running(&sandbox, "app", waiting_for("sandbox request"));
    assert_eq!(asked(&sandbox), ["Permission → waiting for you"]);
}

#[test]
fn an_open_plan_is_known_by_its_file_or_by_the_hook() {
    let sandbox = watching();
    sandbox.save(claude("app").act(Act::edit("/home/dev/.claude/plans/calm-sky.md")));
    running(&sandbox, "app", waiting_for("permission prompt"));
    assert_eq!(asked(&sandbox), ["Plan → waiting for you"]);
    saw_dialog(&sandbox, clock("04:01"), "ExitPlanMode", json!({ "plan": "# Discounts\nSteps" }));
    assert_eq!(asked(&sandbox), ["Plan · Discounts → waiting for you"]);
}

#[test]
fn codex_s_plan_waits_until_the_next_prompt() {
    let (sandbox, mut script) = (watching(), prompted(Dialect::Codex, "app", clock("11:30")));
    sandbox.save(script.propose("# First", Reply::Open));
    assert_eq!(states(&sandbox), ["app needs_you"]);
    script.prompt("Smaller, please").propose("# Second", Reply::Open);
    sandbox.save(script.prompt("Implement the plan.").say("Done."));
    assert_eq!(asked(&sandbox), ["Plan · First → no answer", "Plan · Second → approved"]);
}

#[test]
fn a_question_that_does_not_block_needs_you_once_the_turn_is_over() {
    let (sandbox, mut script) = (watching(), prompted(Dialect::Codex, "app", clock("11:50")));
    let input = json!({ "questions": [{ "title": "Add subtract()?" }] });
    script.start(None, "request_user_input_async", input);
    let output = json!({ "type": "function_call_output", "call_id": script.open_call_id(), "output": r#"{"accepted":true}"# });
    script.record(json!({ "timestamp": time::format(script.now()), "type": "response_item", "payload": output }));
    sandbox.save(&script);
    assert_eq!(asked(&sandbox), ["Question · Add subtract()? → waiting for you"]);
    assert_eq!(states(&sandbox), ["app working"]);
    sandbox.save(script.say("Done."));
    assert_eq!(states(&sandbox), ["app needs_you"]);
}
