use std::fs::{self, File};
use std::process::Stdio;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::project::{ATLAS, Answer, Project};

#[test]
fn only_what_changed_is_read_again() {
    let project = Project::padded(&[("a.py", "def one(): ...\n")]);
    assert_eq!(project.ask(&["one"]).notices(), ["BUILT"]);
    assert!(project.ask(&["one"]).notices().is_empty());
    project.write("a.py", "\ndef one(): ...\n");
    let answer = project.ask(&["one"]);
    assert_eq!(
        (answer.notices(), answer.rows()),
        (vec!["REBUILT"], vec!["a.py:2 function one".into()])
    );
    assert_eq!(answer.0["meta"]["notices"][0]["detail"], "read 1 file, dropped 0");
}

#[test]
fn an_edit_shows_even_with_the_same_size_and_modification_time() {
    let project = Project::padded(&[("a.py", "def name_0(): ...\n")]);
    let path = project.root.join("a.py");
    let modified = path.metadata().unwrap().modified().unwrap();
    for round in 1..6 {
        if round % 2 == 1 {
            project.settle();
        }
        project.write("a.py", format!("def name_{round}(): ...\n"));
        File::open(&path).unwrap().set_modified(modified).unwrap();
        assert_eq!(
            project.first(&format!("name_{round}")),
            format!("a.py:1 function name_{round}")
        );
        assert_eq!(project.ask(&[&format!("name_{}", round - 1)]).verdict(), "EMPTY");
    }
}

#[test]
fn a_branch_switch_shows() {
    let project = Project::padded(&[("a.py", "def on_main(): ...\n")]);
    let git = |arguments: &str| {
        let mut git = project.command("git");
        git.env("PATH", std::env::var_os("PATH").unwrap());
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
        assert!(git.args(arguments.split(' ')).output().unwrap().status.success(), "{arguments}");
    };
    ["init -b main", "add .", "commit -m main", "switch -c side"].into_iter().for_each(git);
    project.write("a.py", "def on_side(): ...\n");
    project.write("new/b.py", "def only_side(): ...\n");
    ["add .", "commit -m side"].into_iter().for_each(git);
    project.settle();
    git("switch main");
    assert_eq!(project.first("on_main"), "a.py:1 function on_main");
    assert_eq!(project.ask(&["_side"]).verdict(), "EMPTY");
}

#[test]
fn parallel_lookups_all_answer_rightly() {
    let project = Project::padded(&[]);
    for round in 0..3 {
        project.write("a.py", format!("{}def one(): ...\n", "\n".repeat(round)));
        let start =
            |_| project.command(ATLAS).args(["--json", "one"]).stdout(Stdio::piped()).spawn();
        for lookup in (0..8).map(start).collect::<Vec<_>>() {
            let output = lookup.unwrap().wait_with_output().unwrap();
            let answer = Answer(serde_json::from_slice(&output.stdout).unwrap());
            assert_eq!(answer.rows(), [format!("a.py:{} function one", round + 1)]);
        }
    }
}

#[derive(Clone, Debug)]
enum Change {
    Write(&'static str, u8),
    Rename(&'static str, &'static str),
    Remove(&'static str),
    Ignore(&'static str, &'static str),
}

fn change() -> impl Strategy<Value = Change> {
    let file = || prop::sample::select(&["a.py", "x/a.py", "x/y/b.py", "z/y/c.py"][..]);
    let path = || prop_oneof![file(), prop::sample::select(&["x", "x/y", "z", "pad/1"][..])];
    let rules = prop::sample::select(&[".gitignore", "x/.ignore", ".git/info/exclude"][..]);
    prop_oneof![
        (file(), any::<u8>()).prop_map(|(file, version)| Change::Write(file, version)),
        (path(), path()).prop_map(|(from, to)| Change::Rename(from, to)),
        path().prop_map(Change::Remove),
        (rules, prop::sample::select(&["", "y/", "b.py", "*"][..]))
            .prop_map(|(f, r)| Change::Ignore(f, r)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_refreshed_manifest_answers_as_a_new_one(changes in prop::collection::vec(change(), 6)) {
        let project = Project::padded(&[("x/y/b.py", "def b(): ...\n"), ("z/y/c.py", "")]);
        let at = |path| project.root.join(path);
        for change in changes {
            project.settle();
            match change {
                Change::Write(file, version) if !at(file).is_dir() => {
                    _ = fs::create_dir_all(at(file).parent().unwrap());
                    _ = fs::write(at(file), format!("def v{version}(): ...\n"));
                }
                Change::Write(..) => {}
                Change::Rename(from, to) => _ = fs::rename(at(from), at(to)),
                Change::Remove(path) => _ = fs::remove_file(at(path)).or_else(|_| fs::remove_dir_all(at(path))),
                Change::Ignore(file, rule) => {
                    _ = fs::create_dir_all(at(file).parent().unwrap());
                    _ = fs::write(at(file), rule);
                }
            }
            let everything = ["file", "--outline", "--limit", "0"];
            project.run(&["build", "--db", "../new.atlas"]);
            let new = project.ask(&[&everything[..], &["--db", "../new.atlas"]].concat());
            prop_assert_eq!(project.ask(&everything).rows(), new.rows());
        }
    }
}
