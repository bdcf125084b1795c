//! Each declared fix, with its rate before and after and a verdict.

use ratchet_events::time::{self, Millis};
use ratchet_events::verdict::{FixDeclared, FixSubject};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::explain::{self, Named};
use super::friction::sweep_caveat;
use super::{Answer, Caveat, Context, Query, Tool};
use crate::fixes::{self, Fix, Judgement, Sample, Verdict};
use crate::text::{Excerpt, counted};
use crate::{Error, Result, Views, findings, friction};

const NOTE_CHARS: usize = 1_000;

pub struct Fixes;

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
pub struct Params {
    /// Only this project, by name or path
    #[arg(long, short)]
    pub project: Option<String>,
    /// At most this many rows, the latest first
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Row {
    /// Of the hotspot or finding.
    pub id: String,
    pub kind: String,
    pub tool: Option<String>,
    pub project: String,
    pub target: Option<String>,
    pub note: Excerpt,
    pub at: String,
    /// A later fix of the same friction, where this one's record ends.
    pub superseded_at: Option<String>,
    pub verdict: Verdict,
    pub reason: String,
    /// What the rates are taken over.
    pub opportunity: &'static str,
    pub before: Period,
    pub after: Period,
    /// The rate after over the rate before; null against zero.
    pub rate_ratio: Option<f64>,
    pub interval: Option<Interval>,
}

#[derive(Debug, Serialize)]
pub struct Period {
    pub sessions: u64,
    pub opportunities: u64,
    pub occurrences: u64,
    pub rate: Option<f64>,
}

/// Of `rate_ratio`, at 95%.
#[derive(Debug, Serialize)]
pub struct Interval {
    pub low: f64,
    /// Null if there is no upper bound.
    pub high: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub totals: Counts,
}

#[derive(Debug, Serialize)]
pub struct Counts {
    pub held: usize,
    pub regressed: usize,
    pub no_change: usize,
    pub too_early: usize,
}

impl Query for Fixes {
    const NAME: &'static str = "fixes";
    const ABOUT: &'static str = "Whether each declared fix held: the rate of its friction before and after, with an interval";
    const TOOL: Tool = Tool::Verb { rows: 10 };
    type Params = Params;
    type Row = Row;
    type Summary = Summary;

