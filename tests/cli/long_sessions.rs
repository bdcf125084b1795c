//! Sessions that are long enough to be merged a chapter at a time.

use ratchet::demo::{Act, Billed, Dialect, Script};
use ratchet::store::Store;
use ratchet_events::time::{self, MINUTE};
use ratchet_projections::catalog::SessionId;
use ratchet_projections::session::{Loader, Scale};
use serde_json::{Value, json};

use crate::activity::{call, columns, notify};
use crate::sandbox::{Sandbox, at, session};

const BILLED: Billed = Billed { input: 3, cache_read: 1_000, cache_write: 0, output: 20 };
/// Each is a prompt and a response, so these fall just short of a long session.
const TURNS: u64 = Scale::STANDARD.long / 2 - 20;

fn talk(script: &mut Script, turns: std::ops::Range<u64>) {
    for turn in turns {
        script.prompt(&format!("Question q{turn}")).bill(BILLED).say(&format!("Answer a{turn}"));
    }
}

/// Empty records take a transcript into its next chapter at little cost.
fn turn_the_page(sandbox: &Sandbox, script: &mut Script) {
    (0..Scale::STANDARD.lines).for_each(|_| _ = script.record(json!({})));
    sandbox.save(script);
}

/// Whether each chapter of `s` changed after `position`.
fn changed(sandbox: &Sandbox, position: u64) -> Vec<bool> {
    let reader = Store::locate(Some(sandbox.store())).unwrap().peek().unwrap();
    let loader = Loader::new(&reader.log, &reader.views);
    let family = loader.family(&[SessionId::key_of("claude", "s")]).unwrap();
    family.chapters().iter().map(|chapter| chapter.may_have_changed(position)).collect()
}

fn head(sandbox: &Sandbox) -> u64 {
    Store::locate(Some(sandbox.store())).unwrap().snapshot().unwrap().head().position
}

fn matches(sandbox: &Sandbox, word: &str) -> Value {
    sandbox.json(&["search", word])["matches"].take()
}

#[test]
fn a_session_that_grows_long_is_counted_found_and_shown_whole() {
    let (sandbox, mut script) = (Sandbox::new(), session("s"));
    talk(&mut script, 0..TURNS);
    call(&mut script, "Bash", json!({ "command": "make" }), json!({ "backgroundTaskId": "build" }));
    let mut fork = script.fork("fork");
    sandbox.save(&script);
    sandbox.ok(&["run"]);
    assert_eq!((changed(&sandbox, 0).len(), matches(&sandbox, "a7")), (1, json!(1)));

    turn_the_page(&sandbox, &mut script);
    talk(&mut script, TURNS..TURNS + 50);
    let mut helper = script.subagent("helper");
    sandbox.save(helper.prompt("Look").bill(BILLED).act(Act::read("src/a.rs", 1, 9)));
    sandbox.save(&script);
    assert_eq!(sandbox.totals()["output_tokens"], (TURNS + 51) * BILLED.output);
    // The last sweep saw a short session, and so must its replay.
    sandbox.ok(&["verify"]);
    assert_eq!(matches(&sandbox, "a7"), 1);

    let before = head(&sandbox);
    notify(&mut script, "build", "completed");
    sandbox.save(script.bill(BILLED).act(Act::edit("src/a.rs")).bill(BILLED).say("Finished"));
    sandbox.ok(&["run"]);
    assert_eq!(changed(&sandbox, before), [false, true, false], "only the main agent's last");
    assert_eq!(["a7", "finished"].map(|word| matches(&sandbox, word)), [1, 1]);
    let tasks = sandbox.json(&["query", "background"]);
    assert_eq!(columns(&tasks["rows"], &["task_id", "status"]), json!([["build", "succeeded"]]));
    let brief = sandbox.json(&["query", "orientation"]);
    assert_eq!(brief["rows"][0]["median_pre_edit_read_only_calls"], 1.0, "the helper's read");

    let later = script.now() - fork.now();
    sandbox.save(fork.wait(later).prompt("Aside").bill(BILLED).say("Forked"));
    sandbox.ok(&["run"]);
    let sessions = sandbox.json(&["query", "sessions"]);
    assert_eq!(
        columns(&sessions["rows"], &["session_id", "requests", "prompts", "subagents"]),
        json!([["fork", 1, 1, 0], ["s", TURNS + 53, TURNS + 51, 1]])
    );
    assert_eq!(["a7", "forked"].map(|word| matches(&sandbox, word)), [1, 1]);
    sandbox.ok(&["verify"]);

    let shown = sandbox.rows(&["show", "s"]);
    let replies = shown.iter().filter(|row| row["role"] == "reply").map(|row| &row["text"]);
    let said = (0..TURNS + 50).map(|turn| format!("Answer a{turn}")).chain(["Finished".into()]);
    assert_eq!(json!(Vec::from_iter(replies)), json!(Vec::from_iter(said)));
    assert_eq!(sandbox.ok(&["show", "s"]).matches("\n\nReply, ").count() as u64, TURNS + 51);
    assert_eq!(sandbox.rows(&["query", "requests", "--session", "s"]).len() as u64, TURNS + 53);
    let timeline = sandbox.json(&["query", "timeline", "--session", "s"]);
    assert_eq!(timeline["turns"].as_array().unwrap().len() as u64, TURNS + 51);
}

