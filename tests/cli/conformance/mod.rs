//! One story, told in every format, gives the same actions, usage and signatures.
//!
//! A format's file writes [`story`] as its harness would, and calls [`check`] with what the format
//! records.

mod antigravity;
mod atif;
mod copilot;
mod gemini;
mod grok;
mod opencode;
mod pi;
mod scripted;

use ratchet::demo::{Act, Billed};
use ratchet::store::Store;
use ratchet_events::fact::{Body, Effect, Outcome};
use ratchet_events::time::{Millis, SECOND};
use ratchet_projections::session::{self, Action, Provenance, Session};
use ratchet_projections::usage;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const SESSION: &str = "019f7000-0000-7000-8000-00000000c0de";
const CWD: &str = "/srv/app";
/// 2026-09-01T10:00:00Z
const START: Millis = 1_788_256_800_000;
const PROMPT: &str = "Fix the total";
const REPLY: &str = "The total is right now.";
/// For each response: one per act, and the reply.
const BILLED: Billed = Billed { input: 100, cache_read: 2_000, cache_write: 0, output: 30 };
const RESPONSES: u64 = 7;
/// How long each command takes.
const COMMAND_MS: Millis = 4 * SECOND;

/// Between [`PROMPT`] and [`REPLY`], each act is a response of its own.
fn story() -> [Act; 6] {
    let shell = |command: &str, output: &str, exit_code| Act::Shell {
        command: command.into(),
        output: output.into(),
        exit_code,
        seconds: (COMMAND_MS / SECOND) as u32,
    };
    [
        Act::read("src/cart.js", 11, 40),
        Act::search("function total"),
        shell("npm test", "Error: NODE_ENV is not set", 1),
        shell("NODE_ENV=test npm test", "3 passing", 0),
        Act::read("src/cart.js", 11, 40),
        Act::edit("src/cart.js"),
    ]
}

const ACTIONS: [&str; 6] = [
    "read src/cart.js 11-40: Succeeded",
    "search function total: Succeeded",
    "run npm test: Failed (Error: NODE_ENV is not set)",
    "run npm test: Succeeded",
    "read src/cart.js 11-40: Succeeded",
    "edit src/cart.js: Succeeded",
];

/// By kind and target.
const SIGNATURES: [[&str; 2]; 2] = [["CEREMONY", "npm test"], ["REPEAT", "src/cart.js"]];

/// Where formats differ.
struct Records {
    /// How the time of a command is known.
    durations: Option<Provenance>,
    /// `cost_basis` of the whole.
    cost_basis: &'static str,
}

/// Reads the sandbox's home, in which [`story`] has been written.
#[track_caller]
fn check(sandbox: &Sandbox, harness: &str, records: Records) {
    sandbox.ok(&["run"]);
    let reader = Store::locate(Some(sandbox.store())).unwrap().peek().unwrap();
    let (mut sessions, mut checked) = (Vec::new(), 0);
    usage::each_overview(&reader.views, |key, _| sessions.push(key)).unwrap();
    let check = |session: &Session| {
        assert_eq!((session.harness, session.cwd), (harness, Some(CWD)));
        check_session(session, &records);
    };
    let loader = session::Loader::new(&reader.log, &reader.views);
    loader.each_session(&sessions, None, check, |()| checked += 1).unwrap();
    assert_eq!((sessions.len(), checked), (1, 1));
    drop(reader);

    let totals = sandbox.totals();
    let counted = ["requests", "input_tokens", "cache_read_tokens", "output_tokens"];
    let billed = [1, BILLED.input, BILLED.cache_read, BILLED.output];
    assert_eq!(counted.map(|field| totals[field].as_u64()), billed.map(|n| Some(n * RESPONSES)));
    assert_eq!(totals["cost_basis"], records.cost_basis);

    let rows = sandbox.rows(&["query", "signatures"]);
    let mut signatures: Vec<_> = rows.iter().map(|row| [&row["kind"], &row["target"]]).collect();
    signatures.sort_by_key(|[kind, _]| kind.as_str());
    assert_eq!(json!(signatures), json!(SIGNATURES));

    let coverage = &sandbox.rows(&["query", "coverage"])[0];
    assert_eq!(coverage["coverage_pct"], 100.0, "{coverage}");
    sandbox.ok(&["verify"]);
    check_archive(sandbox);
}

