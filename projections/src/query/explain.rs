//! One hotspot or finding in plain words: what happened, where to see it, its cost and a remedy.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::findings::Status;
use super::friction::{Totals, caveats};
use super::hotspots::Figures;
use super::{Answer, Context, Query, Tool, signatures};
use crate::findings::{self, Finding};
use crate::friction::{self, Digest, Hotspot, Origin, Signature, Spot, Tally};
use crate::text::{Excerpt, counted};
use crate::{Result, Views, ids};

const EXAMPLES: usize = 3;
const LISTED_HOTSPOTS: usize = 5;

pub struct Explain;

#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Params {
    /// The id of a hotspot or a finding, or the start of it
    #[arg(value_name = "ID")]
    pub id: String,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub id: String,
    /// `hotspot` or `finding`.
    pub subject: &'static str,
    pub kind: String,
    pub tool: Option<String>,
    pub project: Option<String>,
    pub target: Option<String>,
    /// Of a finding.
    pub status: Option<Status>,
    /// Why the finding was contested.
    pub reason: Option<Excerpt>,
    pub description: String,
    #[serde(flatten)]
    pub figures: Figures,
    /// From as many sessions as possible.
    pub examples: Vec<signatures::Row>,
    /// Null for a contested finding, and for one whose signatures are not in this store.
    pub remedy: Option<String>,
    /// Where a finding shows most.
    pub hotspots: Vec<super::hotspots::Row>,
}

/// What an id stands for.
#[derive(Clone, Debug)]
pub enum Named {
    Hotspot { project: Option<String>, spot: Spot },
    Finding(Finding),
}

/// The hotspot or finding with this id, or the only one whose id starts so. The `h-` or `f-` may
/// be left out, and the whole id of a group below the floor is known too.
pub fn resolve(views: &Views, given: &str) -> Result<Named> {
    let hotspot = |project: Option<String>, spot: Spot| {
        (spot.id(project.as_deref()), Named::Hotspot { project, spot })
    };
    let hotspots = friction::digest(views, |_| true)?.hotspots.into_iter();
    let findings = findings::all(views)?.into_iter().chain(findings::only_imported(views)?);
    let findings = findings.map(|finding| (finding.id(), Named::Finding(finding)));
    let known = hotspots.map(|found| hotspot(found.project, found.spot)).chain(findings).collect();
    ids::pick("hotspot or finding", given, known).or_else(|error| {
        let mut rare = None;
        friction::each_signature(
            views,
            |_| true,
            |origin, signature| {
                let (id, named) = hotspot(origin.project.clone(), signature.spot);
                if id.eq_ignore_ascii_case(given.trim()) {
                    rare = Some(named);
                }
            },
        )?;
        rare.ok_or(error)
    })
}

impl Query for Explain {
    const NAME: &'static str = "explain";
    const ABOUT: &'static str =
        "One hotspot or finding in plain words, with real examples, its cost and a remedy";
    const TOOL: Tool = Tool::Verb { rows: 0 };
    type Params = Params;
    type Row = Row;
    type Summary = Totals;

    fn answer(params: &Params, context: &Context) -> Result<Answer<Row, Totals>> {
        let named = resolve(context.views, &params.id)?;
        let signatures = match &named {
            Named::Hotspot { project, spot } => friction::signatures(
                context.views,
                |other| other == project.as_deref(),
                |other| other == spot,
                |_| true,
            )?,
            Named::Finding(Finding { shape, .. }) => friction::signatures(
                context.views,
                |_| true,
                |spot| spot.kind.name() == shape.kind && findings::shape_of(spot) == *shape,
                |_| true,
            )?,
        };
        let signatures: Vec<_> =
            signatures.iter().map(|(origin, signature)| (&**origin, signature)).collect();
        let (tally, whole) = (Tally::of(&signatures), Hotspot::of(&signatures));
        let (figures, examples) = ((&tally).into(), examples(&signatures));
        let row = match named {
            Named::Hotspot { project, spot } => Row {
                id: spot.id(project.as_deref()),
                subject: "hotspot",
                kind: spot.kind.name().to_owned(),
                tool: spot.tool().map(str::to_owned),
                project,
                target: spot.target().map(str::to_owned),
                status: None,
                reason: None,
                description: whole.as_ref().map(Hotspot::description).unwrap_or_default(),
                figures,
                examples,
                remedy: whole.as_ref().map(Hotspot::remedy),
                hotspots: Vec::new(),
            },
            Named::Finding(finding) => {
                let finding = super::findings::Row::from(finding);
                let mut hotspots = Digest::of(signatures).hotspots;
                hotspots.sort_by_key(|hotspot| Reverse(hotspot.tally.occurrences));
                let worst = hotspots
                    .first()
                    .or(whole.as_ref())
                    .filter(|_| finding.status == Status::Asserted);
                let (times, sessions) =
                    (counted(finding.occurrences, "time"), counted(finding.sessions, "session"));
                Row {
                    id: finding.id,
                    subject: "finding",
                    kind: finding.kind,
                    tool: finding.tool,
                    project: None,
                    target: finding.stem,
                    status: Some(finding.status),
                    reason: finding.reason,
                    description: format!(
                        "{} Seen {times} in {sessions}, on {}.",
                        finding.claim,
                        counted(finding.days, "day")
                    ),
                    figures,
                    examples,
                    remedy: worst.map(Hotspot::remedy),
                    hotspots: hotspots.into_iter().take(LISTED_HOTSPOTS).map(Into::into).collect(),
                }
            }
        };
        let totals = Totals::of([&tally], true);
        let caveats = caveats(&totals, context)?;
        Ok(Answer::new(vec![row], totals).with_caveats(caveats))
    }
}

/// The most telling of each session first.
fn examples(signatures: &[(&Origin, &Signature)]) -> Vec<signatures::Row> {
    let (mut ranked, mut sessions) = (signatures.to_vec(), BTreeSet::new());
    ranked.sort_by_key(|(_, signature)| signature.weight());
    let (firsts, others): (Vec<_>, Vec<_>) =
        ranked.into_iter().rev().partition(|(origin, _)| sessions.insert(origin.session));
    let best = firsts.into_iter().chain(others).take(EXAMPLES);
    best.map(|(origin, signature)| signatures::Row::new(origin, signature)).collect()
}
