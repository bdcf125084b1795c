//! Tokens and cost, grouped one way or another. Every grouping adds up to the same totals.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ratchet_events::Key;
use ratchet_events::time::{self, Millis, Slot};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Answer, Caveat, Context, Days, Query, Scope, Tool};
use crate::archive::Machines;
use crate::calendar::{Calendar, Period};
use crate::measure::Span;
use crate::text::{Excerpt, counted, grouped};
use crate::usage::{self, Series, UsageFields, UsageSum};
use crate::{Error, Result};

pub struct Usage;

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
pub struct Params {
    /// What to group by [default: day]
    #[arg(long, ignore_case = true)]
    pub by: Option<Grouping>,
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
}

#[derive(Clone, Default, clap::Args, Deserialize, JsonSchema)]
pub struct Selection {
    #[command(flatten)]
    #[serde(flatten)]
    pub scope: Scope,
    /// Only this harness, such as claude or codex
    #[arg(long)]
    pub harness: Option<String>,
    /// Split each row by model
    #[arg(long, short)]
    #[serde(default)]
    pub breakdown: bool,
    /// At most this many rows: the latest periods, else the costliest groups
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    #[default]
    Day,
    Week,
    Month,
    Session,
    Project,
    Model,
    Harness,
    Machine,
}

#[derive(Debug, Serialize)]
pub struct Row {
    /// Null for requests without a date, a project or a model.
    pub key: Option<String>,
    #[serde(flatten)]
    pub usage: UsageFields,
    pub models: Vec<String>,
    #[serde(flatten)]
    pub session: Option<SessionLabel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub breakdown: Option<Vec<ModelRow>>,
}

#[derive(Debug, Serialize)]
pub struct SessionLabel {
    pub harness: String,
    pub project: Option<String>,
    pub title: Option<Excerpt>,
    pub last_activity: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct ModelRow {
    pub key: Option<String>,
    #[serde(flatten)]
    pub usage: UsageFields,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub totals: UsageFields,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Starting(Millis),
    Session(Key),
    Named(String),
    Unknown,
}

/// In the order of the names. A map would take kilobytes for each of thousands of sessions.
type ByModel = Vec<(Option<String>, UsageSum)>;

fn sum_of<'m>(models: &'m mut ByModel, model: &Option<String>) -> &'m mut UsageSum {
    let place = models.binary_search_by(|(known, _)| known.cmp(model)).unwrap_or_else(|place| {
        models.reserve_exact(1);
        models.insert(place, (model.clone(), UsageSum::default()));
        place
    });
    &mut models[place].1
}

impl Query for Usage {
    const NAME: &'static str = "usage";
    const ABOUT: &'static str =
        "Tokens and cost by day, week, month, session, project, model, harness or machine";
    const TOOL: Tool = Tool::Query { rows: 14 };
    type Params = Params;
    type Row = Row;
    type Summary = Summary;

