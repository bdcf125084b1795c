//! Turns what detectors blame into tokens and money.
//!
//! Each request is an account that holds what it was billed for. Charges draw on the accounts in a
//! fixed order, so no token is wasted twice and no session wastes more than it cost.

use std::ops::{Add, Range};

use foldhash::HashSet;
use ratchet_events::Key;
use ratchet_events::price::{Picodollars, TokenRates};
use serde::{Deserialize, Serialize};

use super::scene::Scene;
use crate::session::Request;

/// Transcripts record a result's size, not its tokens. Code and logs run denser than this.
pub const BYTES_PER_TOKEN: u64 = 4;

// Indexes into `Tokens::buckets`.
const INPUT: usize = 0;
const CACHE_READ: usize = 1;
const OUTPUT: usize = 4;
/// Where text lies that is sent again, the cheapest first.
const RESENT: &[usize] = &[CACHE_READ, INPUT];
/// Where text lies that no cache held.
const FRESH: &[usize] = &[2, 3, INPUT];

/// Shares of a token are summed as integers in this unit.
const SHARE: u128 = 1 << 20;

/// An estimate. `None` is what cannot be told: no usage was recorded, or a model has no rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waste {
    pub tokens: Option<u64>,
    /// At list prices.
    pub cost: Option<Picodollars>,
}

/// Steps and requests are indexes into their [`Scene`].
#[derive(Clone, Copy)]
pub enum Charge {
    /// These tokens of a request were paid for in full, where a cache read would have done.
    Rebuild { request: usize, tokens: u64 },
    /// So much of a call's result was not needed, yet every later request carried it.
    Carry { step: usize, call: Key, bytes: u64 },
    /// A step's call could have shared another response, which saves sending the context once.
    RoundTrip { step: usize },
    /// A step was not needed at all: a round trip, and what the model wrote in it.
    Response { step: usize },
}

/// The waste of each list of charges. Within one sort of charge, earlier lists draw first.
pub fn settle(scene: &Scene, claims: &[&[Charge]]) -> Vec<Waste> {
    let mut ledger = Ledger::open(scene);
    let mut wastes: Vec<_> = (claims.iter())
        .map(|charges| if charges.is_empty() { Waste::UNKNOWN } else { Waste::NOTHING })
        .collect();
    let charges = || {
        let claims = claims.iter().enumerate();
        claims.flat_map(|(claim, charges)| charges.iter().map(move |&charge| (claim, charge)))
    };
    let mut credit = |claim: usize, waste| wastes[claim] = wastes[claim] + waste;
    let (mut loads, mut carried) = (Vec::new(), HashSet::default());
    for (claim, charge) in charges() {
        match charge {
            Charge::Rebuild { request, tokens } => credit(claim, ledger.0[request].rebuild(tokens)),
            Charge::Carry { step, call, bytes } if carried.insert(call) => {
                loads.push((claim, scene.steps[step].carriers.clone(), bytes / BYTES_PER_TOKEN));
            }
            _ => {}
        }
    }
    ledger.carry(&loads, &mut credit);
    for (claim, charge) in charges() {
        let (Charge::RoundTrip { step } | Charge::Response { step }) = charge else { continue };
        let step = &scene.steps[step];
        let waste = step.request.map_or(Waste::UNKNOWN, |request| {
            let account = &mut ledger.0[request];
            match charge {
                // The response was needed for its other calls.
                _ if step.only_action().is_none() => account.resend(0),
                Charge::RoundTrip { .. } => account.resend(u64::MAX),
                _ => account.resend(u64::MAX) + account.draw(&[OUTPUT], u64::MAX, 0),
            }
        });
        credit(claim, waste);
    }
    wastes
}

struct Ledger(Vec<Account>);

/// What is left of one request.
struct Account {
    tokens: [Option<u64>; 5],
    /// How much of its prompt the request before had sent too.
    resent: u64,
    rates: Option<TokenRates>,
    /// A harness may state a cost below the list price.
    money: Picodollars,
}

/// What carrying one token cost in all the requests so far, in [`SHARE`]s.
#[derive(Clone, Copy, Default)]
struct Carried {
    tokens: u128,
    cost: Picodollars,
    uncounted: usize,
    unpriced: usize,
}

