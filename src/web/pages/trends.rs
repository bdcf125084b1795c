//! Whether friction is falling, and whether each fix held.

use std::collections::BTreeMap;

use askama::Template;
use askama::filters::HtmlSafe;
use ratchet_projections::calendar::{Calendar, Period};
use ratchet_projections::fixes::Verdict;
use ratchet_projections::query::fixes::{self, Fixes};
use ratchet_projections::query::trends::{self, PeriodRow, Row, Trends};
use ratchet_projections::query::{Context, Query};

use super::controls::{Pager, Select, Tabs};
use crate::Result;
use crate::web::chart::{COLOURS, Chart, Column, Meter};
use crate::web::layout::Page;
use crate::web::show::{Amount, Count, Words};
use crate::web::visit::Visit;

const PERIODS: [(&str, &str); 2] = [("week", "Weeks"), ("month", "Months")];
const CHARTED_PERIODS: usize = 26;
const ROWS_A_PAGE: usize = 15;

#[derive(Template)]
#[template(path = "trends.html")]
struct View<'a> {
    visit: &'a Visit,
    periods: Tabs,
    project: Select,
    fixes: Vec<FixCard<'a>>,
    chart: Chart,
    /// The period that the table is about, and its name.
    shown: Option<(&'a PeriodRow, String)>,
    rows: &'a [&'a Row],
    pager: Pager,
    /// Why some of those rows are not compared.
    obstacles: Vec<&'a str>,
}

#[derive(Template)]
#[template(path = "fix.html")]
pub struct FixCard<'a> {
    pub fix: &'a fixes::Row,
    pub calendar: &'a Calendar,
}

impl HtmlSafe for FixCard<'_> {}

pub fn page(visit: &Visit, context: &Context) -> Result<Page> {
    let (period, project) =
        (visit.fields.choice("period")?.unwrap_or(Period::Week), visit.fields.get("project"));
    let fixes = Fixes::ask(&fixes::Params { project: project.clone(), limit: None }, context)?;
    let params = trends::Params { period: Some(period), project, ..Default::default() };
    let trends = Trends::ask(&params, context)?;

    let periods = &trends.summary.periods;
    let rows_of = |wanted: &PeriodRow| -> Vec<_> {
        trends.rows.iter().filter(|row| row.period == wanted.period).collect()
    };
    let latest_with = |wanted: fn(&Row) -> bool| {
        periods.iter().find(|period| rows_of(period).into_iter().any(wanted))
    };
    let shown = (periods.iter().find(|period| period.period == visit.fields.text("of")))
        .or_else(|| latest_with(|row| row.comparable))
        .or_else(|| latest_with(|row| row.occurrences > 0));
    let rows = shown.map(rows_of).unwrap_or_default();
    let (rows, pager) = Pager::cut(visit, &rows, ROWS_A_PAGE)?;
    let mut obstacles: Vec<_> =
        rows.iter().filter_map(|row| Some(row.reason.as_ref()?.detail.as_str())).collect();
    obstacles.sort_unstable();
    obstacles.dedup();

    let view = View {
        visit,
        periods: Tabs::new(visit, "Period", "period", "week", &PERIODS),
        project: Select::project(visit, context)?,
        fixes: fixes.rows.iter().map(|fix| FixCard { fix, calendar: &context.calendar }).collect(),
        chart: chart(visit, period, periods, &trends.rows),
        shown: shown.map(|shown| (shown, heading(period, shown))),
        rows,
        pager,
        obstacles,
    };
    Ok(Page::new("Trends and fixes", &view).with_caveats(&trends.meta.caveats))
}

fn heading(length: Period, period: &PeriodRow) -> String {
    let lead = if length == Period::Week { "Week of " } else { "" };
    format!("{lead}{}{}", period.period.date(), if period.running { ", so far" } else { "" })
}

/// The rates of a period's shapes share their denominator, so they stack.
fn chart(visit: &Visit, length: Period, periods: &[PeriodRow], rows: &[Row]) -> Chart {
    let mut counts = BTreeMap::<&str, u64>::new();
    rows.iter().for_each(|row| *counts.entry(&row.kind).or_default() += row.occurrences);
    let mut kinds: Vec<_> = counts.keys().copied().collect();
    kinds.sort_by_key(|kind| std::cmp::Reverse(counts[kind]));
    let mut series: Vec<_> = kinds.iter().take(COLOURS).map(|kind| kind.label()).collect();
    series.extend((kinds.len() > COLOURS).then(|| "Other".to_owned()));

    let column = |period: &PeriodRow| {
        let (mut parts, mut occurrences) = (vec![None; series.len()], 0);
        for row in rows.iter().filter(|row| row.period == period.period) {
            let rank = kinds.iter().take(COLOURS).take_while(|kind| **kind != row.kind).count();
            parts[rank] = row.per_1k_in_scope.map(|rate| rate + parts[rank].unwrap_or(0.0));
            occurrences += row.occurrences;
        }
        let records = period.counts.in_scope.counted("record");
        Column {
            label: period.period.short_date(),
            heading: heading(length, period),
            summary: format!("{} in {records}", occurrences.counted("occurrence")),
            link: Some(visit.with("of", &period.period) + "#shapes"),
            parts,
            marked: false,
        }
    };
    let columns = periods.iter().take(CHARTED_PERIODS).rev().map(column).collect();
    Chart { title: "Friction per 1,000 records".into(), series, columns, spell: f64::decimal }
}

impl View<'_> {
    /// What the change column says, and the tone that it says it in.
    fn change(&self, row: &Row) -> (String, &'static str) {
        match row.pct_change_per_1k.map(|change| change.round() as i64) {
            _ if !row.comparable => ("not compared".into(), "quiet"),
            None => ("new".into(), "bad"),
            Some(change @ ..0) => (format!("↓ {}%", -change), "good"),
            Some(0) => ("0%".into(), "quiet"),
            Some(change) => (format!("↑ {change}%"), "bad"),
        }
    }
}

impl FixCard<'_> {
    fn tone(&self) -> &'static str {
        match self.fix.verdict {
            Verdict::Held => "good",
            Verdict::Regressed => "bad",
            Verdict::NoChange | Verdict::TooEarly => "quiet",
        }
    }

    fn meter(&self, period: &fixes::Period) -> Meter {
        let rates = [self.fix.before.rate, self.fix.after.rate];
        Meter::new(period.rate, rates.into_iter().flatten().reduce(f64::max))
    }
}
