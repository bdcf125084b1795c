//! What merging any chapter of a family must know about the whole of it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use ratchet_events::fact::{Billing, Body};
use ratchet_events::time::Millis;
use ratchet_events::{Key, codec};
use serde::{Deserialize, Serialize};

use super::credit::Undated;
use super::members::Members;
use super::{Claim, Moment, PullRequest};

/// The lists are by member.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Frame {
    /// The session that each one's work counts for: itself, unless it is a subagent.
    tops: Vec<usize>,
    /// Of two that hold a copy of one fact, the lower is the original.
    pub ranks: Vec<usize>,
    /// See [`Body::Summed`].
    pub summed: BTreeSet<Key>,
    pub headings: Vec<Heading>,
    /// By member and the digest of the agent.
    billing: BTreeMap<(usize, Option<Key>), Plans>,
}

/// When each way of paying was learnt.
type Plans = BTreeSet<(Moment, Billing)>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Heading {
    /// Where it began.
    pub cwd: Option<String>,
    pub title: Option<String>,
    /// In the order of events.
    pub pull_requests: Vec<PullRequest>,
}

/// A member's claim to a request or a prompt, by [`Body::link`], and its time.
pub(super) type Link = (usize, Key, Option<Millis>);

impl Frame {
    /// Of the claims, those that `sketch::landmark` picks and each scope's first will do.
    pub fn of<'a>(
        members: &'a Members,
        claims: impl Iterator<Item = Claim<'a>> + Clone,
        links: impl Iterator<Item = Link> + Clone,
    ) -> Self {
        let mut frame = Self {
            tops: if members.len() > 1 { tops(claims.clone(), members) } else { vec![0] },
            ranks: vec![0],
            summed: BTreeSet::new(),
            headings: vec![Heading::default(); members.len()],
            billing: BTreeMap::new(),
        };
        let mut openings = vec![Opening::default(); members.len()];
        for claim in claims {
            let claim = frame.adopted(claim, members);
            openings[claim.member].note(&claim);
            frame.note(&claim);
        }
        for (heading, opening) in frame.headings.iter_mut().zip(&openings) {
            heading.cwd = opening.first.map(|(.., cwd)| cwd.to_owned());
            heading.title = opening.title.map(|(.., text)| text.to_owned());
            heading.pull_requests.sort_unstable();
            heading.pull_requests.dedup();
        }
        if members.len() > 1 {
            let links = links.map(|(member, key, at)| (frame.tops[member], key, at));
            frame.ranks = ranks(&openings, links);
        }
        frame
    }

    fn note(&mut self, claim: &Claim) {
        match &claim.fact.body {
            Body::Summed(whole) => _ = self.summed.insert(*whole),
            Body::Billing(billing) => {
                let changes = self.billing.entry((claim.member, claim.agent.map(Key::of)));
                changes.or_default().insert((claim.moment(), *billing));
            }
            Body::PullRequest { url } => {
                let (moment, branch) = (claim.moment(), claim.scope.branch.clone());
                let linked = PullRequest { moment, url: url.clone(), branch };
                self.headings[claim.member].pull_requests.push(linked);
            }
            _ => {}
        }
    }

    /// The claim as that of the session at the top, if its own is a subagent of another.
    pub fn adopted<'a>(&self, claim: Claim<'a>, members: &'a Members) -> Claim<'a> {
        let (member, agent) = self.context(claim.member, claim.agent, members);
        Claim { member, agent, ..claim }
    }

    pub fn context<'a>(
        &self,
        member: usize,
        agent: Option<&'a str>,
        members: &'a Members,
    ) -> (usize, Option<&'a str>) {
        match self.tops[member] {
            top if top == member => (member, agent),
            top => (top, agent.or(Some(&members[member].1.id))),
        }
    }

    /// How a context was paid for, in the order of events.
    pub fn billing(
        &self,
        member: usize,
        agent: Option<&str>,
    ) -> impl Iterator<Item = (Moment, Billing)> {
        self.billing.get(&(member, agent.map(Key::of))).into_iter().flatten().copied()
    }

    /// Of all but the billing, which concerns one context alone.
    pub fn digest(&self) -> Key {
        codec::digest(&(&self.tops, &self.ranks, &self.summed, &self.headings))
    }
}

/// The best that is known so far about how a member began and what it is called.
#[derive(Clone, Default)]
struct Opening<'a> {
    at: Option<Millis>,
    /// The main agent's goes before any subagent's.
    first: Option<(bool, Undated, &'a str)>,
    title: Option<(u8, u64, &'a str)>,
}

impl<'a> Opening<'a> {
    fn note(&mut self, claim: &Claim<'a>) {
        if let Some(cwd) = claim.scope.cwd.as_deref() {
            let candidate = (claim.agent.is_some(), Undated::last(claim.moment()), cwd);
            self.first = Some(self.first.map_or(candidate, |first| first.min(candidate)));
        }
        match &claim.fact.body {
            Body::Opened if claim.agent.is_none() => {
                self.at = self.at.into_iter().chain(claim.fact.at).min();
            }
            Body::Title { rank, text } => {
                self.title = self.title.max(Some((*rank, claim.fact.line, text)));
            }
            _ => {}
        }
    }
}

/// A fork opens with its original's records, times included. Of two that open alike, the original
/// is taken to be the one that stopped, or went on first: unlike a file's age, the bytes say that.
fn ranks(openings: &[Opening], links: impl Iterator<Item = Link> + Clone) -> Vec<usize> {
    let mut holders: HashMap<Key, Option<usize>> = HashMap::default();
    for (member, key, _) in links.clone() {
        let holder = holders.entry(key).or_insert(Some(member));
        *holder = holder.filter(|&holder| holder == member);
    }
    let mut went_on: Vec<Option<Millis>> = vec![None; openings.len()];
    for (member, _, at) in links.filter(|(_, key, _)| holders[key].is_some()) {
        went_on[member] = went_on[member].into_iter().chain(at).min();
    }
    let mut by_age: Vec<_> = (0..openings.len()).collect();
    by_age.sort_by_key(|&member| (openings[member].at.unwrap_or(Millis::MAX), went_on[member]));
    let mut ranks = vec![0; openings.len()];
    by_age.into_iter().enumerate().for_each(|(rank, member)| ranks[member] = rank);
    ranks
}

/// A subagent's own subagent may know only its parent. Its work joins the session at the top.
fn tops<'a>(claims: impl Iterator<Item = Claim<'a>>, members: &Members) -> Vec<usize> {
    let id = |member: usize| members[member].1.id.as_str();
    let mut parents: HashMap<&str, usize> = HashMap::default();
    for claim in claims {
        if let Some(agent) = claim.agent.filter(|agent| *agent != id(claim.member)) {
            let parent = parents.entry(agent).or_insert(claim.member);
            *parent = claim.member.min(*parent);
        }
    }
    let top = |member: usize| {
        let line = std::iter::successors(Some(member), |&member| parents.get(id(member)).copied());
        // A cycle has no top, and is left as it is.
        line.take(members.len() + 1)
            .enumerate()
            .last()
            .filter(|(steps, _)| *steps < members.len())
            .map_or(member, |(_, top)| top)
    };
    (0..members.len()).map(top).collect()
}
