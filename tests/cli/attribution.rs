//! Which project a request or a call belongs to.

use std::fs;

use ratchet::demo::{Act, Dialect, Script};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, at, caveats};

fn working_in(id: &str, cwd: &str) -> Script {
    let mut script = Script::new(Dialect::Claude, id, cwd, at("2027-01-01T10:00:00Z"));
    script.prompt("Look around").say("Done");
    script
}

fn repository(sandbox: &Sandbox, name: &str, marker: &str) -> String {
    let root = sandbox.path(name);
    [marker, "src"].iter().for_each(|folder| fs::create_dir_all(root.join(folder)).unwrap());
    root.to_str().unwrap().to_owned()
}

fn requests_by_project(sandbox: &Sandbox) -> Value {
    let rows = sandbox.rows(&["query", "usage", "--by", "project"]);
    rows.iter()
        .map(|row| (row["key"].as_str().unwrap().to_owned(), row["requests"].clone()))
        .collect()
}

#[test]
fn a_project_is_a_repository_root_and_worktrees_join_it_for_good() {
    let sandbox = Sandbox::new();
    let (app, docs) =
        (repository(&sandbox, "app", ".git/worktrees/spike"), repository(&sandbox, "docs", ".hg"));
    let worktree = sandbox.path("app-spike");
    sandbox.write(worktree.join(".git"), format!("gitdir: {app}/.git/worktrees/spike\n"));
    sandbox.save(working_in("a", &format!("{app}/src")).cd(&docs).say("Done"));
    sandbox.save(&working_in("b", worktree.to_str().unwrap()));
    sandbox.save(&working_in("c", &format!("{app}/.claude/worktrees/removed")));
    sandbox.ok(&["run"]);
    assert_eq!(requests_by_project(&sandbox), json!({ &app: 3, &docs: 1 }));
    assert!(caveats(&sandbox.json(&["query", "usage", "--by", "project"])).is_empty());

    for args in [
        ["--project", "app"],
        ["--project", "APP"],
        ["--project", &app],
        ["--project", "../app-spike"],
    ] {
        assert_eq!(
            sandbox.json(&[&["query", "usage"], &args[..]].concat())["totals"]["requests"],
            3,
            "{args:?}"
        );
    }

    [app.as_ref(), worktree.as_path()]
        .iter()
        .for_each(|folder| fs::remove_dir_all(folder).unwrap());
    sandbox.ok(&["normalize", "--rescan"]);
    sandbox.ok(&["replay"]);
    assert_eq!(requests_by_project(&sandbox), json!({ &app: 3, &docs: 1 }));
}

#[test]
fn without_a_repository_the_first_working_directory_stands_in() {
    let sandbox = Sandbox::new();
    sandbox.save(working_in("a", "/gone/app").cd("/gone/app/web").say("Done"));
    sandbox.save(&working_in("b", "/gone/app/.worktrees/spike/web"));
    sandbox.ok(&["run"]);
    assert_eq!(requests_by_project(&sandbox), json!({ "/gone/app": 3 }));
    assert_eq!(
        caveats(&sandbox.json(&["query", "usage", "--by", "project"])),
        ["PROJECT_ROOT_ASSUMED"]
    );
}

#[test]
fn a_repository_that_comes_back_replaces_its_stand_in() {
    let sandbox = Sandbox::new();
    let inside = sandbox.path("app/src");
    sandbox.save(&working_in("a", inside.to_str().unwrap()));
    sandbox.ok(&["run"]);
    assert_eq!(requests_by_project(&sandbox), json!({ inside.to_str().unwrap(): 1 }));
    let app = repository(&sandbox, "app", ".git");
    sandbox.save(&working_in("b", inside.to_str().unwrap()));
    sandbox.ok(&["run"]);
    assert_eq!(requests_by_project(&sandbox), json!({ &app: 2 }));
    sandbox.ok(&["verify"]);
}

#[test]
fn a_call_belongs_to_the_project_of_the_path_that_it_touched() {
    let sandbox = Sandbox::new();
    let (app, library) =
        (repository(&sandbox, "app", ".git"), repository(&sandbox, "library", ".git"));
    let mut script = working_in("a", &app);
    for file in [
        format!("{library}/src/lib.rs"),
        "/nowhere/notes.md".into(),
        format!("{app}/.worktrees/spike/src/main.rs"),
    ] {
        script.act(Act::read(&file, 1, 50)).act(Act::read(&file, 1, 50));
    }
    sandbox.save(&script);
    sandbox.ok(&["run"]);
    let rows = sandbox.rows(&["query", "signatures", "--kind", "REPEAT"]);
    let found: Vec<_> =
        rows.iter().map(|row| (row["project"].as_str(), row["target"].as_str())).collect();
    assert!(
        found.contains(&(Some(&library), Some("src/lib.rs")))
            && found.contains(&(Some(&app), Some("src/main.rs"))),
        "{found:?}"
    );
    assert_eq!(found.iter().filter(|(project, _)| project.is_none()).count(), 1, "{found:?}");
}
