//! The little that cutting a family needs to know about one reading.

use std::collections::BTreeMap;

use ratchet_events::capture::Normalized;
use ratchet_events::fact::{Body, Fact, Facts};
use ratchet_events::time::Millis;
use ratchet_events::{Key, Position, Snapshot, codec};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::measure::Span;
use crate::session::Moment;
use crate::session::credit::Undated;
use crate::session::reading::Reading;
use crate::text::Excerpt;

#[derive(Serialize, Deserialize)]
pub(super) struct Sketch {
    pub harness: String,
    /// Every scope, and the facts that a frame needs.
    pub landmarks: Facts,
    pub shares: Vec<Share>,
}

/// The reading's facts in one scope and stretch, which have one home.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Share {
    pub scope: u32,
    pub stretch: Option<u64>,
    pub span: Span,
    /// What they merge on, each with any key that it must stay with.
    pub keys: Vec<(Key, Option<Key>)>,
    /// Each [`Body::link`] with its earliest time.
    pub links: Vec<(Key, Option<Millis>)>,
}

/// The key that a fact merges on, and those that the merge joins it to. `None` if only the frame
/// needs the fact.
pub(super) fn keys(fact: &Fact, context: Key) -> Option<(Key, [Option<Key>; 2])> {
    let alone = |key| Some((key, [None; 2]));
    match &fact.body {
        Body::Opened | Body::Title { .. } | Body::Summed(_) => None,
        Body::Request(request) => Some((request.key, [request.step, request.sent_as])),
        Body::Call(call) => Some((call.key, [Some(call.step), None])),
        Body::Result(result) => alone(result.call),
        Body::Sent(key) | Body::Started(key) => alone(*key),
        body => alone(body.key().unwrap_or_else(|| codec::digest(&(context, fact.at, body)))),
    }
}

/// The fact, with its secrets masked, if a frame needs it wherever it stands.
fn landmark(fact: &Fact) -> Option<Fact> {
    let masked = |text: &str| Excerpt::new(text, usize::MAX).to_string();
    let body = match &fact.body {
        Body::Title { rank, text } => Body::Title { rank: *rank, text: masked(text) },
        Body::PullRequest { url } => Body::PullRequest { url: masked(url) },
        Body::Opened | Body::Billing(_) | Body::Summed(_) => fact.body.clone(),
        _ => return None,
    };
    Some(Fact { body, ..*fact })
}

impl Sketch {
    pub fn all_at(log: &Snapshot, position: Position, lines: u64) -> Result<Vec<Self>> {
        let readings = Reading::at(log, position, Normalized::facts)?;
        Ok(readings.into_iter().map(|reading| Self::of(reading, lines)).collect())
    }

    fn of(Reading { harness, capture, facts }: Reading, lines: u64) -> Self {
        let mut shares: BTreeMap<_, Share> = BTreeMap::new();
        let mut firsts: Vec<Option<&Fact>> = vec![None; facts.scopes.len()];
        let contexts = super::contexts(&harness, &facts);
        let order = |fact: &&Fact| Undated::last(Moment::of(fact));
        for fact in &facts.facts {
            let (scope, stretch) = (fact.scope, super::stretch(fact, capture.is_some(), lines));
            shares
                .entry((scope, stretch))
                .or_insert(Share { scope, stretch, ..Share::default() })
                .add(fact, contexts[scope as usize]);
            let first = &mut firsts[scope as usize];
            *first = first.take().into_iter().chain([fact]).min_by_key(order);
        }
        // Of a scope's first fact only the time counts, so one without words stands in.
        let firsts =
            firsts.into_iter().flatten().map(|it| Fact { body: Body::ContextDropped, ..*it });
        let landmarks = facts.facts.iter().filter_map(landmark).chain(firsts).collect();
        let shares = shares.into_values().map(Share::without_repeats).collect();
        Self { harness, landmarks: Facts { scopes: facts.scopes, facts: landmarks }, shares }
    }
}

impl Share {
    fn add(&mut self, fact: &Fact, context: Key) {
        self.span.include(fact.at);
        self.links.extend(fact.body.link().map(|link| (link, fact.at)));
        if let Some((key, ties)) = keys(fact, context) {
            let ties = ties.into_iter().flatten().filter(|tie| *tie != key);
            self.keys.extend(ties.map(|tie| (key, Some(tie))).chain([(key, None)]));
        }
    }

    fn without_repeats(mut self) -> Self {
        self.keys.sort_unstable_by_key(|&(key, tie)| (key, tie.is_none(), tie));
        self.keys.dedup_by(|later, kept| later == kept || *later == (kept.0, None));
        self.links.sort_unstable_by_key(|&(key, at)| (key, at.is_none(), at));
        self.links.dedup_by_key(|(key, _)| *key);
        self
    }
}
