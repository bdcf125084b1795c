//! `daily`, `weekly`, `monthly` and `session`: `query usage` for people.

use ratchet_projections::query::usage::{Grouping, Params, Row, Selection, Usage};
use ratchet_projections::text::{grouped, project_name};
use ratchet_projections::usage::UsageFields;

use super::App;
use super::output::{Column, DIM, NOT_MEASURED, Table, count_cell, money_cell};
use crate::Result;

/// The first characters of a session's id are shown, and any verb takes them for the whole.
const SESSION_ID_CHARS: usize = 13;

macro_rules! tables {
    ($($name:ident => $grouping:ident, $title:literal;)*) => {$(
        #[derive(clap::Args)]
        pub struct $name {
            #[command(flatten)]
            selection: Selection,
        }

        impl $name {
            pub fn run(self, app: &App) -> Result<()> {
                show(app, Grouping::$grouping, $title, self.selection)
            }
        }
    )*};
}

tables! {
    Daily => Day, "Date";
    Weekly => Week, "Week of";
    Monthly => Month, "Month";
    BySession => Session, "Session";
}

const FIGURES: [Column; 6] = [
    Column::number("Requests").optional(3),
    Column::number("Input").optional(1),
    Column::number("Cache write").optional(2),
    Column::number("Cache read").optional(2),
    Column::number("Output").optional(1),
    Column::number("List cost"),
];

fn show(app: &App, by: Grouping, title: &'static str, selection: Selection) -> Result<()> {
    let breakdown = selection.breakdown;
    let answer = app.ask::<Usage>(&Params { by: Some(by), selection })?;
    let labels = match by {
        Grouping::Session => {
            vec![Column::label(title), Column::text("Project"), Column::text("Title")]
        }
        _ if breakdown => vec![Column::label(title)],
        _ => vec![Column::label(title), Column::text("Models").optional(4)],
    };
    let cells = |mut start: Vec<String>, usage: &UsageFields| {
        start.resize(labels.len(), String::new());
        start.into_iter().chain(figures(usage))
    };
    app.present(&answer, |screen| {
        if answer.rows.is_empty() {
            screen.line("No requests were recorded for that.");
            return;
        }
        let mut table = Table::new(labels.iter().copied().chain(FIGURES));
        for row in &answer.rows {
            table.row(cells(row_labels(row), &row.usage));
            for part in row.breakdown.iter().flatten() {
                table.detail(cells(
                    vec![format!("  {}", part.key.as_deref().map_or("(no model)", short_model))],
                    &part.usage,
                ));
            }
        }
        let totals = &answer.summary.totals;
        table.total(cells(vec!["Total".into()], totals));
        screen.table(&table);
        if totals.unpriced_requests > 0 && totals.list_cost_usd.is_some() {
            screen.styled(DIM, "+ marks a cost that leaves out requests without a price.");
        }
    })
}

fn row_labels(row: &Row) -> Vec<String> {
    let key = row.key.as_deref().unwrap_or("(undated)");
    match &row.session {
        Some(session) => vec![
            key.chars().take(SESSION_ID_CHARS).collect(),
            session.project.as_deref().map_or(NOT_MEASURED, project_name).to_owned(),
            session.title.as_ref().map(ToString::to_string).unwrap_or_default(),
        ],
        None => vec![
            key.to_owned(),
            row.models.iter().map(|model| short_model(model)).collect::<Vec<_>>().join(", "),
        ],
    }
}

fn figures(usage: &UsageFields) -> [String; 6] {
    let partial =
        if usage.unpriced_requests > 0 && usage.list_cost_usd.is_some() { "+" } else { "" };
    [
        grouped(usage.requests),
        count_cell(usage.input_tokens),
        count_cell(usage.cache_write_tokens),
        count_cell(usage.cache_read_tokens),
        count_cell(usage.output_tokens),
        money_cell(usage.list_cost_usd) + partial,
    ]
}

/// `claude-haiku-4-5-20251001` is `haiku-4-5`.
fn short_model(model: &str) -> &str {
    let model = model.strip_prefix("claude-").unwrap_or(model);
    model
        .rsplit_once('-')
        .filter(|(_, date)| date.len() == 8 && date.starts_with("20"))
        .map_or(model, |(name, _)| name)
}
