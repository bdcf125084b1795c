//! How long a conversation's prompt cache stays warm.

use ratchet_events::fact::Tokens;
use ratchet_events::time::{HOUR, MINUTE, Millis};
use serde::{Deserialize, Serialize};

pub const SHORT_LIFETIME: Millis = 5 * MINUTE;

/// The later is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Warmth {
    used_at: Millis,
    lifetime: Millis,
}

/// That of the cache which a request wrote, if it wrote one.
pub fn lifetime(tokens: &Tokens) -> Option<Millis> {
    let is_long = tokens.cache_write_1h > tokens.cache_write_5m.or(Some(0));
    (tokens.cache_write() > Some(0)).then_some(if is_long { HOUR } else { SHORT_LIFETIME })
}

impl Warmth {
    /// After the conversation's next request. Each use of a cache renews it.
    pub fn after(before: Option<Self>, (at, tokens): (Option<Millis>, &Tokens)) -> Option<Self> {
        let written = lifetime(tokens);
        let Some(at) = at.filter(|_| written.is_some() || tokens.cache_read > Some(0)) else {
            return before;
        };
        let Self { used_at, lifetime } =
            before.unwrap_or(Self { used_at: at, lifetime: SHORT_LIFETIME });
        Some(Self { used_at: used_at.max(at), lifetime: written.unwrap_or(lifetime) })
    }

    pub fn cold_at(self) -> Millis {
        self.used_at + self.lifetime
    }
}
