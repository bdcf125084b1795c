//! Brings each projection from its checkpoint up to the log.

mod derive;

use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::{Head, Key, LogError, Position, Recorded, Snapshot, codec};
use serde::{Deserialize, Serialize};

use self::derive::Pass;
use crate::projection::{ALL, Feed, Projection};
use crate::session::{self, Loader, Scale};
use crate::{Error, Result, Table, Views, catalog, journal, parallel};

const CHECKPOINTS: Table<String, Checkpoint> = Table::new("runner/checkpoints");

/// The owner of what the edges keep in the views, which no replay could bring back.
const EDGES_CACHE: &str = "cache";

/// Events are folded in batches of about this many encoded bytes, which bounds memory.
const BATCH_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Checkpoint {
    version: u32,
    tuning: Option<Key>,
    head: Head,
}

impl Checkpoint {
    fn is_of(&self, projection: &dyn Projection) -> bool {
        (self.version, self.tuning) == (projection.version(), tuning(projection))
    }
}

/// Rows of sessions also depend on where long ones are cut.
fn tuning(projection: &dyn Projection) -> Option<Key> {
    match projection.feed() {
        Feed::Events => projection.tuning(),
        _ => Some(codec::digest(&(projection.tuning(), Scale::STANDARD))),
    }
}

/// Folds everything that the log has and the views lack, rebuilding any view that is outdated.
pub fn catch_up(log: &Snapshot, views: &Views) -> Result<()> {
    fold_events(log, views)?;
    derive_sessions(log, views, journal::swept_through(views)?)
}

/// Advances the views fed by events alone: enough to capture, normalize and price.
pub fn fold_events(log: &Snapshot, views: &Views) -> Result<()> {
    discard_unusable(log, views)?;
    let head = log.head();
    let target = |feed| (feed == Feed::Events).then_some(head.position);
    for ((after, _), projections) in lagging(views, target)? {
        parallel::ahead(batches(log.between(after, head.position)), |batch| {
            let batch = batch?;
            projections.iter().try_for_each(|projection| projection.apply(&batch, views))
        })?;
        checkpoint(views, &projections, head)?;
    }
    Ok(())
}

fn batches(
    mut events: impl Iterator<Item = Result<Recorded, LogError>>,
) -> impl Iterator<Item = Result<Vec<Recorded>>> {
    std::iter::from_fn(move || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(recorded) = events.next()
        {
            let recorded = match recorded {
                Ok(recorded) => recorded,
                Err(error) => return Some(Err(error.into())),
            };
            bytes += u64::from(recorded.payload_bytes);
            batch.push(recorded);
        }
        (!batch.is_empty()).then_some(Ok(batch))
    })
}

/// Advances the views fed by sessions; the swept ones go as far as `swept_through`.
pub fn derive_sessions(log: &Snapshot, views: &Views, swept_through: Position) -> Result<()> {
    let target = |feed| (feed != Feed::Events).then(|| horizon(feed, log, swept_through));
    // Merging is the costly part, so views that need the same sessions in the same state share it.
    let mut passes: BTreeMap<_, (Position, Vec<_>)> = BTreeMap::new();
    for ((after, through), projections) in lagging(views, target)? {
        let as_at_head =
            through == log.head().position || catalog::sessions_changed(views, through)?.is_empty();
        let state = if as_at_head { log.head().position } else { through };
        checkpoint(views, &projections, log.head_at(through)?)?;
        let pass = passes.entry((catalog::sessions_changed(views, after)?, state));
        // The spans come in order, so the first lags the most.
        pass.or_insert((catalog::unmoved_through(views, after)?, Vec::new())).1.extend(projections);
    }
    passes.iter().try_for_each(|((sessions, state), (after, projections))| {
        let loader = Loader::new(log, views).through(*state);
        Pass { views, projections, after: *after }.run(&loader, sessions)
    })
}

