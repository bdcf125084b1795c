//! Comparing periods, and the report.

use ratchet::demo::{Act, Dialect, Script};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, at, caveats};

/// A session of `rounds` pairs of reads, of which the first `wasted` read the same lines twice.
/// Claude Code writes three records for each read, and one for the prompt.
fn work(sandbox: &Sandbox, dialect: Dialect, day: &str, rounds: u32, wasted: u32) {
    let mut script = Script::new(
        dialect,
        &format!("{dialect:?}-{day}"),
        "/srv/app",
        at(&format!("{day}T10:00:00Z")),
    );
    script.prompt("Go");
    for round in 0..rounds {
        let again = if round < wasted { format!("{round}.rs") } else { format!("{round}.md") };
        script.act(Act::read(&format!("{round}.rs"), 1, 90)).act(Act::read(&again, 1, 90));
    }
    sandbox.save(&script);
}

fn cell(trends: &Value, period: &str, tool: &str) -> Value {
    let rows = trends["rows"].as_array().unwrap();
    rows.iter()
        .find(|row| row["period"] == period && row["kind"] == "REPEAT" && row["tool"] == tool)
        .unwrap()
        .clone()
}

#[test]
fn periods_are_compared_per_record_and_only_where_that_is_fair() {
    let sandbox = Sandbox::new();
    for (day, rounds, wasted) in [
        ("2026-08-05", 2, 2),
        ("2026-09-05", 33, 0),
        ("2026-10-05", 33, 8),
        ("2026-11-05", 66, 8),
        ("2027-01-01", 33, 1),
    ] {
        work(&sandbox, Dialect::Claude, day, rounds, wasted);
    }
    sandbox.ok(&["run"]);
    let trends = sandbox.json(&["query", "trends"]);
    let reason = |period| cell(&trends, period, "Read")["reason"]["code"].clone();
    assert_eq!(
        ["2026-08", "2026-09", "2027-01"].map(reason),
        ["NO_PRIOR_CAPTURE", "SPARSE_PRIOR_CAPTURE", "PERIOD_RUNNING"]
    );

    let against_zero = cell(&trends, "2026-10", "Read");
    assert_eq!(
        [&against_zero["comparable"], &against_zero["pct_change_per_1k"]],
        [&json!(true), &Value::Null]
    );
    // 8 in 199 records, then 8 in 397.
    let fair = cell(&trends, "2026-11", "Read");
    let figures = ["per_1k_in_scope", "pct_change", "pct_change_per_1k", "volume_change_pct"]
        .map(|field| fair[field].as_f64().unwrap());
    assert_eq!(figures, [20.151, 0.0, -49.9, 99.5]);
    assert!(trends["delta_gate"].is_null() && caveats(&trends).contains(&"VOLUME_SHIFT"));
    assert!(
        trends["rows"].as_array().unwrap().iter().all(|row| row["period"] != "2026-12"),
        "a month without capture is no month without friction"
    );
}

#[test]
fn a_new_harness_gates_only_its_own_shapes() {
    let sandbox = Sandbox::new();
    work(&sandbox, Dialect::Claude, "2026-10-05", 20, 4);
    sandbox.ok(&["run"]);
    assert_eq!(sandbox.json(&["trends"])["delta_gate"]["code"], "TOO_FEW_PERIODS");
    [Dialect::Claude, Dialect::Codex]
        .into_iter()
        .for_each(|dialect| work(&sandbox, dialect, "2026-11-05", 20, 4));
    sandbox.ok(&["run"]);
    let trends = sandbox.json(&["trends"]);
    assert_eq!(cell(&trends, "2026-11", "Read")["comparable"], true);
    assert_eq!(cell(&trends, "2026-11", "exec_command")["reason"]["code"], "HARNESS_NEWLY_VISIBLE");
    assert!(caveats(&trends).contains(&"HARNESS_NEWLY_VISIBLE"));
}

#[test]
fn the_report_has_the_queries_own_figures_and_its_markdown_stays_text() {
    let sandbox = Sandbox::new();
    let mut script = Script::new(Dialect::Claude, "s", "/srv/app", at("2026-11-05T10:00:00Z"));
    (0..5).for_each(|_| _ = script.act(Act::read("a|<img src=x>[b](c).rs", 1, 90)));
    sandbox.save(&script);
    sandbox.ok(&["run"]);
    let report = sandbox.json(&["report"]);
    assert_eq!(report["totals"], sandbox.totals());
    for section in ["hotspots", "trends", "coverage"] {
        assert_eq!(report[section]["rows"], sandbox.json(&["query", section])["rows"]);
    }
    let markdown = sandbox.ok(&["report", "--markdown"]);
    assert!(
        markdown.contains("## Findings") && markdown.contains(r"| a\|\<img src=x\>\[b\](c).rs |"),
        "{markdown}"
    );
}
