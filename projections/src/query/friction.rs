//! What the questions about friction share: their filters, their totals and their caveats.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use ratchet_events::Key;
use ratchet_events::time::Millis;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Caveat, Context, ProjectFilter, Scope};
use crate::friction::outline::{Class, Occurrence, SessionOutline};
use crate::friction::{self, Kind, Origin, Signature, Spot, Tally};
use crate::measure::{Total, dollars, percent};
use crate::text::{counted, grouped};
use crate::{Error, Result, Views, catalog, journal};

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
pub struct Filter {
    /// Only this kind, such as REPEAT or CACHE_REBUILD
    #[arg(long)]
    pub kind: Option<String>,
    /// Only this tool, such as Bash or Read
    #[arg(long)]
    pub tool: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub scope: Scope,
}

pub(super) struct Selection {
    kind: Option<Kind>,
    tool: Option<String>,
    pub projects: ProjectFilter,
    pub period: Option<Range<Millis>>,
}

#[derive(Debug, Serialize)]
pub struct Totals {
    pub totals: Sums,
}

/// Over every row, shown or not.
#[derive(Debug, Serialize)]
pub struct Sums {
    /// Null before the first sweep.
    pub occurrences: Option<u64>,
    pub seconds: Option<f64>,
    pub wasted_tokens: Option<u64>,
    pub wasted_usd: Option<f64>,
    /// How many occurrences `wasted_usd` leaves out.
    pub unpriced_occurrences: u64,
}

impl Selection {
    pub fn new(Filter { kind, tool, scope }: &Filter, context: &Context) -> Result<Self> {
        let range = scope.days.range(&context.calendar)?;
        Ok(Self {
            kind: kind.as_deref().map(self::kind).transpose()?,
            tool: tool.as_deref().map(|tool| known_tool(context.views, tool.trim())).transpose()?,
            projects: scope.projects(context)?,
            period: (!scope.days.is_all_time()).then_some(range),
        })
    }

    pub fn admits(&self, spot: &Spot) -> bool {
        let is_tool =
            |wanted: &str| spot.tool().is_some_and(|tool| tool.eq_ignore_ascii_case(wanted));
        self.kind.is_none_or(|kind| kind == spot.kind) && self.tool.as_deref().is_none_or(is_tool)
    }

    fn covers(&self, at: Option<Millis>) -> bool {
        self.period.as_ref().is_none_or(|period| at.is_some_and(|at| period.contains(&at)))
    }

    /// Visits the selected signatures in outline, which is all that counting them takes.
    pub fn each_occurrence(
        &self,
        views: &Views,
        mut visit: impl FnMut(&SessionOutline, &Class, &Occurrence),
    ) -> Result<()> {
        friction::each_occurrence(
            views,
            |project| self.projects.admits(project),
            |spot| self.admits(spot),
            |session, class, occurrence| {
                if self.covers(occurrence.at) {
                    visit(session, class, occurrence);
                }
            },
        )
    }

    pub fn signatures(&self, views: &Views) -> Result<Vec<(Rc<Origin>, Signature)>> {
        let admits = |project: Option<&str>| self.projects.admits(project);
        friction::signatures(views, admits, |spot| self.admits(spot), |at| self.covers(at))
    }

    /// The selected signatures of these sessions.
    pub fn signatures_in(
        &self,
        views: &Views,
        sessions: &BTreeSet<Key>,
    ) -> Result<Vec<(Rc<Origin>, Signature)>> {
        let wanted = |it: &Signature| self.admits(&it.spot) && self.covers(it.at);
        friction::signatures_in(views, |project| self.projects.admits(project), sessions, wanted)
    }
}

/// A kind of friction in any letter case.
pub fn kind(given: &str) -> Result<Kind> {
    Kind::named(given)
        .ok_or_else(|| Error::unknown("kind", given, Kind::ALL.iter().map(|kind| kind.name())))
}

/// A tool that was called without any friction is no mistake, and gets an empty answer.
fn known_tool(views: &Views, given: &str) -> Result<String> {
    let tools = friction::tools(views)?;
    let names = || tools.iter().map(|tool| tool.as_str());
    match tools.is_empty() || names().any(|tool| tool.eq_ignore_ascii_case(given)) {
        true => Ok(given.to_owned()),
        false => Err(Error::unknown("tool", given, names())),
    }
}

impl Totals {
    pub(super) fn of<'t>(tallies: impl IntoIterator<Item = &'t Tally>, is_swept: bool) -> Self {
        let (mut occurrences, mut ms, mut tokens, mut cost) =
            (0, Total::default(), Total::default(), Total::default());
        for tally in tallies {
            occurrences += tally.occurrences;
            ms += tally.ms;
            tokens += tally.wasted_tokens;
            cost += tally.wasted_cost;
        }
        let totals = Sums {
            occurrences: is_swept.then_some(occurrences),
            seconds: ms.sum().map(|ms| ms as f64 / 1000.0),
            wasted_tokens: tokens.sum(),
            wasted_usd: cost.sum().map(dollars),
            unpriced_occurrences: cost.missing(),
        };
        Self { totals }
    }
}

/// Says so if the detectors have not seen everything that the store holds.
pub fn sweep_caveat(views: &Views) -> Result<Option<Caveat>> {
    let Some(sweep) = journal::last_sweep(views)? else {
        return Ok(Some(Caveat::warning(
            "NOT_SWEPT",
            "the detectors have not run on this store; run `ratchet sweep`",
        )));
    };
    let cause = match catalog::sessions_changed(views, sweep.through)?.len() as u64 {
        _ if friction::is_outdated(&sweep) => "the detectors".to_owned(),
        0 => return Ok(None),
        sessions => counted(sessions, "session"),
    };
    Ok(Some(Caveat::warning(
        "SWEEP_STALE",
        format!("{cause} changed since the last sweep; run `ratchet sweep`"),
    )))
}

pub(super) fn single_machine(views: &Views) -> Result<Option<Caveat>> {
    let detail = "this is one machine's history: the shape may hold elsewhere, the particular command or file need not";
    let has_others =
        crate::archive::Machines::load(views)?.origins.values().flatten().any(Option::is_some);
    Ok((!has_others).then(|| Caveat::info("SINGLE_MACHINE", detail)))
}

/// What every answer with seconds and waste in it has to say.
pub(super) fn caveats(Totals { totals }: &Totals, context: &Context) -> Result<Vec<Caveat>> {
    let mut caveats = Vec::from_iter(sweep_caveat(context.views)?);
    let timed = friction::timed_calls(context.views)?;
    let all = timed.harness_stated + timed.derived;
    if let Some(share) = percent(timed.derived, all).filter(|_| timed.derived > 0) {
        let detail = format!(
            "{} of {} ({share}%) have no duration from the harness; the gap from call to result stands in, which includes any wait for approval",
            grouped(timed.derived),
            counted(all, "timed call")
        );
        caveats.push(Caveat::info("DERIVED_DURATION", detail));
    }
    if totals.occurrences == Some(0) {
        let detail =
            "nothing that the detectors model was found for that selection, which is no all-clear";
        caveats.push(Caveat::info("NOTHING_RECORDED", detail));
    }
    if totals.occurrences > Some(0) {
        let left_out = match totals.unpriced_occurrences {
            0 => String::new(),
            unpriced => format!(
                ", and leaves out {} that cannot be priced",
                counted(unpriced, "occurrence")
            ),
        };
        caveats.push(Caveat::info(
            "WASTE_ESTIMATED",
            format!("waste is a low estimate at list prices{left_out}"),
        ));
    }
    caveats.extend(single_machine(context.views)?);
    Ok(caveats)
}
