//! Sweeps, hotspots, opportunities and findings.

use std::iter::repeat_n;

use ratchet_events::fact::Effect;
use ratchet_events::time::DAY;
use ratchet_projections::friction::{self, Confidence, Hotspot, Kind, Subject};
use ratchet_projections::{findings, journal};

use crate::story::*;

fn rereading(id: &str, day: i64, reads: usize) -> Story {
    Story::new(id).wait(day * DAY).each(repeat_n(read("a.rs", 1, 80), reads))
}

fn hotspots(store: &Store, kind: Kind) -> Vec<Hotspot> {
    let all = friction::hotspots(&store.views, Some(PROJECT)).unwrap();
    all.into_iter().filter(|hotspot| hotspot.spot.kind == kind).collect()
}

#[test]
fn a_sweep_is_due_only_when_something_changed() {
    let mut store = Store::of([rereading("a", 0, 2)]);
    assert!(!store.sweep());
    store.add(rereading("b", 0, 2));
    assert_eq!((store.sweep(), store.sweep()), (true, false));
}

#[test]
fn a_hotspot_needs_three_occurrences_and_the_floor_counts_the_rest() {
    let mut store = Store::of([rereading("a", 0, 3)]);
    let dropped = |store: &Store| {
        let sweep = journal::last_sweep(&store.views).unwrap().unwrap();
        (sweep.dropped_shapes, sweep.dropped_signatures)
    };
    assert_eq!((hotspots(&store, Kind::Repeat).len(), dropped(&store)), (0, (1, 2)));
    store.add(rereading("b", 0, 2));
    store.sweep();
    let tally = &hotspots(&store, Kind::Repeat)[0].tally;
    assert_eq!((tally.occurrences, tally.sessions, dropped(&store)), (3, 2, (0, 0)));
    assert_eq!((tally.seconds(), tally.confidence()), (None, Confidence::NotMeasured));
}

#[test]
fn confidence_is_that_of_the_worst_duration() {
    let confidence = |slow: [Act; 3]| {
        let store = Store::of([Story::of(repeat_n(shell("make").timed(1), 9)).each(slow)]);
        hotspots(&store, Kind::Wait)[0].tally.confidence()
    };
    let (stated, derived) =
        (|seconds| shell("make").timed(seconds), |seconds| shell("make").taking(seconds));
    assert_eq!(confidence([stated(40), stated(50), stated(60)]), Confidence::Measured);
    assert_eq!(confidence([stated(40), stated(50), derived(60)]), Confidence::DerivedUpperBound);
    assert_eq!(confidence([stated(40), stated(50), stated(3_000)]), Confidence::Unverified);
}

#[test]
fn a_history_has_each_session_s_opportunities_and_occurrences() {
    let store = Store::of([
        rereading("a", 0, 3),
        rereading("b", 1, 1).each([read("b.rs", 1, 9), shell("make")]),
    ]);
    let counts = |subject| {
        let histories = friction::histories(&store.views, Some(PROJECT), subject).unwrap();
        let mut counts: Vec<_> =
            histories.values().map(|of| (of.occurrences.len(), of.opportunities.len())).collect();
        counts.sort_unstable();
        counts
    };
    assert_eq!(
        counts(Subject::Hotspot { kind: Kind::Repeat, tool: Some("Read"), target: Some("a.rs") }),
        [(0, 1), (2, 3)]
    );
    let shape = findings::shape_of(&store.found(Kind::Repeat)[0].spot);
    assert_eq!(counts(Subject::Finding(&shape)), [(0, 2), (2, 3)]);
}

#[test]
fn a_finding_has_persisted_over_sessions_and_three_days() {
    let findings = |stories: Vec<Story>| findings::all(&Store::of(stories).views).unwrap().len();
    assert_eq!(findings(vec![rereading("a", 0, 2), rereading("b", 1, 2), rereading("c", 2, 2)]), 1);
    assert_eq!(findings(vec![rereading("a", 0, 2), rereading("b", 1, 2), rereading("c", 1, 2)]), 0);
    let for_days =
        (0..3).fold(rereading("a", 0, 1), |story, _| story.wait(DAY).each([read("a.rs", 1, 80)]));
    assert_eq!(findings(vec![for_days]), 0);
}

#[test]
fn a_contested_finding_is_frozen() {
    let mut store = Store::of((0..3).map(|day| rereading(&day.to_string(), day, 2)));
    let finding = findings::all(&store.views).unwrap().remove(0);
    store.append(findings::contest(&finding, "on purpose").unwrap().unwrap());
    store.add(rereading("later", 9, 2));
    store.sweep();
    let frozen = findings::named(&store.views, &finding.id()).unwrap();
    assert_eq!(
        (frozen.counts, frozen.contest.as_ref().unwrap().as_str()),
        (finding.counts, "on purpose")
    );
    assert_eq!(findings::contest(&frozen, "again").unwrap(), None);
}

#[test]
fn only_listed_names_reach_a_finding() {
    let calls = [
        tool("mcp__acme__payroll", "", Effect::Run),
        tool("AcmeTool", "", Effect::Run),
        shell("make deploy-acme"),
        shell("acme.sh"),
        shell("cargo test"),
    ];
    let story = |day: i64| {
        Story::new(&day.to_string())
            .wait(day * DAY)
            .each(calls.iter().flat_map(|call| repeat_n(call.clone(), 3)))
    };
    let found = findings::all(&Store::of((0..3).map(story)).views).unwrap();
    let names: Vec<_> = found
        .iter()
        .map(|finding| (finding.shape.tool.as_deref().unwrap(), finding.shape.stem.as_deref()))
        .collect();
    assert_eq!(
        names,
        [
            ("Bash", None),
            ("Bash", Some("cargo test")),
            ("Bash", Some("make")),
            ("mcp", None),
            ("other", None)
        ]
    );
}
