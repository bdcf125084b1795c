//! Replaces the rows of the sessions, or chapters of them, that changed.

use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::{Key, Position, codec};
use serde::{Deserialize, Serialize};

use crate::session::{Chapter, Family, Loader, Passage};
use crate::session_table::row_key;
use crate::{Projection, Result, Rows, Table, Views, parallel};

/// By projection and session, then by [`Chapter::id`].
const PLACED: Table<(String, Key), Chapters> = Table::new("runner/derived");

type Chapters = BTreeMap<Option<Key>, Placed>;

/// What a projection made of one chapter for one session.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Placed {
    /// Each row's table and group.
    rows: Vec<(String, String)>,
    /// In a long family, the usages that had no price. The chapter is due when one of them gets it.
    unpriced: Vec<Key>,
}

/// One merge of some sessions, which several projections share.
pub(super) struct Pass<'a> {
    pub views: &'a Views,
    pub projections: &'a [&'static dyn Projection],
    /// Every projection has the rows of this position, or of a later one.
    pub after: Position,
}

impl Pass<'_> {
    pub fn run(&self, loader: &Loader, sessions: &[Key]) -> Result<()> {
        let mut groups = BTreeSet::new();
        loader.each_family(
            sessions,
            |family| self.renew(&family),
            |changed| {
                groups.extend(changed);
                Ok(())
            },
        )?;
        let summarize =
            |(index, group): (usize, String)| self.projections[index].summarize(&group, self.views);
        parallel::map(groups, summarize, |()| Ok(()))
    }

    /// Gives the groups whose rows changed, each with the index of its projection.
    fn renew(&self, family: &Family) -> Result<Vec<(usize, String)>> {
        let mut shelves = Vec::new();
        for session in family.members() {
            for (index, projection) in self.projections.iter().enumerate() {
                shelves.push(Shelf::open(self.views, (index, projection.name()), session)?);
            }
        }
        let (prices, mut repriced) = (family.prices()?, BTreeSet::new());
        for (chapter, placed) in shelves.iter().flat_map(|shelf| &shelf.chapters) {
            if placed.unpriced.iter().any(|usage| prices.get(*usage).is_some()) {
                repriced.insert(*chapter);
            }
        }
        let is_due = |chapter: &Chapter| {
            chapter.may_have_changed(self.after)
                || prices.corrected_at > self.after
                || repriced.contains(&chapter.id)
        };
        let derive = |passage: &Passage| Ok((passage.chapter, self.derive(passage)?));
        for (chapter, derived) in family.map_chapters(is_due, derive)? {
            for (shelf, (rows, unpriced)) in shelves.iter_mut().zip(derived) {
                shelf.replace(chapter, rows, unpriced)?;
            }
        }

        let (chapters, mut changed) =
            (family.chapters().iter().map(|it| it.id).collect(), Vec::new());
        for shelf in shelves {
            let index = shelf.projection;
            changed.extend(shelf.close(&chapters)?.into_iter().map(|group| (index, group)));
        }
        Ok(changed)
    }

    /// In the order of the shelves. A member that has dissolved into another gets no rows.
    fn derive(&self, passage: &Passage) -> Result<Vec<(Rows, Vec<Key>)>> {
        let (sessions, mut derived) = (passage.sessions()?, Vec::new());
        for member in passage.family.members() {
            let session = sessions.iter().find(|session| session.key == member);
            let requests = session.iter().filter(|it| !it.is_whole).flat_map(|it| it.requests());
            let unpriced = requests.filter(|request| request.price.is_none());
            let unpriced: Vec<_> = unpriced.map(|request| request.bill.usage_key()).collect();
            for projection in self.projections {
                let mut rows = Rows::default();
                session.inspect(|session| projection.derive(session, &mut rows));
                derived.push((rows, unpriced.clone()));
            }
        }
        Ok(derived)
    }
}

/// One projection's rows for one session.
struct Shelf<'a> {
    views: &'a Views,
    projection: usize,
    key: (String, Key),
    chapters: Chapters,
    is_rearranged: bool,
    changed_groups: BTreeSet<String>,
}

impl<'a> Shelf<'a> {
    fn open(views: &'a Views, (projection, name): (usize, &str), session: Key) -> Result<Self> {
        let (key, changed_groups) = ((name.to_owned(), session), BTreeSet::new());
        let chapters = views.get(&PLACED, &key)?.unwrap_or_default();
        Ok(Self { views, projection, key, chapters, is_rearranged: false, changed_groups })
    }

    fn replace(
        &mut self,
        chapter: Option<Key>,
        Rows(rows): Rows,
        unpriced: Vec<Key>,
    ) -> Result<()> {
        let places = rows.iter().map(|row| (row.table.to_owned(), row.group.clone()));
        let placed = Placed { rows: places.collect(), unpriced };
        let before = self.chapters.remove(&chapter).unwrap_or_default();
        self.is_rearranged |= before != placed;
        let kept: BTreeSet<_> = placed.rows.iter().collect();
        let gone = before.rows.into_iter().filter(|place| !kept.contains(place));
        for (table, group) in gone {
            self.write(&table, (group, chapter), None)?;
        }
        for row in rows {
            self.write(row.table, (row.group, chapter), Some(row.value))?;
        }
        if placed != Placed::default() {
            self.chapters.insert(chapter, placed);
        }
        Ok(())
    }

    fn write(
        &mut self,
        table: &str,
        (group, chapter): (String, Option<Key>),
        value: Option<Vec<u8>>,
    ) -> Result<()> {
        self.views.write(table, &row_key(&group, self.key.1, chapter), value)?;
        self.changed_groups.insert(group);
        Ok(())
    }

    /// Clears out the chapters that are no more.
    fn close(mut self, chapters: &BTreeSet<Option<Key>>) -> Result<BTreeSet<String>> {
        let gone = self.chapters.keys().filter(|chapter| !chapters.contains(chapter));
        for chapter in Vec::from_iter(gone.copied()) {
            self.replace(chapter, Rows::default(), Vec::new())?;
        }
        if self.is_rearranged {
            self.views.set(&PLACED, &self.key, Some(&self.chapters).filter(|it| !it.is_empty()))?;
        }
        Ok(self.changed_groups)
    }
}

/// For a projection whose tables are dropped.
pub(super) fn forget_places(views: &Views, projection: &str) -> Result<()> {
    let placed = views.copy(PLACED.name, &codec::encode(projection))?;
    placed.into_iter().try_for_each(|(key, _)| views.write(PLACED.name, &key, None))
}
