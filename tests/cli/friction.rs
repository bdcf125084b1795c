//! Hotspots, signatures, `explain` and findings, from transcripts to the screen.

use std::fs;

use ratchet::demo::{Act, Dialect, Script};
use ratchet_events::time::DAY;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, at, caveats};

fn rereading(dialect: Dialect, day: i64) -> Script {
    let start = at("2026-12-01T10:00:00Z") + day * DAY;
    let mut script = Script::new(dialect, &format!("day-{day}"), "/srv/acme", start);
    script
        .prompt("Fix the build")
        .act(Act::read("src/cart.ts", 1, 80))
        .act(Act::read("src/cart.ts", 1, 80))
        .say("Done");
    script
}

fn three_days(dialect: Dialect) -> Sandbox {
    let sandbox = Sandbox::new();
    (0..3).for_each(|day| _ = sandbox.save(&rereading(dialect, day)));
    sandbox.ok(&["run"]);
    sandbox
}

fn id(rows: &[Value]) -> String {
    rows[0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn both_harnesses_give_the_same_hotspot() {
    for dialect in [Dialect::Claude, Dialect::Codex] {
        let rows = three_days(dialect).rows(&["query", "hotspots"]);
        let fields =
            ["kind", "project", "target", "occurrences", "sessions", "seconds", "confidence"];
        let shown: Vec<Value> = rows
            .iter()
            .map(|row| fields.iter().map(|field| row[field].clone()).collect())
            .collect();
        assert_eq!(
            shown,
            [json!(["REPEAT", "/srv/acme", "src/cart.ts", 3, 3, null, "not_measured"])]
        );
    }
}

#[test]
fn filters_select_and_mistakes_name_the_nearest_value() {
    let sandbox = three_days(Dialect::Claude);
    let count = |args: &[&str]| sandbox.rows(&[&["query"], args].concat()).len();
    assert_eq!(
        count(&["signatures", "--kind", "repeat", "--tool", "read", "--project", "acme"]),
        3
    );
    assert_eq!(count(&["signatures", "--since", "2026-12-02", "--until", "2026-12-02"]), 1);
    assert_eq!(count(&["hotspots", "--kind", "cache-rebuild"]), 0);
    let recent = sandbox.json(&["hotspots", "--since", "2026-12-02"]);
    assert_eq!(
        recent["meta"]["floor"],
        json!({"occurrences": 3, "dropped_shapes": 1, "dropped_signatures": 2})
    );
    assert!(
        caveats(&sandbox.json(&["query", "signatures", "--limit", "2"])).contains(&"TRUNCATED")
    );
    for (flag, typed, nearest) in
        [("--kind", "repaet", "REPEAT"), ("--tool", "Raed", "Read"), ("--project", "acne", "acme")]
    {
        assert!(
            sandbox
                .fails(2, &["hotspots", flag, typed])
                .contains(&format!("the nearest is `{nearest}`"))
        );
    }
}

#[test]
fn an_answer_says_when_it_is_unswept_or_stale() {
    let sandbox = Sandbox::new();
    sandbox.save(&rereading(Dialect::Claude, 0));
    sandbox.ok(&["ingest"]);
    let unswept = sandbox.json(&["query", "hotspots"]);
    assert!(caveats(&unswept).contains(&"NOT_SWEPT"));
    assert!(
        unswept["totals"]["occurrences"].is_null()
            && unswept["meta"]["floor"]["dropped_shapes"].is_null()
    );
    sandbox.ok(&["run"]);
    assert_eq!(sandbox.json(&["query", "usage"])["meta"]["floor"]["dropped_signatures"], 1);
    let is_stale = || caveats(&sandbox.json(&["query", "signatures"])).contains(&"SWEEP_STALE");
    assert!(!is_stale());
    sandbox.save(&rereading(Dialect::Claude, 1));
    assert!(is_stale());
}

#[test]
fn explain_gives_examples_cost_and_a_remedy() {
    let sandbox = three_days(Dialect::Claude);
    for id in [id(&sandbox.rows(&["hotspots"])), id(&sandbox.rows(&["findings"]))] {
        let screen = sandbox.ok(&["explain", &id[..8]]);
        for part in ["day-0", "day-1", "day-2", "2026-12-03 10:00", "$", "AGENTS.md", "src/cart.ts"]
        {
            assert!(screen.contains(part), "no {part} in {screen}");
        }
        assert!(
            sandbox
                .fails(2, &["explain", &format!("{id}x")])
                .contains(&format!("the nearest is `{id}`"))
        );
    }
}

#[test]
fn a_contest_outlasts_everything() {
    let sandbox = three_days(Dialect::Claude);
    let findings = sandbox.rows(&["findings"]);
    assert!(!json!(findings).to_string().contains("acme"));
    let id = id(&findings);
    assert!(
        sandbox
            .fails(2, &["findings", "contest", &id, "--reason", " "])
            .contains("reason is empty")
    );
    sandbox.ok(&["findings", "contest", &id, "--reason", "the file is generated"]);
    sandbox.save(&rereading(Dialect::Claude, 5));
    for verb in [&["run"][..], &["normalize", "--rescan"], &["replay"], &["sweep"], &["verify"]] {
        sandbox.ok(verb);
    }
    fs::remove_file(sandbox.store().join("views.redb")).unwrap();
    assert_eq!(sandbox.rows(&["findings"]), [Value::Null; 0]);
    let all = sandbox.rows(&["findings", "--all"]);
    assert_eq!(
        json!([all[0]["id"], all[0]["status"], all[0]["occurrences"]]),
        json!([id, "contested", 3])
    );
}

#[test]
fn the_registered_tools_are_a_setting() {
    let sandbox = Sandbox::new();
    sandbox.save(crate::sandbox::session("s").act(Act::run(
        "sqlite3 ~/.ledger/main.db .tables",
        "entries",
        1,
    )));
    let bypasses = || sandbox.rows(&["query", "signatures", "--kind", "BYPASS"]).len();
    sandbox.ok(&["run"]);
    assert_eq!(bypasses(), 0);
    sandbox.write(".ratchet/config.toml", "[bypass]\ntools = [\"ledger\"]\n");
    sandbox.ok(&["sweep"]);
    assert_eq!(bypasses(), 1);
}
