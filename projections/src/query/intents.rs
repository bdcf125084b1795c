//! Cost by task. Every request is in exactly one row, so the rows add up to `query usage`.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ratchet_events::Key;
use ratchet_events::capture::Place;
use ratchet_events::time::{self, Millis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::usage::{Summary, caveats};
use super::{Answer, Caveat, Context, Query, Scope, Tool};
use crate::activity::intents::{self, Evidence, SessionWork, Stretch, Timeline};
use crate::calendar::admits;
use crate::measure::Span;
use crate::session::Loader;
use crate::text::{Excerpt, counted, grouped};
use crate::usage::{UsageFields, UsageSum};
use crate::{Join, Result, Views, catalog};

/// Taken for the default where the repository does not name one.
const USUAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];

pub struct Intents;

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
pub struct Params {
    #[command(flatten)]
    #[serde(flatten)]
    pub scope: Scope,
    /// At most this many rows: the work outside any intent, then the costliest
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub project: Option<String>,
    /// The task's name, the pull request's address or the branch. Null outside any intent.
    pub intent_id: Option<String>,
    pub source: Source,
    pub branches: BTreeSet<Excerpt>,
    pub sessions: u64,
    pub first_activity: Option<String>,
    pub last_activity: Option<String>,
    #[serde(flatten)]
    pub usage: UsageFields,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Named,
    PullRequest,
    Branch,
    None,
}

#[derive(Default)]
struct Tally {
    branches: BTreeSet<Excerpt>,
    sessions: BTreeSet<Key>,
    span: Span,
    usage: UsageSum,
}

impl Query for Intents {
    const NAME: &'static str = "intents";
    const ABOUT: &'static str =
        "Cost by task: one named with `ratchet intent`, else a pull request, else a branch";
    const TOOL: Tool = Tool::Query { rows: 10 };
    type Params = Params;
    type Row = Row;
    type Summary = Summary;

    fn answer(params: &Params, context: &Context) -> Result<Answer<Row, Summary>> {
        let projects = params.scope.projects(context)?;
        let range = params.scope.days.range(&context.calendar)?;
        let mut sessions: BTreeMap<_, _> =
            intents::by_session(context.views)?.into_iter().collect();
        let wanted = |evidence: &Evidence| projects.admits(evidence.project.as_deref());
        sessions.retain(|_, work| work.stretches.iter().any(|(evidence, _)| wanted(evidence)));
        let rules = Rules::new(context.views, &sessions)?;
        rules.cut_at_boundaries(context, &range, &mut sessions)?;

        let (mut tallies, mut outside) = (BTreeMap::<_, Tally>::new(), Span::default());
        for (session, work) in &sessions {
            for (evidence, stretch) in
                work.stretches.iter().filter(|(evidence, _)| wanted(evidence))
            {
                if !admits(&range, stretch.span.first()) {
                    outside += stretch.span;
                    continue;
                }
                let intent = rules.intent(evidence, stretch.span.first());
                let tally = tallies.entry((&evidence.project, intent)).or_default();
                tally.branches.extend(evidence.branch.clone());
                tally.sessions.insert(*session);
                tally.span += stretch.span;
                tally.usage += &stretch.usage;
            }
        }
        let mut totals = UsageSum::default();
        tallies.values().for_each(|tally| totals += &tally.usage);
        let mut tallies: Vec<_> = tallies.into_iter().collect();
        tallies.sort_by_key(|((_, (source, _)), tally)| {
            Reverse((*source == Source::None, tally.usage.list_cost.sum(), tally.usage.requests))
        });
        let rows: Vec<_> = (tallies.into_iter())
            .map(|((project, (source, id)), tally)| Row {
                project: project.clone(),
                intent_id: id.map(str::to_owned),
                source,
                branches: tally.branches,
                sessions: tally.sessions.len() as u64,
                first_activity: tally.span.first().map(time::format),
                last_activity: tally.span.last().map(time::format),
                usage: tally.usage.fields(),
            })
            .collect();
        let coverage = coverage(&rows);
        Ok(Answer::new(rows, Summary { totals: totals.fields() })
            .with_caveats([coverage])
            .with_caveats(caveats(&totals, []))
            .with_caveats(projects.caveats())
            .or_nothing("request", outside, &context.calendar)
            .limited(params.limit))
    }
}

