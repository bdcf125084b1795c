use std::fs;

use ratchet::demo::{Act, Dialect, Script};
use ratchet::store::Store;
use ratchet_events::Event;
use ratchet_events::time::HOUR;
use ratchet_projections::catalog;
use serde_json::json;

use super::{
    BILL, files, kill_throughout, pairs, requests_by, restored, short_session, text, with_a_finding,
};
use crate::in_place::{self, OpenCode};
use crate::sandbox::{Output, Sandbox, at, caveats, session};

const SECRET: &str = "correct-horse-battery-staple";
const FORGET: [&str; 4] = ["forget", "--session", "leak", "--yes"];

/// Looks in the store's files as they are, in every event and fact, and in every capture unpacked.
fn holds(sandbox: &Sandbox, secret: &str) -> bool {
    let mut contents: Vec<_> = files(&sandbox.store()).into_values().collect();
    let store = Store::locate(Some(sandbox.store())).unwrap().peek().unwrap();
    for recorded in store.log.between(0, u64::MAX) {
        if let Event::Normalized(normalized) = recorded.unwrap().event {
            contents.push(format!("{:?}", normalized.facts().unwrap()).into_bytes());
        }
    }
    for generation in catalog::generation_keys(&store.views).unwrap() {
        let pieces = catalog::pieces(&store.views, generation).unwrap();
        contents
            .push(catalog::bytes_from(&store.log, &pieces, 0).flat_map(Result::unwrap).collect());
    }
    contents.iter().any(|bytes| memchr::memmem::find(bytes, secret.as_bytes()).is_some())
}

/// A session that was given the secret and passed it on, a fork of it, and a session apart.
fn with_a_leak() -> (Sandbox, Script) {
    let (sandbox, mut leak) = (Sandbox::new(), session("leak"));
    let prompt = format!("Log in with this:\n{SECRET}");
    leak.record(json!({"type": "queue-operation", "operation": "enqueue", "content": prompt}));
    leak.prompt(&prompt).act(Act::run(&format!("login {SECRET}"), "ok", 1));
    sandbox.save(leak.subagent("helper").prompt(SECRET).say("Noted"));
    let mut fork = leak.fork("fork");
    fork.wait(HOUR).prompt("Carry on here").say("The fork's own");
    let repeated = json!({"role": "user", "content": format!("<earlier>\n{SECRET}\n</earlier>")});
    fork.record(json!({"type": "api-request-blob", "sessionId": "fork", "message": repeated}));
    let path = sandbox.save(&leak);
    sandbox.write(path.with_extension("").join("tool-results/out.txt"), SECRET);
    sandbox.save(&fork);
    sandbox.save(&short_session("apart"));
    sandbox.ok(&["run"]);
    (sandbox, leak)
}

#[test]
fn a_planted_secret_is_in_no_file_and_the_rest_stays() {
    let (sandbox, leak) = with_a_leak();
    sandbox.write(sandbox.store().join("search/segment"), SECRET);
    let before = sandbox.rows(&["events"]);
    let planned = sandbox.json(&["forget", "--session", "leak", "--dry-run"]);
    assert!(sandbox.fails(2, &FORGET[..3]).contains("--yes"));
    assert!(holds(&sandbox, SECRET) && sandbox.rows(&["events"]) == before);

    let done = sandbox.json(&FORGET);
    assert!(!holds(&sandbox, SECRET));
    sandbox.ok(&["verify"]);
    let named = done["totals"]["source_files"].as_array().unwrap();
    assert!(named.len() == 4 && named.contains(&json!(sandbox.home().join(leak.path()))));
    assert_eq!(done["totals"]["lines"], planned["totals"]["lines"]);
    assert_eq!(requests_by(&sandbox, "session"), pairs([("apart", 1), ("fork", 1)]));
    let (kept, apart) = (restored(&sandbox), short_session("apart"));
    assert!(kept.len() == 2 && kept[&apart.path()] == apart.text().as_bytes());
    assert!(holds(&sandbox, "Carry on here"));
    assert_eq!(sandbox.rows(&["events", "--kind", "Forgotten"]).len(), 2);
}

