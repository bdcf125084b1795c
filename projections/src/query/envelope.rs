//! The envelope that every answer travels in: its rows, and how far they can be trusted.

use ratchet_events::capture::Counts;
use serde::Serialize;

use super::{Context, coverage, to_json};
use crate::calendar::Calendar;
use crate::measure::{Span, percent};
use crate::text::grouped;
use crate::{Result, Views, catalog, friction, journal};

const SCHEMA: u32 = 1;

/// What a query works out. [`Envelope::around`] adds what holds for the whole store.
pub struct Answer<R, S> {
    pub rows: Vec<R>,
    pub summary: S,
    pub caveats: Vec<Caveat>,
    /// Set where the query applied the floor to a selection of its own.
    pub floor: Option<Floor>,
}

#[derive(Debug, Serialize)]
pub struct Envelope<R, S> {
    pub meta: Meta,
    pub rows: Vec<R>,
    #[serde(flatten)]
    pub summary: S,
}

#[derive(Debug, Serialize)]
pub struct Meta {
    pub schema: u32,
    /// Measured records, of those in scope.
    pub coverage_pct: Option<f64>,
    /// Records in scope, of those captured.
    pub in_scope_pct: Option<f64>,
    pub counts: Counts,
    pub floor: Floor,
    pub caveats: Vec<Caveat>,
}

/// What hotspots leave out for being too rare. The counts are null before the first sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Floor {
    pub occurrences: u64,
    pub dropped_shapes: Option<u64>,
    pub dropped_signatures: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Caveat {
    pub code: &'static str,
    pub severity: Severity,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Something can be done, and the detail says what.
    Warning,
    /// It only bounds the claim.
    Info,
}

impl Floor {
    fn of_last_sweep(views: &Views) -> Result<Self> {
        let sweep = journal::last_sweep(views)?;
        let (dropped_shapes, dropped_signatures) =
            sweep.map(|sweep| (sweep.dropped_shapes, sweep.dropped_signatures)).unzip();
        Ok(Self { occurrences: friction::FLOOR, dropped_shapes, dropped_signatures })
    }
}

impl Caveat {
    pub fn warning(code: &'static str, detail: impl Into<String>) -> Self {
        Self { code, severity: Severity::Warning, detail: detail.into() }
    }

    pub fn info(code: &'static str, detail: impl Into<String>) -> Self {
        Self { code, severity: Severity::Info, detail: detail.into() }
    }
}

impl<R, S> Answer<R, S> {
    pub fn new(rows: Vec<R>, summary: S) -> Self {
        Self { rows, summary, caveats: Vec::new(), floor: None }
    }

    pub fn with_caveats(mut self, caveats: impl IntoIterator<Item = Caveat>) -> Self {
        self.caveats.extend(caveats);
        self
    }

    /// Explains an answer without rows. `outside` is when such things did happen.
    pub fn or_nothing(self, what: &str, outside: Span, calendar: &Calendar) -> Self {
        let detail =
            match outside.ends().map(|(first, last)| [first, last].map(|at| calendar.clock(at))) {
                Some([first, last]) => format!(
                    "no {what} is recorded for that time; the store has some from {first} to {last}"
                ),
                None => format!("no {what} is recorded"),
            };
        let caveat = self.rows.is_empty().then(|| Caveat::info("NOTHING_RECORDED", detail));
        self.with_caveats(caveat)
    }

    /// Keeps the first rows, and says so. A limit of 0 keeps all.
    pub fn limited(self, limit: Option<usize>) -> Self {
        let total = self.rows.len();
        self.first_of(total, limit)
    }

    /// [`Answer::limited`], where the rows are only the start of a list of `total`.
    pub fn first_of(mut self, total: usize, limit: Option<usize>) -> Self {
        if let Some(limit) = limit.filter(|limit| (1..total).contains(limit)) {
            self.rows.truncate(limit);
            let detail = format!(
                "showing {} of {} rows; raise the limit, or give 0 for all",
                grouped(limit as u64),
                grouped(total as u64)
            );
            self.caveats.push(Caveat::info("TRUNCATED", detail));
        }
        self
    }

    /// Finishes the rows that were kept, so that costly work is not spent on the others.
    pub fn try_map<T>(self, finish: impl FnMut(R) -> Result<T>) -> Result<Answer<T, S>> {
        let rows = self.rows.into_iter().map(finish).collect::<Result<_>>()?;
        Ok(Answer { rows, summary: self.summary, caveats: self.caveats, floor: self.floor })
    }
}

impl<R, S> Envelope<R, S> {
    pub fn around(answer: Answer<R, S>, context: &Context) -> Result<Self> {
        let harnesses = catalog::coverage(context.views)?;
        let mut counts = Counts::default();
        harnesses.values().for_each(|harness| counts += harness.counts);
        let mut caveats = context.caveats.to_vec();
        caveats.extend(coverage::caveats(&harnesses, context)?);
        caveats.extend(answer.caveats);
        caveats.sort_by_key(|caveat| caveat.severity);
        let meta = Meta {
            schema: SCHEMA,
            coverage_pct: percent(counts.measured, counts.in_scope),
            in_scope_pct: percent(counts.in_scope, counts.captured),
            counts,
            floor: answer.floor.map_or_else(|| Floor::of_last_sweep(context.views), Ok)?,
            caveats,
        };
        Ok(Self { meta, rows: answer.rows, summary: answer.summary })
    }
}

impl<R: Serialize, S: Serialize> Envelope<R, S> {
    pub fn to_json(&self) -> String {
        to_json(self)
    }
}
