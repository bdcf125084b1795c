//! One row for each session, with its subagents included.

use std::cmp::Reverse;

use ratchet_events::time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::top::Top;
use super::usage::{Summary, caveats};
use super::{Answer, Context, Query, Scope, Tool};
use crate::Result;
use crate::measure::Span;
use crate::text::Excerpt;
use crate::usage::{self, Overview, UsageFields, UsageSum};

pub struct Sessions;

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
pub struct Params {
    #[command(flatten)]
    #[serde(flatten)]
    pub scope: Scope,
    /// Only this harness, such as claude or codex
    #[arg(long)]
    pub harness: Option<String>,
    /// At most this many rows, the latest first
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub session_id: String,
    pub harness: String,
    /// The one that it began in.
    pub project: Option<String>,
    pub title: Option<Excerpt>,
    pub first_activity: Option<String>,
    pub last_activity: Option<String>,
    pub prompts: u64,
    pub tool_calls: u64,
    pub subagents: u64,
    pub compactions: u64,
    #[serde(flatten)]
    pub usage: UsageFields,
}

impl Query for Sessions {
    const NAME: &'static str = "sessions";
    const ABOUT: &'static str =
        "Each session with its title, times, tokens and whole cost, subagents included";
    const TOOL: Tool = Tool::Query { rows: 10 };
    type Params = Params;
    type Row = Row;
    type Summary = Summary;

    fn answer(params: &Params, context: &Context) -> Result<Answer<Row, Summary>> {
        let projects = params.scope.projects(context)?;
        let harness = context.harness(params.harness.as_deref())?;
        let range = params.scope.days.range(&context.calendar)?;
        let undated_count = params.scope.days.is_all_time();
        let mut visitors = foldhash::HashSet::default();
        for root in projects.roots().filter(|_| !projects.is_everything()) {
            visitors.extend(usage::sessions_in(context.views, root)?);
        }
        let (mut latest, mut totals, mut recorded) =
            (Top::new(params.limit), UsageSum::default(), Span::default());
        usage::each_overview(context.views, |key, session| {
            let elsewhere = !projects.is_everything() && !visitors.contains(&key);
            if elsewhere || harness.as_ref().is_some_and(|harness| *harness != session.harness) {
                return;
            }
            let last = session.span.last();
            recorded += session.span;
            if session.span.overlaps(&range) || (last.is_none() && undated_count) {
                totals += &session.usage;
                latest.offer((Reverse(last), session.id.clone()), session);
            }
        })?;
        let (sessions, total) = latest.finish();
        Answer::new(sessions, Summary { totals: totals.fields() })
            .with_caveats(caveats(&totals, []))
            .with_caveats(projects.caveats())
            .or_nothing("such session", recorded, &context.calendar)
            .first_of(total, params.limit)
            .try_map(|session| Ok(session.into()))
    }
}

impl From<Overview> for Row {
    fn from(session: Overview) -> Self {
        Self {
            session_id: session.id,
            harness: session.harness,
            project: session.project,
            title: session.title,
            first_activity: session.span.first().map(time::format),
            last_activity: session.span.last().map(time::format),
            prompts: session.prompts,
            tool_calls: session.tool_calls,
            subagents: session.subagents.len() as u64,
            compactions: session.compactions,
            usage: session.usage.fields(),
        }
    }
}
