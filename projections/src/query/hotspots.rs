//! Friction summed by kind, tool, project and target.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ratchet_events::time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::friction::{self as shared, Filter, Selection, Totals};
use super::{Answer, Caveat, Context, Floor, Query, Tool};
use crate::Result;
use crate::friction::{self, Confidence, Digest, FLOOR, Hotspot, Provenances, Tally, Target};
use crate::measure::dollars;
use crate::text::{Excerpt, counted, duration, money};

pub struct Hotspots;

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
pub struct Params {
    #[command(flatten)]
    #[serde(flatten)]
    pub filter: Filter,
    /// What to rank by, the largest first
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    #[serde(default)]
    pub order: Order,
    /// At most this many rows; 0 for all
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    #[default]
    Occurrences,
    Seconds,
    Cost,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub id: String,
    pub kind: &'static str,
    pub tool: Option<Excerpt>,
    pub project: Option<String>,
    pub target: Option<Excerpt>,
    /// `file`, `stem`, `cause`, `error` or `store`.
    pub target_type: Option<&'static str>,
    #[serde(flatten)]
    pub figures: Figures,
    pub description: String,
    pub remedy: String,
}

/// A [`Tally`] as answers show it.
#[derive(Debug, Serialize)]
pub struct Figures {
    pub occurrences: u64,
    pub sessions: u64,
    pub sidechain_occurrences: u64,
    pub first_seen: Option<String>,
    pub last_seen: Option<String>,
    pub seconds: Option<f64>,
    pub confidence: Confidence,
    pub duration_provenance: Provenances,
    pub stated_occurrences: u64,
    pub derived_occurrences: u64,
    pub wasted_tokens: Option<u64>,
    pub wasted_usd: Option<f64>,
    /// How many occurrences `wasted_usd` leaves out.
    pub unpriced_occurrences: u64,
}

impl Query for Hotspots {
    const NAME: &'static str = "hotspots";
    const ABOUT: &'static str = "Where time and money were wasted, by kind, tool, project and file or command, each with a remedy";
    const TOOL: Tool = Tool::Query { rows: 10 };
    type Params = Params;
    type Row = Row;
    type Summary = Totals;

    fn answer(params: &Params, context: &Context) -> Result<Answer<Row, Totals>> {
        let Params { filter, order, limit } = params;
        let selection = Selection::new(filter, context)?;
        let digest = digest(&selection, context)?;
        let (dropped_shapes, dropped_signatures) = digest.dropped_counts();
        let is_swept = crate::journal::last_sweep(context.views)?.is_some();
        let floor = Floor {
            occurrences: FLOOR,
            dropped_shapes: is_swept.then_some(dropped_shapes),
            dropped_signatures: is_swept.then_some(dropped_signatures),
        };
        let mut hotspots = digest.hotspots;
        hotspots.sort_unstable_by(|a, b| {
            let key = |hotspot| rank(hotspot, *order);
            key(a).cmp(&key(b))
        });
        let totals = Totals::of(hotspots.iter().map(|hotspot| &hotspot.tally), is_swept);
        let mut answer =
            Answer { floor: Some(floor), ..Answer::new(hotspots, totals) }.limited(*limit);
        let caveats = time_caveats(&answer.rows, *order);
        answer.caveats.extend(shared::caveats(&answer.summary, context)?);
        answer
            .with_caveats(caveats)
            .with_caveats(selection.projects.caveats())
            .try_map(|hotspot| Ok(hotspot.into()))
    }
}

impl Hotspots {
    /// The first `count` hotspots that differ in kind, and how many hotspots there are in all.
    pub fn one_of_each_kind(
        context: &Context,
        order: Order,
        count: usize,
    ) -> Result<(Vec<Row>, usize)> {
        let mut hotspots = friction::digest(context.views, |_| true)?.hotspots;
        hotspots.sort_unstable_by(|a, b| rank(a, order).cmp(&rank(b, order)));
        let (all, mut kinds) = (hotspots.len(), BTreeSet::new());
        let firsts = hotspots.into_iter().filter(|hotspot| kinds.insert(hotspot.spot.kind));
        Ok((firsts.take(count).map(Row::from).collect(), all))
    }
}

/// Stored summaries cover all time, so a question about a period goes back to the signatures.
fn digest(selection: &Selection, context: &Context) -> Result<Digest> {
    if selection.period.is_some() {
        let signatures = selection.signatures(context.views)?;
        return Ok(Digest::of(signatures.iter().map(|(origin, signature)| (&**origin, signature))));
    }
    let mut digest = friction::digest(context.views, |project| selection.projects.admits(project))?;
    digest.retain(|spot| selection.admits(spot));
    Ok(digest)
}

/// What was not measured comes last.
fn rank(Hotspot { tally, project, spot, .. }: &Hotspot, order: Order) -> impl Ord {
    let lead = match order {
        Order::Occurrences => None,
        Order::Seconds => tally.ms.sum(),
        Order::Cost => tally.wasted_cost.sum(),
    };
    (Reverse((lead, tally.occurrences, tally.wasted_cost.sum())), project, spot)
}

