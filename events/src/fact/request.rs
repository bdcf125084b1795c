//! A billed model response.

use serde::{Deserialize, Serialize};

use crate::Key;

/// One record's claim about a response. Of the claims with one key, the largest is the request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub key: Key,
    /// The provider's id for the response, for people who check a figure.
    pub id: Option<String>,
    /// Joins the request to the calls that its response made.
    pub step: Option<Key>,
    /// Set where the key may have been reused. If a key's claims show several variants, each
    /// variant is a request of its own and claims without one are dropped.
    pub variant: Option<Key>,
    /// See [`Body::Sent`](super::Body::Sent).
    pub sent_as: Option<Key>,
    /// See [`Body::Summed`](super::Body::Summed).
    pub part_of: Option<Key>,
    /// The response had ended, so its output count is no placeholder.
    pub complete: bool,
    /// It was made beside the conversation (a compaction, a title), whose cache it does not extend.
    pub aside: bool,
    pub usage: Usage,
    /// Further requests that were billed inside this one.
    pub side_requests: Vec<SideRequest>,
}

/// Everything that decides a request's price, but for its date.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Usage {
    /// As the transcript spells it.
    pub model: Option<String>,
    /// How many requests the tokens cover: 1, unless the harness records only sums.
    pub requests: u32,
    pub tokens: Tokens,
    pub speed: Speed,
    /// Inference was pinned to a region, which costs extra.
    pub regional: bool,
    pub web_searches: u32,
    /// What the harness says it cost, in picodollars.
    pub stated_cost: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SideRequest {
    pub model: Option<String>,
    pub tokens: Tokens,
}

/// Five disjoint buckets. `None` is a bucket that the harness does not record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tokens {
    pub input: Option<u64>,
    pub cache_read: Option<u64>,
    /// Five-minute writes, and writes whose lifetime is not recorded.
    pub cache_write_5m: Option<u64>,
    pub cache_write_1h: Option<u64>,
    /// Reasoning included.
    pub output: Option<u64>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Speed {
    #[default]
    Standard,
    Fast,
    Flex,
    Ultrafast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Billing {
    Metered,
    Subscription,
}

impl Request {
    /// A complete, ordinary response that nothing else is known about.
    pub fn new(key: Key, usage: Usage) -> Self {
        let side_requests = Vec::new();
        Self {
            key,
            id: None,
            step: None,
            variant: None,
            sent_as: None,
            part_of: None,
            complete: true,
            aside: false,
            usage,
            side_requests,
        }
    }
}

impl Usage {
    /// One request at standard speed.
    pub fn new(model: Option<String>, tokens: Tokens) -> Self {
        Self {
            model,
            requests: 1,
            tokens,
            speed: Speed::Standard,
            regional: false,
            web_searches: 0,
            stated_cost: None,
        }
    }
}

impl Tokens {
    /// No real bucket comes near this. Readers refuse larger figures, so sums cannot overflow.
    pub const MAX: u64 = 100_000_000_000;

    /// Input, cache read, 5-minute write, 1-hour write, output: the order of rates and amounts too.
    pub fn buckets(&self) -> [Option<u64>; 5] {
        [self.input, self.cache_read, self.cache_write_5m, self.cache_write_1h, self.output]
    }

    /// The sum of the recorded buckets.
    pub fn total(&self) -> Option<u64> {
        sum(&self.buckets())
    }

    /// Everything that was sent: the size of the context.
    pub fn prompt(&self) -> Option<u64> {
        sum(&self.buckets()[..4])
    }

    pub fn cache_write(&self) -> Option<u64> {
        sum(&[self.cache_write_5m, self.cache_write_1h])
    }
}

fn sum(buckets: &[Option<u64>]) -> Option<u64> {
    buckets.iter().flatten().copied().reduce(u64::saturating_add)
}
