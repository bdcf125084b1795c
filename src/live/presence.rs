//! What screens report: that one is in front, and what the user did with the report.
//!
//! A tab beats all day, so a beat only moves the end of the visit in one small file. The log gets
//! a visit's start, and its end when the next one starts.

use std::path::PathBuf;

use jiff::tz::TimeZone;
use ratchet_events::presence::{Attended, Sign};
use ratchet_events::time::{Millis, SECOND};
use ratchet_projections::calendar::Calendar;
use ratchet_projections::since::PAUSE;
use ratchet_projections::since::presence::{Stretch, Timeline};

use super::{load, save};
use crate::Result;
use crate::store::{Freshness, Store};

/// How often a screen that is in front should call [`seen`].
pub const BEAT: Millis = 30 * SECOND;

const _: () = assert!(2 * BEAT < PAUSE, "one lost beat must not end a visit");

/// A screen is in front. Only the first beat of a visit waits for a turn at writing.
pub fn seen(store: &Store, now: Millis) -> Result<()> {
    let visit = match latest_visit(store) {
        Some(visit) if (visit.from - PAUSE..visit.until + PAUSE).contains(&now) => {
            Stretch { until: now.max(visit.until), ..visit }
        }
        ended => {
            let visits = ended.filter(|it| it.until > it.from).into_iter();
            let visits = visits.chain([Stretch::instant(now)]);
            let signs = visits.map(|Stretch { from, until }| (from, Sign::Visited { until }));
            record(store, &Vec::from_iter(signs))?;
            Stretch::instant(now)
        }
    };
    save(&visit_path(store), &visit)
}

/// Since you left is in front: on loading it, and whenever its tab comes to the front again.
pub fn opened_page(store: &Store, now: Millis) -> Result<()> {
    seen(store, now)?;
    once_per_return(store, now, Sign::OpenedPage, |_| true)
}

/// The user went from Since you left to somewhere else, which clears the count.
pub fn left_page(store: &Store, now: Millis) -> Result<()> {
    once_per_return(store, now, Sign::LeftPage, |so_far| so_far.since_return(&[Sign::OpenedPage]))
}

/// The banner was closed, which hides it on every screen.
pub fn dismissed_banner(store: &Store, now: Millis) -> Result<()> {
    seen(store, now)?;
    once_per_return(store, now, Sign::DismissedBanner, |_| true)
}

/// The user's signs as the store has them, without reading any transcript first.
pub fn timeline(store: &Store, now: Millis) -> Result<Timeline> {
    let calendar = Calendar::new(now, TimeZone::UTC);
    store.read(Freshness::AsStored, |reader| Ok(Timeline::load(&reader.context(calendar.clone()))?))
}

pub(super) fn latest_visit(store: &Store) -> Option<Stretch> {
    load(&visit_path(store))
}

/// Doing it again changes nothing until the next absence, so the log is spared that.
fn once_per_return(
    store: &Store,
    now: Millis,
    sign: Sign,
    applies: impl Fn(&Timeline) -> bool,
) -> Result<()> {
    let timeline = timeline(store, now)?;
    match applies(&timeline) && !timeline.since_return(&[sign]) {
        true => record(store, &[(now, sign)]),
        false => Ok(()),
    }
}

pub fn record(store: &Store, signs: &[(Millis, Sign)]) -> Result<()> {
    store.write(|writer| {
        signs.iter().try_for_each(|&(at, sign)| writer.append(Attended { at, sign }).map(drop))
    })
}

fn visit_path(store: &Store) -> PathBuf {
    store.folder().join("visit.json")
}
