use std::fs;

use serde_json::json;

use crate::project::{ATLAS, Answer, Project};

const TWO: &str = "def one(): ...\ndef two(): ...\n";

#[test]
fn a_named_manifest_is_written_only_on_request() {
    let project = Project::new(&[("a.py", TWO)]);
    let (db, file) = (["--db", "../mine.atlas"], project.root.join("../mine.atlas"));
    let ask = |arguments: &[&str]| project.ask(&[arguments, &db].concat());
    assert_eq!(ask(&["one"]).0["error"], "no_manifest");
    assert!(!file.exists());

    ask(&["build"]);
    assert!(ask(&["one"]).notices().is_empty());
    let built = fs::read(&file).unwrap();
    project.write("a.py", "\n\ndef one(): ...\ndef three(): ...\n");
    let moved = ask(&["one"]);
    assert_eq!(
        (moved.rows(), moved.notices()),
        (vec!["a.py:3 function one".into()], vec!["STALE"])
    );
    assert_eq!(moved.0["rows"][0]["note"], "moved from line 1");
    assert_eq!(ask(&["two"]).verdict(), "EMPTY");
    assert_eq!(ask(&["three"]).rows(), ["a.py:4 text three"]);
    assert_eq!(ask(&["stale"]).0["totals"], json!({"valid": 0, "moved": 1, "invalid": 1}));
    assert_eq!(fs::read(&file).unwrap(), built);

    ask(&["stale", "--fix"]);
    assert_eq!(ask(&["stale"]).0["totals"], json!({"valid": 2, "moved": 0, "invalid": 0}));
}

#[test]
fn build_never_overwrites_a_file_that_is_not_a_manifest() {
    let project = Project::new(&[("a.py", TWO)]);
    assert_eq!(project.ask(&["build", "--db", "a.py"]).0["error"], "not_a_manifest");
    assert_eq!(fs::read_to_string(project.root.join("a.py")).unwrap(), TWO);
}

#[test]
fn no_build_writes_nothing_and_still_greps() {
    let project = Project::new(&[("a.py", TWO)]);
    let answer = project.ask(&["two", "--no-build"]);
    assert_eq!((answer.verdict(), answer.notices()), ("NOT-INDEXED", vec!["NO_MANIFEST"]));
    assert_eq!(answer.rows(), ["a.py:2 text two"]);
    assert_eq!(fs::read_dir(project.home.path()).unwrap().count(), 1);
}

#[test]
fn above_the_ceiling_only_build_reads_the_tree() {
    let project = Project::new(&[("a.py", TWO), ("b.py", "")]);
    assert_eq!(project.ask(&["one", "--ceiling", "1"]).notices(), ["OVER_CEILING"]);
    assert_eq!(project.ask(&["build", "--ceiling", "1"]).notices(), ["BUILT"]);
    project.write("a.py", format!("\n{TWO}"));
    project.write("b.py", "\n");
    let answer = project.ask(&["one", "--ceiling", "1"]);
    assert_eq!(answer.notices(), ["STALE_BUT_OVER_CEILING"]);
    assert_eq!(answer.rows(), ["a.py:2 function one"]);
}

#[test]
fn damage_anywhere_in_a_manifest_changes_no_answer() {
    let project = Project::padded(&[("a.py", "")]);
    project.settle();
    project.write("a.py", TWO);
    project.settle();
    let base = project.manifest();
    let layers =
        [base.with_added_extension("patch"), base].map(|file| (fs::read(&file).unwrap(), file));
    let answers = || [project.ask(&["two"]).rows(), project.ask(&["pad_7("]).rows()];
    let expected = answers();
    for (sound, file) in &layers {
        for at in (0..sound.len()).step_by(sound.len() / 7) {
            let mut flipped = sound.clone();
            flipped[at] ^= 0x40;
            for damaged in [&flipped, &sound[..at]] {
                layers.iter().for_each(|(sound, file)| fs::write(file, sound).unwrap());
                fs::write(file, damaged).unwrap();
                assert_eq!(answers(), expected, "at byte {at} of {}", file.display());
            }
        }
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let project = Project::new(&[("a.py", TWO), ("../.cache", ""), ("../Library", "")]);
    let answer = project.ask(&["two"]);
    assert_eq!((answer.verdict(), answer.notices()), ("FOUND", vec!["BUILT", "NOT_SAVED"]));
}

#[test]
fn outside_a_project_nothing_is_searched_until_it_is_built() {
    let project = Project::new(&[("../loose/a.py", TWO), ("../.git/HEAD", "")]);
    let output =
        project.command(ATLAS).args(["--json", "one"]).current_dir(project.home.path()).output();
    let output = output.unwrap();
    assert_eq!(Answer(serde_json::from_slice(&output.stdout).unwrap()).notices(), ["NO_ROOT"]);
    assert_eq!(output.status.code(), Some(1));
    project.ask(&["build", "../loose"]);
    assert_eq!(project.ask(&["one", "--path", "../loose/a.py"]).rows(), ["a.py:1 function one"]);
}

#[test]
fn two_roots_of_one_name_have_a_manifest_each() {
    let project = Project::new(&[("a.py", TWO), ("../x/shop/go.mod", ""), ("../x/shop/b.py", TWO)]);
    assert_eq!(project.first("one"), "a.py:1 function one");
    assert_eq!(project.ask(&["one", "-C", "../x/shop"]).rows(), ["b.py:1 function one"]);
    assert!(project.ask(&["one"]).notices().is_empty());
    assert!(project.manifest().parent().unwrap().ends_with("ratchet-map"));
}

#[test]
fn a_first_build_clears_out_old_manifests_whose_tree_is_gone() {
    let project = Project::new(&[("../gone/a.py", TWO), ("../kept/a.py", TWO)]);
    let [gone, kept] = ["../gone", "../kept"].map(|root| {
        let built = project.ask(&["build", root]);
        let manifest = std::path::PathBuf::from(built.0["meta"]["manifest"].as_str().unwrap());
        fs::File::open(&manifest).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        manifest
    });
    fs::remove_dir_all(project.root.join("../gone")).unwrap();
    project.ask(&["one"]);
    assert_eq!((gone.exists(), kept.exists()), (false, true));
}
