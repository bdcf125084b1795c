//! What each request was for: the evidence that sessions hold, and the tasks that people named.
//!
//! A task may be named after the fact, so the two are joined when a question is asked.

use std::collections::BTreeMap;

use ratchet_events::time::Millis;
use ratchet_events::{Event, Key, Recorded};
use serde::{Deserialize, Serialize};

use super::WHOLE;
use crate::measure::Span;
use crate::session::{PullRequest, Request, Session};
use crate::text::Excerpt;
use crate::usage::UsageSum;
use crate::{Feed, Join, Projection, Result, Rows, SessionTable, Table, Views};

const SESSIONS: SessionTable<SessionWork> = SessionTable::new("activity/intents");
const NAMED: Table<String, Timeline> = Table::new("intents/named");
const ID_CHARS: usize = 200;

/// What the transcript says about a request's purpose.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Evidence<T = Excerpt, P = String> {
    pub project: Option<P>,
    pub branch: Option<T>,
    /// Of the pull requests that the session linked on this branch: the next, else the last.
    pub on_branch: Option<T>,
    /// The next one that it linked on any branch.
    pub upcoming: Option<T>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Stretch {
    /// Empty for requests without a time, which are never mixed with others.
    pub span: Span,
    pub usage: UsageSum,
}

#[derive(Serialize, Deserialize)]
pub struct SessionWork {
    pub cwd: Option<String>,
    pub stretches: Vec<(Evidence, Stretch)>,
}

impl Join for SessionWork {
    fn join(&mut self, other: Self) {
        self.stretches.extend(other.stretches);
    }
}

/// When each task of a project began. `None` ends one without beginning another.
#[derive(Default, Serialize, Deserialize)]
pub struct Timeline(BTreeMap<Millis, Option<String>>);

impl Timeline {
    /// The task in force, and since when.
    pub fn at(&self, at: Millis) -> Option<(&str, Millis)> {
        let (since, name) = self.0.range(..=at).next_back()?;
        Some((name.as_deref()?, *since))
    }

    /// The latest change at or before `at`. Two times with the same one have the same task.
    pub fn last_change(&self, at: Millis) -> Option<Millis> {
        self.0.range(..=at).next_back().map(|(since, _)| *since)
    }
}

pub struct NamedIntents;

impl Projection for NamedIntents {
    fn name(&self) -> &'static str {
        "intents"
    }

    fn version(&self) -> u32 {
        1
    }

    fn feed(&self) -> Feed {
        Feed::Events
    }

    fn apply(&self, events: &[Recorded], views: &Views) -> Result<()> {
        events.iter().try_for_each(|recorded| match &recorded.event {
            Event::IntentNamed(named) => views.update(&NAMED, &named.project, |timeline| {
                timeline.0.insert(named.from, named.name.clone());
            }),
            _ => Ok(()),
        })
    }
}

pub(super) fn derive(session: &Session, rows: &mut Rows) {
    let work = work(session, |_, _| ());
    if !work.stretches.is_empty() {
        rows.put(&SESSIONS, WHOLE, work);
    }
}

/// Sums the requests that have the same evidence, and that `part` does not tell apart by their
/// project and time.
pub fn work<P: Ord>(session: &Session, part: impl Fn(Option<&str>, Millis) -> P) -> SessionWork {
    let mut stretches: BTreeMap<_, Stretch> = BTreeMap::new();
    for request in session.requests() {
        let (evidence, at) = (evidence(request, session.pull_requests), request.bill.moment.at);
        let part = at.map(|at| part(evidence.project, at));
        let stretch = stretches.entry((evidence, part)).or_default();
        stretch.span.include(at);
        stretch.usage.record(request);
    }
    let stretches =
        stretches.into_iter().map(|((evidence, _), stretch)| (evidence.kept(), stretch));
    SessionWork { cwd: session.cwd.map(str::to_owned), stretches: stretches.collect() }
}

fn evidence<'s>(request: &'s Request, links: &'s [PullRequest]) -> Evidence<&'s str, &'s str> {
    let branch = request.bill.credited.scope.branch.as_deref();
    let (before, after) =
        links.split_at(links.partition_point(|link| link.moment < request.bill.moment));
    let mut nearest_first = after.iter().chain(before.iter().rev());
    let on_branch = nearest_first.find(|link| link.branch.as_deref() == branch);
    Evidence {
        project: request.project.as_deref(),
        // Git's word for no branch at all.
        branch: branch.filter(|branch| !["HEAD", ""].contains(branch)),
        on_branch: on_branch.map(|link| link.url.as_str()),
        upcoming: after.first().map(|link| link.url.as_str()),
    }
}

impl Evidence<&str, &str> {
    fn kept(self) -> Evidence {
        let excerpt = |text| Excerpt::new(text, ID_CHARS);
        Evidence {
            project: self.project.map(str::to_owned),
            branch: self.branch.map(excerpt),
            on_branch: self.on_branch.map(excerpt),
            upcoming: self.upcoming.map(excerpt),
        }
    }
}

pub fn by_session(views: &Views) -> Result<Vec<(Key, SessionWork)>> {
    SESSIONS.all(views, WHOLE)
}

/// By the project's root.
pub fn timelines(views: &Views) -> Result<BTreeMap<String, Timeline>> {
    Ok(views.all(&NAMED)?.into_iter().collect())
}
