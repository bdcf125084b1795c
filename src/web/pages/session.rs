//! One session: what was asked, said and done, turn by turn.

use std::num::NonZeroUsize;

use askama::Template;
use ratchet_projections::calendar::Calendar;
use ratchet_projections::measure::Total;
use ratchet_projections::query::timeline::{Params, Step, StepKind, Summary, Timeline, Turn};
use ratchet_projections::query::{Context, Query};
use ratchet_projections::session::Provenance;
use ratchet_projections::text::money;

use super::controls::Pager;
use crate::Result;
use crate::web::chart::{Chart, Column};
use crate::web::layout::Page;
use crate::web::show::{Amount, Count, Words};
use crate::web::visit::{Fields, Visit, session_link};

/// A longer session has several turns in each column.
const MOST_COLUMNS: usize = 90;
/// A run of more calls than this is folded, unless there is friction in it.
const LONGEST_OPEN_RUN: usize = 6;
const NAMED_TOOLS: usize = 4;

#[derive(Template)]
#[template(path = "session.html")]
struct View<'a> {
    calendar: &'a Calendar,
    summary: &'a Summary,
    title: &'a str,
    steps: &'a [Step],
    /// The one that a link points at.
    sought: Option<&'a Step>,
    chart: Option<Chart>,
    pager: Pager,
}

/// The session's page at the step nearest to a line of a transcript.
pub fn step_link(session: &str, agent: Option<&str>, line: u64) -> String {
    let place = Fields::default().set("line", line).set("agent", agent.unwrap_or_default());
    place.link(&session_link(session)) + "#here"
}

pub fn page(visit: &Visit, context: &Context) -> Result<Page> {
    let fields = &visit.fields;
    let page = if fields.text("page") == "last" {
        Some(NonZeroUsize::MAX)
    } else {
        fields.number("page")?
    };
    let (line, agent) = (fields.number("line")?, fields.get("agent"));
    let params = Params { session: visit.subject.clone(), page, line, agent };
    let answer = Timeline::ask(&params, context)?;
    let summary = &answer.summary;
    let link = |page| Fields::default().set("page", page).link(&visit.path);
    let of_agent = || answer.rows.iter().filter(|step| step.agent == params.agent);
    let view = View {
        calendar: &context.calendar,
        summary,
        title: summary.session.title.as_ref().map_or("Untitled session", |title| title.as_str()),
        steps: &answer.rows,
        sought: line
            .and_then(|line| of_agent().find(|step| step.line >= line).or(of_agent().next_back())),
        chart: chart(&summary.turns, link),
        pager: Pager::new(summary.page, summary.pages, link),
    };
    Ok(Page::new(view.title, &view).with_caveats(&answer.meta.caveats))
}

fn chart(turns: &[Turn], link: impl Fn(usize) -> String) -> Option<Chart> {
    let column = |turns: &[Turn]| {
        let (first, last) = (&turns[0], &turns[turns.len() - 1]);
        let cost = turns.iter().map(|turn| turn.usage.list_cost_usd).collect::<Total<f64>>().sum();
        let sum = |count: fn(&Turn) -> u64| turns.iter().map(count).sum::<u64>();
        let (calls, friction) = (sum(|turn| turn.tool_calls), sum(|turn| turn.friction));
        Column {
            label: first.number.to_string(),
            heading: match turns.len() {
                1 => format!("Turn {}", first.number),
                _ => format!("Turns {} to {}", first.number, last.number),
            },
            summary: format!(
                "{}, {}, {friction} with friction",
                cost.money(),
                calls.counted("call")
            ),
            parts: vec![cost],
            link: Some(format!("{}#turn-{}", link(first.page), first.number)),
            marked: friction > 0,
        }
    };
    let is_telling = turns.len() > 1 && turns.iter().any(|turn| turn.usage.list_cost_usd.is_some());
    is_telling.then(|| Chart {
        title: "Cost per turn".into(),
        series: vec!["Cost".into()],
        columns: turns.chunks(turns.len().div_ceil(MOST_COLUMNS)).map(column).collect(),
        spell: money,
    })
}

impl<'a> View<'a> {
    /// Each turn of this page with its steps, in which calls that follow each other form one run.
    fn turns(&self) -> impl Iterator<Item = (&'a Turn, Vec<&'a [Step]>)> {
        let both_calls = |a: &Step, b: &Step| a.kind == StepKind::Call && b.kind == StepKind::Call;
        self.steps.chunk_by(|a, b| a.turn == b.turn).map(move |steps| {
            (&self.summary.turns[steps[0].turn - 1], steps.chunk_by(both_calls).collect())
        })
    }

    fn is_sought(&self, step: &Step) -> bool {
        self.sought.is_some_and(|sought| std::ptr::eq(sought, step))
    }

    fn is_folded(&self, run: &[Step]) -> bool {
        run.len() > LONGEST_OPEN_RUN
    }

    fn starts_open(&self, run: &[Step]) -> bool {
        run.iter().any(|step| self.is_sought(step) || !step.friction.is_empty())
    }

    /// `Read 12, Bash 3`
    fn tools(&self, run: &[Step]) -> String {
        let mut tools: Vec<_> = run.iter().filter_map(|step| step.tool.as_ref()).collect();
        tools.sort_unstable();
        let mut counts: Vec<_> = tools.chunk_by(|a, b| a == b).collect();
        counts.sort_by_key(|alike| std::cmp::Reverse(alike.len()));
        let named =
            counts.iter().take(NAMED_TOOLS).map(|alike| format!("{} {}", alike[0], alike.len()));
        named.collect::<Vec<_>>().join(", ")
    }

    /// Only a time that someone would have noticed.
    fn time(&self, step: &Step) -> Option<String> {
        let bound = if step.duration_provenance == Some(Provenance::Derived) { "≤ " } else { "" };
        step.seconds
            .filter(|&seconds| seconds >= 1.0)
            .map(|seconds| format!("{bound}{}", seconds.duration()))
    }

    fn friction(&self) -> u64 {
        self.summary.turns.iter().map(|turn| turn.friction).sum()
    }
}