fn coverage(rows: &[Row]) -> Caveat {
    let requests = |inside: bool| {
        let rows = rows.iter().filter(|row| row.intent_id.is_some() == inside);
        rows.map(|row| row.usage.requests).sum()
    };
    let (inside, outside) = (counted(requests(true), "request"), grouped(requests(false)));
    let detail = format!(
        "{inside} in an intent and {outside} outside any; `ratchet intent NAME` names a task"
    );
    Caveat::info("INTENT_COVERAGE", detail)
}

/// What is known across sessions.
struct Rules {
    named: BTreeMap<String, Timeline>,
    default_branches: BTreeMap<String, Option<String>>,
    /// The pull requests that were linked on each project's branch.
    pull_requests: BTreeMap<(Option<String>, Option<Excerpt>), BTreeSet<Excerpt>>,
}

impl Rules {
    fn new(views: &Views, sessions: &BTreeMap<Key, SessionWork>) -> Result<Self> {
        let (mut default_branches, mut pull_requests) =
            (BTreeMap::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for work in sessions.values() {
            for (Evidence { project, branch, on_branch, .. }, _) in &work.stretches {
                if let Some(url) = on_branch {
                    let linked = pull_requests.entry((project.clone(), branch.clone()));
                    linked.or_default().insert(url.clone());
                }
                if let Some(project) = project
                    && let Entry::Vacant(unknown) = default_branches.entry(project.clone())
                {
                    unknown.insert(default_branch(views, project, work.cwd.as_deref())?);
                }
            }
        }
        Ok(Self { named: intents::timelines(views)?, default_branches, pull_requests })
    }

    /// Merges anew the few sessions in which a named task or the period begins or ends.
    fn cut_at_boundaries(
        &self,
        context: &Context,
        range: &Range<Millis>,
        sessions: &mut BTreeMap<Key, SessionWork>,
    ) -> Result<()> {
        let part = |project: Option<&str>, at: Millis| {
            let change = project.and_then(|project| self.named.get(project)?.last_change(at));
            (at >= range.start, at >= range.end, change)
        };
        let straddles = |(evidence, stretch): &(Evidence, Stretch)| {
            let project = evidence.project.as_deref();
            stretch
                .span
                .ends()
                .is_some_and(|(first, last)| part(project, first) != part(project, last))
        };
        let keys: Vec<_> = (sessions.iter())
            .filter_map(|(key, work)| work.stretches.iter().any(straddles).then_some(*key))
            .collect();
        keys.iter().for_each(|key| _ = sessions.remove(key));
        Loader::new(context.log, context.views).each_session(
            &keys,
            None,
            |session| (session.key, intents::work(session, part)),
            |(key, work)| match sessions.entry(key) {
                Entry::Occupied(known) => known.into_mut().join(work),
                Entry::Vacant(unknown) => _ = unknown.insert(work),
            },
        )
    }

    fn intent<'r>(
        &'r self,
        evidence: &'r Evidence,
        at: Option<Millis>,
    ) -> (Source, Option<&'r str>) {
        let Evidence { project, branch, on_branch, upcoming } = evidence;
        if let Some((name, _)) = project.as_ref().and_then(|root| self.named.get(root)?.at(at?)) {
            return (Source::Named, Some(name));
        }
        let topic = branch.as_ref().filter(|branch| !self.is_default(project, branch.as_str()));
        let pull_request = on_branch.as_ref().or_else(|| match topic {
            Some(_) => {
                let linked = self.pull_requests.get(&(project.clone(), branch.clone()))?;
                linked.first().filter(|_| linked.len() == 1)
            }
            None => upcoming.as_ref(),
        });
        match (pull_request, topic) {
            (Some(url), _) => (Source::PullRequest, Some(url.as_str())),
            (None, Some(branch)) => (Source::Branch, Some(branch.as_str())),
            (None, None) => (Source::None, None),
        }
    }

    fn is_default(&self, project: &Option<String>, branch: &str) -> bool {
        match project.as_ref().and_then(|root| self.default_branches.get(root)?.as_ref()) {
            Some(default) => default == branch,
            None => USUAL_DEFAULTS.contains(&branch),
        }
    }
}

/// Only folders that sessions named were located, and the root itself may not be one of them.
fn default_branch(views: &Views, root: &str, cwd: Option<&str>) -> Result<Option<String>> {
    for folder in [root].into_iter().chain(cwd) {
        if let Some((_, Place::Repository(repository))) =
            catalog::place_history(views, folder)?.pop()
            && repository.root == root
        {
            return Ok(repository.default_branch);
        }
    }
    Ok(None)
}
