//! Replaces the rows of the sessions, or chapters of them, that changed.

use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::{Key, Position};
use serde::{Deserialize, Serialize};

use crate::session::{Chapter, Family, Loader, Passage, Session};
use crate::session_table::{Row, row_key};
use crate::{Projection, Result, Rows, Table, Views, parallel};

/// By session. A view that is rebuilt leaves this alone: removing a row that is gone does no harm.
const PLACED: Table<Key, Shelves> = Table::new("runner/placed");

/// By projection, then by [`Chapter::id`].
type Shelves = BTreeMap<String, BTreeMap<Option<Key>, Placed>>;

/// What a projection made of one chapter for one session.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Placed {
    /// Each row's table and group.
    rows: Vec<(String, String)>,
    /// In a long family, the usages that had no price. The chapter is due when one of them gets it.
    unpriced: Vec<Key>,
}

/// What one chapter gives one session.
struct Derived {
    /// By projection.
    rows: Vec<Vec<Row>>,
    unpriced: Vec<Key>,
}

/// Each with the index of its projection.
type Groups = BTreeSet<(usize, String)>;

/// One merge of some sessions, which several projections share.
pub(super) struct Pass<'a> {
    pub views: &'a Views,
    pub projections: &'a [&'static dyn Projection],
    /// Every projection has the rows of this position, or of a later one.
    pub after: Position,
}

impl Pass<'_> {
    pub fn run(&self, loader: &Loader, sessions: &[Key]) -> Result<()> {
        let mut groups = Groups::new();
        let gather = |changed| {
            groups.extend(changed);
            Ok(())
        };
        loader.each_family(sessions, |family| self.renew(&family), gather)?;
        let summarize =
            |(index, group): (usize, String)| self.projections[index].summarize(&group, self.views);
        // The later projections have the larger summaries, which go first so that workers end together.
        parallel::map(groups.into_iter().rev(), summarize, |()| Ok(()))
    }

    /// Gives the groups whose rows changed.
    fn renew(&self, family: &Family) -> Result<Groups> {
        let members = family.members().map(|key| Ok((key, Member::open(self, key)?)));
        let mut members = members.collect::<Result<BTreeMap<_, _>>>()?;
        let prices = family.prices()?;
        let repriced: BTreeSet<_> = (members.values().flat_map(Member::placed))
            .filter(|(_, placed)| placed.unpriced.iter().any(|it| prices.get(*it).is_some()))
            .map(|(chapter, _)| *chapter)
            .collect();
        let is_due = |chapter: &Chapter| {
            chapter.may_have_changed(self.after)
                || prices.corrected_at > self.after
                || repriced.contains(&chapter.id)
        };
        for (session, chapter, derived) in
            family.map_chapters(is_due, |it| self.derive(it))?.into_iter().flatten()
        {
            members.get_mut(&session).map_or(Ok(()), |member| member.replace(chapter, derived))?;
        }
        let standing = family.chapters().iter().filter(|it| !is_due(it)).map(|it| it.id).collect();
        let mut changed = Groups::new();
        for member in members.into_values() {
            changed.extend(member.close(&standing)?);
        }
        Ok(changed)
    }

    /// Each with its session and chapter.
    fn derive(&self, passage: &Passage) -> Result<Vec<(Key, Option<Key>, Derived)>> {
        let derive = |session: &Session| {
            let rows = self.projections.iter().map(|projection| {
                let mut rows = Rows::of(session);
                projection.derive(session, &mut rows);
                rows.all
            });
            let unpriced = session.requests().filter(|it| !session.is_whole && it.price.is_none());
            let unpriced = unpriced.map(|request| request.bill.usage_key()).collect();
            (session.key, passage.chapter, Derived { rows: rows.collect(), unpriced })
        };
        Ok(passage.sessions()?.iter().map(derive).collect())
    }

    fn nothing(&self) -> Derived {
        let rows = self.projections.iter().map(|_| Vec::new()).collect();
        Derived { rows, unpriced: Vec::new() }
    }
}

/// One session's rows, while a pass replaces them.
struct Member<'a> {
    pass: &'a Pass<'a>,
    session: Key,
    shelves: Shelves,
    /// The chapters that have new rows.
    renewed: BTreeSet<Option<Key>>,
    is_rearranged: bool,
    changed: Groups,
}

impl<'a> Member<'a> {
    fn open(pass: &'a Pass, session: Key) -> Result<Self> {
        let shelves = pass.views.get(&PLACED, &session)?.unwrap_or_default();
        let (renewed, changed) = Default::default();
        Ok(Self { pass, session, shelves, renewed, is_rearranged: false, changed })
    }

    /// By the projections of this pass.
    fn placed(&self) -> impl Iterator<Item = (&Option<Key>, &Placed)> {
        self.pass.projections.iter().filter_map(|it| self.shelves.get(it.name())).flatten()
    }

    fn replace(&mut self, chapter: Option<Key>, derived: Derived) -> Result<()> {
        self.renewed.insert(chapter);
        for (index, rows) in derived.rows.into_iter().enumerate() {
            let places = rows.iter().map(|row| (row.table.to_owned(), row.group.clone()));
            let placed = Placed { rows: places.collect(), unpriced: derived.unpriced.clone() };
            let shelf = self.shelves.entry(self.pass.projections[index].name().into()).or_default();
            let before = shelf.remove(&chapter).unwrap_or_default();
            self.is_rearranged |= before != placed;
            let mut write = |table: &str, group: String, value| {
                let key = row_key(&group, self.session, chapter);
                self.changed.insert((index, group));
                self.pass.views.write(table, &key, value)
            };
            let kept: BTreeSet<_> = placed.rows.iter().collect();
            let mut gone = before.rows.into_iter().filter(|place| !kept.contains(place));
            gone.try_for_each(|(table, group)| write(&table, group, None))?;
            rows.into_iter().try_for_each(|row| write(row.table, row.group, Some(row.value)))?;
            shelf.extend((placed != Placed::default()).then_some((chapter, placed)));
        }
        Ok(())
    }

    /// Clears out the chapters that are no more, or whose work turned out to be another session's.
    fn close(mut self, standing: &BTreeSet<Option<Key>>) -> Result<Groups> {
        let known = self.placed().map(|(chapter, _)| *chapter);
        let gone = known.filter(|it| !standing.contains(it) && !self.renewed.contains(it));
        for chapter in BTreeSet::from_iter(gone) {
            self.replace(chapter, self.pass.nothing())?;
        }
        if self.is_rearranged {
            self.pass.views.put(&PLACED, &self.session, &self.shelves)?;
        }
        Ok(self.changed)
    }
}
