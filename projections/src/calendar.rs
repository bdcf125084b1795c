//! Days, weeks and months in the asker's time zone. The only module here that does zone arithmetic.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use ratchet_events::time::{self, DAY, HOUR, MINUTE, Millis, SECOND};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Clone)]
pub struct Calendar {
    pub now: Millis,
    zone: TimeZone,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Day,
    /// From Monday.
    Week,
    Month,
}

impl Calendar {
    pub fn new(now: Millis, zone: TimeZone) -> Self {
        Self { now, zone }
    }

    /// The period that holds `at`.
    pub fn period(&self, period: Period, at: Millis) -> Range<Millis> {
        let day = self.date(at);
        let (first, length) = match period {
            Period::Day => (day, 1.day()),
            Period::Week => {
                (day.saturating_sub(day.weekday().to_monday_zero_offset().days()), 7.days())
            }
            Period::Month => (day.first_of_month(), 1.month()),
        };
        self.start_of(first)..self.start_of(first.saturating_add(length))
    }

    /// `2027-01-02` for a day, and for a week its first day; `2027-01` for a month.
    pub fn label(&self, period: Period, at: Millis) -> String {
        let first = self.date(self.period(period, at).start);
        if period == Period::Month {
            format!("{:04}-{:02}", first.year(), first.month())
        } else {
            first.to_string()
        }
    }

    /// `2027-01-02 15:04`
    pub fn clock(&self, at: Millis) -> String {
        let local = self.zone.to_datetime(timestamp(at));
        format!("{} {:02}:{:02}", local.date(), local.hour(), local.minute())
    }

    /// From the start of `since` to the end of `until`.
    pub fn range(&self, since: Option<&str>, until: Option<&str>) -> Result<Range<Millis>> {
        let start = since
            .map(|text| self.stretch(text))
            .transpose()?
            .map_or(Millis::MIN, |stretch| stretch.start);
        let end = until
            .map(|text| self.stretch(text))
            .transpose()?
            .map_or(Millis::MAX, |stretch| stretch.end);
        match since.zip(until) {
            Some((since, until)) if start >= end => Err(Error::bad_parameter(
                format!("since `{since}` is after until `{until}`"),
                "swap them".to_owned(),
            )),
            _ => Ok(start..end),
        }
    }

    /// The instant that a person means: a time, the start of a day, or so long ago.
    pub fn instant(&self, text: &str) -> Result<Millis> {
        Ok(self.stretch(text)?.start)
    }

    /// What `text` covers: a month, a day, or one instant.
    fn stretch(&self, text: &str) -> Result<Range<Millis>> {
        let plain = text.trim().to_ascii_lowercase();
        let days_ago = |days: i64| {
            self.date(self.now).checked_sub(jiff::Span::new().try_days(days).ok()?).ok()
        };
        let of =
            |period, date: Option<Date>| date.map(|date| self.period(period, self.start_of(date)));
        let numbers: Option<Vec<i16>> =
            plain.split(['-', '/', '.']).map(|part| part.parse().ok()).collect();
        let date = |year: i16, month: i16, day: i16| {
            Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
        };
        let stretch = match (plain.as_str(), numbers.as_deref()) {
            ("now", _) => Some(self.now..self.now + 1),
            ("today", _) => of(Period::Day, days_ago(0)),
            ("yesterday", _) => of(Period::Day, days_ago(1)),
            (_, Some(&[year @ (1970..), month, day])) => of(Period::Day, date(year, month, day)),
            (_, Some(&[year @ (1970..), month])) => of(Period::Month, date(year, month, 1)),
            (_, Some(&[_, _, (1970..)])) => {
                let message = format!("`{text}` could have the day or the month first");
                return Err(Error::bad_parameter(
                    message,
                    "write the year first: 2027-01-02".to_owned(),
                ));
            }
            (digits, _)
                if digits.len() == 8 && digits.bytes().all(|byte| byte.is_ascii_digit()) =>
            {
                of(Period::Day, digits.parse().ok())
            }
            _ => match parse_length(&plain) {
                Some(length) if length % DAY == 0 && !plain.ends_with('h') => {
                    of(Period::Day, days_ago(length / DAY))
                }
                Some(length) => Some(self.now - length..self.now - length + 1),
                None => self.time_of_day(text.trim()).map(|at| at..at + 1),
            },
        };
        stretch.ok_or_else(|| {
            let hint = "write 2027-01-02, 20270102, 2027-01-02T15:04, today, or a time ago such as 7d or 12h";
            Error::bad_parameter(format!("`{text}` is not a date"), hint.to_owned())
        })
    }

