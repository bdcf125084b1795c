//! CACHE_REBUILD, BLOAT, and the estimates of waste. Expected amounts are worked out from `RATES`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratchet_events::time::MINUTE;
use ratchet_projections::friction::Kind::{Bloat, CacheRebuild, Paging, Repeat, Wait};
use ratchet_projections::friction::Waste;

use crate::story::*;

const WARM: [u64; 5] = [0, 50_000, 1_000, 0, 100];
const COLD: [u64; 5] = [0, 0, 52_000, 0, 100];

fn waste(tokens: u64, cost: u128) -> Waste {
    Waste { tokens: Some(tokens), cost: Some(cost) }
}

fn warm() -> Story {
    Story::new("s").billed(WARM)
}

#[test]
fn a_cache_rebuild_names_its_cause() {
    let cause = |story: Story| evidence(story.billed(COLD).found(CacheRebuild))["cause"].clone();
    assert_eq!(cause(warm().wait(6 * MINUTE)), "idle");
    assert_eq!(cause(warm().model("other")), "model_switch");
    assert_eq!(cause(warm()), "prefix_changed");
    let kept_an_hour = || Story::new("s").billed([0, 50_000, 0, 1_000, 100]);
    assert_eq!(cause(kept_an_hour().wait(59 * MINUTE)), "prefix_changed");
    assert_eq!(cause(kept_an_hour().wait(61 * MINUTE)), "idle");
}

#[test]
fn a_cache_rebuild_is_not_the_first_request_a_compaction_or_a_model_that_never_caches() {
    assert_eq!(Story::new("s").billed(COLD).count(CacheRebuild), 0);
    assert_eq!(warm().subagent("scout").billed(COLD).count(CacheRebuild), 0);
    assert_eq!(warm().compact().billed(COLD).count(CacheRebuild), 0);
    assert_eq!(warm().wait(20 * MINUTE).billed([0, 51_000, 60_000, 0, 100]).count(CacheRebuild), 0);
    assert_eq!(
        Story::new("s")
            .billed([50_000, 0, 0, 0, 9])
            .billed([51_000, 0, 0, 0, 9])
            .count(CacheRebuild),
        0
    );
}

#[test]
fn a_cache_rebuild_wastes_only_what_it_cost_beyond_a_read() {
    assert_eq!(
        warm().billed(COLD).found(CacheRebuild)[0].waste,
        waste(51_000, 51_000 * (125 - 10))
    );
    let without_writes =
        Story::new("s").billed([1_000, 50_000, 0, 0, 9]).billed([52_000, 0, 0, 0, 9]);
    assert_eq!(without_writes.found(CacheRebuild)[0].waste, waste(51_000, 51_000 * (100 - 10)));
}

#[test]
fn bloat_is_costed_over_the_requests_that_carry_it_until_a_compaction() {
    let large = || Story::of([shell("git log").showing(48_000, "")]);
    let (first, later) = ([0, 51_000, 12_000, 0, 100], [0, 63_000, 100, 0, 100]);
    let found =
        large().billed(first).billed(later).billed(later).compact().billed(later).found(Bloat);
    // All but 8,000 bytes, at 4 a token: written once and read twice.
    assert_eq!(found[0].waste, waste(3 * 10_000, 10_000 * (125 + 2 * 10)));
    assert_eq!(evidence(found)["carried_by_requests"], 3);
    assert_eq!(large().count(Bloat), 0);
    let file_of =
        |bytes| Story::of([read("a.rs", 1, 900).showing(bytes, "")]).billed(first).count(Bloat);
    assert_eq!((file_of(39_999), file_of(40_000)), (0, 1));
    assert_eq!(
        Story::of([shell("git log").showing(9_000, "")]).billed(first).billed(later).count(Bloat),
        0
    );
}

#[test]
fn a_needless_response_wastes_its_context_and_output_and_a_page_only_its_context() {
    let top = || read("a.rs", 1, 80);
    assert_eq!(
        Story::of([top(), top()]).found(Repeat)[0].waste,
        waste(50_100, 50_000 * 10 + 100 * 500)
    );
    assert_eq!(
        Story::of([top(), read("a.rs", 81, 99)]).found(Paging)[0].waste,
        waste(50_000, 50_000 * 10)
    );
    assert_eq!(
        Story::of([top()]).respond([top(), shell("make")]).found(Repeat)[0].waste,
        waste(0, 0)
    );
}

#[test]
fn what_cannot_be_priced_is_null() {
    let unpriced = Story::new("s").model("other").each([read("a.rs", 1, 80), read("a.rs", 81, 99)]);
    assert_eq!(unpriced.found(Paging)[0].waste, Waste { tokens: Some(50_000), cost: None });
    let slow = Story::of([1, 1, 60].map(|seconds| shell("make").taking(seconds)));
    assert_eq!(slow.found(Wait)[0].waste, Waste { tokens: None, cost: None });
}

fn any_act() -> impl Strategy<Value = Act> {
    let act = prop_oneof![
        (1..3_u32).prop_map(|page| read("a.rs", page * 100, page * 100 + 99)),
        Just(search("config")),
        (0..2).prop_map(|flag| shell(&format!("make| all -{flag}")).failing("no such rule")),
    ];
    (act, prop_oneof![Just(400), 0..900_000_u64])
        .prop_map(|(act, bytes)| act.showing(bytes, "same"))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_session_never_wastes_more_than_it_was_billed(
        responses in prop::collection::vec((any_act(), prop::array::uniform5(prop_oneof![Just(0), 1..30_000_u64])), 1..30),
    ) {
        let billed: u64 = responses.iter().flat_map(|(_, tokens)| tokens).sum();
        let story = responses.into_iter().fold(Story::new("s"), |mut story, (act, tokens)| {
            story.tokens = tokens;
            story.respond([act])
        });
        let cost = story.cost();
        let wastes: Vec<_> = Store::of([story]).all().iter().map(|signature| signature.waste).collect();
        prop_assert!(wastes.iter().flat_map(|waste| waste.tokens).sum::<u64>() <= billed);
        prop_assert!(wastes.iter().flat_map(|waste| waste.cost).sum::<u128>() <= cost);
    }
}
