//! Cuts a long family into chapters that merge on their own, so that neither memory nor the cost
//! of a new line follows its length.
//!
//! A fact's home is its stretch of its agent's transcript. Facts that must meet in the merge, such
//! as the copies of a response, its calls and their results, all go to the first of their homes.
//! So chapters are a function of the set of facts too, and together they hold what the whole would.

mod divide;
mod sketch;

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use ratchet_events::fact::{Fact, Facts, Scope};
use ratchet_events::time::Millis;
use ratchet_events::{Key, Position, Snapshot, codec};
use serde::{Deserialize, Serialize};

use self::sketch::Sketch;
use super::frame::Frame;
use super::members::Members;
use super::reading::Reading;
use crate::measure::Span;
use crate::{Result, Table, Views, parallel};

/// The owner of the tables below. They only spare work, and go with the catalog of sessions.
pub(crate) const CACHE: &str = "chapters";
/// By the family's first member.
const DIVISIONS: Table<Key, Division> = Table::new("chapters/divisions");
const SKETCHES: Table<Position, Vec<Sketch>> = Table::new("chapters/sketches");

/// When a family is cut, and where.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scale {
    /// A family with more distinct requests and prompts than this is long.
    pub long: u64,
    /// How many lines of a transcript are one home.
    pub lines: u64,
}

impl Scale {
    pub const STANDARD: Self = Self { long: 5_000, lines: 10_000 };
}

#[derive(Serialize, Deserialize)]
pub struct Chapter {
    /// `None` for the one chapter of a family that is not long.
    pub id: Option<Key>,
    /// The events that hold its facts.
    pub(super) events: Vec<Position>,
    /// No later than this did anything change that its merge depends on.
    changed_at: Position,
    digest: Key,
    /// It covers the times of all its facts.
    span: Span,
    /// The first time of the later chapters of its context. A transcript that starts over in another
    /// file puts its newest lines in its first chapter.
    pub(super) followed_at: Option<Millis>,
    /// The member whose main conversation it is a stretch of.
    main_of: Option<usize>,
}

/// How a long family is cut.
#[derive(Serialize, Deserialize)]
pub(super) struct Division {
    /// A digest of the members and events that it was made from.
    basis: Key,
    lines: u64,
    pub frame: Frame,
    /// The chapter of each key that has a fact away from home.
    strays: HashMap<Key, Key>,
    /// The senior member's first; within a member, the main agent's, in the order of their lines.
    pub chapters: Vec<Chapter>,
}

impl Chapter {
    pub(super) fn whole(events: Vec<Position>) -> Self {
        let (digest, span) = (Key::from(0), Span::default());
        Self {
            id: None,
            events,
            changed_at: Position::MAX,
            digest,
            span,
            followed_at: None,
            main_of: None,
        }
    }

    pub fn may_have_changed(&self, after: Position) -> bool {
        self.changed_at > after
    }

    pub fn may_overlap(&self, period: &Range<Millis>) -> bool {
        self.id.is_none() || self.span.overlaps(period)
    }
}

/// Those with anything from `from` on, and the end of each main conversation, whenever that was.
pub(super) fn since(chapters: &[Chapter], from: Millis) -> Vec<&Chapter> {
    /// The very last may have only begun.
    const ENDING: usize = 2;
    let mut ends: Vec<_> = (chapters.iter().filter(|chapter| chapter.main_of.is_some()))
        .map(|chapter| (chapter.main_of, Reverse(chapter.span.last()), chapter.id))
        .collect();
    ends.sort_unstable();
    let endings = ends.chunk_by(|a, b| a.0 == b.0).flat_map(|main| main.iter().take(ENDING));
    let endings: HashSet<_> = endings.map(|(.., id)| id).collect();
    let is_wanted =
        |it: &&Chapter| it.may_overlap(&(from..Millis::MAX)) || endings.contains(&it.id);
    chapters.iter().filter(is_wanted).collect()
}

impl Division {
    /// `events` are those in force at `through`.
    pub fn of(
        (log, views): (&Snapshot, &Views),
        members: &Members,
        (events, through): (&[Position], Position),
        lines: u64,
    ) -> Result<Self> {
        let (family, basis) = (members[0].0, codec::digest(&(&**members, events)));
        let before = match views.get(&DIVISIONS, &family)? {
            Some(stored) if stored.basis == basis => return Ok(stored),
            stored => stored.filter(|_| through == log.head().position),
        };
        let sketches = parallel::in_order(events, |&position| {
            views.remembered(&SKETCHES, &position, || Sketch::all_at(log, position, lines))
        });
        let sketches = sketches.into_iter().collect::<Result<Vec<_>>>()?;
        let sketches: Vec<_> = (events.iter().zip(&sketches))
            .flat_map(|(&position, all)| all.iter().map(move |sketch| (position, sketch)))
            .collect();
        let (frame, strays, mut chapters) = divide::divide(members, &sketches);
        let known: HashMap<_, _> = (before.iter().flat_map(|before| &before.chapters))
            .map(|chapter| (chapter.digest, chapter.changed_at))
            .collect();
        for chapter in &mut chapters {
            chapter.changed_at = known.get(&chapter.digest).copied().unwrap_or(through);
        }
        let division = Self { basis, lines, frame, strays, chapters };
        if through == log.head().position {
            views.remember(&DIVISIONS, &family, &division)?;
        }
        Ok(division)
    }

    /// Drops the facts that are in none of these chapters.
    pub fn confine(&self, reading: &mut Reading, chapters: &HashSet<Key>) {
        let Reading { harness, capture, facts } = reading;
        let contexts = contexts(harness, facts);
        facts.facts.retain(|fact| {
            let context = contexts[fact.scope as usize];
            let home = id(context, stretch(fact, capture.is_some(), self.lines));
            sketch::keys(fact, context)
                .is_some_and(|(key, _)| chapters.contains(self.strays.get(&key).unwrap_or(&home)))
        });
    }
}

/// From 0. What hooks noted stands on no line.
fn stretch(fact: &Fact, is_captured: bool, lines: u64) -> Option<u64> {
    is_captured.then(|| fact.line / lines)
}

/// By scope.
fn contexts(harness: &str, facts: &Facts) -> Vec<Key> {
    facts.scopes.iter().map(|scope| context(harness, scope)).collect()
}

fn context(harness: &str, scope: &Scope) -> Key {
    codec::digest(&(harness, &scope.session, &scope.agent))
}

fn id(context: Key, stretch: Option<u64>) -> Key {
    Key::of([*context.as_bytes(), stretch.unwrap_or(u64::MAX).to_le_bytes()].as_flattened())
}
