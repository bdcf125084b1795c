//! Whatever happens to a source, each request counts once and nothing captured is lost.

use std::fs;

use ratchet::demo::{Act, Billed, Dialect, Script};

use crate::sandbox::{Sandbox, at, caveats, session};

/// A session whose responses output 1, 10, 100… tokens, so that a total names them.
fn story(mut script: Script, responses: u32) -> Script {
    for response in 0..responses {
        script
            .bill(Billed { input: 5, output: 10u64.pow(response), ..Billed::default() })
            .act(Act::search("total"));
    }
    script
}

fn rollout(responses: u32) -> Script {
    let mut script = Script::new(Dialect::Codex, "thread", "/srv/app", at("2027-01-01T10:00:00Z"));
    script.prompt("Fix the build");
    story(script, responses)
}

fn output_after_run(sandbox: &Sandbox) -> Option<u64> {
    sandbox.ok(&["run"]);
    sandbox.ok(&["verify"]);
    sandbox.totals()["output_tokens"].as_u64()
}

fn captured_bytes(sandbox: &Sandbox) -> u64 {
    sandbox.rows(&["query", "coverage"]).iter().map(|row| row["bytes"].as_u64().unwrap()).sum()
}

#[test]
fn a_last_line_is_read_as_soon_as_it_is_whole_json() {
    let (sandbox, mut script) = (Sandbox::new(), session("s"));
    let text = script.bill(Billed { input: 5, output: 70, ..Billed::default() }).say("Done").text();
    let (most, end) = text.split_at(text.len() - 10);
    sandbox.write(script.path(), most);
    assert_eq!(output_after_run(&sandbox), Some(1), "only the placeholder of the line before");
    sandbox.append(script.path(), end.trim_end());
    assert_eq!(output_after_run(&sandbox), Some(70));
    sandbox.append(script.path(), "\n");
    assert_eq!(output_after_run(&sandbox), Some(70));
    assert_eq!(sandbox.json(&["query", "coverage"])["totals"]["captured"], text.lines().count());
    assert_eq!(captured_bytes(&sandbox), text.len() as u64);
}

#[test]
fn a_truncated_source_keeps_what_it_had_and_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.save(&story(session("s"), 3));
    assert_eq!(output_after_run(&sandbox), Some(111));
    sandbox.save(&story(session("s"), 1));
    assert_eq!(output_after_run(&sandbox), Some(111));
    sandbox.save(&story(session("s"), 4));
    assert_eq!(output_after_run(&sandbox), Some(1111));
}

#[test]
fn a_rewrite_is_seen_although_size_and_modification_time_are_the_same() {
    let sandbox = Sandbox::new();
    let path = sandbox.save(&story(session("s"), 3));
    assert_eq!(output_after_run(&sandbox), Some(111));
    let modified = path.metadata().unwrap().modified().unwrap();
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("msg_s-2", "msg_t-2")).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(output_after_run(&sandbox), Some(121));
}

#[test]
fn a_rollout_that_is_archived_compressed_resumed_and_deleted_is_stored_once() {
    let sandbox = Sandbox::new();
    let path = sandbox.save(&rollout(2));
    assert_eq!(output_after_run(&sandbox), Some(11));

    let name = path.file_name().unwrap().to_str().unwrap();
    let packed = zstd::encode_all(rollout(3).text().as_bytes(), 1).unwrap();
    let archived = sandbox.write(format!(".codex/archived_sessions/{name}.zst"), packed);
    fs::remove_file(&path).unwrap();
    assert_eq!(output_after_run(&sandbox), Some(111));

    sandbox.save(&rollout(4));
    assert_eq!(output_after_run(&sandbox), Some(1111));
    assert_eq!(captured_bytes(&sandbox), rollout(4).text().len() as u64);

    let before = sandbox.json(&["query", "sessions"]);
    [path, archived].iter().for_each(|path| fs::remove_file(path).unwrap());
    sandbox.ok(&["run"]);
    assert_eq!(sandbox.json(&["query", "sessions"]), before);
}

#[test]
fn side_files_are_captured_and_credentials_are_not() {
    let sandbox = Sandbox::new();
    let (script, spilled) = (story(session("s"), 1), "a long tool result");
    let folder = sandbox.save(&script).with_extension("").join("tool-results");
    sandbox.write(folder.join("big.txt"), spilled);
    sandbox.write(".claude/sessions/1.key", "private");
    sandbox.write(".codex/auth.json", "private");
    std::os::unix::fs::symlink(
        sandbox.write(".claude/.credentials.json", "private"),
        folder.join("link.txt"),
    )
    .unwrap();
    sandbox.ok(&["run"]);
    assert_eq!(captured_bytes(&sandbox), (script.text().len() + spilled.len()) as u64);
}

#[test]
fn a_harness_variable_moves_its_root_except_under_home() {
    let sandbox = Sandbox::new();
    let (moved, script) = (sandbox.path("elsewhere"), story(session("s"), 1));
    sandbox.write(moved.join(script.path().strip_prefix(".claude").unwrap()), script.text());
    let sandbox = sandbox.with("CLAUDE_CONFIG_DIR", moved);
    sandbox.ok(&["run", "--home", sandbox.home().to_str().unwrap()]);
    assert_eq!(sandbox.totals()["requests"], 0);
    assert_eq!(output_after_run(&sandbox), Some(1));
}

#[test]
fn queries_refresh_the_users_own_home_and_no_other() {
    let sandbox = Sandbox::new();
    let other = sandbox.path("other");
    story(session("theirs"), 1).save(&other).unwrap();
    sandbox.ok(&["run", "--home", other.to_str().unwrap()]);
    story(session("theirs"), 2).save(&other).unwrap();
    sandbox.save(&story(session("mine"), 1));
    assert_eq!(sandbox.totals()["output_tokens"], 1);

    sandbox.ok(&["run"]);
    sandbox.save(&story(session("mine"), 3));
    assert_eq!(sandbox.json(&["query", "usage", "--no-refresh"])["totals"]["output_tokens"], 2);
    let fresh = sandbox.json(&["query", "usage"]);
    assert_eq!((&fresh["totals"]["output_tokens"], caveats(&fresh)), (&112.into(), vec![]));
}

#[test]
fn the_stages_alone_add_up_to_a_run() {
    let sandbox = Sandbox::new();
    sandbox.save(&story(session("s"), 2));
    let stored = || sandbox.json(&["query", "usage", "--no-refresh"]);
    sandbox.ok(&["ingest"]);
    assert_eq!(caveats(&stored()), ["NOT_NORMALIZED", "NOTHING_RECORDED"]);
    sandbox.ok(&["normalize"]);
    assert_eq!(stored()["totals"]["unpriced_requests"], 2);
    assert_eq!(sandbox.json(&["price"])["totals"]["priced"], 2);
    // 10 input tokens at $4 a million and 11 output tokens at $20.
    assert_eq!(stored()["totals"]["cost_usd"], 0.00026);
    assert_eq!(sandbox.json(&["normalize", "--rescan"])["totals"]["captures"], 0);
}
