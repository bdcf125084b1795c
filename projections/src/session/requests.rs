//! Merges the claims about each response into the requests that were really billed.

use ratchet_events::fact::{self, Body, Usage};
use ratchet_events::{Key, codec};

use super::credit::{Claims, earliest};
use super::{Claim, Merged, Moment};

/// A request before it is attributed and priced.
pub struct Bill<'a> {
    pub key: Key,
    /// The claim whose usage won.
    pub stated: &'a fact::Request,
    pub usage: Merged<'a, Usage>,
    /// That of its earliest claim.
    pub moment: Moment,
    /// It was billed inside another request, or made beside the conversation.
    pub aside: bool,
    pub winner: Claim<'a>,
    /// The claim that says whose request it is.
    pub credited: Claim<'a>,
    /// Every claim, the winner included.
    pub copies: Vec<Claim<'a>>,
}

impl Bill<'_> {
    /// Changes whenever anything does that the price depends on.
    pub fn usage_key(&self) -> Key {
        codec::digest(&(self.key, self.moment.at, &*self.usage))
    }

    /// It extends the main agent's conversation.
    pub fn is_main(&self) -> bool {
        !self.aside && self.credited.agent.is_none()
    }

    /// The step whose calls this response made.
    pub fn step(&self) -> Option<Key> {
        self.stated.step.filter(|_| !self.aside)
    }
}

type Stated<'a> = (Key, &'a fact::Request, Claim<'a>);

/// In the order of events.
pub(super) fn bills<'a>(claims: &Claims<'a>) -> Vec<Bill<'a>> {
    let mut stated = claims.keyed(|claim| match &claim.fact.body {
        Body::Request(request) => Some((request.key, request)),
        _ => None,
    });
    let summed = &claims.frame.summed;
    let mut bills = Vec::with_capacity(stated.chunk_by(|a, b| a.0 == b.0).count());
    for group in stated.chunk_by_mut(|a, b| a.0 == b.0) {
        if group.iter().filter_map(|(_, it, _)| it.part_of).any(|whole| summed.contains(&whole)) {
            continue;
        }
        let key = group[0].0;
        let mut variants = group.iter().filter_map(|(_, request, _)| request.variant);
        if variants.next().is_some_and(|first| variants.any(|variant| variant != first)) {
            group.sort_unstable_by_key(|(_, request, _)| request.variant);
            for reused in group.chunk_by(|a, b| a.1.variant == b.1.variant) {
                if let Some(variant) = reused[0].1.variant {
                    settle(
                        claims,
                        Key::of_parts(&[key.as_bytes(), variant.as_bytes()]),
                        reused,
                        &mut bills,
                    );
                }
            }
        } else {
            settle(claims, key, group, &mut bills);
        }
    }
    bills.sort_unstable_by_key(|bill| (bill.moment, bill.aside, bill.key));
    add_search_fees(claims, &mut bills);
    bills
}

/// Early claims hold a placeholder and copies may be zeroed, so the largest wins, whole.
fn settle<'a>(claims: &Claims<'a>, key: Key, group: &[Stated<'a>], bills: &mut Vec<Bill<'a>>) {
    let copies: Vec<_> = group.iter().map(|&(.., claim)| claim).collect();
    let credited = claims.original(copies.iter().copied(), None);
    let size = |&&(_, request, claim): &&Stated<'a>| {
        let detail = (
            request.side_requests.len(),
            request.complete,
            &request.usage,
            &request.side_requests,
            request.step,
        );
        (
            request.usage.tokens.total(),
            detail,
            claim.member == credited.member,
            std::cmp::Reverse(claim.moment()),
        )
    };
    let &(_, stated, winner) = group.iter().max_by_key(size).expect("a key has at least one claim");
    if stated.usage.tokens.total() == Some(0) {
        return;
    }
    let moment = earliest(copies.iter().copied());
    for (index, side) in
        stated.side_requests.iter().enumerate().filter(|(_, side)| side.tokens.total() != Some(0))
    {
        let key = Key::of_parts(&[key.as_bytes(), &(index as u64).to_le_bytes()]);
        let usage = Merged::Amended(Box::new(Usage {
            regional: stated.usage.regional,
            ..Usage::new(side.model.clone(), side.tokens)
        }));
        bills.push(Bill {
            key,
            stated,
            usage,
            moment,
            aside: true,
            winner,
            credited,
            copies: copies.clone(),
        });
    }
    bills.push(Bill {
        key,
        stated,
        usage: Merged::AsStated(&stated.usage),
        moment,
        aside: stated.aside,
        winner,
        credited,
        copies,
    });
}

/// A search that ran in an unlogged side request is charged, once, to the latest response before its result.
fn add_search_fees<'a>(claims: &Claims<'a>, bills: &mut [Bill<'a>]) {
    let searches = claims.keyed(|claim| match &claim.fact.body {
        Body::Result(result) if result.web_searches > 0 => Some((result.call, result.web_searches)),
        _ => None,
    });
    for results in searches.chunk_by(|a, b| a.0 == b.0) {
        let result = claims.original(results.iter().map(|&(.., claim)| claim), None);
        let beside = |bill: &Bill| {
            !bill.aside
                && (bill.credited.member, bill.credited.agent) == (result.member, result.agent)
        };
        let earlier = &bills[..bills.partition_point(|bill| bill.moment <= result.moment())];
        let payer = earlier.iter().rposition(beside).or_else(|| bills.iter().position(beside));
        if let Some((payer, count)) = payer.zip(results.iter().map(|&(_, count, _)| count).max()) {
            let usage = bills[payer].usage.amend();
            usage.web_searches = usage.web_searches.saturating_add(count);
        }
    }
}
