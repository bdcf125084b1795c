//! WAIT, CEREMONY, BYPASS, TRAIN and RECURRING.

use std::iter::repeat_n;

use ratchet_events::fact::{Effect, Outcome};
use ratchet_projections::friction::Kind::{Bypass, Ceremony, Recurring, Train, Wait};

use crate::story::*;

fn slow_after_usual(act: Act, usual: i64, slow: i64) -> Story {
    Story::of(repeat_n(act.clone().taking(usual), 4)).each([act.taking(slow)])
}

#[test]
fn wait_is_thirty_seconds_and_ten_times_the_median() {
    let found = evidence(slow_after_usual(shell("make"), 3, 30).found(Wait));
    assert_eq!(
        [&found["duration_ms"], &found["median_ms"], &found["median_of_calls"]],
        [30_000, 3_000, 5]
    );
    assert_eq!(slow_after_usual(shell("make"), 1, 29).count(Wait), 0);
    assert_eq!(slow_after_usual(shell("make"), 4, 39).count(Wait), 0);
}

#[test]
fn wait_compares_with_its_own_stem_over_all_sessions_of_the_project() {
    assert_eq!(
        Story::of(repeat_n(shell("ls").taking(1), 9)).each([shell("make").taking(60)]).count(Wait),
        0
    );
    let mut store = Store::of([Story::new("slow").each([shell("make").taking(60)])]);
    store.add(Story::new("usual").each(repeat_n(shell("make").taking(2), 3)));
    assert_eq!(store.found(Wait).len(), 0);
    store.sweep();
    assert_eq!(store.found(Wait).len(), 1);
}

#[test]
fn wait_is_not_a_subagent_a_question_a_plan_or_a_sleep() {
    for effect in [
        Effect::Delegate,
        Effect::Ask { questions: vec![] },
        Effect::Plan { text: String::new() },
        Effect::Sleep,
    ] {
        assert_eq!(slow_after_usual(tool("T", "", effect), 1, 600).count(Wait), 0);
    }
}

#[test]
fn wait_does_not_blame_a_call_for_the_one_it_was_queued_behind() {
    let usual = Story::of(repeat_n(read("a.rs", 1, 9), 4));
    let queued = usual
        .respond([tool("Task", "", Effect::Delegate).taking(300), read("b.rs", 1, 9).taking(300)]);
    assert_eq!(queued.count(Wait), 0);
}

#[test]
fn ceremony_is_a_failure_then_a_tweak_and_keeps_what_worked() {
    let tries = [
        shell("npm test|").failing("no config"),
        shell("npm test| --ci").failing("no port"),
        shell("npm test| --ci -p 1"),
    ];
    let found = evidence(Story::of(tries).found(Ceremony));
    assert_eq!(
        [&found["failed"], &found["error"], &found["worked"]],
        ["npm test", "no config", "npm test --ci -p 1"]
    );
    assert_eq!(found["attempts"], 3);
    let vain = Story::of([shell("make| all").failing("no"), shell("make| -B all").failing("no")]);
    assert!(evidence(vain.found(Ceremony))["worked"].is_null());
}

#[test]
fn ceremony_follows_the_job_to_another_program() {
    for (failed, worked) in
        [("pytest| -x", "uv run| pytest -x"), ("python| gen.py", "python3| gen.py")]
    {
        assert_eq!(
            Story::of([shell(failed).failing("not found"), shell(worked)]).count(Ceremony),
            1
        );
    }
    assert_eq!(
        Story::of([shell("make| all").failing("no"), shell("git status")]).count(Ceremony),
        0
    );
}

