//! One property for each law.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use ratchet::store::Store;
use ratchet_projections::catalog;
use serde_json::{Value, json};

use crate::history::{History, busy_history, history, unpriced_history};
use crate::sandbox::Sandbox;
use crate::{answers, merged};

const GROUPINGS: [&str; 8] =
    ["day", "week", "month", "session", "project", "model", "harness", "machine"];
const TOKENS: [&str; 4] =
    ["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"];

fn read_at_once(history: &History) -> Sandbox {
    let sandbox = Sandbox::new();
    history.files().iter().for_each(|(path, bytes)| _ = sandbox.write(path, bytes));
    sandbox.ok(&["run"]);
    sandbox
}

/// Which file grows next, by how much, and which verb then reads it.
type Arrival = (Index, Index, &'static str);

fn arrivals() -> impl Strategy<Value = Vec<Arrival>> {
    vec(
        (
            any::<Index>(),
            any::<Index>(),
            proptest::sample::select(vec!["run", "run", "ingest", "daily"]),
        ),
        1..10,
    )
}

fn read_in_slices(history: &History, arrivals: &[Arrival]) -> Sandbox {
    let (sandbox, mut files) = (Sandbox::new(), history.files());
    sandbox.ok(&["run"]);
    for (file, len, verb) in arrivals {
        let (path, rest) = file.get_mut(&mut files);
        sandbox.append(path, rest.drain(..len.index(rest.len() + 1)));
        sandbox.ok(&[verb]);
    }
    files.iter().for_each(|(path, rest)| sandbox.append(path, rest));
    sandbox.ok(&["run"]);
    sandbox
}

fn nanodollars(dollars: &Value) -> Option<u64> {
    dollars.as_f64().map(|dollars| (dollars * 1e9).round() as u64)
}

fn events(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.rows(&["events"])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 8,
        max_shrink_iters: 40,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn null_is_not_zero(history in unpriced_history()) {
        let sandbox = read_at_once(&history);
        for (query, answer) in answers::all(&sandbox) {
            for (field, value) in answers::fields(&answer) {
                prop_assert!(!field.contains("usd") || value.is_null(), "{query} says that {field} is {value}");
            }
        }
        prop_assert_eq!(&sandbox.totals()["unpriced_requests"], history.totals().requests);
        let nothing = sandbox.json(&["query", "usage", "--until", "2020-01-01"]);
        prop_assert!(TOKENS.iter().all(|field| nothing["totals"][field].is_null()));
    }

    #[test]
    fn replay_equals_incremental(history in history(), arrivals in arrivals()) {
        let sandbox = read_in_slices(&history, &arrivals);
        sandbox.ok(&["verify"]);
        let incremental = answers::all(&sandbox);
        history.files().iter().for_each(|(path, _)| fs::remove_file(sandbox.home().join(path)).unwrap());
        fs::remove_file(sandbox.store().join("views.redb")).unwrap();
        sandbox.ok(&["replay"]);
        prop_assert_eq!(answers::all(&sandbox), incremental);
    }

    #[test]
    fn arrival_does_not_matter(history in history(), arrivals in arrivals()) {
        let (whole, sliced) = (read_at_once(&history), read_in_slices(&history, &arrivals));
        let duplicate = sliced.path("duplicate");
        for (path, bytes) in history.files() {
            let lines: Vec<_> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
            sliced.write(duplicate.join(path), lines[..lines.len().div_ceil(2)].concat());
        }
        sliced.ok(&["run", "--home", duplicate.to_str().unwrap()]);
        let usage = GROUPINGS.map(|by| vec!["query", "usage", "--by", by]);
        let friction = ["signatures", "hotspots", "findings"].map(|name| vec!["query", name, "--limit", "0"]);
        for query in usage.iter().chain(&friction) {
            prop_assert_eq!(sliced.rows(query), whole.rows(query), "{:?}", query);
        }
    }

    #[test]
    fn chapters_hold_what_the_whole_session_would(history in history(), arrivals in arrivals(), lines in 1..20u64) {
        merged::assert_chapters_make_the_whole(&read_in_slices(&history, &arrivals), lines);
    }

    #[test]
    fn a_run_with_nothing_new_is_idempotent(history in history()) {
        let sandbox = read_at_once(&history);
        let (before, logged) = (answers::all(&sandbox), events(&sandbox).len());
        history.files().iter().for_each(|(path, bytes)| _ = sandbox.write(path, bytes));
        sandbox.ok(&["run"]);
        prop_assert_eq!(answers::all(&sandbox), before);
        let appended = events(&sandbox).split_off(logged);
        prop_assert!(appended.len() <= 1 && appended.iter().all(|event| event["bytes"].as_u64() < Some(100)), "{appended:?}");
    }

    #[test]
    fn every_grouping_conserves_the_modelled_total(history in history()) {
        let (sandbox, model) = (read_at_once(&history), history.totals());
        let groupings = GROUPINGS.map(|by| vec!["query", "usage", "--by", by, "--timezone", "Asia/Kathmandu"]);
        for query in groupings.iter().chain([&vec!["query", "sessions"]]) {
            let answer = sandbox.json(query);
            for rows in [&answer["rows"], &json!([answer["totals"]])].map(|rows| rows.as_array().unwrap()) {
                let sum = |field: &str| rows.iter().filter_map(|row| row[field].as_u64()).sum::<u64>();
                prop_assert_eq!((sum("requests"), TOKENS.map(sum), sum("unpriced_requests")), (model.requests, model.tokens, model.unpriced_requests));
                let cost = rows.iter().filter_map(|row| nanodollars(&row["cost_usd"])).reduce(|a, b| a + b);
                prop_assert_eq!(cost, model.nanodollars, "{:?}", query);
            }
        }
    }

    #[test]
    fn contests_are_permanent(first in busy_history(), later in busy_history(), chosen in any::<Index>()) {
        let sandbox = read_at_once(&first);
        let findings = sandbox.rows(&["findings"]);
        prop_assume!(!findings.is_empty());
        let id = chosen.get(&findings)["id"].as_str().unwrap();
        let frozen = sandbox.rows(&["findings", "contest", id, "--reason", "it is on purpose"]);
        prop_assert_eq!(&frozen[0]["status"], "contested");
        for (path, bytes) in later.files() {
            let renamed = |text: &str| text.replace("session-", "later-");
            sandbox.write(renamed(path.to_str().unwrap()), renamed(str::from_utf8(&bytes).unwrap()));
        }
        for step in [&["run"][..], &["normalize", "--rescan"], &["sweep"], &["replay"], &["run"]] {
            sandbox.ok(step);
            let with_id = |args: &[&str]| sandbox.rows(args).into_iter().filter(|row| row["id"] == id).collect::<Vec<_>>();
            prop_assert!(with_id(&["findings", "--limit", "0"]).is_empty());
            fs::remove_file(sandbox.store().join("views.redb")).unwrap();
            prop_assert_eq!(&with_id(&["findings", "--all", "--limit", "0"]), &frozen);
        }
    }

    #[test]
    fn findings_are_portable(history in busy_history()) {
        let (here, elsewhere) = (read_at_once(&history), Sandbox::new());
        for (path, bytes) in history.files() {
            elsewhere.write(path, str::from_utf8(&bytes).unwrap().replace("zq", "other"));
        }
        elsewhere.ok(&["run"]);
        let findings = here.rows(&["findings", "--limit", "0"]);
        prop_assume!(!findings.is_empty());
        prop_assert_eq!(&findings, &elsewhere.rows(&["findings", "--limit", "0"]));
        prop_assert!(answers::fields(&json!(findings)).iter().all(|(field, _)| !field.contains("seconds")));
        let log = Store::locate(Some(here.store())).unwrap().peek().unwrap().log;
        let sweeps = log.between(0, u64::MAX).map(|recorded| recorded.unwrap().event).filter(|event| event.name() == "Swept");
        let written = json!([findings, sweeps.collect::<Vec<_>>()]).to_string();
        prop_assert!(!written.contains("zq"), "{}", written);
    }

    /// Crashes are tried at every write in the events crate, and as real kills in tests/cli.
    #[test]
    fn nothing_is_lost(writes in vec((any::<bool>(), vec(prop_oneof![Just(b'\n'), Just(b'{'), any::<u8>()], 1..3_000)), 1..8)) {
        let (sandbox, path) = (Sandbox::new(), ".claude/projects/app/s.jsonl");
        let mut states = Vec::new();
        for (rewrite, bytes) in writes {
            if rewrite { _ = sandbox.write(path, bytes) } else { sandbox.append(path, bytes) }
            sandbox.ok(&["run"]);
            states.push(fs::read(sandbox.home().join(path)).unwrap());
        }
        sandbox.ok(&["verify"]);
        let store = Store::locate(Some(sandbox.store())).unwrap().peek().unwrap();
        let generations = catalog::generations_named(&store.views, "claude", "s.jsonl").unwrap().into_iter().map(|generation| {
            let pieces = catalog::pieces(&store.views, generation).unwrap();
            catalog::bytes_from(&store.log, &pieces, 0).flat_map(Result::unwrap).collect::<Vec<_>>()
        });
        let generations: Vec<_> = generations.collect();
        prop_assert!(states.iter().all(|state| generations.iter().any(|kept| kept.starts_with(state))));
        prop_assert_eq!(generations.last(), states.last());
    }
}
