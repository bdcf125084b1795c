//! `ratchet run`: every stage, then one screen.

use ratchet_events::activity::Ran;
use ratchet_events::capture::Root;
use ratchet_projections::query::usage::{self, Grouping, Usage};
use ratchet_projections::query::{Answer, Query, Severity};
use ratchet_projections::text::{counted, grouped, money};
use ratchet_projections::usage::UsageFields;
use serde::Serialize;

use super::App;
use super::output::{self, Column, DIM, Progress, Screen, Table, money_cell, size};
use super::stages::HomeFlag;
use crate::Result;
use crate::pipeline;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    pub home: HomeFlag,
}

#[derive(Serialize)]
struct Summary {
    totals: UsageFields,
    sources: u64,
    new_bytes: u64,
    looked_in: Vec<String>,
}

impl Run {
    pub fn run(self, app: &App) -> Result<()> {
        let (roots, calendar) = (self.home.roots()?, app.calendar()?);
        if app.store.create()?.try_lock()?.is_none() {
            output::remark("Waiting for another ratchet to finish writing.");
        }
        let progress = Progress::new();
        let mut answer = app.write(|writer| {
            self.home.watch(writer, &roots)?;
            progress.stage("Looking for transcripts");
            let scan = pipeline::scan(&roots, &writer.views)?;
            progress.bytes("Reading", scan.new_bytes());
            let captures = pipeline::take_in(writer, scan, &|bytes| progress.advance(bytes))?;
            progress.stage("Looking for friction");
            pipeline::sweep(writer)?;
            let (sources, new_bytes) = (captures.sources.values().sum(), captures.new_bytes);
            let version = env!("CARGO_PKG_VERSION").to_owned();
            writer.append(Ran {
                version,
                sources,
                new_bytes,
                unreadable: captures.problems.len() as u64,
            })?;
            writer.catch_up()?;

            let context = writer.context(calendar.clone());
            let usage = Usage::answer(
                &usage::Params { by: Some(Grouping::Harness), ..Default::default() },
                &context,
            )?;
            let looked_in = roots.iter().map(|Root { path, .. }| path.clone()).collect();
            let summary = Summary { totals: usage.summary.totals, sources, new_bytes, looked_in };
            Ok(Answer::new(usage.rows, summary)
                .with_caveats(captures.caveats())
                .with_caveats(usage.caveats))
        })?;
        drop(progress);
        if !app.json {
            answer.meta.caveats.retain(|caveat| {
                caveat.severity == Severity::Warning || caveat.code.ends_with("_LINES")
            });
        }
        app.present(&answer, |screen| draw(screen, &answer.rows, &answer.summary))
    }
}

fn draw(screen: &mut Screen, harnesses: &[usage::Row], summary: &Summary) {
    if summary.sources == 0 {
        screen.line("No transcripts were found. ratchet looked in:");
        summary.looked_in.iter().for_each(|path| _ = screen.line(format_args!("  {path}")));
        screen.gap().paragraph(DIM, "", "`ratchet run --home DIR` reads another home folder, and `ratchet demo` shows a sample.");
    } else {
        screen.line(format_args!(
            "Read {} that was new in {}.",
            size(summary.new_bytes),
            counted(summary.sources, "file")
        ));
    }
    if let Some(cost) = summary.totals.list_cost_usd {
        screen.heading(format_args!("{} at API list prices", money(cost)));
    }
    let mut table = Table::new([
        Column::label("Harness"),
        Column::number("Requests"),
        Column::number("List cost"),
    ]);
    for row in harnesses {
        table.row([
            row.key.clone().unwrap_or_default(),
            grouped(row.usage.requests),
            money_cell(row.usage.list_cost_usd),
        ]);
    }
    screen.table(&table);
}
