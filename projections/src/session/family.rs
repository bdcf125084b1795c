//! Sessions that must be merged together, ready to be unpacked a chapter at a time.

use std::sync::OnceLock;

use ratchet_events::time::Millis;
use ratchet_events::{Key, Position};

use super::chapters::{self, Chapter, Division};
use super::members::Members;
use super::{Loader, Passage, Prices};
use crate::{Result, parallel};

/// A session with every fork, resume and parent that shares a fact with it; usually just the one.
pub struct Family<'a> {
    pub(super) loader: &'a Loader<'a>,
    pub(super) members: Members,
    contents: Contents,
    price_events: Vec<Position>,
    prices: OnceLock<Prices>,
}

pub(super) enum Contents {
    Whole(Chapter),
    Divided(Box<Division>),
}

impl<'a> Family<'a> {
    pub(super) fn new(
        loader: &'a Loader,
        members: Members,
        contents: Contents,
        price_events: Vec<Position>,
    ) -> Self {
        Self { loader, members, contents, price_events, prices: OnceLock::new() }
    }

    pub fn members(&self) -> impl Iterator<Item = Key> {
        self.members.iter().map(|(key, _)| *key)
    }

    /// Just one, unless the family is long.
    pub fn chapters(&self) -> &[Chapter] {
        match &self.contents {
            Contents::Whole(all) => std::slice::from_ref(all),
            Contents::Divided(division) => &division.chapters,
        }
    }

    /// Runs `work` on each wanted chapter, a few at a time. `consume` gets them in order.
    pub fn each_chapter<T: Send, E: From<crate::Error> + Send>(
        &self,
        wanted: impl Fn(&Chapter) -> bool,
        work: impl Fn(&Passage) -> Result<T, E> + Sync,
        mut consume: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let chapters: Vec<_> = self.chapters().iter().filter(|it| wanted(it)).collect();
        let batches = chapters.chunks(parallel::workers());
        batches.flat_map(|batch| self.at_once(batch, &work)).try_for_each(|result| consume(result?))
    }

    /// [`Family::each_chapter`] for results that are small enough to hold.
    pub fn map_chapters<T: Send>(
        &self,
        wanted: impl Fn(&Chapter) -> bool,
        work: impl Fn(&Passage) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let chapters: Vec<_> = self.chapters().iter().filter(|it| wanted(it)).collect();
        self.at_once(&chapters, work).into_iter().collect()
    }

    fn at_once<T: Send, E: From<crate::Error> + Send>(
        &self,
        chapters: &[&Chapter],
        work: impl Fn(&Passage) -> Result<T, E> + Sync,
    ) -> Vec<Result<T, E>> {
        parallel::in_order(chapters, |&chapter| work(&Passage::of(self, &[chapter])?))
    }

    /// At least all that happened from `from` on, and how each main conversation ends.
    pub fn since(&self, from: Millis) -> Result<Passage<'_>> {
        Passage::of(self, &chapters::since(self.chapters(), from))
    }

    pub fn prices(&self) -> Result<&Prices> {
        if let Some(prices) = self.prices.get() {
            return Ok(prices);
        }
        let prices = Prices::load(self.loader.log, &self.price_events)?;
        Ok(self.prices.get_or_init(|| prices))
    }

    pub(super) fn division(&self) -> Option<&Division> {
        match &self.contents {
            Contents::Whole(_) => None,
            Contents::Divided(division) => Some(division),
        }
    }
}