/// The story can be found and read, with output that no fact holds.
#[track_caller]
fn check_archive(sandbox: &Sandbox) {
    let mut id = String::new();
    for (words, role) in [
        (PROMPT, "prompt"),
        (REPLY, "reply"),
        ("NODE_ENV=test", "command"),
        ("is not set", "error"),
    ] {
        let rows = sandbox.rows(&["search", words]);
        assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["role"])), [role], "{words}");
        id = rows[0]["session_id"].as_str().unwrap().to_owned();
    }
    for form in ["--full", "--raw"] {
        let shown = sandbox.ok(&["show", &id, form]);
        assert!([PROMPT, "3 passing", REPLY].iter().all(|text| shown.contains(text)), "{shown}");
    }
}

#[track_caller]
fn check_session(session: &Session, records: &Records) {
    assert_eq!(session.actions().map(tell).collect::<Vec<_>>(), ACTIONS);
    let mut steps: Vec<_> = session.actions().map(|action| action.call.step).collect();
    steps.dedup();
    assert_eq!(steps.len(), ACTIONS.len(), "each act has a response of its own");
    for command in session.actions().filter(|action| action.call.effects == [Effect::Run]) {
        let duration = command.duration.map(|it| (it.ms as Millis, it.provenance));
        assert_eq!(duration, records.durations.map(|provenance| (COMMAND_MS, provenance)));
    }
    let prompts: Vec<_> = session.typed_prompts().map(|(_, prompt)| &prompt.text).collect();
    assert_eq!(prompts, [PROMPT]);
    let said = |body: &Body| matches!(body, Body::Reply { text, .. } if text == REPLY);
    assert!(session.marks().any(|mark| said(&mark.fact.body)));
}

/// An action without the names that its harness gives its tools.
fn tell(action: &Action) -> String {
    let effects = action.effects().map(|(effect, file)| match (effect, file) {
        (Effect::Read { region: Some(region), .. }, Some(file)) => {
            format!("read {} {}-{}", file.file, region.first, region.last.unwrap_or_default())
        }
        (Effect::Search { pattern, .. }, _) => format!("search {pattern}"),
        (Effect::Edit { .. }, Some(file)) => format!("edit {}", file.file),
        (Effect::Run, _) => format!("run {}", action.stem().unwrap_or("?")),
        other => format!("{other:?}"),
    });
    let ending = match action.result.as_deref().map(|result| (result.outcome, &result.message)) {
        Some((Some(Outcome::Failed), Some(message))) => format!("Failed ({message})"),
        Some((Some(outcome), _)) => format!("{outcome:?}"),
        _ => "no outcome".to_owned(),
    };
    format!("{}: {ending}", effects.collect::<Vec<_>>().join(", "))
}

/// When the response with this index made its call, and when the result came.
fn times(index: usize) -> (Millis, Millis) {
    let called = START + (index as Millis + 1) * 10 * SECOND;
    (called, called + COMMAND_MS)
}

/// What an act shows the model, for formats that add nothing to it.
fn output(act: &Act) -> String {
    match act {
        Act::Read { first, last, .. } => {
            (*first..=*last).map(|line| format!("const line{line} = {line};\n")).collect()
        }
        Act::Search { pattern } => format!("src/cart.js:12: {pattern}(items) {{"),
        Act::Edit { file } => format!("Updated {file}"),
        Act::Shell { output, .. } => output.clone(),
    }
}

fn json_lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}
