//! How long a conversation's prompt cache stays warm.

use ratchet_events::fact::Tokens;
use ratchet_events::time::{HOUR, MINUTE, Millis};
use serde::{Deserialize, Serialize};

pub const SHORT_LIFETIME: Millis = 5 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warmth {
    used_at: Millis,
    /// When the cache was last written to, and for how long.
    written: Option<(Millis, Millis)>,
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
        let now = Self { used_at: at, written: written.map(|lifetime| (at, lifetime)) };
        Some(before.map_or(now, |before| before.and(now)))
    }

    /// Of two parts of a conversation.
    pub(super) fn and(self, other: Self) -> Self {
        Self { used_at: self.used_at.max(other.used_at), written: self.written.max(other.written) }
    }

    pub fn cold_at(self) -> Millis {
        self.used_at + self.written.map_or(SHORT_LIFETIME, |(_, lifetime)| lifetime)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_part_that_only_reads_renews_the_lifetime_of_an_earlier_write() {
        let wrote = Tokens { cache_write_1h: Some(9), ..Tokens::default() };
        let read = Tokens { cache_read: Some(9), ..Tokens::default() };
        let [first, second] = [(0, &wrote), (MINUTE, &read)]
            .map(|(at, tokens)| Warmth::after(None, (Some(at), tokens)).unwrap());
        assert_eq!([first.and(second), second.and(first)].map(Warmth::cold_at), [MINUTE + HOUR; 2]);
    }
}
