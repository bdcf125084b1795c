//! Five-hour billing windows. Views hold hours; windows are cut when asked for, since one late
//! request can move every window after it.

use std::collections::BTreeMap;

use ratchet_events::fact::Body;
use ratchet_events::price::Picodollars;
use ratchet_events::time::{DAY, HOUR, MINUTE, Millis};
use serde::{Deserialize, Serialize};

use super::limits::{Limits, Reading};
use crate::measure::{Span, dollars};
use crate::session::Session;
use crate::usage::UsageSum;
use crate::{Join, Result, Rows, SessionTable, Table, Views};

pub const LENGTH: Millis = 5 * HOUR;
/// A rate over less time than this says more about one request than about the work.
const SHORTEST_RATE: Millis = MINUTE;

/// Grouped by the number of the UTC day.
const BY_SESSION: SessionTable<Hours> = SessionTable::new("activity/hours_by_session");
const BY_DAY: Table<i64, Hours> = Table::new("activity/hours_by_day");

/// By harness and the start of the hour.
type Hours = BTreeMap<(String, Millis), Work>;

/// What one harness did in some stretch of time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Work {
    /// From the first request to the last.
    pub span: Span,
    pub usage: UsageSum,
    pub limits: Limits,
}

/// Plans are metered by vendor, so each harness has windows of its own.
#[derive(Clone, Debug)]
pub struct Block {
    pub harness: String,
    /// The full hour of its first request.
    pub start: Millis,
    pub work: Work,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct BurnRate {
    pub tokens_per_minute: Option<f64>,
    pub list_cost_usd_per_hour: Option<f64>,
}

impl Work {
    fn merge(&mut self, other: Self) {
        self.span += other.span;
        self.usage += &other.usage;
        self.limits.merge(other.limits);
    }
}

impl Join for Hours {
    fn join(&mut self, other: Self) {
        other.into_iter().for_each(|(hour, work)| self.entry(hour).or_default().merge(work));
    }
}

impl Block {
    pub fn end(&self) -> Millis {
        self.start + LENGTH
    }

    /// Limit readings without a request before them make a row, but no open window.
    pub fn is_active(&self, now: Millis) -> bool {
        self.work.span.ends().is_some() && (self.start..self.end()).contains(&now)
    }

    /// From the first request to the last, or while the window is open to `now`, so that the rate
    /// falls during a pause.
    pub fn burn_rate(&self, now: Millis) -> Option<BurnRate> {
        let (first, last) = self.work.span.ends()?;
        let elapsed = if self.is_active(now) { now.max(last) } else { last } - first;
        let per = |unit: Millis, amount: f64| amount * unit as f64 / elapsed as f64;
        let (tokens, cost) = (self.work.usage.tokens(), self.work.usage.list_cost.sum());
        (elapsed >= SHORTEST_RATE).then(|| BurnRate {
            tokens_per_minute: tokens.map(|tokens| per(MINUTE, tokens as f64).round()),
            list_cost_usd_per_hour: cost.map(|cost| per(HOUR, dollars(cost))),
        })
    }
}

pub(super) fn derive(session: &Session, rows: &mut Rows) {
    let mut hours: BTreeMap<Millis, Work> = BTreeMap::new();
    for request in session.requests() {
        if let Some(at) = request.bill.moment.at {
            let work = hours.entry(at - at % HOUR).or_default();
            work.span.include(Some(at));
            work.usage.record(request);
        }
    }
    for mark in session.marks() {
        if let (Body::Limit(limit), Some(at)) = (&mark.fact.body, mark.fact.at) {
            hours.entry(at - at % HOUR).or_default().limits.record(Reading::new(at, limit));
        }
    }
    let mut days: BTreeMap<i64, Hours> = BTreeMap::new();
    for (hour, work) in hours {
        days.entry(hour / DAY).or_default().insert((session.harness.to_owned(), hour), work);
    }
    days.into_iter().for_each(|(day, hours)| rows.put(&BY_SESSION, day.to_string(), hours));
}

pub(super) fn summarize(day: i64, views: &Views) -> Result<()> {
    let mut merged = Hours::new();
    BY_SESSION.all(views, &day.to_string())?.into_iter().for_each(|(_, hours)| merged.join(hours));
    views.set(&BY_DAY, &day, Some(&merged).filter(|merged| !merged.is_empty()))
}

/// Every window, the earliest first.
pub fn all(views: &Views) -> Result<Vec<Block>> {
    let mut hours = Hours::new();
    views.each(&BY_DAY, |_, day| hours.extend(day))?;
    let mut blocks = cut(hours);
    blocks.sort_by(|a, b| (a.start, &a.harness).cmp(&(b.start, &b.harness)));
    Ok(blocks)
}

/// The window that is open at `now`. It reads back only to the last five idle hours, after which
/// a window opens whatever came before: usually two rows. `unrecorded` has the time and the list
/// cost of each request that the views lack.
pub fn current(
    views: &Views,
    harness: &str,
    now: Millis,
    unrecorded: &[(Millis, Option<Picodollars>)],
) -> Result<Option<Block>> {
    let (mut hours, mut earliest) = (Hours::new(), now);
    'days: for day in (0..=now / DAY).rev() {
        if earliest - (day + 1) * DAY >= LENGTH {
            break;
        }
        let mut of_day = views.get(&BY_DAY, &day)?.unwrap_or_default();
        for &(at, cost) in unrecorded.iter().filter(|(at, _)| at / DAY == day) {
            let work = of_day.entry((harness.to_owned(), at - at % HOUR)).or_default();
            work.span.include(Some(at));
            work.usage.list_cost.record(cost);
        }
        let own = of_day.into_iter().rev();
        for (key, work) in own.filter(|((owner, hour), _)| owner == harness && *hour <= now) {
            if earliest - key.1 >= LENGTH {
                break 'days;
            }
            if work.span.ends().is_some() {
                earliest = key.1;
            }
            hours.insert(key, work);
        }
    }
    Ok(cut(hours).pop().filter(|block| block.is_active(now)))
}

fn cut(hours: Hours) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for ((harness, start), work) in hours {
        // A reading alone, such as a refusal, opens no window: it tells of the one before.
        let opens = |last: &Block| {
            let billed = work.span.ends().is_some();
            billed && (start >= last.end() || last.work.span.ends().is_none())
        };
        match blocks.last_mut() {
            Some(last) if last.harness == harness && !opens(last) => last.work.merge(work),
            _ => blocks.push(Block { harness, start, work }),
        }
    }
    blocks
}