    fn answer(
        Params { by, selection }: &Params,
        context: &Context,
    ) -> Result<Answer<Row, Summary>> {
        let by = by.unwrap_or_default();
        let projects = selection.scope.projects(context)?;
        let harness = context.harness(selection.harness.as_deref())?;
        let mut fold = Fold {
            by,
            calendar: &context.calendar,
            range: whole_slots(&selection.scope.days, &context.calendar)?,
            machines: (by == Grouping::Machine)
                .then(|| Machines::load(context.views))
                .transpose()?,
            groups: BTreeMap::new(),
            recorded: Span::default(),
        };
        let range = fold.range.clone();
        let tells_apart = |first: Millis, last: Millis| {
            let period_end = by.period().map(|period| context.calendar.period(period, first).end);
            [range.start, range.end]
                .into_iter()
                .chain(period_end)
                .any(|it| first < it && it <= last)
        };
        let mut visit = |session, series: &Series| {
            let labels = &series.labels;
            if projects.admits(labels.project.as_deref())
                && harness.as_ref().is_none_or(|harness| *harness == labels.harness)
            {
                fold.add(session, series);
            }
        };
        match by {
            Grouping::Session | Grouping::Machine => {
                usage::each_session_series(context.views, |session, series| {
                    visit(Some(session), series)
                })?
            }
            _ => usage::each_series(context.views, tells_apart, |series| visit(None, series))?,
        }

        let mut all = ByModel::new();
        fold.groups.values().flatten().for_each(|(model, sum)| *sum_of(&mut all, model) += sum);
        let mut groups: Vec<_> =
            fold.groups.into_iter().map(|(group, models)| (group, sum(&models), models)).collect();
        match by.period() {
            Some(_) => groups.reverse(),
            None => groups.sort_by_cached_key(|(_, sum, _)| {
                std::cmp::Reverse((sum.list_cost.sum(), sum.requests))
            }),
        }
        let totals = sum(&all);
        let unpriced = all
            .iter()
            .filter(|(_, sum)| sum.unpriced_requests > 0)
            .map(|(model, _)| model.as_deref());
        let mut answer = Answer::new(groups, Summary { totals: totals.fields() })
            .with_caveats(caveats(&totals, unpriced))
            .with_caveats(if by == Grouping::Project || !projects.is_everything() {
                projects.caveats()
            } else {
                Vec::new()
            })
            .or_nothing("such request", fold.recorded, &context.calendar)
            .limited(selection.limit);
        if by.period().is_some() {
            answer.rows.reverse();
        }
        answer.try_map(|(group, sum, models)| {
            row(context, by, selection.breakdown, group, &sum, &models)
        })
    }
}

impl Grouping {
    fn period(self) -> Option<Period> {
        match self {
            Self::Day => Some(Period::Day),
            Self::Week => Some(Period::Week),
            Self::Month => Some(Period::Month),
            _ => None,
        }
    }
}

struct Fold<'a> {
    by: Grouping,
    calendar: &'a Calendar,
    range: Range<Millis>,
    machines: Option<Machines>,
    groups: BTreeMap<Group, ByModel>,
    /// Of everything that was offered, in the range or not.
    recorded: Span,
}

impl Fold<'_> {
    fn add(&mut self, session: Option<Key>, series: &Series) {
        let (Series { labels, slots }, undated_count) =
            (series, self.range == (Millis::MIN..Millis::MAX));
        self.recorded += series.span();
        let mut rest = slots.as_slice();
        while let Some((first, _)) = rest.first() {
            let period = self
                .by
                .period()
                .zip(*first)
                .map(|(period, slot)| self.calendar.period(period, slot.start()));
            let end = period
                .as_ref()
                .map_or(if first.is_some() { Millis::MAX } else { Millis::MIN }, |period| {
                    period.end
                });
            let (run, later) = rest.split_at(
                rest.partition_point(|(slot, _)| slot.is_none_or(|slot| slot.start() < end)).max(1),
            );
            rest = later;
            let mut selected = run
                .iter()
                .filter(|(slot, _)| {
                    slot.map_or(undated_count, |slot| self.range.contains(&slot.start()))
                })
                .peekable();
            if selected.peek().is_none() {
                continue;
            }
            let group = match self.by {
                Grouping::Day | Grouping::Week | Grouping::Month => {
                    period.map(|period| Group::Starting(period.start))
                }
                Grouping::Session => session.map(Group::Session),
                Grouping::Project => labels.project.clone().map(Group::Named),
                Grouping::Model => labels.model.clone().map(Group::Named),
                Grouping::Harness => Some(Group::Named(labels.harness.clone())),
                Grouping::Machine => (self.machines.as_ref().zip(session))
                    .and_then(|(machines, session)| machines.of(session))
                    .map(|machine| Group::Named(machine.to_owned())),
            };
            let models = self.groups.entry(group.unwrap_or(Group::Unknown)).or_default();
            let total = sum_of(models, &labels.model);
            selected.for_each(|(_, sum)| *total += sum);
        }
    }
}

/// Usage is kept by the quarter of an hour, so a bound inside one could only be answered wrongly.
fn whole_slots(days: &Days, calendar: &Calendar) -> Result<Range<Millis>> {
    let range = days.range(calendar)?;
    for (text, bound) in [(&days.since, range.start), (&days.until, range.end)] {
        if let Some(text) = text
            .as_ref()
            .filter(|_| (0..calendar.now).contains(&bound) && Slot::of(bound).start() != bound)
        {
            let hint = "give a day, such as 2027-01-02 or 7d; `query requests` has single requests"
                .to_owned();
            return Err(Error::bad_parameter(
                format!("usage is selected by whole days, and `{text}` is a time"),
                hint,
            ));
        }
    }
    Ok(range)
}

