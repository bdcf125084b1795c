//! Decides which session a fact belongs to when several hold a copy of it.

use foldhash::{HashMap, HashSet};
use ratchet_events::Key;
use ratchet_events::fact::Body;
use ratchet_events::time::Millis;

use super::{Claim, Moment};

/// Every claim of a family, and what is known about which of its sessions came first.
pub(super) struct Claims<'a> {
    pub all: Vec<Claim<'a>>,
    /// By member; the lowest is the original.
    seniority: Vec<(Millis, Option<Millis>)>,
    sent: HashSet<(usize, Key)>,
}

impl<'a> Claims<'a> {
    /// `ids` are the members' ids, in their order.
    pub fn new(mut all: Vec<Claim<'a>>, ids: Vec<&'a str>) -> Self {
        if ids.len() == 1 {
            return Self { all, seniority: vec![(0, None)], sent: HashSet::default() };
        }
        adopt_subagents(&mut all, &ids);
        let sent = all.iter().filter_map(|claim| match claim.fact.body {
            Body::Sent(request) => Some((claim.member, request)),
            _ => None,
        });
        Self { sent: sent.collect(), seniority: seniority(&all, ids.len()), all }
    }

    /// The claims that `select` picks, gathered by the key that it gives them.
    pub fn keyed<T>(
        &self,
        select: impl Fn(&Claim<'a>) -> Option<(Key, T)>,
    ) -> Vec<(Key, T, Claim<'a>)> {
        let mut picked: Vec<_> = self
            .all
            .iter()
            .filter_map(|claim| select(claim).map(|(key, value)| (key, value, *claim)))
            .collect();
        picked.sort_unstable_by_key(|(key, ..)| *key);
        picked
    }

    /// Of the copies of one fact, the original. `favoured` is a member that is known to own it.
    pub fn original(
        &self,
        copies: impl IntoIterator<Item = Claim<'a>>,
        favoured: Option<usize>,
    ) -> Claim<'a> {
        let rank = |claim: &Claim<'a>| {
            let sent_it = match &claim.fact.body {
                Body::Request(request) => {
                    request.sent_as.is_some_and(|sent| self.sent.contains(&(claim.member, sent)))
                }
                _ => favoured == Some(claim.member),
            };
            let place =
                (claim.agent, Undated::last(claim.moment()), &claim.scope.cwd, &claim.scope.branch);
            (!sent_it, claim.fact.copied, self.seniority[claim.member], claim.member, place)
        };
        copies.into_iter().min_by_key(rank).expect("a key has at least one claim")
    }
}

/// Orders a moment without a time after those with one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Undated(bool, Moment);

impl Undated {
    pub fn last(moment: Moment) -> Self {
        Self(moment.at.is_none(), moment)
    }
}

pub(super) fn earliest<'a>(copies: impl IntoIterator<Item = Claim<'a>>) -> Moment {
    copies
        .into_iter()
        .map(|claim| Undated::last(claim.moment()))
        .min()
        .expect("a key has at least one claim")
        .1
}

/// A fork opens with its original's records, times included. Of two that open alike, the original
/// is taken to be the one that stopped, or went on first: unlike a file's age, the bytes say that.
fn seniority(claims: &[Claim], members: usize) -> Vec<(Millis, Option<Millis>)> {
    let mut holders: HashMap<Key, Option<usize>> = HashMap::default();
    for claim in claims {
        if let Some(key) = claim.fact.body.link() {
            let holder = holders.entry(key).or_insert(Some(claim.member));
            *holder = holder.filter(|&member| member == claim.member);
        }
    }
    let mut seniority = vec![(Millis::MAX, None); members];
    for claim in claims {
        let (Some(at), (opened, went_on)) = (claim.fact.at, &mut seniority[claim.member]) else {
            continue;
        };
        if matches!(claim.fact.body, Body::Opened) && claim.agent.is_none() {
            *opened = at.min(*opened);
        } else if claim.fact.body.link().is_some_and(|key| holders[&key].is_some()) {
            *went_on = Some(went_on.map_or(at, |earlier: Millis| earlier.min(at)));
        }
    }
    seniority
}

/// A subagent's own subagent may know only its parent. Its work joins the session at the top.
fn adopt_subagents<'a>(claims: &mut [Claim<'a>], ids: &[&'a str]) {
    let mut parents: HashMap<&str, usize> = HashMap::default();
    for claim in claims.iter() {
        if let Some(agent) = claim.agent.filter(|agent| *agent != ids[claim.member]) {
            let parent = parents.entry(agent).or_insert(claim.member);
            *parent = claim.member.min(*parent);
        }
    }
    let top = |member: usize| {
        let line = std::iter::successors(Some(member), |&member| parents.get(ids[member]).copied());
        // A cycle has no top, and is left as it is.
        line.take(ids.len() + 1)
            .enumerate()
            .last()
            .filter(|(steps, _)| *steps < ids.len())
            .map_or(member, |(_, top)| top)
    };
    let tops: Vec<_> = (0..ids.len()).map(top).collect();
    for claim in claims.iter_mut().filter(|claim| tops[claim.member] != claim.member) {
        claim.agent = claim.agent.or(Some(ids[claim.member]));
        claim.member = tops[claim.member];
    }
}