/// Whether [`catch_up`] would do nothing.
pub fn is_current(log: &Snapshot, views: &Views) -> Result<bool> {
    let swept_through = journal::swept_through(views)?;
    for projection in ALL {
        let through = horizon(projection.feed(), log, swept_through).min(log.head().position);
        let wanted = log.head_at(through)?;
        let stored = views.get(&CHECKPOINTS, &projection.name().to_owned())?;
        if stored.map_or(through > 0, |stored| !stored.is_of(*projection) || stored.head != wanted)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Empties the named views, or all of them, so that the next [`catch_up`] replays them.
pub fn reset(views: &Views, names: &[String]) -> Result<()> {
    let known = || ALL.iter().map(|projection| projection.name());
    if let Some(name) =
        names.iter().find(|name| !known().any(|known| known.eq_ignore_ascii_case(name)))
    {
        return Err(Error::unknown("view", name, known()));
    }
    if names.is_empty() {
        return views.drop_tables(|owner| owner != EDGES_CACHE);
    }
    let named = |known: &&str| names.iter().any(|name| name.eq_ignore_ascii_case(known));
    known().filter(named).try_for_each(|name| discard(views, name))
}

/// The tables in which two sets of views differ.
pub fn differences(left: &Views, right: &Views) -> Result<Vec<String>> {
    let projected = |owner: &str| ALL.iter().any(|projection| projection.name() == owner);
    let (left, right) = (left.digests(projected)?, right.digests(projected)?);
    let names: BTreeSet<_> = left.keys().chain(right.keys()).collect();
    Ok(names.into_iter().filter(|name| left.get(*name) != right.get(*name)).cloned().collect())
}

/// The projections whose stored rows are of an earlier version. A later one, or a view that this
/// build has never heard of, is refused: two versions would rebuild each other's views for ever.
pub(crate) fn outdated(views: &Views) -> Result<Vec<&'static str>> {
    let mut outdated = Vec::new();
    for (name, stored) in views.all(&CHECKPOINTS)? {
        let known = ALL.iter().find(|it| it.name() == name && it.version() >= stored.version);
        let known = known.ok_or(Error::NewerViews)?;
        outdated.extend((!stored.is_of(*known)).then(|| known.name()));
    }
    Ok(outdated)
}

fn horizon(feed: Feed, log: &Snapshot, swept_through: Position) -> Position {
    if feed == Feed::SweptSessions { swept_through } else { log.head().position }
}

fn discard_unusable(log: &Snapshot, views: &Views) -> Result<()> {
    for (name, stored @ Checkpoint { head, .. }) in views.all(&CHECKPOINTS)? {
        if head.position > log.head().position || log.head_at(head.position)? != head {
            // These are the views of some other log, so even what the edges cache here is wrong.
            return views.drop_tables(|_| true);
        }
        if !ALL.iter().any(|it| it.name() == name && stored.is_of(*it)) {
            discard(views, &name)?;
        }
    }
    Ok(())
}

fn discard(views: &Views, name: &str) -> Result<()> {
    views.remove(&CHECKPOINTS, &name.to_owned())?;
    let is_catalog = name == catalog::Sessions.name();
    views.drop_tables(|owner| owner == name || (is_catalog && owner == session::CACHE))
}

type Span = (Position, Position);

/// The projections that are short of their target, gathered by what they lack so that they share one pass.
fn lagging(
    views: &Views,
    target: impl Fn(Feed) -> Option<Position>,
) -> Result<BTreeMap<Span, Vec<&'static dyn Projection>>> {
    let mut spans: BTreeMap<Span, Vec<_>> = BTreeMap::new();
    for &projection in ALL {
        let stored = views.get(&CHECKPOINTS, &projection.name().to_owned())?;
        let after = stored.map_or(0, |checkpoint| checkpoint.head.position);
        if let Some(through) = target(projection.feed()).filter(|&through| through > after) {
            spans.entry((after, through)).or_default().push(projection);
        }
    }
    Ok(spans)
}

fn checkpoint(views: &Views, projections: &[&dyn Projection], head: Head) -> Result<()> {
    projections.iter().try_for_each(|projection| {
        views.put(
            &CHECKPOINTS,
            &projection.name().to_owned(),
            &Checkpoint { version: projection.version(), tuning: tuning(*projection), head },
        )
    })
}
