//! UTC instants. The only module that names chrono; time zones belong to the queries.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat};
use serde::{Deserialize, Serialize};

/// Milliseconds since 1970-01-01T00:00:00Z.
pub type Millis = i64;

pub const SECOND: Millis = 1_000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

/// A quarter of an hour in UTC. Every time zone's days start on one, so folds need no zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(u32);

impl Slot {
    const LENGTH: Millis = 15 * MINUTE;

    pub fn of(at: Millis) -> Self {
        Self((at / Self::LENGTH) as u32)
    }

    pub fn start(self) -> Millis {
        Millis::from(self.0) * Self::LENGTH
    }
}

/// 1970 to 2999. Anything else is a broken clock, and would overflow calendar arithmetic.
const PLAUSIBLE: std::ops::Range<Millis> = 0..32_503_680_000_000;

/// Keeps an epoch figure from a transcript only if it can be a real time.
pub fn plausible(at: Millis) -> Option<Millis> {
    PLAUSIBLE.contains(&at).then_some(at)
}

/// Reads an RFC 3339 timestamp, also loosely written; one without an offset is taken as UTC.
pub fn parse(text: &str) -> Option<Millis> {
    let zoned = DateTime::parse_from_rfc3339(text).or_else(|_| text.parse());
    let instant = zoned.map(|time| time.naive_utc());
    plausible(instant.or_else(|_| text.parse::<NaiveDateTime>()).ok()?.and_utc().timestamp_millis())
}

/// The first instant of a `YYYY-MM-DD` day in UTC.
pub fn parse_day(text: &str) -> Option<Millis> {
    plausible(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN).and_utc().timestamp_millis())
}

/// `2027-01-02T03:04:05.678Z`
pub fn format(at: Millis) -> String {
    DateTime::from_timestamp_millis(at)
        .unwrap_or_default()
        .to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// `2027-01-02`, in UTC.
pub fn format_day(at: Millis) -> String {
    DateTime::from_timestamp_millis(at).unwrap_or_default().date_naive().to_string()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_of_an_instant_is_that_instant() {
        for text in ["1970-01-02T00:00:00Z", "1970-01-02 01:00:00+0100", "1970-01-02T00:00:00.000"]
        {
            assert_eq!(super::parse(text), Some(super::DAY), "{text}");
        }
    }
}
