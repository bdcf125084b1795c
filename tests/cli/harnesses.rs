//! Extra roots, harnesses without a reader, and what a harness does not record.

use std::fs;
use std::path::{Path, PathBuf};

use ratchet_events::capture::{Captured, Carry, Counts, Coverage, Normalized, Source};
use ratchet_events::fact::Facts;
use ratchet_events::{Key, Log};
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::sandbox::{NOW, Sandbox, at, caveats, session};

/// One request of 7 input tokens.
const PI_SESSION: &str = r#"{"type":"session","id":"p","timestamp":"2027-01-01T10:00:00Z"}
{"type":"message","timestamp":"2027-01-01T10:00:01Z","message":{"role":"assistant","usage":{"input":7}}}
"#;

fn configure(sandbox: &Sandbox, roots: &str) {
    sandbox.write(".ratchet/config.toml", format!("[roots]\n{roots}\n"));
}

fn fixture(case: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(case).join("home")
}

fn usage_of(case: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.ok(&["run", "--home", fixture(case).to_str().unwrap()]);
    sandbox.json(&["query", "usage"])
}

#[test]
fn an_extra_root_may_be_a_home_the_harnesss_folder_or_the_transcripts() {
    let sandbox = Sandbox::new();
    for (id, file) in [
        ("a", "box/.claude/projects/app/a.jsonl"),
        ("b", ".claude-work/projects/app/b.jsonl"),
        ("c", "backup/app/c.jsonl"),
        ("d", "box/elsewhere/d.jsonl"),
        ("e", ".claude/projects/app/e.jsonl"),
    ] {
        sandbox.write(file, session(id).say("Done").text());
    }
    configure(&sandbox, r#"Claude = ["~/box", "~/.claude-work/", "~/backup", "~/.claude"]"#);
    assert_eq!(sandbox.json(&["run"])["sources"], 4);
    assert_eq!(sandbox.totals()["requests"], 4);
}

#[test]
fn queries_keep_extra_roots_fresh_while_the_config_names_them() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["run"]);
    sandbox.write("work/a.jsonl", PI_SESSION);
    configure(&sandbox, r#"pi = ["~/work"]"#);
    assert_eq!(sandbox.totals()["input_tokens"], 7);

    configure(&sandbox, "");
    sandbox.write("work/b.jsonl", PI_SESSION.replace("10:00", "11:00"));
    assert_eq!(sandbox.totals()["input_tokens"], 7);
}