impl Ledger {
    fn open(scene: &Scene) -> Self {
        let account = |(index, request): (usize, &&Request)| {
            let (usage, tokens) = (request.usage(), request.usage().tokens);
            let resent = match scene.starts_over[index] {
                true => tokens.cache_read,
                false => scene.requests[index - 1].usage().tokens.prompt().min(tokens.prompt()),
            };
            let listed = request.price.map_or(0, |price| price.amounts.total());
            Account {
                tokens: tokens.buckets(),
                resent: resent.unwrap_or_default(),
                rates: request.price.map(|price| price.rate.per_token),
                money: usage.stated_cost.map_or(listed, |stated| listed.min(stated.into())),
            }
        };
        Self(scene.requests.iter().enumerate().map(account).collect())
    }

    /// A load is new to its first carrier. Each later one is drawn on once for all its loads, which
    /// share that by weight; running sums keep this linear however the loads overlap.
    fn carry(
        &mut self,
        loads: &[(usize, Range<usize>, u64)],
        mut credit: impl FnMut(usize, Waste),
    ) {
        let mut changes = vec![0_i128; self.0.len() + 1];
        for (claim, carriers, tokens) in loads {
            if self.0.is_empty() {
                credit(*claim, Waste::UNKNOWN);
            } else if !carriers.is_empty() {
                credit(*claim, self.0[carriers.start].draw(FRESH, *tokens, 0));
                changes[carriers.start + 1] += i128::from(*tokens);
                changes[carriers.end] -= i128::from(*tokens);
            }
        }
        let (mut load, mut sum, mut sums) = (0_u128, Carried::default(), vec![Carried::default()]);
        for (account, change) in self.0.iter_mut().zip(changes) {
            load = load.saturating_add_signed(change);
            let drawn = account.resend(u64::try_from(load).unwrap_or(u64::MAX));
            let share = |amount: Option<u128>| amount.unwrap_or_default() * SHARE / load.max(1);
            sum.tokens += share(drawn.tokens.map(u128::from));
            sum.cost += share(drawn.cost);
            sum.uncounted += usize::from(drawn.tokens.is_none());
            sum.unpriced += usize::from(drawn.cost.is_none());
            sums.push(sum);
        }
        for (claim, carriers, tokens) in
            loads.iter().filter(|(_, carriers, _)| !carriers.is_empty())
        {
            let (from, to) = (sums[carriers.start + 1], sums[carriers.end]);
            let part = |shares: u128| shares * u128::from(*tokens) / SHARE;
            let tokens =
                (from.uncounted == to.uncounted).then(|| part(to.tokens - from.tokens) as u64);
            let cost = (from.unpriced == to.unpriced).then(|| part(to.cost - from.cost));
            credit(*claim, Waste { tokens, cost });
        }
    }
}

impl Account {
    fn resend(&mut self, tokens: u64) -> Waste {
        let tokens = tokens.min(self.resent);
        self.resent -= tokens;
        self.draw(RESENT, tokens, 0)
    }

    fn rebuild(&mut self, tokens: u64) -> Waste {
        self.resent = self.resent.saturating_sub(tokens);
        let read_rate = self.rates.and_then(|rates| rates[CACHE_READ]);
        let waste = self.draw(FRESH, tokens, read_rate.unwrap_or_default());
        Waste { cost: read_rate.and(waste.cost), ..waste }
    }

    /// Takes up to `wanted` tokens. `unavoidable` is the part of each one's price that is no waste.
    fn draw(&mut self, buckets: &[usize], wanted: u64, unavoidable: u64) -> Waste {
        let (mut drawn, mut cost) = (0, 0);
        for &bucket in buckets {
            let Some(left) = &mut self.tokens[bucket] else { continue };
            let taken = (wanted - drawn).min(*left);
            let rate = self.rates.and_then(|rates| rates[bucket]).unwrap_or_default();
            *left -= taken;
            drawn += taken;
            cost += Picodollars::from(taken) * Picodollars::from(rate.saturating_sub(unavoidable));
        }
        cost = cost.min(self.money);
        self.money -= cost;
        let tokens = buckets.iter().any(|&bucket| self.tokens[bucket].is_some()).then_some(drawn);
        Waste { tokens, cost: tokens.and(self.rates).map(|_| cost) }
    }
}

impl Waste {
    const UNKNOWN: Self = Self { tokens: None, cost: None };
    const NOTHING: Self = Self { tokens: Some(0), cost: Some(0) };
}

/// An estimate with an unknown part is unknown.
impl Add for Waste {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.zip(other.tokens).map(|(left, right)| left + right),
            cost: self.cost.zip(other.cost).map(|(left, right)| left + right),
        }
    }
}
