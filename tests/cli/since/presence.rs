use ratchet::live::presence::{BEAT, dismissed_banner, left_page, opened_page, seen};
use ratchet::store::Store;
use ratchet_events::time::DAY;

use super::*;

/// A store from yesterday, and an agent that was prompted at 01:00 and worked at 02:00.
fn night() -> (Sandbox, Store) {
    let sandbox = Sandbox::new();
    run_at(&sandbox, at(NOW) - DAY, &["run"], &Value::Null);
    let mut script = prompted(Dialect::Claude, "app", clock("01:00"));
    let million = Billed { output: 1_000_000, ..Billed::default() };
    sandbox.save(script.model("claude-sonnet-4-5").wait(HOUR).bill(million).say("Done."));
    sandbox.ok(&["since"]);
    let store = Store::locate(Some(sandbox.store())).unwrap();
    (sandbox, store)
}

/// The report's start, whether it has a banner, and its count.
fn report(sandbox: &Sandbox, now: &str) -> (Millis, bool, u64) {
    let answer = run_at(sandbox, clock(now), &["since"], &Value::Null);
    let from = at(text(&answer["period"]["from"]));
    (from, !answer["banner"].is_null(), answer["new"].as_u64().unwrap())
}

#[test]
fn a_glance_keeps_the_report_and_closing_the_banner_ends_it() {
    let (sandbox, store) = night();
    seen(&store, clock("04:00")).unwrap();
    seen(&store, clock("09:20")).unwrap();
    let banner = &run_at(&sandbox, clock("09:30"), &["since"], &Value::Null)["banner"];
    assert_eq!(banner["text"], "While you were away (8 h 20 min): 1 finished · ~$15.00");

    dismissed_banner(&store, clock("09:31")).unwrap();
    assert_eq!(report(&sandbox, "09:32"), (clock("01:00"), false, 1));
    assert_eq!(report(&sandbox, "10:30"), (clock("01:00"), false, 1));
    // No agent worked in the next absence.
    assert_eq!(report(&sandbox, "10:31"), (clock("09:31"), false, 0));
    sandbox.save(Script::new(Dialect::Claude, "late", "/srv/late", clock("11:00")).say("Done."));
    assert_eq!(report(&sandbox, "12:00"), (clock("09:31"), true, 1));
}

#[test]
fn the_count_stays_while_the_page_is_open_and_goes_until_the_next_absence() {
    let (sandbox, store) = night();
    left_page(&store, clock("08:00")).unwrap();
    opened_page(&store, clock("09:00")).unwrap();
    assert_eq!(report(&sandbox, "09:01"), (clock("01:00"), false, 1));
    left_page(&store, clock("09:02")).unwrap();
    opened_page(&store, clock("09:03")).unwrap();
    assert_eq!(report(&sandbox, "09:04"), (clock("01:00"), false, 0));
    sandbox.save(Script::new(Dialect::Claude, "late", "/srv/late", clock("11:00")).say("Done."));
    assert_eq!(report(&sandbox, "12:00"), (clock("09:03"), true, 1));
}

#[test]
fn a_tab_that_beats_all_day_adds_two_events_and_loses_no_second() {
    let (sandbox, store) = night();
    let events = || store.peek().unwrap().log.head().position;
    let before = events();
    for now in (clock("01:30")..=clock("09:17")).step_by(BEAT as usize) {
        seen(&store, now).unwrap();
    }
    assert_eq!(report(&sandbox, "11:00").0, clock("09:17"));
    assert_eq!(events() - before, 1);

    seen(&store, clock("11:00")).unwrap();
    assert_eq!(events() - before, 3, "its end, and the next visit's start");
    for file in ["visit.json", "views.redb"] {
        std::fs::remove_file(sandbox.store().join(file)).unwrap();
    }
    assert_eq!(report(&sandbox, "11:01").0, clock("09:17"));
}

#[test]
fn before_any_absence_it_shows_a_day_and_never_more_than_a_week() {
    let sandbox = watching();
    for (id, age) in [("day", DAY - MINUTE), ("week", 7 * DAY - MINUTE), ("older", 8 * DAY)] {
        let mut script = Script::new(Dialect::Claude, id, &format!("/srv/{id}"), at(NOW) - age);
        sandbox.save(script.say("Done."));
    }
    let answer = sandbox.json(&["since"]);
    assert_eq!(
        (text(&answer["period"]["basis"]), &answer["banner"]),
        ("last_24_hours", &Value::Null)
    );
    assert_eq!(states(&sandbox), ["day finished"]);

    sandbox.save(&prompted(Dialect::Claude, "left", at(NOW) - 9 * DAY));
    let answer = sandbox.json(&["since"]);
    assert_eq!(answer["period"]["from"], time::format(at(NOW) - 7 * DAY));
    assert!(text(&answer["banner"]["text"]).starts_with("While you were away (9 d): 2 finished"));
}

#[test]
fn only_a_prompt_that_a_person_typed_is_presence() {
    let (sandbox, _) = night();
    let mut script = Script::new(Dialect::Claude, "relay", "/srv/app", clock("11:30"));
    sandbox.save(script.prompt("<teammate-message>Go</teammate-message>"));
    sandbox.save(script.subagent("a").prompt("Look"));
    assert_eq!(sandbox.json(&["since"])["period"]["returned_at"], Value::Null);
    sandbox.save(script.prompt("I am back"));
    assert_eq!(sandbox.json(&["since"])["period"]["returned_at"], time::format(script.now()));
}
