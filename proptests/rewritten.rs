//! Laws 2 to 4 for a rewritten file and a database, which one history changes in place.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use ratchet_events::time::{MINUTE, Millis, SECOND};
use serde_json::json;

use crate::answers;
use crate::in_place::*;
use crate::sandbox::Sandbox;

const START: Millis = 1_788_256_800_000;

/// A response that reads one page of a file. It is written in flight and then again, and a verb
/// may follow either write.
#[derive(Clone, Debug)]
struct Turn {
    tokens: [u64; 3],
    page: u32,
    verbs: [Option<&'static str>; 2],
}

fn turns() -> impl Strategy<Value = Vec<Turn>> {
    let verb = || proptest::option::weighted(0.3, select(vec!["run", "ingest", "daily"]));
    let turn = ([1..2_000u64, 0..90_000, 1..3_000], 0..2u32, [verb(), verb()]);
    vec(turn.prop_map(|(tokens, page, verbs)| Turn { tokens, page, verbs }), 4..10)
}

/// Gives the chat's last version too.
fn play(turns: &[Turn], watched: bool) -> (Sandbox, OpenCode, String) {
    let sandbox = Sandbox::new();
    sandbox.ok(&["run"]);
    let database = OpenCode::create(&sandbox, START);
    let (mut messages, mut chat) = (vec![gemini_prompt(START, "Go on")], String::new());
    for (index, Turn { tokens, page, verbs }) in (1..).zip(turns) {
        let (at, id, text) = (START + index * MINUTE, format!("m{index}"), format!("page {page}"));
        let read = json!({"file_path": "src/big.rs", "offset": page * 40 + 1, "limit": 40});
        let mut call = opencode_call((at, at + SECOND), "read", read.clone(), &text);
        messages.push(gemini_response(at, "Reading", *tokens));
        for (done, verb) in [false, true].into_iter().zip(verbs) {
            if done {
                let call = gemini_call(at + SECOND, "read_file", read.clone(), &text);
                messages[index as usize]["toolCalls"] = json!([call]);
            }
            chat = write_chat(&sandbox, START, &messages);
            call["state"]["status"] = if done { "completed" } else { "running" }.into();
            database.message(
                "ses",
                &id,
                &opencode_response(at, if done { *tokens } else { [0; 3] }),
            );
            database.part("ses", &id, &call);
            verb.filter(|_| watched).map(|verb| sandbox.ok(&[verb]));
        }
    }
    sandbox.ok(&["run"]);
    (sandbox, database, chat)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn replay_equals_incremental(turns in turns()) {
        let (sandbox, database, chat) = play(&turns, true);
        sandbox.ok(&["verify"]);
        let incremental = answers::all(&sandbox);
        drop(database);
        for file in [CHAT, DATABASE, ".gemini/tmp/app/.project_root", ".ratchet/views.redb"] {
            fs::remove_file(sandbox.home().join(file)).unwrap();
        }
        sandbox.ok(&["replay"]);
        prop_assert_eq!(answers::all(&sandbox), incremental);
        prop_assert_eq!(&sandbox.json(&["normalize", "--rescan"])["totals"]["captures"], 0);
        prop_assert_eq!(newest(&sandbox, "gemini", CHAT_NAME), chat);
    }

    #[test]
    fn arrival_does_not_matter(turns in turns()) {
        let ((whole, ..), (watched, ..)) = (play(&turns, false), play(&turns, true));
        let input: u64 = turns.iter().map(|turn| turn.tokens[0]).sum();
        prop_assert_eq!(&watched.totals()["input_tokens"], 2 * input);
        prop_assert!(!whole.rows(&["query", "signatures"]).is_empty());
        for name in ["usage", "sessions", "signatures", "hotspots", "findings"] {
            prop_assert_eq!(watched.rows(&["query", name]), whole.rows(&["query", name]), "{}", name);
        }
    }

    #[test]
    fn a_run_with_nothing_new_is_idempotent(turns in turns()) {
        let (sandbox, database, chat) = play(&turns, true);
        let (before, logged) = (answers::all(&sandbox), sandbox.rows(&["events"]).len());
        sandbox.write(CHAT, chat);
        database.0.execute_batch("UPDATE part SET data = data; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        sandbox.ok(&["run"]);
        prop_assert_eq!(answers::all(&sandbox), before);
        prop_assert!(sandbox.rows(&["events"]).len() <= logged + 1);
    }
}
