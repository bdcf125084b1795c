//! `brief`, `grade` and `query orientation`.

use ratchet::demo::{Act, Dialect, Script};
use serde_json::{Value, json};

use crate::activity::columns;
use crate::sandbox::{Output, Sandbox, caveats, session};

const TOTALS: [&str; 4] =
    ["working_set_total", "paging_files_total", "traps_total", "slow_commands_total"];

/// Ten read-only calls before the edit: two searches, five reads of three shared files, a file of
/// its own, and two files that are not the project's.
fn editing(number: u32) -> Script {
    let mut script = session(&format!("s{number}"));
    script.act(Act::search("route")).act(Act::search("handler"));
    (0..3)
        .for_each(|page| _ = script.act(Act::read("src/big.ts", page * 100 + 1, page * 100 + 100)));
    for file in
        ["src/a.ts", "src/b.ts", &format!("src/own{number}.ts"), "/opt/lib/x.ts", "CLAUDE.md"]
    {
        script.act(Act::read(file, 1, 10));
    }
    script.act(Act::edit("src/a.ts")).act(Act::fail("pytest tests", "pytest: command not found"));
    script.act(Act::run("uv run pytest tests", "ok", 1));
    script.act(Act::run("git add . && git commit -m fix", "ok", 10 * number));
    script
}

fn project(sessions: u32, verbs: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    (1..=sessions).for_each(|number| _ = sandbox.save(&editing(number)));
    sandbox.save(
        session("reader")
            .act(Act::read("src/unedited.ts", 1, 10))
            .act(Act::edit(".claude/plans/p.md")),
    );
    verbs.iter().for_each(|verb| _ = sandbox.ok(&[verb]));
    sandbox
}

fn totals(brief: &Value) -> Value {
    TOTALS.iter().map(|total| brief[total].clone()).collect()
}

#[test]
fn a_brief_has_the_working_set_paged_files_traps_and_slow_commands() {
    let sandbox = project(5, &["run"]);
    let brief = sandbox.json(&["brief", "app"]);
    assert_eq!(brief["diagnosis"]["code"], "WORKING_SET");
    assert_eq!(totals(&brief), json!([8, 1, 1, 1]));
    assert_eq!(
        brief["working_set"][0],
        json!({ "path": "src/big.ts", "sessions": 5, "reads": 15, "edited_in": 0 })
    );
    assert_eq!(
        columns(&brief["paging_files"], &["path", "extra_pages"]),
        json!([["src/big.ts", 10]])
    );
    assert_eq!(
        columns(&brief["traps"], &["failed", "worked", "sessions"]),
        json!([["pytest tests", "uv run pytest tests", 5]])
    );
    assert_eq!(
        columns(&brief["slow_commands"], &["stem", "median_seconds"]),
        json!([["git commit", 30.0]])
    );
    for spelling in [&["query", "brief", "/srv/app/src"][..], &["brief", "--project", "APP"]] {
        assert_eq!(sandbox.json(spelling), brief);
    }
    let sandbox = sandbox.with("COLUMNS", "80");
    for verb in [&["brief", "app"][..], &["grade"], &["blocks"]] {
        let screen = sandbox.ok(verb);
        assert!(screen.lines().all(|line| line.chars().count() <= 80), "{screen}");
    }
}

#[test]
fn grade_and_brief_share_their_figures_and_their_caveats() {
    let sandbox = project(5, &["run"]);
    let (grade, brief) = (sandbox.json(&["grade"]), sandbox.json(&["brief", "app"]));
    assert_eq!(grade, sandbox.json(&["query", "orientation"]));
    let expected = json!({
        "editing_sessions": 5, "censored_sessions": 1, "median_pre_edit_read_only_calls": 10.0, "median_pre_edit_searches": 2.0,
        "median_re_search_pct": 50.0, "median_distinct_files_read": 4.0, "median_total_reads": 6.0, "rework_pct": 0.0,
        "shared_core_pct": 75.0, "pre_edit_reading_pct": 80.0,
    });
    assert_eq!(brief["orientation"], expected);
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(name, value)| assert_eq!(grade["rows"][0][name], *value, "{name}"));
    for code in
        ["TASK_MIX", "CENSORED_SESSIONS", "FOREIGN_READS_EXCLUDED", "AGENT_FURNITURE_EXCLUDED"]
    {
        let caveat = |answer: &Value| {
            answer["meta"]["caveats"]
                .as_array()
                .unwrap()
                .iter()
                .find(|caveat| caveat["code"] == code)
                .cloned()
        };
        assert_eq!(caveat(&grade).expect(code), caveat(&brief).expect(code));
    }
}

