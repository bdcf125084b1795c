//! The sum of some requests, and the fields that every usage row shows for it.

use std::ops::AddAssign;

use ratchet_events::fact::Billing;
use ratchet_events::price::Picodollars;
use serde::{Deserialize, Serialize};

use crate::measure::{Total, dollars, percent};
use crate::session::Request;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsageSum {
    pub requests: u64,
    pub input: Total<u64>,
    pub cache_read: Total<u64>,
    pub cache_write: Total<u64>,
    pub cache_write_1h: Total<u64>,
    pub output: Total<u64>,
    /// At API list prices.
    pub list_cost: Total<Picodollars>,
    /// What was or would be billed, which leaves subscriptions out.
    pub cost: Total<Picodollars>,
    pub basis: Option<CostBasis>,
    /// Neither a list price nor a stated cost is known.
    pub unpriced_requests: u64,
    /// Those of them that recorded no model or no tokens, so that no rate could price them.
    pub unpriceable_requests: u64,
    pub subscription_requests: u64,
    /// Their output count may be a placeholder.
    pub incomplete_requests: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CostBasis {
    List,
    Stated,
    Subscription,
    Unpriced,
    Mixed,
}

/// A [`UsageSum`] as answers show it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct UsageFields {
    pub requests: u64,
    pub input_tokens: Option<u64>,
    pub cache_read_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    pub cache_write_1h_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    pub list_cost_usd: Option<f64>,
    pub cost_basis: Option<CostBasis>,
    pub unpriced_requests: u64,
    /// Those of them that a rate would price.
    #[serde(skip)]
    pub lacking_a_rate: u64,
    pub subscription_requests: u64,
}

impl UsageSum {
    pub fn record(&mut self, request: &Request) {
        let usage = request.usage();
        let list_cost = request.price.map(|price| price.amounts.total());
        let stated_cost = usage.stated_cost.map(Picodollars::from);
        let (basis, cost) = match (request.billing, stated_cost, list_cost) {
            (Some(Billing::Subscription), ..) => (CostBasis::Subscription, None),
            (_, Some(stated), _) => (CostBasis::Stated, Some(stated)),
            (_, _, Some(list)) => (CostBasis::List, Some(list)),
            _ => (CostBasis::Unpriced, None),
        };
        let requests_if = |condition: bool| if condition { u64::from(usage.requests) } else { 0 };
        self.requests += requests_if(true);
        self.input.record(usage.tokens.input);
        self.cache_read.record(usage.tokens.cache_read);
        self.cache_write.record(usage.tokens.cache_write());
        self.cache_write_1h.record(usage.tokens.cache_write_1h);
        self.output.record(usage.tokens.output);
        self.list_cost.record(list_cost);
        self.cost.record(cost);
        self.join_basis(Some(basis));
        let is_unpriced = list_cost.or(stated_cost).is_none();
        self.unpriced_requests += requests_if(is_unpriced);
        let is_unknown = usage.model.is_none() || usage.tokens.total().is_none();
        self.unpriceable_requests += requests_if(is_unpriced && is_unknown);
        self.subscription_requests += requests_if(basis == CostBasis::Subscription);
        self.incomplete_requests += requests_if(!request.bill.stated.complete);
    }

    fn join_basis(&mut self, other: Option<CostBasis>) {
        self.basis = match (self.basis, other) {
            (Some(left), Some(right)) if left != right => Some(CostBasis::Mixed),
            (left, right) => left.or(right),
        };
    }

    pub fn lacking_a_rate(&self) -> u64 {
        self.unpriced_requests - self.unpriceable_requests
    }

    /// All the recorded buckets together.
    pub fn tokens(&self) -> Option<u64> {
        let buckets = [self.input, self.cache_read, self.cache_write, self.output];
        buckets.iter().map(Total::sum).collect::<Total<u64>>().sum()
    }

    pub fn fields(&self) -> UsageFields {
        UsageFields {
            requests: self.requests,
            input_tokens: self.input.sum(),
            cache_read_tokens: self.cache_read.sum(),
            cache_write_tokens: self.cache_write.sum(),
            cache_write_1h_tokens: self.cache_write_1h.sum(),
            output_tokens: self.output.sum(),
            cost_usd: self.cost.sum().map(dollars),
            list_cost_usd: self.list_cost.sum().map(dollars),
            cost_basis: self.basis,
            unpriced_requests: self.unpriced_requests,
            lacking_a_rate: self.lacking_a_rate(),
            subscription_requests: self.subscription_requests,
        }
    }
}

impl UsageFields {
    /// Of all the prompt tokens, the share that was read from the cache.
    pub fn cache_hit_pct(&self) -> Option<f64> {
        let sent = [self.input_tokens, self.cache_read_tokens, self.cache_write_tokens];
        percent(self.cache_read_tokens?, sent.into_iter().flatten().sum())
    }
}

impl AddAssign<&Self> for UsageSum {
    fn add_assign(&mut self, other: &Self) {
        self.requests += other.requests;
        self.input += other.input;
        self.cache_read += other.cache_read;
        self.cache_write += other.cache_write;
        self.cache_write_1h += other.cache_write_1h;
        self.output += other.output;
        self.list_cost += other.list_cost;
        self.cost += other.cost;
        self.join_basis(other.basis);
        self.unpriced_requests += other.unpriced_requests;
        self.unpriceable_requests += other.unpriceable_requests;
        self.subscription_requests += other.subscription_requests;
        self.incomplete_requests += other.incomplete_requests;
    }
}

impl<'r, 'a: 'r> FromIterator<&'r Request<'a>> for UsageSum {
    fn from_iter<I: IntoIterator<Item = &'r Request<'a>>>(requests: I) -> Self {
        let mut sum = Self::default();
        requests.into_iter().for_each(|request| sum.record(request));
        sum
    }
}
