//! Decides which session a fact belongs to when several hold a copy of it.

use foldhash::HashSet;
use ratchet_events::Key;
use ratchet_events::fact::Body;

use super::frame::Frame;
use super::{Claim, Moment};

/// The claims that are merged together.
pub(super) struct Claims<'a> {
    pub all: Vec<Claim<'a>>,
    pub frame: &'a Frame,
    sent: HashSet<(usize, Key)>,
}

impl<'a> Claims<'a> {
    pub fn new(all: Vec<Claim<'a>>, frame: &'a Frame) -> Self {
        let sent = all.iter().filter_map(|claim| match claim.fact.body {
            Body::Sent(request) => Some((claim.member, request)),
            _ => None,
        });
        let has_rivals = frame.ranks.len() > 1;
        Self { sent: if has_rivals { sent.collect() } else { HashSet::default() }, frame, all }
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
            (!sent_it, claim.fact.copied, self.frame.ranks[claim.member], place)
        };
        copies.into_iter().min_by_key(rank).expect("a key has at least one claim")
    }
}

/// Orders a moment without a time after those with one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