#[test]
fn ceremony_is_not_an_empty_search_a_refusal_or_a_test_after_an_edit() {
    for outcome in [Outcome::NoMatch, Outcome::Rejected, Outcome::Denied] {
        assert_eq!(
            Story::of([shell("rg| foo src").ending(outcome), shell("rg| -i foo src")])
                .count(Ceremony),
            0
        );
    }
    let failure = || shell("cargo test").failing("assertion failed");
    assert_eq!(Story::of([failure(), edit("a.rs"), shell("cargo test")]).count(Ceremony), 0);
    assert_eq!(Story::of([failure(), edit("a.rs"), shell("cargo test| -q")]).count(Ceremony), 0);
    assert_eq!(Story::of([failure(), shell("cargo test")]).count(Ceremony), 0);
}

#[test]
fn ceremony_is_not_polling_or_a_closer_look_at_a_failing_test() {
    let mut later = shell("gh pr checks| 7 --required");
    later.call.effects.push(Effect::Sleep);
    assert_eq!(Story::of([shell("gh pr checks| 7").failing("pending"), later]).count(Ceremony), 0);
    let runs = ["go test| ./...", "go test| ./... -v"]
        .map(|run| shell(run).failing("--- FAIL: TestCart (0.1s)"));
    assert_eq!(Story::of(runs).count(Ceremony), 0);
}

#[test]
fn a_failing_test_is_cured_only_by_a_run_that_still_holds_it() {
    let (go, rust) = ("--- FAIL: TestCart (0.1s)", "error: test failed, to rerun pass `--lib`");
    let python = "FAILED tests/a.py::test_cart - assert 1 == 2";
    for (failed, verdict, then, cures) in [
        ("go test| ./...", go, "go test| ./... -run TestCart", 0),
        ("go test| ./...", go, "go test| ./cart -v", 0),
        ("go test| ./...", go, "go test| ./... -p 1", 1),
        ("go test| ./...", go, "env| TZ=UTC go test ./...", 1),
        ("cargo test", rust, "cargo test| cart", 0),
        ("cargo test", rust, "cargo test| -p cart", 0),
        ("cargo test| --workspace", rust, "cargo test", 0),
        ("cargo test", rust, "cargo test| -- --test-threads=1", 1),
        ("pytest", python, "pytest| -q tests/b.py", 0),
        ("pytest", python, "pytest| -k shop", 0),
        ("pytest", python, "uv run| pytest", 1),
    ] {
        let story = Story::of([shell(failed).failing(verdict), shell(then)]);
        assert_eq!(story.count(Ceremony), cures, "{then}");
    }
}

#[test]
fn ceremony_is_not_the_same_command_with_its_failure_hidden() {
    for ending in ["2>&1 | tail", "| head", "|| true", "> log"] {
        let mut hidden = shell("make| lint");
        hidden.call.command.as_mut().unwrap().text = format!("make lint {ending}");
        let story = Story::of([shell("make| lint").failing("no rule"), hidden]);
        assert_eq!(story.count(Ceremony), 0, "{ending}");
    }
}

#[test]
fn ceremony_is_the_same_file_found_elsewhere_but_not_another_file() {
    let cat = |file| {
        shell(&format!("cat| {file}"))
            .doing(Effect::Read { path: format!("{PROJECT}/{file}"), region: None })
    };
    let then =
        |file| Story::of([cat("app.yml").failing("no such file"), cat(file)]).count(Ceremony);
    assert_eq!((then("config/app.yaml"), then("README.md")), (1, 0));
}

fn sqlite(path: &str) -> Act {
    shell(&format!("sqlite3| {path}")).doing(Effect::Database { path: path.into() })
}

#[test]
fn bypass_is_sqlite_on_the_store_of_a_registered_tool() {
    for path in [
        "/srv/app/.arc/arc.db",
        "/home/u/.ratchet/store.db",
        "/home/u/.local/share/kyber/index.sqlite",
    ] {
        assert_eq!(evidence(Story::of([sqlite(path)]).found(Bypass))["shape"], "never_used");
    }
    let knew =
        Story::of([shell("arc list")]).subagent("scout").each([sqlite("/srv/app/.arc/arc.db")]);
    assert_eq!(evidence(knew.found(Bypass))["shape"], "coverage_gap");
    assert_eq!(
        Story::of([sqlite("/srv/app/shop.db"), sqlite("/src/ratchet/test.db")]).count(Bypass),
        0
    );
}

