use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use super::*;

const URL: &str = "https://github.com/example/app/pull/7";

/// It logs its arguments, and holds its answer back while `~/hold` exists.
const GH: &str = r#"#!/bin/sh
echo "$*" >> "$HOME/calls"
while [ -e "$HOME/hold" ]; do /bin/sleep 0.05; done
[ -e "$HOME/logged-out" ] && { echo "run gh auth login" >&2; exit 4; }
echo '{"state":"OPEN","isDraft":false,"statusCheckRollup":[
  {"__typename":"CheckRun","status":"COMPLETED","conclusion":"SUCCESS"},
  {"__typename":"CheckRun","status":"COMPLETED","conclusion":"SKIPPED"},
  {"__typename":"CheckRun","status":"COMPLETED","conclusion":"TIMED_OUT"},
  {"__typename":"CheckRun","status":"IN_PROGRESS","conclusion":""},
  {"__typename":"StatusContext","state":"EXPECTED"}]}'
"#;

fn with_pull_request(url: &str) -> Sandbox {
    let sandbox = watching();
    let gh = sandbox.write(sandbox.path("bin/gh"), GH);
    fs::set_permissions(gh, fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.save(claude("app").branch("tax").pull_request(url).say("Opened."));
    sandbox
}

fn pull_request(sandbox: &Sandbox, flags: &[&str]) -> Value {
    sandbox.rows(&[&["since"], flags].concat())[0]["pull_request"].take()
}

fn calls(sandbox: &Sandbox) -> usize {
    fs::read_to_string(sandbox.home().join("calls")).unwrap_or_default().lines().count()
}

#[test]
fn gh_is_asked_only_once_turned_on_and_never_holds_up_an_answer() {
    let sandbox = with_pull_request(URL);
    let bare = json!({ "url": URL, "number": 7, "state": null, "checks": null });
    assert_eq!(pull_request(&sandbox, &[]), bare);
    assert!(!sandbox.store().join("checks").exists());

    sandbox.write(".ratchet/config.toml", "[checks]\nenabled = true\n");
    let hold = sandbox.write("hold", "");
    assert_eq!([pull_request(&sandbox, &[]), pull_request(&sandbox, &[])], [bare.clone(), bare]);
    fs::remove_file(hold).unwrap();
    let began = Instant::now();
    while pull_request(&sandbox, &[])["checks"].is_null() {
        assert!(began.elapsed() < Duration::from_secs(60), "the checks never came");
    }
    let expected = json!({
        "status": "failing", "passed": 2, "failed": 1, "pending": 2, "cancelled": 0,
        "checked_at": time::format(at(NOW)),
    });
    assert_eq!((&pull_request(&sandbox, &[])["checks"], calls(&sandbox)), (&expected, 1));
}

#[test]
fn a_failure_of_gh_is_named_and_keeps_the_last_answer() {
    let sandbox = with_pull_request(URL);
    assert_eq!(pull_request(&sandbox, &["--checks"])["state"], "open");
    sandbox.write("logged-out", "");
    let printed = sandbox.ok(&["since", "--checks"]);
    assert!(
        printed.contains("1 of 5 checks failing") && printed.contains("gh auth login"),
        "{printed}"
    );
}

#[test]
fn a_transcript_cannot_choose_the_host_or_the_scheme() {
    for url in ["https://forge.example/example/app/pull/7", "https://github.com/a/b/pull/7?x=1"] {
        let sandbox = with_pull_request(url);
        assert_eq!(pull_request(&sandbox, &["--checks"])["url"], url);
        assert_eq!(calls(&sandbox), 0);
    }
    assert_eq!(pull_request(&with_pull_request("javascript:alert(1)"), &[]), Value::Null);
}

#[test]
fn a_branch_keeps_its_pull_request_from_an_earlier_session_but_the_trunk_does_not() {
    for (branch, expected) in [("tax", json!(7)), ("main", Value::Null)] {
        let sandbox = watching();
        let mut earlier = Script::new(Dialect::Claude, "earlier", "/srv/app", clock("01:00"));
        sandbox.save(earlier.branch(branch).pull_request(URL).say("Opened."));
        sandbox.save(claude("app").branch(branch).say("Reviewed."));
        assert_eq!(pull_request(&sandbox, &[])["number"], expected);
    }
}
