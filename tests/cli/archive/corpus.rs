//! The archive on real transcripts.

use std::fs;
use std::path::PathBuf;

use ratchet::store::Store;
use ratchet_events::capture::Form;
use ratchet_projections::catalog;

use super::{files, restored, text};
use crate::sandbox::{Sandbox, shared_folder};

/// Runs `check` on a store of each home of the corpus, after the transcripts were deleted.
fn each_home(check: impl Fn(&Sandbox, PathBuf)) {
    let corpus = shared_folder("RATCHET_CORPUS");
    let folders = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    for home in folders(corpus).flat_map(|harness| folders(harness.path())) {
        let (sandbox, home) = (Sandbox::new(), home.path());
        let copy = sandbox.path("copy");
        files(&home).iter().for_each(|(path, bytes)| _ = sandbox.write(copy.join(path), bytes));
        fs::create_dir_all(&copy).unwrap();
        sandbox.ok(&["run", "--home", text(&copy)]);
        if home.parent().unwrap().ends_with("atif") {
            sandbox.ok(&["import", text(&copy)]);
        }
        fs::remove_dir_all(copy).unwrap();
        check(&sandbox, home);
    }
}

#[test]
#[ignore = "needs RATCHET_CORPUS"]
fn every_captured_file_comes_back_identical() {
    let compared = std::cell::Cell::new(0);
    each_home(|sandbox, home| {
        let (found, copy) = (restored(sandbox), sandbox.path("copy"));
        let views = Store::locate(Some(sandbox.store())).unwrap().peek().unwrap().views;
        for key in catalog::generation_keys(&views).unwrap() {
            let known = catalog::generation(&views, key).unwrap().unwrap();
            for (path, home_path) in known.paths.iter().zip(&known.home_paths) {
                if known.source.form == Form::Rows {
                    assert!(found.contains_key(&PathBuf::from(format!("{home_path}.jsonl"))));
                    continue;
                }
                let original = home.join(PathBuf::from(path).strip_prefix(&copy).unwrap());
                let mut bytes = fs::read(&original).unwrap();
                if path.ends_with(".zst") {
                    bytes = zstd::decode_all(bytes.as_slice()).unwrap();
                }
                assert!(found[&PathBuf::from(home_path)] == bytes, "{}", original.display());
                compared.set(compared.get() + 1);
            }
        }
    });
    println!("{} files came back identical", compared.get());
    assert!(compared.get() > 100);
}

#[test]
#[ignore = "needs RATCHET_CORPUS"]
fn a_merge_keeps_every_figure_and_forgetting_a_session_changes_no_others() {
    let usage = |sandbox: &Sandbox| sandbox.rows(&["query", "usage", "--by", "session"]);
    each_home(|sandbox, home| {
        let (merged, mut expected) = (Sandbox::new(), usage(sandbox));
        merged.ok(&["merge", text(&sandbox.store())]);
        assert_eq!(usage(&merged), expected, "{}", home.display());
        // The oldest is the likeliest to have been forked.
        let oldest = expected.iter().min_by_key(|row| row["last_activity"].as_str());
        let Some(id) = oldest.map(|row| row["key"].as_str().unwrap().to_owned()) else { return };
        merged.ok(&["forget", "--session", &id, "--yes"]);
        expected.retain(|row| row["key"] != id);
        let again = merged.json(&["merge", text(&sandbox.store())]);
        assert_eq!(again["totals"]["new_bytes"], 0, "{}", home.display());
        let mut found = usage(&merged);
        // A fork may have had its title from the lines that it copied.
        found.iter_mut().chain(&mut expected).for_each(|row| _ = row["title"].take());
        assert_eq!(found, expected, "{id} in {}", home.display());
    });
}
