//! Every request of one session, traced to its lines and its rate, so that any figure can be checked.

use std::collections::BTreeSet;
use std::collections::btree_map::{BTreeMap, Entry};

use ratchet_events::Key;
use ratchet_events::fact::{Body, Speed};
use ratchet_events::price::{AppliedRate, CardOrigin, Factor, TokenRates};
use ratchet_events::time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::top::Top;
use super::usage::{Summary, caveats};
use super::{Answer, Context, Query, Tool};
use crate::measure::dollars;
use crate::session::{Claim, Loader, Moment, Passage, Request, Session};
use crate::usage::{UsageFields, UsageSum};
use crate::{Result, Views, catalog};

pub struct Requests;

#[derive(clap::Args, Deserialize, JsonSchema)]
pub struct Params {
    /// The session's id, or the start of it
    #[arg(long, value_name = "ID")]
    pub session: String,
    /// At most this many rows, the earliest first
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Row {
    /// The provider's id for the response, where the harness records one.
    pub id: Option<String>,
    pub at: Option<String>,
    pub agent: Option<String>,
    pub project: Option<String>,
    pub model: Option<String>,
    pub speed: &'static str,
    pub web_searches: u32,
    /// False if the output count may be a placeholder.
    pub complete: bool,
    #[serde(flatten)]
    pub usage: UsageFields,
    /// The record whose usage counts.
    pub source: Line,
    /// The other records of the same response, which add nothing.
    pub copies: Vec<Line>,
    pub rate: Option<Rate>,
    pub amounts_usd: Option<Amounts>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Line {
    pub file: Option<String>,
    pub line: u64,
    /// All the tokens that this record states.
    pub tokens: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Rate {
    pub model: String,
    pub card: &'static str,
    pub from: Option<String>,
    pub long_context: bool,
    pub factor: f64,
    /// With the tier and the factor worked in.
    pub usd_per_million: Buckets<Option<f64>>,
}

#[derive(Debug, Serialize)]
pub struct Amounts {
    #[serde(flatten)]
    pub tokens: Buckets<f64>,
    pub fees: f64,
}

#[derive(Debug, Serialize)]
pub struct Buckets<T> {
    pub input: T,
    pub cache_read: T,
    pub cache_write_5m: T,
    pub cache_write_1h: T,
    pub output: T,
}

impl Query for Requests {
    const NAME: &'static str = "requests";
    const ABOUT: &'static str =
        "Each request of one session with its source line, merged copies, rate and amounts";
    const TOOL: Tool = Tool::Withheld;
    type Params = Params;
    /// Boxed, since a long session has some hundred thousand to sort.
    type Row = Box<Row>;
    type Summary = Summary;

    fn answer(params: &Params, context: &Context) -> Result<Answer<Box<Row>, Summary>> {
        let (key, views) = (context.session(&params.session)?, context.views);
        let (mut earliest, mut totals) = (Top::new(params.limit), UsageSum::default());
        let mut unpriced = BTreeSet::new();
        let of_chapter = |passage: &Passage| {
            let own = passage.session(key)?;
            own.map(|own| Ok((own.requests().collect(), session_rows(&own, views)?))).transpose()
        };
        let gather = |chapter: Option<(UsageSum, Vec<(Moment, Row)>)>| -> Result<()> {
            let (usage, rows) = chapter.unwrap_or_default();
            totals += &usage;
            for (moment, row) in rows {
                unpriced.extend((row.usage.unpriced_requests > 0).then(|| row.model.clone()));
                earliest.offer(moment, Box::new(row));
            }
            Ok(())
        };
        Loader::new(context.log, views).family(&[key])?.each_chapter(
            |_| true,
            of_chapter,
            gather,
        )?;
        let (rows, total) = earliest.finish();
        Ok(Answer::new(rows, Summary { totals: totals.fields() })
            .with_caveats(caveats(&totals, unpriced.iter().map(Option::as_deref)))
            .first_of(total, params.limit))
    }
}

fn session_rows(session: &Session, views: &Views) -> Result<Vec<(Moment, Row)>> {
    let mut files = BTreeMap::new();
    for copy in session.requests().flat_map(|request| &request.bill.copies) {
        if let Entry::Vacant(file) = files.entry(copy.generation) {
            file.insert(
                catalog::generation(views, copy.generation)?.map(|known| known.source.path),
            );
        }
    }
    let rows = session.contexts.iter().flat_map(|context| {
        context.requests.iter().map(|it| (it.bill.moment, row(context.agent, it, &files)))
    });
    Ok(rows.collect())
}

fn row(agent: Option<&str>, request: &Request, files: &BTreeMap<Key, Option<String>>) -> Row {
    let line = |claim: &Claim| Line {
        file: files.get(&claim.generation).cloned().flatten(),
        line: claim.fact.line,
        tokens: match &claim.fact.body {
            Body::Request(stated) => stated.usage.tokens.total(),
            _ => None,
        },
    };
    let (bill, usage) = (&request.bill, request.usage());
    let source = line(&bill.winner);
    let mut copies: Vec<_> = bill.copies.iter().map(line).filter(|copy| *copy != source).collect();
    copies.sort_unstable();
    copies.dedup();
    Row {
        id: bill.stated.id.clone(),
        at: bill.moment.at.map(time::format),
        agent: agent.map(str::to_owned),
        project: request.project.as_deref().map(str::to_owned),
        model: usage.model.clone(),
        speed: speed_name(usage.speed),
        web_searches: usage.web_searches,
        complete: bill.stated.complete,
        usage: UsageSum::from_iter([request]).fields(),
        source,
        copies,
        rate: request.price.map(|price| price.rate.into()),
        amounts_usd: request.price.map(|price| Amounts {
            tokens: price.amounts.buckets.map(dollars).into(),
            fees: dollars(price.amounts.fees),
        }),
    }
}

impl From<&AppliedRate> for Rate {
    fn from(rate: &AppliedRate) -> Self {
        Self {
            model: rate.model.clone(),
            card: card_name(&rate.origin),
            from: rate.from.map(time::format_day),
            long_context: rate.long,
            factor: multiplier(rate.factor),
            usd_per_million: per_million(rate.per_token),
        }
    }
}

impl<T> From<[T; 5]> for Buckets<T> {
    fn from([input, cache_read, cache_write_5m, cache_write_1h, output]: [T; 5]) -> Self {
        Self { input, cache_read, cache_write_5m, cache_write_1h, output }
    }
}

pub fn per_million(rates: TokenRates) -> Buckets<Option<f64>> {
    rates.map(|rate| rate.map(|rate| dollars(u128::from(rate) * 1_000_000))).into()
}

pub fn multiplier(factor: Factor) -> f64 {
    f64::from(factor.0) / f64::from(Factor::ONE.0)
}

pub fn card_name(origin: &CardOrigin) -> &'static str {
    match origin {
        CardOrigin::Imported => "imported",
        CardOrigin::BuiltIn => "built_in",
        CardOrigin::Config => "config",
    }
}

pub fn speed_name(speed: Speed) -> &'static str {
    match speed {
        Speed::Standard => "standard",
        Speed::Fast => "fast",
        Speed::Flex => "flex",
        Speed::Ultrafast => "ultrafast",
    }
}