    fn time_of_day(&self, text: &str) -> Option<Millis> {
        let local = || self.zone.to_timestamp(text.parse().ok()?).ok();
        time::plausible(text.parse::<Timestamp>().ok().or_else(local)?.as_millisecond())
    }

    fn date(&self, at: Millis) -> Date {
        self.zone.to_datetime(timestamp(at)).date()
    }

    fn start_of(&self, date: Date) -> Millis {
        self.zone.to_timestamp(date.into()).unwrap_or(Timestamp::MAX).as_millisecond()
    }
}

fn timestamp(at: Millis) -> Timestamp {
    Timestamp::from_millisecond(at).unwrap_or_default()
}

/// Whether `at` lies in a [`Calendar::range`]. What has no time lies only in the unbounded one.
pub fn admits(range: &Range<Millis>, at: Option<Millis>) -> bool {
    at.map_or(*range == (Millis::MIN..Millis::MAX), |at| range.contains(&at))
}

/// `90s`, `5m`, `12h`, `7d` or `2w`.
pub fn parse_length(text: &str) -> Option<Millis> {
    let (number, unit) = text.split_at(text.find(|character: char| !character.is_ascii_digit())?);
    let unit = match unit.trim().to_ascii_lowercase().as_str() {
        "s" => SECOND,
        "m" | "min" => MINUTE,
        "h" => HOUR,
        "d" => DAY,
        "w" => 7 * DAY,
        _ => return None,
    };
    Some(Millis::from(number.parse::<u32>().ok()?) * unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Millis {
        time::parse(text).unwrap()
    }

    fn new_york() -> Calendar {
        Calendar::new(
            at("2027-01-02T03:00:00Z"),
            TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap(),
        )
    }

    #[test]
    fn a_day_is_local_and_may_have_23_hours() {
        let day = new_york().period(Period::Day, at("2026-03-09T02:00:00Z"));
        assert_eq!(day, at("2026-03-08T05:00:00Z")..at("2026-03-09T04:00:00Z"));
        assert_eq!(new_york().label(Period::Week, at("2027-01-02T03:00:00Z")), "2026-12-28");
        assert_eq!(new_york().label(Period::Month, at("2027-01-01T03:00:00Z")), "2026-12");
    }

    #[test]
    fn every_spelling_of_a_day_covers_that_day() {
        let day = at("2026-12-25T05:00:00Z")..at("2026-12-26T05:00:00Z");
        for text in ["2026-12-25", "20261225", "2026/12/25", " 2026.12.25 ", "7d", "1W"] {
            assert_eq!(new_york().range(Some(text), Some(text)).unwrap(), day, "{text}");
        }
    }

    #[test]
    fn times_are_local_unless_they_say_otherwise() {
        assert_eq!(new_york().instant("2026-12-25 10:30").unwrap(), at("2026-12-25T15:30:00Z"));
        assert_eq!(new_york().instant("2026-12-25T10:30:00Z").unwrap(), at("2026-12-25T10:30:00Z"));
        assert_eq!(new_york().instant("24h").unwrap(), at("2027-01-01T03:00:00Z"));
    }

    #[test]
    fn doubtful_dates_are_refused_with_the_cause() {
        let refusal =
            |since, until| new_york().range(Some(since), Some(until)).unwrap_err().to_string();
        assert!(refusal("01/02/2027", "today").contains("day or the month first"));
        assert!(refusal("2026-02-30", "today").contains("not a date"));
        assert!(refusal("4000000000w", "today").contains("not a date"));
        assert!(refusal("today", "yesterday").contains("is after"));
    }
}
