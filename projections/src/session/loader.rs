//! Finds the events of sessions that must be merged together.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ratchet_events::capture::Normalized;
use ratchet_events::time::Millis;
use ratchet_events::{Key, Position, Snapshot};

use super::attribution::PlaceCache;
use super::chapters::{Chapter, Division, Scale};
use super::family::Contents;
use super::members::Members;
use super::reading::Unpack;
use super::{Family, Passage, Session};
use crate::catalog::{self, Entry};
use crate::{Result, Views, parallel};

/// Merges sessions from the log on demand.
pub struct Loader<'a> {
    pub(super) log: &'a Snapshot,
    pub(super) views: &'a Views,
    pub(super) places: PlaceCache,
    pub(super) unpack: Unpack,
    through: Position,
    scale: Scale,
}

impl<'a> Loader<'a> {
    pub fn new(log: &'a Snapshot, views: &'a Views) -> Self {
        let through = log.head().position;
        let (places, scale) = (PlaceCache::new(through), Scale::STANDARD);
        Self { log, views, places, unpack: Normalized::facts, through, scale }
    }

    /// As the log stood at that position.
    pub fn through(self, through: Position) -> Self {
        Self { through, places: PlaceCache::new(through), ..self }
    }

    /// For work that needs only [`Passage::bills`], which are far quicker to unpack.
    pub fn billing_only(self) -> Self {
        Self { unpack: Normalized::billing_facts, ..self }
    }

    /// The views remember how a family was cut, so each scale needs views of its own.
    pub fn at_scale(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// The one family of all these sessions and their kin.
    pub fn family(&self, sessions: &[Key]) -> Result<Family<'_>> {
        let families = catalog::families(self.views, sessions, self.through)?;
        self.load(&families.into_iter().flatten().collect())
    }

    /// Runs `work`, in parallel, on the family of each session.
    pub fn each_family<'l, T: Send>(
        &'l self,
        sessions: &[Key],
        work: impl Fn(Family<'l>) -> Result<T> + Sync,
        consume: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let families = catalog::families(self.views, sessions, self.through)?;
        parallel::map(families, |members| work(self.load(&members)?), consume)
    }

    /// Runs `work` on each of these sessions, and on a long one for each chapter that may touch
    /// `period`. `consume` gets the sessions in no order.
    pub fn each_session<T: Send>(
        &self,
        keys: &[Key],
        period: Option<&Range<Millis>>,
        work: impl Fn(&Session) -> T + Sync,
        mut consume: impl FnMut(T),
    ) -> Result<()> {
        let wanted: BTreeSet<_> = keys.iter().collect();
        let work = |passage: &Passage| {
            let sessions = passage.sessions()?;
            Ok(sessions.iter().filter(|it| wanted.contains(&it.key)).map(&work).collect())
        };
        let mut consume = |results: Vec<T>| {
            results.into_iter().for_each(&mut consume);
            Ok(())
        };
        // The results of a long one are not left to pile up, so the consumer sets its pace.
        let begin = |family| match Family::division(&family) {
            None => Ok((work(&family.since(Millis::MIN)?)?, None)),
            Some(_) => Ok((Vec::new(), Some(family))),
        };
        self.each_family(keys, begin, |(results, long)| match long {
            Some(family) => {
                let is_wanted = |it: &Chapter| period.is_none_or(|period| it.may_overlap(period));
                family.each_chapter(is_wanted, work, &mut consume)
            }
            None => consume(results),
        })
    }

    fn load(&self, keys: &BTreeSet<Key>) -> Result<Family<'_>> {
        let &Self { log, views, through, scale, .. } = self;
        let (mut members, mut in_force, mut size) = (Members::default(), BTreeMap::new(), 0);
        let (mut noted, mut priced) = (BTreeSet::new(), BTreeSet::new());
        for &key in keys {
            catalog::session_id(views, key)?.into_iter().for_each(|id| members.add(id));
            let entries = catalog::entries(views, key)?.into_iter();
            for (position, entry) in entries.filter(|(position, _)| *position <= through) {
                match entry {
                    Entry::Facts { generation, offset, new_links } => {
                        let latest = in_force.entry((generation, offset)).or_insert(position);
                        *latest = position.max(*latest);
                        size += u64::from(new_links);
                    }
                    Entry::Notes => _ = noted.insert(position),
                    Entry::Prices => _ = priced.insert(position),
                }
            }
        }
        let events: Vec<_> = in_force.into_values().chain(noted).collect();
        let contents = if size > scale.long {
            let division = Division::of((log, views), &members, (&events, through), scale.lines)?;
            Contents::Divided(Box::new(division))
        } else {
            Contents::Whole(Chapter::whole(events))
        };
        Ok(Family::new(self, members, contents, priced.into_iter().collect()))
    }
}
