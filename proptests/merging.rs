//! Merging is idempotent, and its order changes no answer.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::answers;
use crate::history::{History, history};
use crate::sandbox::Sandbox;

const MACHINES: [&str; 3] = ["desk", "lap", "tower"];

/// For each file in turn: the machine that has all of it, another, and how much that one has.
type Deal = Vec<(Index, Index, Index)>;

fn machines(history: &History, deal: &Deal) -> [Sandbox; 3] {
    let machines = MACHINES.map(|name| {
        let sandbox = Sandbox::new();
        sandbox.write(".ratchet/config.toml", format!("machine = '{name}'"));
        sandbox
    });
    for ((path, bytes), (owner, other, share)) in history.files().iter().zip(deal.iter().cycle()) {
        other.get(&machines).write(path, &bytes[..share.index(bytes.len() * 2).min(bytes.len())]);
        owner.get(&machines).write(path, bytes);
    }
    machines.iter().for_each(|machine| _ = machine.ok(&["run"]));
    machines
}

fn merge(into: &Sandbox, from: &Sandbox) -> Value {
    into.json(&["merge", from.store().to_str().unwrap()])
}

/// Each answer's counts and rows. Which machine's file a line was found in is left out.
fn findings_and_figures(sandbox: &Sandbox) -> Vec<(&'static str, Value, Value)> {
    let mut all = answers::all(sandbox);
    all.retain(|name, _| *name != "requests");
    all.insert("machines", sandbox.json(&["query", "usage", "--by", "machine"]));
    all.into_iter()
        .map(|(name, mut it)| (name, it["meta"]["counts"].take(), it["rows"].take()))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn merging_again_changes_nothing(history in history(), deal in vec(any::<(Index, Index, Index)>(), 1..8)) {
        let [desk, lap, _] = machines(&history, &deal);
        merge(&desk, &lap);
        let events = desk.rows(&["events"]);
        prop_assert_eq!(&merge(&desk, &lap)["totals"]["changed"], false);
        // Not even by way of the other.
        merge(&lap, &desk);
        merge(&desk, &lap);
        prop_assert_eq!(desk.rows(&["events"]), events);
    }

    #[test]
    fn the_order_of_merges_changes_no_answer(history in history(), deal in vec(any::<(Index, Index, Index)>(), 1..8)) {
        let ([desk, lap, tower], fresh) = (machines(&history, &deal), Sandbox::new());
        for (into, from) in [(&fresh, &tower), (&fresh, &lap), (&fresh, &desk), (&lap, &tower), (&desk, &lap)] {
            merge(into, from);
        }
        desk.ok(&["verify"]);
        prop_assert_eq!(&desk.totals()["requests"], history.totals().requests);
        prop_assert_eq!(findings_and_figures(&desk), findings_and_figures(&fresh));
    }
}
