//! Totals against counts that were made without ratchet.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::merged::assert_chapters_make_the_whole;
use crate::sandbox::{Sandbox, caveats, shared_folder};

const COUNTS: [&str; 5] =
    ["requests", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"];

fn read_home(home: &Path) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["run", "--home", home.to_str().unwrap()]);
    sandbox
}

fn import(folder: &Path) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["import", folder.to_str().unwrap()]);
    sandbox
}

/// Checks each subfolder that has an `expected.json`, and returns how many there were.
fn check_cases(folder: &Path, wanted: impl Fn(&str) -> bool) -> usize {
    let cases = fs::read_dir(folder).unwrap().map(|case| case.unwrap().path());
    let cases = cases.filter(|case| {
        case.join("expected.json").exists() && wanted(case.file_name().unwrap().to_str().unwrap())
    });
    cases.inspect(|case| check_case(case)).count()
}

fn check_case(case: &Path) {
    let expected: Value =
        serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
    let sandbox = match ["home", "import"].map(|folder| case.join(folder)) {
        [home, _] if home.exists() => read_home(&home),
        [_, folder] if folder.exists() => import(&folder),
        _ => read_home(case),
    };
    assert_chapters_make_the_whole(&sandbox, 2);
    let totals = sandbox.totals();
    for field in COUNTS {
        assert_eq!(totals[field], expected[field], "{field} of {case:?}");
    }
    if let Some(cost) = expected["cost_usd"].as_f64() {
        let ours = totals["list_cost_usd"].as_f64().unwrap();
        assert!((ours - cost).abs() < 1e-9, "{case:?} costs {ours}, not {cost}");
    }
}

#[test]
fn each_counting_rule_holds_on_its_fixture() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let folders = ratchet::harness::ids()
        .iter()
        .map(|harness| fixtures.join(harness))
        .filter(|folder| folder.exists());
    assert!(folders.map(|folder| check_cases(&folder, |_| true)).sum::<usize>() > 0);
}

#[test]
#[ignore = "needs RATCHET_CASES"]
fn miscounts_reported_against_other_tools_come_out_right() {
    let readable =
        |case: &str| ratchet::harness::ids().iter().any(|harness| case.starts_with(harness));
    assert!(check_cases(&shared_folder("RATCHET_CASES"), readable) >= 16);
}

#[test]
#[ignore = "needs RATCHET_CORPUS"]
fn every_home_of_the_corpus_is_counted_to_the_token_and_replays() {
    let corpus = shared_folder("RATCHET_CORPUS");
    let table = fs::read_to_string(corpus.join("EXPECTED.tsv")).unwrap();
    let homes = table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    let homes: Vec<_> = homes.filter(|cells| ratchet::harness::ids().contains(&cells[0])).collect();
    assert!(homes.len() >= 35);
    for cells in homes {
        let folder = corpus.join(cells[0]).join(cells[1]);
        let sandbox = if cells[0] == "atif" { import(&folder) } else { read_home(&folder) };
        let usage = sandbox.json(&["query", "usage"]);
        for (field, expected) in COUNTS.iter().zip(&cells[2..]) {
            assert_eq!(
                usage["totals"][field].as_u64(),
                expected.parse().ok(),
                "{field} of {cells:?}"
            );
        }
        assert!(!caveats(&usage).contains(&"UNREADABLE_SOURCE"), "{usage}");
        sandbox.ok(&["verify"]);
        assert_chapters_make_the_whole(&sandbox, 25);
    }
}
