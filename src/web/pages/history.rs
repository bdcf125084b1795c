//! Every session, the latest first.

use askama::Template;
use ratchet_projections::calendar::Calendar;
use ratchet_projections::query::sessions::{Params, Row, Sessions};
use ratchet_projections::query::{Context, Query};

use super::controls::{Pager, Select};
use crate::Result;
use crate::web::layout::Page;
use crate::web::show::{Amount, Count, Words};
use crate::web::visit::Visit;

const ROWS_A_PAGE: usize = 40;

#[derive(Template)]
#[template(path = "history.html")]
struct History<'a> {
    visit: &'a Visit,
    calendar: &'a Calendar,
    selects: [Select; 2],
    total: usize,
    rows: &'a [Row],
    pager: Pager,
}

pub fn page(visit: &Visit, context: &Context) -> Result<Page> {
    let [project, since, until, harness] =
        ["project", "since", "until", "harness"].map(|name| visit.fields.get(name));
    let mut answer =
        Sessions::ask(&Params { project, since, until, harness, limit: None }, context)?;
    if let Some(wanted) = visit.fields.get("q").map(|words| words.to_lowercase()) {
        answer.rows.retain(|row| {
            let title = row.title.as_ref().map_or("", |title| title.as_str()).to_lowercase();
            wanted
                .split_whitespace()
                .all(|word| title.contains(word) || row.session_id.starts_with(word))
        });
    }
    let (rows, pager) = Pager::cut(visit, &answer.rows, ROWS_A_PAGE)?;
    let history = History {
        visit,
        calendar: &context.calendar,
        selects: [Select::project(visit, context)?, Select::harness(visit, context)?],
        total: answer.rows.len(),
        rows,
        pager,
    };
    Ok(Page::new("History", &history).with_caveats(&answer.meta.caveats))
}

impl History<'_> {
    /// The days that a link from a chart has narrowed the list to.
    fn period(&self) -> Option<String> {
        match ["since", "until"].map(|name| self.visit.fields.get(name).map(|day| day.date())) {
            [Some(since), Some(until)] if since == until => Some(format!("on {since}")),
            [Some(since), Some(until)] => Some(format!("from {since} to {until}")),
            [Some(since), None] => Some(format!("since {since}")),
            [None, until] => until.map(|until| format!("until {until}")),
        }
    }

    fn is_narrowed(&self) -> bool {
        self.visit.fields.iter().any(|(name, _)| name != "page")
    }
}