#[test]
fn bypass_follows_the_list_of_the_last_sweep() {
    let mut store =
        Store::of([Story::of([sqlite("/srv/app/shop.db"), sqlite("/srv/app/.arc/arc.db")])]);
    store.settings.tools = vec!["Shop".into()];
    assert!(store.sweep());
    assert_eq!(evidence(store.found(Bypass))["served_by"], "shop");
}

#[test]
fn train_is_three_consecutive_calls_of_one_stem() {
    let shape = |acts: [Act; 3]| evidence(Story::of(acts).found(Train))["shape"].clone();
    assert_eq!(shape([1, 1, 1].map(|run| shell(&format!("gh run| view {run}")))), "identical");
    assert_eq!(shape([1, 2, 3].map(|run| shell(&format!("gh run| view {run}")))), "varying");
    assert_eq!(
        shape([1, 2, 3].map(|_| tool("mcp__db__get", "", Effect::Run).without_arguments())),
        "target_not_captured"
    );
    assert_eq!(
        Story::of([shell("make"), shell("make"), shell("ls"), shell("make")]).count(Train),
        0
    );
    assert_eq!(Story::new("s").respond(repeat_n(shell("make"), 3)).count(Train), 0);
}

#[test]
fn train_is_once_per_session_tool_and_stem() {
    let story =
        Story::of(repeat_n(shell("make"), 3)).subagent("scout").each(repeat_n(shell("make"), 4));
    assert_eq!(evidence(story.found(Train))["calls"], 4);
}

#[test]
fn train_is_not_reads_or_edits() {
    assert_eq!(Story::of(["a", "b", "c"].map(|file| read(file, 1, 9))).count(Train), 0);
    assert_eq!(Story::of(["a", "b", "c"].map(edit)).count(Train), 0);
}

#[test]
fn train_is_not_a_row_of_searches_or_of_different_scripts() {
    assert_eq!(Story::of(["a", "b", "c"].map(search)).count(Train), 0);
    let script = |body| shell(&format!("python3| - <<EOF\n{body}\nEOF"));
    assert_eq!(Story::of(["a", "b", "c"].map(script)).count(Train), 0);
    assert_eq!(Story::of(["a", "a", "a"].map(script)).count(Train), 1);
}

fn recurring(messages: &[&str]) -> usize {
    let story = |(index, message): (usize, &&str)| {
        Story::new(&index.to_string()).each([shell("make").failing(message)])
    };
    Store::of(messages.iter().enumerate().map(story)).found(Recurring).len()
}

#[test]
fn recurring_is_one_error_in_several_sessions_whatever_its_particulars() {
    let refused = [
        "connect /tmp/a1b2c3d4/db.sock: refused after 12ms (pid 41)",
        "connect /var/run/db.sock: refused after 3ms (pid 9001)",
        "connect db.sock: refused after 40ms (pid 7)",
    ];
    assert_eq!(recurring(&refused), 3);
    assert_eq!(
        recurring(&["no module named yaml", "no module named toml", "no module named lxml"]),
        0
    );
    assert_eq!(Story::of(repeat_n(shell("make").failing("no rule"), 5)).count(Recurring), 0);
}

#[test]
fn recurring_is_not_a_message_that_names_no_error() {
    assert_eq!(recurring(&["Exit code 1"; 3]), 0);
    assert_eq!(recurring(&["--- FAIL: TestCart (0.1s)"; 3]), 0);
    assert_eq!(recurring(&["error: test failed, to rerun pass `--lib`"; 3]), 0);
    assert_eq!(recurring(&["Tests: 2 failed, 40 passed"; 3]), 0);
}