#[test]
fn under_five_sessions_the_evidence_is_shown_and_the_verdict_withheld() {
    let brief = project(4, &["run"]).json(&["brief", "app"]);
    assert_eq!(brief["diagnosis"]["code"], "INSUFFICIENT");
    assert_eq!(totals(&brief), json!([7, 1, 1, 1]));
}

#[test]
fn totals_are_whole_where_lists_are_cut_and_null_before_a_sweep() {
    let brief = project(20, &["ingest", "normalize"]).json(&["brief", "app"]);
    assert_eq!(totals(&brief), json!([23, 1, null, null]));
    assert_eq!(brief["working_set"].as_array().unwrap().len(), 15);
    assert!(["TRUNCATED", "NOT_SWEPT"].iter().all(|code| caveats(&brief).contains(code)));
}

#[test]
fn a_mistyped_project_gets_an_empty_brief_that_names_the_nearest() {
    let sandbox = project(1, &["run"]);
    for args in [&["brief", "apq"][..], &["brief"]] {
        let brief = sandbox.json(args);
        assert_eq!(caveats(&brief), ["BRIEF_NO_SESSIONS"]);
        assert_eq!(totals(&brief), json!([null, null, null, null]));
        assert!(sandbox.ok(args).contains("app`"));
    }
}

#[test]
fn the_default_project_is_the_current_one_and_rework_follows_a_failure() {
    let sandbox = Sandbox::new();
    let root = sandbox.write("app/.git", "").parent().unwrap().to_owned();
    let mut script = Script::new(Dialect::Codex, "s", root.to_str().unwrap(), 0);
    script.prompt("Fix it").act(Act::edit("a.rs")).act(Act::edit("b.rs")).act(Act::edit("b.rs"));
    sandbox.save(script.act(Act::fail("cargo test", "error: no")).act(Act::edit("a.rs")));
    sandbox.ok(&["run"]);
    let output = Output::of(sandbox.command(&["brief", "--json"]).current_dir(&root));
    let brief: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(brief["project"], root.to_str().unwrap());
    assert_eq!(brief["orientation"]["rework_pct"], 50.0);
    assert_eq!(brief["orientation"]["median_re_search_pct"], json!(null));
}

#[test]
fn a_new_repository_is_not_briefed_on_the_folder_above_it() {
    let sandbox = Sandbox::new();
    let home = sandbox.home().to_str().unwrap().to_owned();
    let mut script = Script::new(Dialect::Claude, "s", &home, 0);
    sandbox.save(script.prompt("Tidy up").act(Act::edit("notes/todo.md")));
    sandbox.write("new/.git/HEAD", "");
    sandbox.ok(&["run"]);
    assert_eq!(sandbox.json(&["brief", "./notes"])["project"], home);
    assert_eq!(caveats(&sandbox.json(&["brief", "./new"])), ["BRIEF_NO_SESSIONS"]);
}

#[test]
fn mistyped_paths_and_one_off_scripts_are_no_traps() {
    let (sandbox, mut script) = (Sandbox::new(), session("s"));
    script.act(Act::fail("cat -n scr/main.ts", "No such file")).act(Act::run(
        "cat -n src/main.ts",
        "",
        1,
    ));
    let inline = |line: &str| format!("python3 - <<'END'\nimport json\n{line}\nEND");
    script.act(Act::fail(&inline("prnt(1)"), "NameError")).act(Act::run(
        &inline("print(1)"),
        "1",
        1,
    ));
    sandbox.save(&script);
    sandbox.ok(&["run"]);
    assert_eq!(sandbox.rows(&["query", "signatures", "--kind", "CEREMONY"]).len(), 2);
    assert_eq!(sandbox.json(&["brief", "app"])["traps_total"], 0);
}
