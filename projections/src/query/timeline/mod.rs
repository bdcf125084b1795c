//! One session as it happened: its turns with their cost, and each step with its friction.

mod resume;
mod step;
mod story;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use ratchet_events::Key;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::step::{Step, StepKind};
use self::story::Material;
use super::friction::sweep_caveat;
use super::usage::caveats;
use super::{Answer, Caveat, Context, Query, Tool, sessions, signatures};
use crate::session::Loader;
use crate::text::{Excerpt, grouped};
use crate::usage::{self, Overview, UsageFields};
use crate::{Error, Result, friction};

/// Pages are cut by steps, since one turn may have thousands.
const STEPS_A_PAGE: usize = 300;
const NAME_CHARS: usize = 120;

pub struct Timeline;

#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Params {
    /// The session's id, or the start of it
    #[arg(long, value_name = "ID")]
    pub session: String,
    /// Which 300 steps to give, from 1; a number past the end gives the last [default: 1]
    #[arg(long, value_name = "N")]
    pub page: Option<NonZeroUsize>,
    /// Give the page that has the step at this line of the transcript
    #[arg(long, value_name = "N", conflicts_with = "page")]
    pub line: Option<u64>,
    /// The subagent whose transcript that line is in
    #[arg(long, value_name = "ID", requires = "line")]
    pub agent: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub session: sessions::Row,
    /// The last one that it worked on.
    pub branch: Option<Excerpt>,
    pub models: Vec<Excerpt>,
    /// The most tokens that one request of the main agent sent.
    pub peak_context_tokens: Option<u64>,
    /// A shell command that continues it; null for a harness that has none.
    pub resume: Option<String>,
    /// All of them, on whatever page.
    pub turns: Vec<Turn>,
    pub page: usize,
    pub pages: usize,
}

/// A prompt and all the work up to the next, subagents included.
#[derive(Debug, Serialize)]
pub struct Turn {
    pub number: usize,
    /// Where it begins.
    pub page: usize,
    pub at: Option<String>,
    pub tool_calls: u64,
    /// Occurrences of friction, as of the last sweep.
    pub friction: u64,
    #[serde(flatten)]
    pub usage: UsageFields,
}

impl Query for Timeline {
    const NAME: &'static str = "timeline";
    const ABOUT: &'static str = "One session step by step, with the cost of each turn, its friction and the command that resumes it";
    const TOOL: Tool = Tool::Withheld;
    type Params = Params;
    type Row = Step;
    type Summary = Summary;

    fn answer(params: &Params, context: &Context) -> Result<Answer<Step, Summary>> {
        let key = context.session(&params.session)?;
        let nothing =
            || Error::bad_parameter(format!("session `{}` did nothing", params.session), None);
        let overview = usage::overview_of(context.views, key)?.ok_or_else(nothing)?;
        let mut material = Material::default();
        let loader = Loader::new(context.log, context.views);
        loader.each_session(&[key], None, Material::of, |chapter| material.add(chapter))?;
        answer(params, context, (key, overview), material)
    }
}

fn answer(
    params: &Params,
    context: &Context,
    (key, overview): (Key, Overview),
    mut material: Material,
) -> Result<Answer<Step, Summary>> {
    let story = material.story();
    let mut friction = story.place(signatures_of(key, &material.projects, context)?);
    let turns = story.turns(&friction);

    let pages = story.happenings.len().div_ceil(STEPS_A_PAGE).max(1);
    let asked = params.line.and_then(|line| story.at_line(params.agent.as_deref(), line));
    let page = asked.map(page_of).or(params.page.map(NonZeroUsize::get)).unwrap_or(1).min(pages);
    let shown = story.happenings.iter().enumerate().skip((page - 1) * STEPS_A_PAGE);
    let steps = shown.take(STEPS_A_PAGE).map(|(index, happening)| {
        happening.step(story.turn_of(index) + 1, friction.remove(&index).unwrap_or_default())
    });
    let steps = steps.collect();

    let name = |name: &str| Excerpt::new(name, NAME_CHARS);
    let usage_caveats = caveats(&overview.usage, []);
    let summary = Summary {
        resume: resume::command(&overview.harness, &overview.id, material.cwd.as_deref()),
        session: overview.into(),
        branch: material.branch.map(|(_, branch)| name(&branch)),
        models: material.models.iter().map(|model| name(model)).collect(),
        peak_context_tokens: material.peak_context_tokens,
        turns,
        page,
        pages,
    };
    let paged = (pages > 1).then(|| {
        let steps = grouped(story.happenings.len() as u64);
        Caveat::info("TRUNCATED", format!("this is page {page} of {pages}, of {steps} steps"))
    });
    Ok(Answer::new(steps, summary)
        .with_caveats(usage_caveats)
        .with_caveats(sweep_caveat(context.views)?)
        .with_caveats(paged))
}

fn page_of(step: usize) -> usize {
    step / STEPS_A_PAGE + 1
}

fn signatures_of(
    session: Key,
    projects: &BTreeSet<String>,
    context: &Context,
) -> Result<Vec<signatures::Row>> {
    let admits = |project: Option<&str>| project.is_none_or(|project| projects.contains(project));
    let found = friction::signatures_in(context.views, admits, &[session].into(), |_| true)?;
    Ok(found.iter().map(|(origin, signature)| signatures::Row::new(origin, signature)).collect())
}
