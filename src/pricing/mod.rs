//! What a request costs: rate cards, the names of models, and the arithmetic.

mod book;
mod entry;
pub mod litellm;
mod model_name;

use std::collections::BTreeMap;

use ratchet_events::price::{CardOrigin, RateCard};
use serde::Deserialize;

pub use self::book::RateBook;
pub use self::entry::RateEntry;
use crate::store::Store;
use crate::{Error, ErrorKind, Result};

/// In the format of the `rates` and `aliases` of a store's config.
pub const BUILT_IN: &str = include_str!("rates.toml");

pub fn built_in_card() -> RateCard {
    #[derive(Deserialize)]
    struct Card {
        as_of: entry::Day,
        rates: Vec<RateEntry>,
        aliases: BTreeMap<String, String>,
    }
    let card: Card = toml::from_str(BUILT_IN).expect("the built-in card is tested");
    RateCard { as_of: Some(card.as_of.0), ..entry::card(&card.rates, &card.aliases) }
}

pub fn config_card(store: &Store) -> Result<RateCard> {
    let config = store.config()?;
    Ok(entry::card(&config.rates, &config.aliases))
}

/// Brings the cards in force up to this build and the store's config.
pub fn update_cards(cards: &mut BTreeMap<CardOrigin, RateCard>, store: &Store) -> Result<()> {
    let built_in = built_in_card();
    // An older build that still runs somewhere must not take a newer card back.
    if cards.get(&CardOrigin::BuiltIn).is_none_or(|adopted| adopted.as_of <= built_in.as_of) {
        cards.insert(CardOrigin::BuiltIn, built_in);
    }
    cards.insert(CardOrigin::Config, config_card(store)?);
    let book = RateBook::new(cards.clone());
    match cards[&CardOrigin::Config].aliases.iter().find(|(_, model)| !book.knows(model)) {
        None => Ok(()),
        Some((alias, model)) => {
            let unknown =
                Error::from(ratchet_projections::Error::unknown("rate for", model, book.models()));
            let message =
                format!("{}: alias `{alias}`: {}", store.config_path().display(), unknown.message);
            Err(Error { kind: ErrorKind::Config, message, ..unknown })
        }
    }
}
