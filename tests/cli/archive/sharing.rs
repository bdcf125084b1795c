use std::fs;

use serde_json::json;

use super::{text, with_a_finding};
use crate::sandbox::{Sandbox, caveats};

#[test]
fn findings_pass_between_stores_with_nothing_local_and_count_once() {
    let (theirs, ours) = (Sandbox::new(), Sandbox::new());
    let (finding, file) = (with_a_finding(&theirs, "zq-day"), ours.path("team.json"));
    theirs.ok(&["findings", "export", "-o", text(&file)]);
    let sheet = fs::read_to_string(&file).unwrap();
    // As an editor on Windows would save it.
    let copy = ours.write("copy.json", format!("\u{feff}{}", sheet.replace('\n', "\r\n")));
    for (file, recorded) in [(&file, true), (&file, false), (&copy, false)] {
        assert_eq!(ours.json(&["findings", "import", text(file)])["totals"]["recorded"], recorded);
    }
    let row = ours.rows(&["findings"]).into_iter().find(|row| row["id"] == finding["id"]).unwrap();
    assert_eq!(row["status"], "imported");
    let elsewhere = json!({"stores": 1, "occurrences": 3, "sessions": 3, "contested_in": 0});
    assert_eq!(row["elsewhere"], elsewhere);
    assert!(!ours.ok(&["findings", "export"]).contains("REPEAT"));

    let id = finding["id"].as_str().unwrap();
    ours.ok(&["explain", id]);
    for sandbox in [&theirs, &ours] {
        sandbox.ok(&["findings", "contest", id, "--reason", "zq.rs is generated"]);
    }
    assert!(!theirs.ok(&["findings", "export"]).contains("zq"));
    ours.ok(&["findings", "import", text(&file)]);
    assert!(ours.rows(&["findings"]).iter().all(|row| row["id"] != id));
}

#[test]
fn only_listed_words_are_imported_and_other_files_are_refused() {
    let sandbox = Sandbox::new();
    let wrong = sandbox.write("wrong.json", "[1]");
    assert!(
        sandbox.fails(2, &["findings", "import", text(&wrong)]).contains("no file of findings")
    );
    assert!(!sandbox.store().exists());
    let local = json!({"kind": "TRAIN", "tool": "Bash", "stem": "./deploy-acme", "occurrences": 9,
        "sessions": 3, "days": 3, "contested": false});
    let sheet = json!({"format": "ratchet-findings", "version": 1, "findings": [local]});
    let file = sandbox.write("team.json", sheet.to_string());
    assert!(caveats(&sandbox.json(&["findings", "import", text(&file)])).contains(&"NOT_PORTABLE"));
    assert!(sandbox.rows(&["findings"]).is_empty());
}