#[test]
fn it_does_not_come_back_when_sources_grow_move_or_fork_again_or_by_a_merge() {
    let (sandbox, mut leak) = with_a_leak();
    let backup = sandbox.path("backup");
    sandbox.ok(&["backup", text(&backup)]);
    sandbox.ok(&FORGET);
    assert_eq!(sandbox.json(&["ingest"])["totals"]["new_bytes"], 0);

    let mut late = leak.fork("late");
    sandbox.save(leak.prompt(&format!("Again: {SECRET}")).say("Yes"));
    sandbox.save(late.wait(2 * HOUR).prompt("Later on").say("The late fork's own"));
    sandbox.write(".claude/projects/elsewhere/renamed.jsonl", leak.text());
    for verb in [&["run"][..], &["merge", text(&backup)], &["normalize", "--rescan"]] {
        sandbox.ok(verb);
        assert!(!holds(&sandbox, SECRET), "{verb:?}");
    }
    // A file that still has the forgotten lines goes on from its copy.
    let length = late.text().len();
    sandbox.save(late.say("And more"));
    assert_eq!(sandbox.json(&["ingest"])["totals"]["new_bytes"], late.text().len() - length);
    assert_eq!(
        requests_by(&sandbox, "session"),
        pairs([("apart", 1), ("fork", 1), ("late", 2), ("leak", 1)])
    );
}

#[test]
fn a_fork_loses_the_title_that_it_took_from_a_forgotten_prompt() {
    let (sandbox, mut leak) = (Sandbox::new(), session("leak"));
    leak.prompt(&format!("Use {SECRET} to log in")).say("Done");
    let (mut fork, title) = (leak.fork("fork"), format!("Use {SECRET} to (Branch 2)"));
    fork.wait(HOUR).prompt("Carry on here").say("The fork's own");
    fork.record(json!({"type": "custom-title", "sessionId": "fork", "customTitle": title}));
    fork.record(json!({"type": "agent-name", "sessionId": "fork", "agentName": title}));
    sandbox.save(&leak);
    let beside = sandbox.save(&fork).with_extension("").join("custom-title.json");
    sandbox.write(beside, json!({"customTitle": title}).to_string());
    sandbox.ok(&["run"]);
    for verb in [&FORGET[..], &["run"], &["normalize", "--rescan"]] {
        sandbox.ok(verb);
        assert!(!holds(&sandbox, SECRET), "{verb:?}");
    }
    assert!(holds(&sandbox, "Carry on here"));

    let title_of = |id: &str, title: &str| {
        let beside = leak.fork(id).path().with_extension("").join("custom-title.json");
        sandbox.write(beside, json!({"customTitle": title}).to_string());
    };
    title_of("late", &title);
    title_of("unrelated", "Tidy the changelog (Branch)");
    sandbox.ok(&["run"]);
    assert!(!holds(&sandbox, SECRET) && holds(&sandbox, "Tidy the changelog"));
}

#[test]
fn later_work_in_a_forgotten_session_is_counted_without_its_words() {
    for dialect in [Dialect::Claude, Dialect::Codex] {
        let (sandbox, mut leak) =
            (Sandbox::new(), Script::new(dialect, "leak", "/srv/app", at("2027-01-01T10:00:00Z")));
        sandbox.save(leak.prompt(SECRET).say("Noted"));
        sandbox.save(&short_session("apart"));
        sandbox.ok(&["run"]);
        sandbox.ok(&FORGET);
        sandbox.save(leak.prompt("Go on").bill(BILL).act(Act::run(
            &format!("login --as me {SECRET}"),
            "ok",
            0,
        )));
        let asked =
            json!({"session_id": "leak", "tool_name": "Bash", "tool_input": {"command": SECRET}});
        let harness = if matches!(dialect, Dialect::Claude) { "claude" } else { "codex" };
        Output::with_input(
            &mut sandbox.command(&["hook", "dialog", "--harness", harness]),
            asked.to_string(),
        );
        for verb in [
            &["run"][..],
            &["forget", "--session", "apart", "--yes"],
            &["normalize", "--rescan"],
            &["verify"],
        ] {
            sandbox.ok(verb);
            let rows = sandbox.rows(&["query", "usage", "--by", "session"]);
            let row = rows.iter().find(|row| row["key"] == "leak").unwrap();
            assert_eq!(
                [&row["requests"], &row["input_tokens"], &row["unpriced_requests"]],
                [1, BILL.input, 0],
                "{verb:?}"
            );
            assert!(!holds(&sandbox, SECRET) && !holds(&sandbox, "Go on"), "{verb:?}");
        }
        sandbox.ok(&FORGET);
        assert_eq!(sandbox.json(&["ingest"])["totals"]["new_bytes"], 0);
        assert_eq!(requests_by(&sandbox, "session"), []);
    }
}

#[test]
fn a_later_web_search_in_a_forgotten_session_still_costs_its_fee() {
    let (sandbox, mut leak) = with_a_leak();
    sandbox.ok(&FORGET);
    sandbox.save(leak.prompt("Look it up").say("Searching"));
    let cost = || sandbox.totals()["list_cost_usd"].as_f64().unwrap();
    let before = cost();
    let result = json!({"type": "tool_result", "tool_use_id": "search", "content": SECRET});
    sandbox.save(
        leak.record(
            json!({"type": "user", "sessionId": "leak", "timestamp": "2027-01-01T11:00:00Z",
        "message": {"content": [result]}, "toolUseResult": {"query": SECRET, "searchCount": 2}}),
        ),
    );
    assert!((cost() - before - 0.02).abs() < 1e-9 && !holds(&sandbox, SECRET));
}

