//! Adopts rate cards, and prices each request whose price is missing or no longer right.

use std::collections::BTreeMap;

use ratchet_events::price::{Assignment, Priced, RatesAdopted};
use ratchet_events::{Key, Position, codec};
use ratchet_projections::session::{Chapter, Family, Loader, Passage, Price, Scale};
use ratchet_projections::{Table, Views, catalog, journal};

use crate::pricing::{self, RateBook};
use crate::store::{Store, Writer};
use crate::{Result, environment};

/// A cache, as is the next. Without it every request is looked at again and nothing new is found.
/// It goes by the scale, since where a session is cut decides which response pays for a search.
const PRICED_THROUGH: Table<Scale, Position> = Table::new("cache/priced_through");
/// A digest of what the cards in force were made from, which spares every query parsing them.
const CARD_SOURCES: Table<(), Key> = Table::new("cache/card_sources");

/// Returns how many prices were assigned or withdrawn.
pub fn price(writer: &mut Writer) -> Result<u64> {
    adopt_rates(writer)?;
    let after = priced_through(&writer.views)?;
    let sessions = catalog::sessions_normalized(&writer.views, after)?;
    let mut assigned = 0;
    if !sessions.is_empty() {
        let book = RateBook::new(journal::cards(&writer.views)?);
        let Writer { log, views, .. } = writer;
        let snapshot = log.snapshot().clone();
        let is_due = |chapter: &Chapter| chapter.may_have_changed(after);
        let work = |family: Family| family.map_chapters(is_due, |passage| reprice(passage, &book));
        Loader::new(&snapshot, views).billing_only().each_family(&sessions, work, |events| {
            for priced in events.into_iter().flatten() {
                assigned += priced.prices.len() as u64;
                log.append(environment::now(), priced)?;
            }
            Ok(())
        })?;
        writer.views.put(&PRICED_THROUGH, &Scale::STANDARD, &writer.snapshot().head().position)?;
    }
    writer.fold()?;
    Ok(assigned)
}

/// Appends the built-in card and the config's where they differ from those in force.
fn adopt_rates(writer: &mut Writer) -> Result<()> {
    let sources = card_sources(writer.store)?;
    if writer.views.get(&CARD_SOURCES, &())? == Some(sources) {
        return Ok(());
    }
    let mut cards = journal::cards(&writer.views)?;
    let mut before = cards.clone();
    writer.store.update_cards(&mut cards)?;
    for (origin, card) in cards {
        if card != before.remove(&origin).unwrap_or_default() {
            writer.append(RatesAdopted { origin, card })?;
        }
    }
    writer.views.put(&CARD_SOURCES, &(), &sources)?;
    writer.fold()
}

pub(super) fn is_current(store: &Store, views: &Views) -> Result<bool> {
    let priced = priced_through(views)? >= catalog::last_normalized(views)?;
    Ok(priced && views.get(&CARD_SOURCES, &())? == Some(card_sources(store)?))
}

fn card_sources(store: &Store) -> Result<Key> {
    Ok(Key::of_parts(&[pricing::BUILT_IN.as_bytes(), &codec::encode(&store.config()?.rate_card())]))
}

/// Facts up to here have the prices of the cards in force.
fn priced_through(views: &Views) -> Result<Position> {
    let through = views.get(&PRICED_THROUGH, &Scale::STANDARD)?.unwrap_or_default();
    Ok(if journal::rates_changed_at(views)? > through { 0 } else { through })
}

fn reprice(passage: &Passage, book: &RateBook) -> ratchet_projections::Result<Vec<Priced>> {
    let (in_force, mut pricer) = (passage.family.prices()?, book.pricer());
    let mut events = BTreeMap::new();
    for (session, bill) in passage.bills() {
        let (usage, price) = (bill.usage_key(), pricer.price(&bill.usage, bill.moment.at));
        if in_force.get(usage) == price.as_ref().map(|(rate, amounts)| Price { rate, amounts }) {
            continue;
        }
        let Priced { rates, prices, .. } = events.entry(session).or_insert_with(|| Priced {
            harness: session.harness.clone(),
            session: session.id.clone(),
            rates: Vec::new(),
            prices: Vec::new(),
        });
        let price = price.map(|(rate, amounts)| {
            let index = rates.iter().position(|known| *known == rate).unwrap_or_else(|| {
                rates.push(rate);
                rates.len() - 1
            });
            (index as u32, amounts)
        });
        prices.push(Assignment { usage, price });
    }
    Ok(events.into_values().collect())
}