#[test]
fn reading_another_home_leaves_extra_roots_out() {
    let sandbox = Sandbox::new();
    sandbox.write("work/a.jsonl", PI_SESSION);
    configure(&sandbox, r#"pi = ["~/work"]"#);
    assert_eq!(
        sandbox.json(&["run", "--home", sandbox.path("tmp").to_str().unwrap()])["sources"],
        0
    );
}

#[test]
fn a_root_that_is_not_mounted_is_reported_and_a_mistaken_one_refused() {
    let sandbox = Sandbox::new();
    configure(&sandbox, r#"pi = ["~/unmounted"]"#);
    assert!(caveats(&sandbox.json(&["run"])).contains(&"UNREADABLE_SOURCE"));
    for (roots, cause) in [(r#"claude-code = ["/a"]"#, "`claude`"), (r#"pi = ["a"]"#, "relative")] {
        configure(&sandbox, roots);
        let output = sandbox.run(&["run"]);
        assert_ne!(output.code, Some(0));
        assert!(
            output.stderr.contains("config.toml") && output.stderr.contains(cause),
            "{output:?}"
        );
    }
}

#[test]
fn each_harness_is_found_by_its_own_variable() {
    for (variable, case, folder) in [
        ("GROK_HOME", "grok/fork", ".grok"),
        ("PI_CODING_AGENT_DIR", "pi/fork", ".pi/agent"),
        ("PI_CODING_AGENT_SESSION_DIR", "pi/fork", ".pi/agent/sessions/--app--"),
        ("COPILOT_HOME", "copilot/cumulative-totals", ".copilot"),
    ] {
        let sandbox = Sandbox::new().with(variable, fixture(case).join(folder));
        sandbox.ok(&["run"]);
        assert_eq!(sandbox.totals(), usage_of(case)["totals"], "{variable}");
    }
}

#[test]
fn a_harness_without_a_reader_is_kept_and_said_to_be_blind() {
    let sandbox = Sandbox::new();
    sandbox.write(".newcomer/logs/a.jsonl", PI_SESSION);
    sandbox.write(".newcomer/settings.json", r#"{"api_key":"secret"}"#);
    configure(&sandbox, r#"newcomer = ["~/.newcomer"]"#);
    sandbox.ok(&["run"]);
    let usage = sandbox.json(&["query", "usage"]);
    assert_eq!(caveats(&usage), ["BLIND_HARNESS", "NOTHING_RECORDED"]);
    assert_eq!(usage["totals"]["input_tokens"], Value::Null);
    let coverage = &sandbox.rows(&["query", "coverage"])[0];
    assert_eq!([&coverage["harness"], &coverage["files"]], [&json!("newcomer"), &json!(1)]);
    assert_eq!(coverage["bytes"], PI_SESSION.len());

    // The name was a mistake: the same files belong to a harness that has a reader.
    configure(&sandbox, r#"pi = ["~/.newcomer"]"#);
    assert_eq!(sandbox.totals()["input_tokens"], 7);
}

#[test]
fn a_rescan_reads_what_was_captured_before_there_was_a_reader() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["init"]);
    // What a build without a reader for Pi appends.
    let source = Source {
        harness: "pi".into(),
        name: "sessions/a.jsonl".into(),
        path: "/gone/sessions/a.jsonl".into(),
        home_path: "unknown-harness/pi/sessions/a.jsonl".into(),
        ..Source::default()
    };
    let generation = Key::of("a");
    let (captured, bytes) = Captured::pack(generation, Some(source), 0, &[], PI_SESSION.as_bytes());
    let coverage = Coverage {
        by_time: vec![(None, Counts { captured: 1, ..Counts::default() })],
        excluded: vec![(Coverage::NO_READER.into(), 1)],
        ..Coverage::default()
    };
    let unread =
        Normalized::new("pi", (generation, 0), 0, Carry::default(), coverage, &Facts::default());
    let mut log = Log::open(&sandbox.store().join("log.redb")).unwrap();
    log.append_with(at(NOW), captured, bytes).unwrap();
    log.append(at(NOW), unread).unwrap();
    log.commit().unwrap();
    drop(log);
    assert_eq!(caveats(&sandbox.json(&["query", "usage"])), ["BLIND_HARNESS", "NOTHING_RECORDED"]);

    sandbox.ok(&["normalize", "--rescan"]);
    let usage = sandbox.json(&["query", "usage"]);
    assert_eq!(usage["totals"]["input_tokens"], 7);
    assert!(!caveats(&usage).contains(&"BLIND_HARNESS"));
    sandbox.ok(&["verify"]);
}

#[test]
fn what_is_not_recorded_is_null_and_has_its_caveat() {
    assert!(caveats(&usage_of("grok/before-usage")).contains(&"PRE_INSTRUMENTATION"));
    let killed = usage_of("copilot/killed");
    assert_eq!(killed["totals"]["list_cost_usd"], Value::Null);
    assert!(caveats(&killed).contains(&"TOKENS_NOT_RECORDED"));
}

#[test]
fn costs_have_their_basis() {
    for (case, basis, cost) in [
        ("grok/stated-cost", "stated", json!(0.5)),
        ("pi/subscription", "subscription", Value::Null),
        ("copilot/cumulative-totals", "subscription", Value::Null),
    ] {
        let totals = &usage_of(case)["totals"];
        assert_eq!([&totals["cost_basis"], &totals["cost_usd"]], [&json!(basis), &cost], "{case}");
    }
}

/// A sum takes the place of requests that earlier runs had counted, whichever file comes first.
#[test]
fn sums_and_copies_come_out_the_same_line_by_line() {
    for case in ["grok/subagents", "grok/fork", "pi/fork", "copilot/cumulative-totals"] {
        let (home, whole) = (fixture(case), Sandbox::new());
        whole.ok(&["run", "--home", home.to_str().unwrap()]);
        let files = WalkDir::new(&home).sort_by(|a, b| b.file_name().cmp(a.file_name()));
        let sandbox = Sandbox::new();
        for file in files.into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file()) {
            for line in fs::read_to_string(file.path()).unwrap().split_inclusive('\n') {
                sandbox.append(file.path().strip_prefix(&home).unwrap(), line);
                sandbox.ok(&["run"]);
            }
        }
        let sessions = |sandbox: &Sandbox| sandbox.rows(&["query", "sessions"]);
        assert_eq!(sessions(&sandbox), sessions(&whole), "{case}");
        sandbox.ok(&["verify"]);
    }
}