    fn answer(params: &Params, context: &Context) -> Result<Answer<Row, Summary>> {
        let projects = context.projects(params.project.as_deref())?;
        let fixes = fixes::all(context.views)?
            .into_iter()
            .filter(|fix| projects.admits(Some(&fix.declared.project)));
        let rows = fixes.map(|fix| Row::new(fix, context.views)).collect::<Result<Vec<_>>>()?;
        let count = |verdict| rows.iter().filter(|row| row.verdict == verdict).count();
        let [held, regressed, no_change, too_early] =
            [Verdict::Held, Verdict::Regressed, Verdict::NoChange, Verdict::TooEarly].map(count);
        let caveat = match rows.is_empty() {
            true => Some(Caveat::info(
                "NO_FIXES",
                "no fix has been declared; `ratchet fix ID --note TEXT` declares one",
            )),
            false => sweep_caveat(context.views)?,
        };
        Ok(Answer::new(rows, Summary { totals: Counts { held, regressed, no_change, too_early } })
            .with_caveats(caveat)
            .limited(params.limit))
    }
}

/// The event for a fix of the hotspot or finding with this id. A finding is fixed in `project`,
/// else in the only one that has it, else in the asker's own.
pub fn declare(
    context: &Context,
    id: &str,
    note: &str,
    project: Option<&str>,
    effective_at: Millis,
) -> Result<FixDeclared> {
    if note.trim().is_empty() {
        return Err(Error::bad_parameter("the note is empty", "say what was changed".to_owned()));
    }
    if effective_at > context.calendar.now {
        return Err(Error::bad_parameter(
            format!("{} is in the future", time::format(effective_at)),
            "declare a fix once it is made".to_owned(),
        ));
    }
    let (subject, mut seen_in) = match explain::resolve(context.views, id)? {
        Named::Hotspot { project, spot } => {
            let (kind, owned) =
                (spot.kind.name().to_owned(), |text: Option<&str>| text.map(str::to_owned));
            let subject = FixSubject::Hotspot {
                id: spot.id(project.as_deref()),
                kind,
                tool: owned(spot.tool()),
                target: owned(spot.target()),
            };
            (subject, Vec::from_iter(project))
        }
        Named::Finding(finding) => {
            let signatures = friction::signatures(
                context.views,
                |_| true,
                |spot| findings::shape_of(spot) == finding.shape,
                |_| true,
            )?;
            (
                FixSubject::Finding(finding.shape),
                signatures.iter().filter_map(|(origin, _)| origin.project.clone()).collect(),
            )
        }
    };
    seen_in.dedup();
    let chosen = match project {
        Some(project) => Some(context.projects(Some(project))?),
        None if seen_in.len() > 1 => context.projects(Some(".")).ok(),
        None => None,
    };
    let mut candidates = seen_in
        .iter()
        .filter(|root| chosen.as_ref().is_none_or(|chosen| chosen.admits(Some(root))));
    match (candidates.next(), candidates.next()) {
        (Some(project), None) => Ok(FixDeclared {
            project: project.clone(),
            subject,
            note: note.trim().to_owned(),
            effective_at,
        }),
        _ if seen_in.is_empty() => Err(Error::bad_parameter(
            format!("a fix belongs to one project, and `{id}` was seen in none"),
            None,
        )),
        _ => Err(Error::bad_parameter(
            "a fix belongs to one project that has this friction",
            format!("give --project, one of {}", seen_in.join(", ")),
        )),
    }
}

impl Row {
    pub fn new(fix: Fix, views: &Views) -> Result<Self> {
        let (judgement, unit) = fix.judge(views)?;
        let unit = unit.or_else(|| Some(fix.subject()?.kind()?.unit()));
        let opportunity = unit.map_or("opportunity", |unit| unit.noun());
        let FixDeclared { project, subject, note, effective_at } = fix.declared;
        let (id, kind, tool, target) = match subject {
            FixSubject::Hotspot { id, kind, tool, target } => (id, kind, tool, target),
            FixSubject::Finding(shape) => {
                (findings::id_of(&shape), shape.kind, shape.tool, shape.stem)
            }
        };
        let rates = judgement.after.rate().zip(judgement.before.rate().filter(|&rate| rate > 0.0));
        Ok(Self {
            id,
            kind,
            tool,
            project,
            target,
            note: Excerpt::new(&note, NOTE_CHARS),
            at: time::format(effective_at),
            superseded_at: fix.superseded_at.map(time::format),
            verdict: judgement.verdict,
            reason: reason(&judgement, opportunity),
            opportunity,
            before: judgement.before.into(),
            after: judgement.after.into(),
            rate_ratio: rates.map(|(after, before)| rounded(after / before)),
            interval: judgement.interval.map(|(low, high)| Interval {
                low: rounded(low),
                high: high.is_finite().then(|| rounded(high)),
            }),
        })
    }
}

fn reason(&Judgement { verdict, before, after, relapse, .. }: &Judgement, noun: &str) -> String {
    let told = |sample: Sample| {
        format!(
            "{} in {}",
            counted(sample.occurrences, "time"),
            counted(sample.opportunities, noun)
        )
    };
    let both = format!("{} before, and {} since", told(before), told(after));
    match (verdict, relapse) {
        (Verdict::Regressed, Some(recent)) => {
            format!(
                "It fell and has come back: {} before, and {} in the last {}.",
                told(before),
                told(recent),
                counted(recent.sessions, "session")
            )
        }
        (Verdict::Regressed, None) => format!("It got worse: {both}."),
        (Verdict::Held, _) => format!("It fell: {both}."),
        (Verdict::NoChange, _) => format!("No more than chance: {both}."),
        _ if before.occurrences == 0 => {
            "It was not seen before that time, so there is nothing to compare with.".into()
        }
        _ if after.opportunities == 0 => format!(
            "No {noun} has given it a chance to happen since. A quiet spell is no evidence."
        ),
        _ => {
            format!("Too little evidence yet, from {}: {both}.", counted(after.sessions, "session"))
        }
    }
}

impl From<Sample> for Period {
    fn from(sample: Sample) -> Self {
        Self {
            sessions: sample.sessions,
            opportunities: sample.opportunities,
            occurrences: sample.occurrences,
            rate: sample.rate().map(rounded),
        }
    }
}

fn rounded(figure: f64) -> f64 {
    (figure * 1e4).round() / 1e4
}
