//! What stands above the rows: the period, the banner and the count.

use ratchet_events::presence::Sign;
use ratchet_events::time::{self, MINUTE, Millis};
use serde::Serialize;

use super::Row;
use crate::query::Caveat;
use crate::since::away::AwayMode;
use crate::since::presence::{Absence, Timeline};
use crate::since::{FIRST_REPORT, LONGEST_REPORT, State};
use crate::text::{duration, money};
use crate::usage::{UsageFields, UsageSum};

#[derive(Debug, Serialize)]
pub struct Summary {
    pub period: Period,
    pub totals: Totals,
    /// Null unless an agent worked during an absence whose report is still unread.
    pub banner: Option<Banner>,
    /// The menu's count of tasks: 0 once the user has left the page, until the next absence.
    pub new: u64,
    pub away_mode: AwayMode,
}

#[derive(Debug, Serialize)]
pub struct Period {
    pub from: String,
    pub until: String,
    pub basis: Basis,
    pub left_at: Option<String>,
    /// Null while there has been no sign of the user since they left.
    pub returned_at: Option<String>,
    pub away_seconds: Option<u64>,
}

/// Why the period starts when it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Absence,
    /// The absence was longer.
    #[serde(rename = "last_7_days")]
    LastWeek,
    /// No absence is known yet.
    #[serde(rename = "last_24_hours")]
    LastDay,
    Given,
}

#[derive(Debug, Serialize)]
pub struct Totals {
    pub tasks: u64,
    pub needs_you: u64,
    pub stuck: u64,
    pub working: u64,
    pub finished: u64,
    #[serde(flatten)]
    pub usage: UsageFields,
}

#[derive(Debug, Serialize)]
pub struct Banner {
    /// `While you were away (8 h 20 min): 1 needs you · 1 stuck · 3 finished · ~$12.40`
    pub text: String,
}

pub(super) struct Window {
    pub from: Millis,
    basis: Basis,
    absence: Option<Absence>,
}

impl Window {
    pub fn new(given: Option<Millis>, timeline: &Timeline) -> Self {
        let absence = timeline.absence().filter(|_| given.is_none());
        let earliest = timeline.now - LONGEST_REPORT;
        let (from, basis) = match (given, absence) {
            (Some(from), _) => (from, Basis::Given),
            (_, Some(absence)) if absence.left_at < earliest => (earliest, Basis::LastWeek),
            (_, Some(absence)) => (absence.left_at, Basis::Absence),
            (None, None) => (timeline.now - FIRST_REPORT, Basis::LastDay),
        };
        Self { from, basis, absence }
    }

    pub fn caveat(&self) -> Option<Caveat> {
        let detail = "the absence began more than 7 days ago, and only those are shown; `--from` reaches further";
        (self.basis == Basis::LastWeek).then(|| Caveat::info("PERIOD_CUT", detail))
    }
}

impl Summary {
    pub(super) fn of(
        rows: &[Row],
        spent: &UsageSum,
        first_work: Option<Millis>,
        window: &Window,
        timeline: &Timeline,
    ) -> Self {
        let count = |state| rows.iter().filter(|row| row.state == state).count() as u64;
        let totals = Totals {
            tasks: rows.len() as u64,
            needs_you: count(State::NeedsYou),
            stuck: count(State::Stuck),
            working: count(State::Working),
            finished: count(State::Finished),
            usage: spent.fields(),
        };
        let away = window.absence.map(|it| it.left_at..it.returned_at.unwrap_or(timeline.now));
        let period = Period {
            from: time::format(window.from),
            until: time::format(timeline.now),
            basis: window.basis,
            left_at: window.absence.map(|absence| time::format(absence.left_at)),
            returned_at: window.absence.and_then(|absence| absence.returned_at).map(time::format),
            away_seconds: away.as_ref().map(|away| (away.end - away.start) as u64 / 1000),
        };
        let is_news = away.zip(first_work).is_some_and(|(away, at)| away.contains(&at))
            && !timeline.since_return(&[Sign::DismissedBanner, Sign::OpenedPage]);
        let banner = period.time_away().filter(|_| is_news).map(|length| Banner {
            text: format!("While you were away ({length}): {}", totals.line()),
        });
        let new = if timeline.since_return(&[Sign::LeftPage]) { 0 } else { totals.tasks };
        Self { period, totals, banner, new, away_mode: timeline.away_mode() }
    }
}

impl Period {
    /// `8 h 20 min`, or `3 d 4 h`
    pub fn time_away(&self) -> Option<String> {
        let minutes = self.away_seconds? / 60;
        Some(match (minutes / 60 / 24, minutes / 60 % 24) {
            (..2, _) => duration(minutes * MINUTE as u64),
            (days, 0) => format!("{days} d"),
            (days, hours) => format!("{days} d {hours} h"),
        })
    }
}

impl Totals {
    /// `1 needs you · 3 finished`
    pub fn states(&self) -> String {
        let need = if self.needs_you == 1 { "needs you" } else { "need you" };
        let counts = [
            (self.needs_you, need),
            (self.stuck, "stuck"),
            (self.working, "working"),
            (self.finished, "finished"),
        ];
        let present = counts.iter().filter(|(count, _)| *count > 0);
        Vec::from_iter(present.map(|(count, state)| format!("{count} {state}"))).join(" · ")
    }

    /// [`Totals::states`], and the cost at API prices where there is one.
    pub fn line(&self) -> String {
        match self.usage.list_cost_usd.map(money) {
            Some(cost) if cost.starts_with('$') => format!("{} · ~{cost}", self.states()),
            Some(tiny) => format!("{} · {tiny}", self.states()),
            None => self.states(),
        }
    }
}
