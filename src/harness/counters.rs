//! Token counts as most providers state them: the input includes what was read from or written
//! to the cache.

use ratchet_events::fact::Tokens;
use serde::{Deserialize, Serialize};

use super::json::Field;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Inclusive {
    input: u64,
    cache_read: u64,
    /// `None` where the record has no such counter.
    cache_write: Option<u64>,
    output: u64,
}

impl Inclusive {
    /// `None` if any counter is absurd.
    pub fn read([input, cache_read, cache_write, output]: [Field; 4]) -> Option<Self> {
        Some(Self {
            input: input.tokens()?,
            cache_read: cache_read.tokens()?,
            cache_write: Some(cache_write.tokens()?).filter(|_| cache_write.is_present()),
            output: output.tokens()?,
        })
    }

    /// What running totals gained since `before`; `None` if one fell.
    pub fn since(self, before: Self) -> Option<Self> {
        let written = self.cache_write.unwrap_or(0).checked_sub(before.cache_write.unwrap_or(0))?;
        Some(Self {
            input: self.input.checked_sub(before.input)?,
            cache_read: self.cache_read.checked_sub(before.cache_read)?,
            cache_write: self.cache_write.and(Some(written)),
            output: self.output.checked_sub(before.output)?,
        })
    }

    pub fn disjoint(self) -> Tokens {
        Tokens {
            input: Some(self.input.saturating_sub(self.cache_read + self.cache_write.unwrap_or(0))),
            cache_read: Some(self.cache_read),
            cache_write_5m: self.cache_write,
            cache_write_1h: None,
            output: Some(self.output),
        }
    }
}