#[test]
fn a_price_that_comes_late_or_is_corrected_reaches_a_chapter_that_stood_still() {
    let (sandbox, mut script) = (Sandbox::new(), session("s"));
    talk(script.model("house-1"), 0..TURNS);
    turn_the_page(&sandbox, &mut script);
    talk(&mut script, TURNS..TURNS + 50);
    sandbox.save(&script);
    sandbox.ok(&["run"]);
    assert_eq!(sandbox.totals()["unpriced_requests"], TURNS + 50);
    for dollars in [1, 2] {
        let rate =
            format!("[[rates]]\nmodel = 'house-1'\ninput = 0\ncache_read = 0\noutput = {dollars}");
        sandbox.write(".ratchet/config.toml", rate);
        let cost = sandbox.totals()["list_cost_usd"].as_f64().unwrap();
        assert_eq!((cost * 1e6).round() as u64, (TURNS + 50) * BILLED.output * dollars);
    }
    sandbox.ok(&["verify"]);
}

#[test]
fn orientation_counts_up_to_the_first_edit_in_whichever_chapter_that_is() {
    let (sandbox, mut script) = (Sandbox::new(), session("s"));
    let library = sandbox.write("library/.git/HEAD", "ref: refs/heads/main\n");
    let library = library.ancestors().nth(2).unwrap().to_str().unwrap();
    script.act(Act::read(&format!("{library}/a.rs"), 1, 9));
    let mut helper = script.subagent("helper");
    sandbox.save(helper.prompt("Do it").act(Act::read("b.rs", 1, 9)).act(Act::edit("b.rs")));
    script.wait(MINUTE).act(Act::read("c.rs", 1, 9)).act(Act::read("d.rs", 1, 9));
    talk(&mut script, 0..TURNS + 50);
    turn_the_page(&sandbox, &mut script);
    sandbox.save(script.act(Act::edit(&format!("{library}/a.rs"))));
    sandbox.ok(&["run"]);
    let of =
        |project, field| sandbox.rows(&["query", "orientation", "-p", project])[0][field].take();
    assert_eq!(of("/srv/app", "median_pre_edit_read_only_calls"), 2.0);
    assert_eq!(of(library, "median_total_reads"), 1.0);
}

#[test]
fn a_transcript_that_starts_over_is_shown_in_order_and_keeps_its_secrets_out_of_the_views() {
    const SECRET: &str = "ghp_0123456789abcdefghijklmnopqrstuvwxyz";
    let (sandbox, start) = (Sandbox::new(), at("2027-01-01T10:00:00Z"));
    let mut script = Script::new(Dialect::Claude, "s", "/srv/app", start);
    talk(script.prompt(&format!("Use {SECRET}")), 0..TURNS);
    turn_the_page(&sandbox, &mut script);
    talk(&mut script, TURNS..TURNS + 50);
    sandbox.save(&script);
    sandbox.ok(&["run"]);
    let message = json!({ "role": "user", "content": "The newest" });
    let newest = json!({ "type": "user", "sessionId": "s", "uuid": "newest", "message": message,
        "timestamp": time::format(script.now() + MINUTE) });
    sandbox.write(script.path(), format!("{newest}\n"));
    let shown = sandbox.rows(&["show", "s"]);
    assert_eq!(
        (shown.len() as u64, &shown[shown.len() - 1]["text"]),
        (2 * TURNS + 102, &json!("The newest"))
    );
    let views = std::fs::read(sandbox.store().join("views.redb")).unwrap();
    assert_eq!(memchr::memmem::find(&views, SECRET.as_bytes()), None);
}
