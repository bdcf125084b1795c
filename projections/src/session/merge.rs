//! Deals a family's merged requests, actions and other facts out to its sessions and their contexts.

use std::collections::BTreeMap;

use ratchet_events::codec;
use ratchet_events::fact::{Billing, Body};

use super::attribution::Roots;
use super::credit::Claims;
use super::{Bill, Claim, Context, Moment, Passage, Request, Session, actions, requests};
use crate::Result;

type Contexts<'a> = BTreeMap<Option<&'a str>, Context<'a>>;

pub(super) fn sessions<'a>(passage: &'a Passage) -> Result<Vec<Session<'a>>> {
    let (family, members) = (passage.family, &*passage.members);
    let (claims, prices) = (passage.claims(), family.prices()?);
    let bills = requests::bills(&claims);
    let mut dealt: Vec<Contexts> = members.iter().map(|_| Contexts::new()).collect();
    for (claim, actions) in deal(actions::actions(&claims, &bills), |action| action.claim) {
        context_of(&mut dealt, &claim).actions = actions;
    }
    for (claim, bills) in deal(bills, |bill| bill.credited) {
        let request = |bill: Bill<'a>| {
            let price = prices.get(bill.usage_key());
            Request { bill, billing: None, project: None, price }
        };
        context_of(&mut dealt, &claim).requests = bills.into_iter().map(request).collect();
    }
    for (claim, marks) in deal(marks(&claims), |mark| *mark) {
        context_of(&mut dealt, &claim).marks = marks;
    }

    let mut sessions = Vec::new();
    for (index, ((key, member), contexts)) in members.iter().zip(dealt).enumerate() {
        if contexts.is_empty() {
            continue;
        }
        let heading = &claims.frame.headings[index];
        let cwd = heading.cwd.as_deref();
        let roots = Roots::new(&family.loader.places, family.loader.views, cwd)?;
        let mut contexts: Vec<_> = contexts.into_values().collect();
        for context in &mut contexts {
            settle_billing(context, claims.frame.billing(index, context.agent));
            context.actions.iter_mut().try_for_each(|action| roots.attribute(action))?;
            for request in &mut context.requests {
                request.project = roots.of_cwd(request.bill.credited.scope.cwd.as_deref())?;
            }
        }
        sessions.push(Session {
            key: *key,
            harness: &member.harness,
            id: &member.id,
            cwd,
            project: roots.home,
            stand_in_root: roots.stands_in,
            title: heading.title.as_deref(),
            pull_requests: &heading.pull_requests,
            is_whole: passage.chapter.is_none(),
            contexts,
        });
    }
    Ok(sessions)
}

/// The items of each context, in their order, with a claim from it. The largest context keeps the
/// list that they came in, so a long session is never held twice.
fn deal<'a, T>(mut items: Vec<T>, claim: impl Fn(&T) -> Claim<'a>) -> Vec<(Claim<'a>, Vec<T>)> {
    let place = |item: &T| (claim(item).member, claim(item).agent);
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    items.iter().for_each(|item| *counts.entry(place(item)).or_default() += 1);
    let Some((&largest, _)) = counts.iter().max_by_key(|(_, count)| **count) else {
        return Vec::new();
    };
    let mut hands: BTreeMap<_, Vec<T>> = BTreeMap::new();
    for item in items.extract_if(.., |item| place(item) != largest) {
        hands
            .entry(place(&item))
            .or_insert_with_key(|it| Vec::with_capacity(counts[it]))
            .push(item);
    }
    hands.into_values().chain([items]).map(|hand| (claim(&hand[0]), hand)).collect()
}

fn context_of<'d, 'a>(dealt: &'d mut [Contexts<'a>], claim: &Claim<'a>) -> &'d mut Context<'a> {
    dealt[claim.member]
        .entry(claim.agent)
        .or_insert_with(|| Context { agent: claim.agent, ..Context::default() })
}

/// Facts without a natural key are the same when they say the same thing at the same time.
fn marks<'a>(claims: &Claims<'a>) -> Vec<Claim<'a>> {
    // A record that is written first with its text, and again with its calls, ended no turn.
    let calling: foldhash::HashSet<_> = (claims.all.iter())
        .filter_map(|claim| match &claim.fact.body {
            Body::Call(call) => Some((call.step, claim.fact.at)),
            _ => None,
        })
        .collect();
    let copies = claims.keyed(|claim| match &claim.fact.body {
        Body::TurnEnded { key, interrupted: false } if calling.contains(&(*key, claim.fact.at)) => {
            None
        }
        Body::Opened | Body::Sent(_) | Body::Summed(_) | Body::Title { .. } => None,
        Body::Request(_) | Body::Call(_) | Body::Started(_) | Body::Result(_) => None,
        Body::Prompt(prompt) => Some((prompt.key, 0)),
        Body::Reply { key, .. } => Some((*key, 1)),
        Body::TurnEnded { key, .. } => Some((*key, 2)),
        Body::Compaction { key } => Some((*key, 3)),
        Body::Skill { key, .. } => Some((*key, 4)),
        body => Some((codec::digest(&(claim.member, claim.agent, claim.fact.at, body)), 5)),
    });
    let mut marks = Vec::with_capacity(copies.len());
    // One record may give several kinds of fact under its one id.
    for same_key in copies.chunk_by(|a, b| a.0 == b.0) {
        for kind in (0..=5).filter(|kind| same_key.iter().any(|copy| copy.1 == *kind)) {
            let copies = same_key.iter().filter(|copy| copy.1 == kind).map(|copy| copy.2);
            marks.push((kind, same_key[0].0, claims.original(copies, None)));
        }
    }
    marks.sort_unstable_by_key(|&(kind, key, mark)| (mark.moment(), kind, key));
    marks.into_iter().map(|(.., mark)| mark).collect()
}

/// A plan is learnt from a response, so it holds from the request before it. The first one learnt
/// holds from the start.
fn settle_billing(context: &mut Context, changes: impl Iterator<Item = (Moment, Billing)>) {
    let mut changes = changes.peekable();
    let mut billing = changes.peek().map(|&(_, first)| first);
    // Changes beyond this are those of later chapters.
    let last_mark = context.marks.last().map(Claim::moment);
    for index in 0..context.requests.len() {
        let [own, next] = [index, index + 1].map(|it| Some(context.requests.get(it)?.bill.moment));
        let holds = |&(moment, _): &(Moment, Billing)| match next {
            Some(next) => moment < next,
            None => Some(moment) <= own.max(last_mark),
        };
        while let Some((_, changed)) = changes.next_if(holds) {
            billing = Some(changed);
        }
        context.requests[index].billing = billing;
    }
}
