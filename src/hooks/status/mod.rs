//! Claude Code's status line: what the store knows, brought up to the moment from the transcript.

mod input;
mod line;

use ratchet_events::Key;
use ratchet_events::fact::Limit;
use ratchet_events::note::Note;
use ratchet_events::price::Picodollars;
use ratchet_events::time::Millis;
use ratchet_projections::activity::blocks;
use ratchet_projections::calendar::{Calendar, Period};
use ratchet_projections::catalog::SessionId;
use ratchet_projections::measure::Total;
use ratchet_projections::session::{self, Unrecorded};
use ratchet_projections::usage::{self, cache::Warmth};
use ratchet_projections::{journal, notes};

pub use self::input::Input;
use crate::pricing::{self, RateBook};
use crate::store::{Reader, Store};
use crate::{Result, pipeline};

const HARNESS: &str = "claude";

/// Costs are at list prices.
pub struct Status {
    session: Total<Picodollars>,
    /// Of every session and harness. Like the burn rate, it is not known without a store.
    today: Option<Total<Picodollars>>,
    dollars_per_hour: Option<f64>,
    limits: Vec<Limit>,
    cache_cold_at: Option<Millis>,
}

pub fn status(store: &Store, input: &Input, calendar: &Calendar) -> Result<Status> {
    let (id, now, limits) = (input.session(), calendar.now, input.limits());
    let key = SessionId::key_of(HARNESS, id.unwrap_or_default());
    let opened = store.peek().ok();
    let (has_store, reader) = (opened.is_some(), opened.unwrap_or_else(Reader::empty));
    if let Some(id) = id.filter(|_| has_store && !limits.is_empty()) {
        // A store that cannot be written to still has figures to show.
        _ = note_limits(store, &reader, (id, key), now, &limits);
    }

    let day = calendar.period(Period::Day, now);
    let mut today = usage::between(&reader.views, &day)?.list_cost;
    let stored = usage::overview_of(&reader.views, key)?;
    let (mut session, mut warmth) =
        stored.map(|stored| (stored.usage.list_cost, stored.cache)).unwrap_or_default();
    let mut recent = Vec::new();
    for (request, cost) in uncaptured(&reader, input)? {
        if request.session == key {
            session.record(cost);
        }
        if request.session == key && request.main {
            warmth = Warmth::after(warmth, (request.at, &request.usage.tokens));
        }
        if request.at.is_some_and(|at| day.contains(&at)) {
            today.record(cost);
        }
        recent.extend(request.at.map(|at| (at, cost)));
    }
    let window = blocks::current(&reader.views, HARNESS, now, &recent)?.filter(|_| has_store);
    Ok(Status {
        session,
        today: has_store.then_some(today),
        dollars_per_hour: window.and_then(|window| window.burn_rate(now)?.list_cost_usd_per_hour),
        limits,
        cache_cold_at: warmth.map(Warmth::cold_at),
    })
}

/// The session's requests that the log lacks, each with what it adds to the cost.
fn uncaptured(reader: &Reader, input: &Input) -> Result<Vec<(Unrecorded, Option<Picodollars>)>> {
    let mut tail = Vec::new();
    for source in input.sources() {
        tail.extend(pipeline::tail(reader, &source)?);
    }
    let requests = session::unrecorded(&reader.log, &reader.views, HARNESS, tail)?;
    if requests.is_empty() {
        return Ok(Vec::new());
    }
    let mut cards = journal::cards(&reader.views)?;
    cards.entry(ratchet_events::price::CardOrigin::BuiltIn).or_insert_with(pricing::built_in_card);
    let book = RateBook::new(cards);
    let mut pricer = book.pricer();
    let priced = requests.into_iter().map(|request| {
        let mut price = |usage| pricer.price(usage, request.at).map(|(_, amounts)| amounts.total());
        let recorded = request.recorded.as_ref().and_then(&mut price).unwrap_or(0);
        let added = price(&request.usage).map(|cost| cost.saturating_sub(recorded));
        (request, added)
    });
    Ok(priced.collect())
}

/// Compared within the session, since an idle one goes on handing over the readings that it last saw.
fn note_limits(
    store: &Store,
    reader: &Reader,
    (id, key): (&str, Key),
    now: Millis,
    limits: &[Limit],
) -> Result<()> {
    let spooled = store.spool().pending(&reader.views, "Limits")?.into_iter().rev();
    let last = spooled.filter(|note| note.session() == Some((HARNESS, id))).find_map(|note| {
        let Note::Limits { mut readings, .. } = note else { return None };
        Some(readings.pop()?.1)
    });
    if last.map_or_else(|| notes::last_limits(&reader.views, key), Ok)? == limits {
        return Ok(());
    }
    let (harness, session) = (HARNESS.to_owned(), id.to_owned());
    store.note(&[Note::Limits { harness, session, readings: vec![(now, limits.to_vec())] }])
}
