use std::os::unix::fs::symlink;

use ratchet::demo::{Act, Dialect, Script};
use serde_json::json;

use super::*;
use crate::sandbox::{at, caveats};

const SKILL: &str = ".claude/skills/atlas/SKILL.md";

#[test]
fn a_skill_carries_the_blocks_text_and_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.json", "{}");
    sandbox.write(".codex/config.toml", "");
    let before = contents(&sandbox);
    assert!(sandbox.ok(&["skill"]).starts_with("---\nname: ratchet\ndescription: "));
    sandbox.ok(&["skill", "--write", "--dry-run"]);
    assert_eq!(contents(&sandbox), before);

    sandbox.ok(&["skill", "--write"]);
    let blocks = sandbox.ok(&["agents-block"]);
    let body =
        blocks.split("<!-- atlas:start -->").nth(1).unwrap().strip_suffix("<!-- atlas:end -->\n");
    assert!(text(&sandbox, SKILL).ends_with(body.unwrap()));
    assert_eq!(text(&sandbox, ".agents/skills/atlas/SKILL.md"), text(&sandbox, SKILL));

    let skills = || sandbox.json(&["enabled"])["harnesses"][0]["skills"].take();
    sandbox.append(SKILL, "from an older version");
    assert_eq!(skills(), json!({ "ratchet": "current", "atlas": "stale" }));
    sandbox.ok(&["wire", "--no-mcp"]);
    assert_eq!(skills()["atlas"], "current");
    sandbox.ok(&["skill", "--remove"]);
    assert!(
        !sandbox.home().join(".claude/skills").exists() && !sandbox.home().join(".agents").exists()
    );
}

#[test]
fn a_skill_without_the_marker_is_never_overwritten_or_removed() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/atlas/SKILL.md", "mine");
    let before = contents(&sandbox);
    sandbox.fails(1, &["skill", "--write", "--skills-dir", "mine"]);
    assert!(sandbox.home().join("mine/ratchet/SKILL.md").exists());
    sandbox.fails(1, &["skill", "--remove", "--skills-dir", "mine"]);
    assert_eq!(contents(&sandbox), before);
}

#[test]
fn blocks_are_updated_in_place_and_nothing_around_them_changes() {
    let sandbox = Sandbox::new();
    let (head, tail) = ("# Mine  \r\n<!-- atlas:start -->\r\n", "<!-- atlas:end -->\r\nlast words");
    sandbox.write("AGENTS.md", format!("{head}old\r\n{tail}"));
    sandbox.ok(&["agents-block", "--write", "AGENTS.md"]);
    let (written, stamped) = (text(&sandbox, "AGENTS.md"), stamps(&sandbox));
    assert!(written.starts_with(&format!("{head}## atlas")), "{written}");
    assert!(written.contains(&format!("{tail}\r\n<!-- ratchet:start -->\r\n")), "{written}");
    sandbox.ok(&["agents-block", "--write"]);
    assert_eq!(stamps(&sandbox), stamped);
    sandbox.ok(&["agents-block", "--remove"]);
    assert_eq!(text(&sandbox, "AGENTS.md"), "# Mine  \r\nlast words");
}

#[test]
fn no_claude_file_is_created_where_it_would_hide_an_agents_file() {
    let sandbox = Sandbox::new();
    sandbox.write("app/AGENTS.md", "rules");
    for path in ["app/CLAUDE.md", "app/.claude/CLAUDE.md", "app/sub/CLAUDE.local.md"] {
        assert!(sandbox.fails(1, &["agents-block", "--write", path]).contains("app/AGENTS.md"));
        assert!(!sandbox.home().join(path).exists());
    }
    for (theirs, outcome) in [("@AGENTS.md\n", "skipped"), ("rules\n", "written")] {
        sandbox.write("app/CLAUDE.md", theirs);
        assert_eq!(
            sandbox.rows(&["agents-block", "--write", "app/CLAUDE.md"])[0]["outcome"],
            outcome
        );
    }
}

#[test]
fn all_reaches_each_edited_project_and_reports_the_ones_that_it_cannot() {
    let sandbox = Sandbox::new();
    assert_eq!(caveats(&sandbox.json(&["enabled", "--projects"])), ["NO_STORE"]);
    sandbox.fails(3, &["agents-block", "--all", "--write", "AGENTS.md"]);
    for name in ["broken", "fine", "gone", "linked", "unedited"] {
        let (root, file) = (sandbox.home().join(name), sandbox.write(format!("{name}/a.rs"), ""));
        sandbox.write(root.join(".git/HEAD"), "");
        let file = file.to_str().unwrap();
        let mut script =
            Script::new(Dialect::Claude, name, root.to_str().unwrap(), at("2027-01-01T10:00:00Z"));
        script.prompt("Go").act(Act::read(file, 1, 9));
        sandbox.save(if name == "unedited" { &script } else { script.act(Act::edit(file)) });
    }
    sandbox.ok(&["run"]);
    sandbox.write("broken/AGENTS.md", "<!-- ratchet:start -->\n");
    fs::remove_dir_all(sandbox.home().join("gone")).unwrap();
    symlink(sandbox.write(".profile", "mine"), sandbox.home().join("linked/AGENTS.md")).unwrap();

    sandbox.fails(2, &["agents-block", "--all", "--write", "docs/AGENTS.md"]);
    let output = sandbox.run(&["agents-block", "--all", "--write", "AGENTS.md", "--json"]);
    let column = |rows: &Value, pointer| -> Value {
        rows.as_array().unwrap().iter().map(|row| row.pointer(pointer).cloned()).collect()
    };
    let written: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(
        column(&written["rows"], "/outcome"),
        json!(["refused", "written", "skipped", "refused"])
    );
    assert_eq!((output.code, text(&sandbox, ".profile")), (Some(1), "mine".into()));

    let rows = sandbox.json(&["enabled", "--projects"])["rows"].take();
    assert_eq!(
        column(&rows, "/agents_md/ratchet"),
        json!(["refusing", "current", null, "absent", "absent"])
    );
    assert_eq!(column(&rows, "/editing_sessions"), json!([1, 1, 1, 1, 0]));
    assert_eq!((&rows[1]["heat_baked"], &rows[1]["atlas_manifest"]), (&json!(true), &json!(false)));
    assert_eq!(column(&rows, "/tracked_root"), json!([true, true, false, true, true]));
}
