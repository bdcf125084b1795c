//! How templates spell figures, times and sentences. What was not measured is a dash, never a zero.

use askama::Template;
use askama::filters::HtmlSafe;
use ratchet_events::time::{self, DAY, HOUR, MINUTE};
use ratchet_projections::calendar::Calendar;
use ratchet_projections::text::{counted, duration, grouped, money, project_name, visible};

use super::visit::{project_link, session_link};

pub const NOT_MEASURED: &str = "–";
const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

fn or_dash<T>(value: Option<T>, spell: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| NOT_MEASURED.to_owned(), spell)
}

pub trait Amount: Copy + Into<Option<f64>> {
    fn money(self) -> String {
        or_dash(self.into(), money)
    }

    fn percent(self) -> String {
        or_dash(self.into(), |share| format!("{share}%"))
    }

    /// To two decimals at most. A figure too small for those is not shown as nothing.
    fn decimal(self) -> String {
        or_dash(self.into(), |figure| match (figure * 100.0).round() / 100.0 {
            0.0 if figure > 0.0 => "<0.01".to_owned(),
            rounded => rounded.to_string(),
        })
    }

    /// Of seconds.
    fn duration(self) -> String {
        or_dash(self.into(), |seconds| duration((seconds * 1000.0) as u64))
    }
}

impl Amount for f64 {}
impl Amount for Option<f64> {}

pub trait Count: Copy {
    fn measured(self) -> Option<u64>;

    fn grouped(self) -> String {
        or_dash(self.measured(), grouped)
    }

    fn counted(self, noun: &str) -> String {
        or_dash(self.measured(), |count| counted(count, noun))
    }

    /// `12.3 M`
    fn compact(self) -> String {
        or_dash(self.measured(), |count| {
            let units = [("B", 1e9), ("M", 1e6), ("k", 1e3)];
            match units.into_iter().find(|(_, unit)| count as f64 >= unit * 0.999_95) {
                Some((name, unit)) => format!("{:.1}\u{202f}{name}", count as f64 / unit),
                None => count.to_string(),
            }
        })
    }
}

macro_rules! counts {
    ($($type:ty => $measured:expr,)*) => {
        $(impl Count for $type {
            fn measured(self) -> Option<u64> {
                $measured(self)
            }
        })*
    };
}

counts! {
    u64 => Some,
    usize => |count| Some(count as u64),
    Option<u64> => std::convert::identity,
    Option<u32> => |count: Self| count.map(u64::from),
}

pub trait Words {
    fn words(&self) -> Option<&str>;

    /// Without the characters that would reorder the text around them.
    fn plain(&self) -> String {
        or_dash(self.words(), |text| visible(text, |_| false).into_owned())
    }

    /// Of a project's root.
    fn name(&self) -> String {
        self.words().map_or("No project", project_name).plain()
    }

    /// With its code and emphasis set off.
    fn prose(&self) -> Prose {
        Prose(self.words().unwrap_or_default().plain())
    }

    /// A message that was written to follow "error: ".
    fn sentence(&self) -> Prose {
        let mut letters = self.words().unwrap_or_default().trim_end_matches('.').chars();
        let capital = letters.next().into_iter().flat_map(char::to_uppercase);
        capital.chain(letters).chain(['.']).collect::<String>().prose()
    }

    /// `Cache rebuild` for `CACHE_REBUILD`.
    fn label(&self) -> String {
        let text = self.plain().replace('_', " ").to_lowercase();
        let mut letters = text.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }

    fn session_link(&self) -> String {
        session_link(self.words().unwrap_or_default())
    }

    fn project_link(&self, path: &str) -> String {
        project_link(path, self.words().unwrap_or_default())
    }

    /// Of an answer's timestamp: `5 min ago`, or after a day `2 Jan, 15:04`.
    fn ago(&self, calendar: &Calendar) -> String {
        let at = self.words().and_then(time::parse);
        or_dash(at, |at| match calendar.now - at {
            0..MINUTE => "just now".to_owned(),
            age @ MINUTE..HOUR => format!("{} min ago", age / MINUTE),
            age @ HOUR..DAY => format!("{} h ago", age / HOUR),
            _ => self.when(calendar),
        })
    }

    /// Of an answer's timestamp: `2 Jan, 15:04`, with the year if that is not this one.
    fn when(&self, calendar: &Calendar) -> String {
        or_dash(self.words().and_then(time::parse), |at| {
            let (clock, today) = (calendar.clock(at), calendar.clock(calendar.now));
            let (day, time_of_day) = clock.split_once(' ').unwrap_or_default();
            let day = if day[..4] == today[..4] { day.short_date() } else { day.date() };
            format!("{day}, {time_of_day}")
        })
    }

    /// `2 Jan 2027` for the period `2027-01-02`, and `Jan 2027` for `2027-01`.
    fn date(&self) -> String {
        let numbers =
            self.words().unwrap_or_default().split('-').map_while(|part| part.parse().ok());
        match numbers.collect::<Vec<usize>>()[..] {
            [year, month @ 1..=12, day] => format!("{day} {} {year}", MONTHS[month - 1]),
            [year, month @ 1..=12] => format!("{} {year}", MONTHS[month - 1]),
            _ => self.plain(),
        }
    }

    /// [`Words::date`] in two words.
    fn short_date(&self) -> String {
        self.date().split(' ').take(2).collect::<Vec<_>>().join(" ")
    }
}

impl Words for str {
    fn words(&self) -> Option<&str> {
        Some(self)
    }
}

impl Words for Option<String> {
    fn words(&self) -> Option<&str> {
        self.as_deref()
    }
}

/// Text in which Markdown's marks for code and for emphasis have their effect, and no others.
#[derive(Template)]
#[template(path = "prose.html")]
pub struct Prose(String);

/// Each part of `text`, and whether it stands between two `mark`s. An odd one out stays text.
fn enclosed<'a>(text: &'a str, mark: &'a str) -> impl Iterator<Item = (&'a str, bool)> {
    let pairs = text.matches(mark).count() / 2;
    text.splitn(2 * pairs + 1, mark).zip([false, true].into_iter().cycle())
}

impl HtmlSafe for Prose {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_mark_code_and_markup_stays_text() {
        assert_eq!("run `a <b>` or `c".prose().to_string(), "run <code>a &#60;b&#62;</code> or `c");
    }

    #[test]
    fn what_was_not_measured_is_no_zero() {
        assert_eq!([None::<f64>.money(), None::<u64>.compact()], [NOT_MEASURED; 2]);
        assert_eq!([999_u64.compact(), 999_960_u64.compact()], ["999", "1.0\u{202f}M"]);
    }
}