#[test]
fn a_store_that_never_held_it_takes_over_the_tombstone_in_a_merge() {
    let ((old, leak), new) = (with_a_leak(), Sandbox::new());
    old.ok(&FORGET);
    assert!(
        caveats(&new.json(&["merge", text(&old.store())]))
            .iter()
            .all(|code| *code != "FORGOTTEN_THERE")
    );
    assert_eq!(new.json(&["merge", text(&old.store())])["totals"]["changed"], false);
    assert_eq!(new.rows(&["events", "--kind", "Forgotten"]).len(), 2);
    new.save(&leak);
    new.ok(&["run"]);
    assert!(!holds(&new, SECRET));
    assert_eq!(requests_by(&new, "session"), pairs([("apart", 1), ("fork", 1)]));
}

#[test]
fn forgetting_a_fork_leaves_its_original_whole_and_says_so() {
    let (sandbox, leak) = with_a_leak();
    let answer = sandbox.json(&["forget", "--session", "fork", "--yes"]);
    assert!(caveats(&answer).contains(&"SHARED_HISTORY_KEPT"));
    assert_eq!(restored(&sandbox)[&leak.path()], leak.text().as_bytes());
    assert!(!holds(&sandbox, "Carry on here"));
}

#[test]
fn a_project_or_all_before_a_day_goes_and_contests_survive() {
    let sandbox = Sandbox::new();
    sandbox.save(&short_session("recent"));
    sandbox
        .save(Script::new(Dialect::Codex, "old", "/srv/app", at("2026-06-01T10:00:00Z")).say("Hi"));
    let finding = with_a_finding(&sandbox, "day");
    let contest =
        ["findings", "contest", finding["id"].as_str().unwrap(), "--reason", "on purpose"];
    let contested = sandbox.rows(&contest);

    assert_eq!(
        sandbox.json(&["forget", "--before", "2026-06-01", "-y"])["totals"]["erased"],
        false
    );
    assert_eq!(sandbox.rows(&["forget", "--before", "2026-06-02", "-y"])[0]["session_id"], "old");
    assert_eq!(sandbox.rows(&["forget", "--project", "zq", "-y"]).len(), 3);
    sandbox.ok(&["run"]);
    assert_eq!(requests_by(&sandbox, "session"), pairs([("recent", 1)]));
    assert!(!holds(&sandbox, "srv/zq") && !holds(&sandbox, "srv-zq"));
    assert_eq!(sandbox.rows(&["findings", "--all"]), contested);
}

#[test]
fn rows_and_documents_stay_forgotten_while_their_files_change() {
    let (sandbox, start) = (Sandbox::new(), at("2026-09-01T10:00:00Z"));
    let (database, mut chat) = (OpenCode::create(&sandbox, start), Vec::new());
    database.session("leak", None, start);
    for round in 1..=2 {
        for (session, at) in [("ses", start + round), ("leak", start + HOUR + round)] {
            let (id, said) =
                (format!("{session}{round}"), if session == "leak" { SECRET } else { "Hi" });
            database.message(session, &id, &in_place::opencode_response(at, [5, 0, 1]));
            database.part(session, &id, &json!({"type": "text", "text": said}));
        }
        chat.push(in_place::gemini_response(start + round, SECRET, [5, 0, 1]));
        in_place::write_chat(&sandbox, start, &chat);
        sandbox.ok(&["run"]);
        if round == 1 {
            sandbox.ok(&FORGET);
            sandbox.ok(&["forget", "--session", "c0de", "--yes"]);
        }
        assert!(!holds(&sandbox, SECRET));
        let later = if round == 1 {
            pairs([("ses", 1)])
        } else {
            pairs([("c0de", 1), ("leak", 1), ("ses", 2)])
        };
        let short = |(id, requests): (String, u64)| (id.chars().take(4).collect(), requests);
        assert_eq!(Vec::from_iter(requests_by(&sandbox, "session").into_iter().map(short)), later);
    }
}

#[test]
fn a_kill_leaves_the_old_store_or_the_new() {
    let (sandbox, _) = with_a_leak();
    fs::remove_dir_all(sandbox.home().join(".claude")).unwrap();
    kill_throughout(&sandbox, &FORGET, |is_new| assert_eq!(holds(&sandbox, SECRET), !is_new));
}
