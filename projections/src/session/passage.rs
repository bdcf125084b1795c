//! Some chapters of a family, unpacked and ready to merge.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use ratchet_events::Key;
use ratchet_events::fact::Facts;
use ratchet_events::time::Millis;

use super::credit::Claims;
use super::frame::Frame;
use super::members::Members;
use super::reading::Reading;
use super::{Bill, Chapter, Claim, Family, Session, merge, requests};
use crate::catalog::SessionId;
use crate::{Result, parallel};

/// More events than this are unpacked by several threads.
const MANY_EVENTS: usize = 32;

pub struct Passage<'a> {
    pub family: &'a Family<'a>,
    /// The [`Chapter::id`] of its first.
    pub chapter: Option<Key>,
    /// What it has after this time may be later than the start of the next chapter.
    pub followed_at: Option<Millis>,
    pub(super) members: Cow<'a, Members>,
    frame: Cow<'a, Frame>,
    readings: Vec<Reading>,
}

impl<'a> Passage<'a> {
    pub(super) fn of(family: &'a Family<'a>, chapters: &[&Chapter]) -> Result<Self> {
        let (loader, division) = (family.loader, family.division());
        let ids: HashSet<_> = chapters.iter().filter_map(|chapter| chapter.id).collect();
        let read = |positions: &&[u64]| {
            let mut readings = Vec::with_capacity(positions.len());
            for &position in *positions {
                for mut reading in Reading::at(loader.log, position, loader.unpack)? {
                    division.inspect(|division| division.confine(&mut reading, &ids));
                    readings.push(reading);
                }
            }
            Ok(readings)
        };
        let mut events = Vec::from_iter(chapters.iter().flat_map(|it| &it.events).copied());
        events.sort_unstable();
        events.dedup();
        let runs = parallel::in_order(&Vec::from_iter(events.chunks(MANY_EVENTS)), read);
        let readings =
            Vec::from_iter(runs.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten());
        let frame = match division {
            Some(division) => Cow::Borrowed(&division.frame),
            None => Cow::Owned(frame(&family.members, &readings)),
        };
        let chapter = chapters.first().and_then(|chapter| chapter.id);
        let (followed_at, members) =
            (chapters.last().and_then(|it| it.followed_at), Cow::Borrowed(&family.members));
        Ok(Self { family, chapter, followed_at, members, frame, readings })
    }

    /// Adds facts that the log lacks, with any session that they bring. Whose request is whose is
    /// then judged from this passage alone.
    pub(super) fn extend(&mut self, harness: &str, tail: Vec<Facts>) {
        for facts in tail {
            for scope in &facts.scopes {
                let id = SessionId { harness: harness.to_owned(), id: scope.session.clone() };
                self.members.to_mut().add(id);
            }
            self.readings.push(Reading::uncaptured(harness, facts));
        }
        self.frame = Cow::Owned(frame(&self.members, &self.readings));
    }

    /// The sessions that have anything of their own here.
    pub fn sessions(&self) -> Result<Vec<Session<'_>>> {
        merge::sessions(self)
    }

    /// `None` if it has nothing of its own here.
    pub fn session(&self, key: Key) -> Result<Option<Session<'_>>> {
        Ok(self.sessions()?.into_iter().find(|session| session.key == key))
    }

    /// Just the requests, each with its session: all that pricing needs.
    pub fn bills(&self) -> Vec<(&SessionId, Bill<'_>)> {
        let bills = requests::bills(&self.claims());
        bills.into_iter().map(|bill| (&self.members[bill.credited.member].1, bill)).collect()
    }

    /// The offsets, by generation, of the captures that speak of one of [`Passage::sessions`] or of
    /// the subagents that it adopted.
    pub fn captures(&self, session: &Session) -> BTreeMap<Key, BTreeSet<u64>> {
        let claims = session.marks().chain(session.actions().map(|action| &action.claim));
        let credited: HashSet<_> = claims.map(|claim| claim.generation).collect();
        let has_main = session.is_whole || session.contexts.iter().any(|it| it.agent.is_none());
        let mut captures: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for Reading { capture, facts, .. } in &self.readings {
            let own = || facts.scopes.iter().filter(|scope| scope.session == session.id);
            // A subagent's chapter does without the large transcript that only relays its lines.
            let only_relays = !has_main && own().any(|scope| scope.agent.is_none());
            let is_own = own().next().is_some() && !only_relays;
            if let Some((generation, offset)) = *capture
                && (is_own || credited.contains(&generation))
            {
                captures.entry(generation).or_default().insert(offset);
            }
        }
        captures
    }

    pub(super) fn claims(&self) -> Claims<'_> {
        let count = self.readings.iter().map(|reading| reading.facts.facts.len()).sum();
        let mut all = Vec::with_capacity(count);
        claims(&self.members, &self.readings)
            .for_each(|claim| all.push(self.frame.adopted(claim, &self.members)));
        Claims::new(all, &self.frame)
    }
}

fn claims<'a>(
    members: &'a Members,
    readings: &'a [Reading],
) -> impl Iterator<Item = Claim<'a>> + Clone {
    readings.iter().flat_map(|it| members.claims(&it.harness, it.generation(), &it.facts))
}

fn frame(members: &Members, readings: &[Reading]) -> Frame {
    let claims = claims(members, readings);
    let link = |claim: Claim| Some((claim.member, claim.fact.body.link()?, claim.fact.at));
    Frame::of(members, claims.clone(), claims.filter_map(link))
}