fn sum(models: &ByModel) -> UsageSum {
    models.iter().fold(UsageSum::default(), |mut total, (_, sum)| {
        total += sum;
        total
    })
}

fn row(
    context: &Context,
    by: Grouping,
    breakdown: bool,
    group: Group,
    sum: &UsageSum,
    models: &ByModel,
) -> Result<Row> {
    let (key, session) = match group {
        Group::Starting(start) => {
            (by.period().map(|period| context.calendar.label(period, start)), None)
        }
        Group::Named(name) => (Some(name), None),
        Group::Unknown => (None, None),
        Group::Session(session) => usage::overview_of(context.views, session)?
            .map(|overview| {
                let last_activity = overview.span.last().map(time::format);
                (
                    overview.id,
                    SessionLabel {
                        harness: overview.harness,
                        project: overview.project,
                        title: overview.title,
                        last_activity,
                    },
                )
            })
            .unzip(),
    };
    let mut models: Vec<_> = models.iter().collect();
    models.sort_by_key(|(_, sum)| std::cmp::Reverse(sum.list_cost.sum()));
    Ok(Row {
        key,
        usage: sum.fields(),
        models: models.iter().filter_map(|(model, _)| (*model).clone()).collect(),
        session,
        breakdown: breakdown.then(|| {
            models
                .iter()
                .map(|(model, sum)| ModelRow { key: model.clone(), usage: sum.fields() })
                .collect()
        }),
    })
}

/// What any answer that shows `totals` must say about them.
pub fn caveats<'a>(
    totals: &UsageSum,
    unpriced_models: impl IntoIterator<Item = Option<&'a str>>,
) -> Vec<Caveat> {
    let requests = |count| counted(count, "request");
    let mut caveats = Vec::new();
    if totals.lacking_a_rate() > 0 {
        let models: BTreeSet<_> =
            unpriced_models.into_iter().map(|model| model.unwrap_or("no model recorded")).collect();
        let models = if models.is_empty() {
            String::new()
        } else {
            format!(" ({})", Vec::from_iter(models).join(", "))
        };
        let detail = format!(
            "costs leave out {} without a price{models}; add a rate or an alias to config.toml in the store, or use `ratchet rates import`",
            requests(totals.unpriced_requests)
        );
        caveats.push(Caveat::warning("UNPRICED_PRESENT", detail));
    } else if totals.unpriced_requests > 0 {
        let unpriced = requests(totals.unpriced_requests);
        let detail = format!("costs leave out {unpriced} whose model or tokens were not recorded");
        caveats.push(Caveat::info("UNPRICED_PRESENT", detail));
    }
    if totals.subscription_requests > 0 {
        let detail = format!(
            "{} ran under a subscription: in list_cost_usd at API prices, and not in cost_usd",
            requests(totals.subscription_requests)
        );
        caveats.push(Caveat::info("SUBSCRIPTION_PRESENT", detail));
    }
    if totals.incomplete_requests > 0 {
        let detail = format!(
            "{} never recorded a final output count, so output and cost are lower bounds",
            requests(totals.incomplete_requests)
        );
        caveats.push(Caveat::info("OUTPUT_LOWER_BOUND", detail));
    }
    let buckets = [
        ("input", totals.input),
        ("cache reads", totals.cache_read),
        ("cache writes", totals.cache_write),
        ("output", totals.output),
    ];
    let missing = buckets
        .iter()
        .filter(|(_, total)| total.missing() > 0)
        .map(|(name, total)| format!("{name} for {}", grouped(total.missing())));
    let missing = missing.collect::<Vec<_>>().join(", ");
    if !missing.is_empty() {
        caveats.push(Caveat::info("TOKENS_NOT_RECORDED", format!("the harness did not record every count, so sums leave out: {missing} of the requests")));
    }
    caveats
}
