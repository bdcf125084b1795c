//! Rate cards and the prices assigned from them. Money is an integer until it is printed.

use serde::{Deserialize, Serialize};

use crate::Key;
use crate::fact::Speed;
use crate::time::Millis;

/// 10⁻¹² dollars. A rate of $1 a million tokens is 1,000,000 picodollars a token.
pub type Picodollars = u128;

pub const PICODOLLARS_PER_DOLLAR: Picodollars = 1_000_000_000_000;

/// A card replaces the earlier card of the same origin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RatesAdopted {
    pub origin: CardOrigin,
    pub card: RateCard,
}

/// In order of precedence, lowest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CardOrigin {
    Imported,
    BuiltIn,
    Config,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RateCard {
    /// When the card was last checked against its sources.
    pub as_of: Option<Millis>,
    pub rates: Vec<Rate>,
    /// Another name for a model, and the model.
    pub aliases: Vec<(String, String)>,
}

/// What one model costs from a date until its next rate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate {
    pub model: String,
    pub from: Option<Millis>,
    pub base: TokenRates,
    pub long: Option<LongRates>,
    pub speeds: Vec<(Speed, Factor)>,
    pub regional: Option<Factor>,
    /// Picodollars a search.
    pub web_search: Option<u64>,
}

/// Picodollars a token, in the order of [`Tokens::buckets`](crate::fact::Tokens::buckets).
/// `None` is a bucket without a published rate.
pub type TokenRates = [Option<u64>; 5];

/// Rates that replace the base ones for the whole of a request with a long prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LongRates {
    /// The smallest prompt that is long.
    pub from_tokens: u64,
    pub rates: TokenRates,
    pub at_speed: AtSpeed,
}

/// What a request that is both long and at another speed pays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AtSpeed {
    #[default]
    Both,
    SpeedOnly,
    LongOnly,
}

/// A multiplier in ten-thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Factor(pub u32);

impl Factor {
    pub const ONE: Self = Self(10_000);
}

/// Prices for the winning usage of some of a session's requests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Priced {
    pub harness: String,
    pub session: String,
    pub rates: Vec<AppliedRate>,
    pub prices: Vec<Assignment>,
}

/// It supersedes any earlier assignment for the same usage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    /// A digest of the request's key, date and usage: a larger claim needs a price of its own.
    pub usage: Key,
    /// An index into [`Priced::rates`], and the amounts. `None` withdraws an earlier price.
    pub price: Option<(u32, Amounts)>,
}

/// The rate that a request was really charged at, with tiers and factors worked in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AppliedRate {
    pub origin: CardOrigin,
    pub model: String,
    pub from: Option<Millis>,
    pub long: bool,
    pub factor: Factor,
    pub per_token: TokenRates,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amounts {
    pub buckets: [Picodollars; 5],
    pub fees: Picodollars,
}

impl Amounts {
    pub fn total(&self) -> Picodollars {
        self.buckets.iter().sum::<Picodollars>() + self.fees
    }
}