/// What the rows in front of the reader need said about their seconds.
fn time_caveats(hotspots: &[Hotspot], order: Order) -> Vec<Caveat> {
    let with = |wanted| hotspots.iter().filter(move |hotspot| hotspot.tally.confidence() == wanted);
    let mut caveats = Vec::new();
    let mut untimed: Vec<_> =
        with(Confidence::NotMeasured).map(|hotspot| hotspot.spot.kind.name()).collect();
    untimed.sort_unstable();
    untimed.dedup();
    if !untimed.is_empty() {
        let detail = format!(
            "no time is measured for {}: their seconds are absent, not zero, and do not compare with WAIT's",
            untimed.join(", ")
        );
        caveats.push(Caveat::info("TIME_NOT_MEASURED", detail));
    }
    let derived = hotspots.iter().filter(|hotspot| hotspot.tally.provenance.derived > 0);
    if let Some(top) = derived.min_by_key(|hotspot| rank(hotspot, Order::Seconds)) {
        let name = top.spot.target().or(top.spot.tool()).unwrap_or_default();
        let detail = format!(
            "the seconds of `{name}` ({}) and rows like it include any wait for approval, so a rank by time is one of upper bounds",
            top.id()
        );
        caveats.push(match order {
            Order::Seconds => Caveat::warning(
                "TIME_RANK_DERIVED",
                detail + "; rank by occurrences or cost to be sure",
            ),
            _ => Caveat::info("TIME_RANK_DERIVED", detail),
        });
    }
    if let Some(first) = with(Confidence::Unverified).next() {
        let rows = counted(with(Confidence::Unverified).count() as u64, "row");
        let detail = format!(
            "the mean wait in {rows} is so long that probably nobody was at the keyboard; check with `ratchet explain {}`",
            first.id()
        );
        caveats.push(Caveat::warning("TIME_UNVERIFIED", detail));
    }
    caveats
}

impl From<Hotspot> for Row {
    fn from(hotspot: Hotspot) -> Self {
        Self {
            id: hotspot.id(),
            kind: hotspot.spot.kind.name(),
            target: hotspot.spot.target.as_ref().map(|target| target.name().clone()),
            target_type: hotspot.spot.target.as_ref().map(Target::class),
            figures: (&hotspot.tally).into(),
            description: hotspot.description(),
            remedy: hotspot.remedy(),
            tool: hotspot.spot.tool,
            project: hotspot.project,
        }
    }
}

impl Figures {
    /// The time waited, after `≤` if it includes waits for approval and `?` if it is implausible.
    pub fn time(&self) -> Option<String> {
        let mark = match self.confidence {
            Confidence::Unverified => "?",
            Confidence::DerivedUpperBound => "≤",
            Confidence::Measured | Confidence::NotMeasured => "",
        };
        self.waited().map(|time| format!("{mark}{time}"))
    }

    pub fn cost_in_words(&self) -> String {
        if let Some(time) = self.waited() {
            return match self.confidence {
                Confidence::Measured => format!("{time} of waiting, as the harness timed it."),
                Confidence::Unverified => format!(
                    "At most {time} of waiting; so long that probably nobody was at the keyboard."
                ),
                _ => format!("At most {time} of waiting, any wait for approval included."),
            };
        }
        let Some(tokens) = self.wasted_tokens.map(|tokens| counted(tokens, "token")) else {
            return "It cannot be put in tokens or dollars.".to_owned();
        };
        match (self.wasted_usd.map(money), self.unpriced_occurrences) {
            (None, _) => format!("About {tokens}, of a model that has no price."),
            (Some(money), 0) => {
                format!("About {tokens}, or {money} at list prices, by a low estimate.")
            }
            (Some(money), unpriced) => {
                let unpriced = counted(unpriced, "occurrence");
                format!(
                    "About {tokens}, or {money} at list prices, without {unpriced} that cannot be priced."
                )
            }
        }
    }

    fn waited(&self) -> Option<String> {
        self.seconds.map(|seconds| duration((seconds * 1000.0) as u64))
    }
}

impl From<&Tally> for Figures {
    fn from(tally: &Tally) -> Self {
        Self {
            occurrences: tally.occurrences,
            sessions: tally.sessions,
            sidechain_occurrences: tally.sidechain_occurrences,
            first_seen: tally.span.map(|(first, _)| time::format(first)),
            last_seen: tally.span.map(|(_, last)| time::format(last)),
            seconds: tally.seconds(),
            confidence: tally.confidence(),
            duration_provenance: tally.provenance,
            stated_occurrences: tally.provenance.harness_stated,
            derived_occurrences: tally.provenance.derived,
            wasted_tokens: tally.wasted_tokens.sum(),
            wasted_usd: tally.wasted_cost.sum().map(dollars),
            unpriced_occurrences: tally.wasted_cost.missing(),
        }
    }
}
