//! One store, many processes, and what happens when one of them or a file breaks.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use ratchet::demo::{Act, Billed};
use ratchet_events::Snapshot;

use crate::sandbox::{Output, Sandbox, caveats, session};

/// Sessions of 20 requests each, with 7 output tokens a request.
fn home_with(sessions: u64) -> Sandbox {
    let sandbox = Sandbox::new();
    for index in 0..sessions {
        let mut script = session(&format!("s{index}"));
        for page in 0..20 {
            script.bill(Billed { input: 1, output: 7, ..Billed::default() }).act(Act::read(
                "big.rs",
                page * 30 + 1,
                page * 30 + 30,
            ));
        }
        sandbox.save(&script);
    }
    sandbox
}

#[test]
fn only_the_verbs_that_capture_create_a_store() {
    let sandbox = home_with(1);
    for args in [
        &["daily"][..],
        &["query", "usage"],
        &["normalize"],
        &["price"],
        &["sweep"],
        &["replay"],
        &["verify"],
        &["events"],
    ] {
        let output = sandbox.run(args);
        assert_eq!(
            (output.code, output.stdout.as_str()),
            (Some(3), "{\"error\":\"no_store\"}\n"),
            "{args:?}"
        );
    }
    sandbox.ok(&["rates"]);
    assert!(!sandbox.store().exists());
}

#[test]
fn the_store_is_where_the_user_says_and_theirs_alone() {
    let sandbox = home_with(1);
    let (variable, flag) = (sandbox.path("variable"), sandbox.path("flag"));
    let sandbox =
        sandbox.with("RATCHET_DATA_DIR", &variable).with("CLAUDE_PLUGIN_DATA", "/no/such/folder");
    sandbox.ok(&["init", "--data-dir", flag.to_str().unwrap()]);
    assert!(flag.exists() && !variable.exists());
    sandbox.ok(&["run"]);
    for path in variable.read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([variable]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    assert!(!sandbox.store().exists());
}

#[test]
fn runs_at_once_all_succeed_and_double_nothing() {
    let sandbox = home_with(10);
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| sandbox.ok(&["run"]))));
    assert_eq!(sandbox.totals()["output_tokens"], 10 * 20 * 7);
    assert_eq!(sandbox.rows(&["events", "--kind", "Captured"]).len(), 10);
}

#[test]
fn a_query_does_not_wait_for_a_writer() {
    let sandbox = home_with(1);
    sandbox.ok(&["run"]);
    sandbox.save(session("late").say("Done"));
    let lock = fs::File::open(sandbox.store().join("lock")).unwrap();
    lock.lock().unwrap();
    let lagging = sandbox.json(&["query", "usage"]);
    assert_eq!(
        (&lagging["totals"]["requests"], caveats(&lagging)),
        (&20.into(), vec!["STORE_LAG"])
    );
    lock.unlock().unwrap();
    assert_eq!(sandbox.totals()["requests"], 21);
}

#[test]
fn a_run_that_is_killed_loses_nothing() {
    let sandbox = home_with(30);
    let started = Instant::now();
    sandbox.ok(&["run"]);
    let (whole, expected) = (started.elapsed(), sandbox.rows(&["query", "hotspots"]));
    for tenths in 0..10 {
        fs::remove_dir_all(sandbox.store()).unwrap();
        let mut run = sandbox.command(&["run"]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(5) + whole * tenths / 10);
        run.kill().and_then(|()| run.wait()).unwrap();
        assert!(matches!(sandbox.run(&["verify"]).code, Some(0 | 3)));
        sandbox.ok(&["run"]);
        assert_eq!(sandbox.totals()["output_tokens"], 30 * 20 * 7);
        assert_eq!(sandbox.rows(&["query", "hotspots"]), expected);
    }
}

#[test]
fn views_that_are_missing_or_damaged_rebuild_themselves() {
    let sandbox = home_with(2);
    sandbox.ok(&["run"]);
    let (views, expected) =
        (sandbox.store().join("views.redb"), sandbox.json(&["query", "usage", "--by", "model"]));
    let sound = fs::read(&views).unwrap();
    let mut mislabelled = sound.clone();
    memchr::memmem::find_iter(&sound, "claude-opus-5-6").for_each(|found| mislabelled[found] ^= 1);
    for damaged in
        [Vec::new(), b"not a database".to_vec(), sound[..sound.len() / 2].to_vec(), mislabelled]
    {
        fs::write(&views, damaged).unwrap();
        assert_eq!(sandbox.json(&["query", "usage", "--by", "model"]), expected);
    }
    assert!(sandbox.fails(2, &["replay", "usag"]).contains("`usage`"));
}

#[test]
fn the_views_of_another_log_are_not_believed() {
    let (sandbox, other) = (home_with(1), home_with(2));
    [&sandbox, &other].iter().for_each(|sandbox| _ = sandbox.ok(&["run"]));
    fs::copy(other.store().join("views.redb"), sandbox.store().join("views.redb")).unwrap();
    assert_eq!(sandbox.totals()["requests"], 20);
}

#[test]
fn verify_names_the_first_bad_event() {
    let sandbox = home_with(3);
    sandbox.ok(&["run"]);
    let path = sandbox.store().join("log.redb");
    let position = sandbox.rows(&["events", "--kind", "Captured"])[1]["position"].as_u64().unwrap();
    let stored = Snapshot::open(&path).unwrap().attachment(position).unwrap();
    let sound = fs::read(&path).unwrap();
    let mut damaged = sound.clone();
    memchr::memmem::find_iter(&sound, &stored).for_each(|found| damaged[found + 20] ^= 1);
    fs::write(&path, damaged).unwrap();
    assert!(sandbox.fails(1, &["verify"]).contains(&format!("event {position} is damaged")));
}

#[test]
fn a_closed_pipe_is_silent() {
    let sandbox = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Output::of(sandbox.command(&["rates"]).stdout(writer));
    assert_eq!((output.code, output.stderr.as_str()), (Some(0), ""));
}
