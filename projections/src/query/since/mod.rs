//! What agents did while the user was away, one row for each task.

mod row;
mod summary;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::Key;
use ratchet_events::time::{DAY, Millis};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::row::{Agent, CheckResults, PullRequest, Question, Row};
pub use self::summary::{Banner, Basis, Period, Summary, Totals};
use super::{Answer, Caveat, Context, Query, Tool, usage};
use crate::session::{Family, Loader, Session};
use crate::since::agent::{Lookout, Part};
use crate::since::live::{Processes, Status};
use crate::since::presence::Timeline;
use crate::since::pulse::{self, Pulse};
use crate::since::{State, task::Task};
use crate::text::counted;
use crate::usage::UsageSum;
use crate::{Error, Result, catalog};

/// An agent whose process cannot be checked may still wait for an answer from this long ago.
const LOOKBACK: Millis = DAY;

pub struct Since;

#[derive(Clone, Default, clap::Args, Deserialize, JsonSchema)]
pub struct Params {
    /// Report from this time, such as 2027-01-02T15:04 or 12h [default: when the user left]
    #[arg(long, value_name = "TIME")]
    pub from: Option<String>,
    /// At most this many tasks, the most urgent first [default: all]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

impl Query for Since {
    const NAME: &'static str = "since";
    const ABOUT: &'static str = "What agents did while the user was away, by task: which need the user or are stuck, their last words, cost and questions";
    const TOOL: Tool = Tool::Verb { rows: 10 };
    type Params = Params;
    type Row = Row;
    type Summary = Summary;

    fn answer(params: &Params, context: &Context) -> Result<Answer<Row, Summary>> {
        let pulses = pulse::by_session(context.views)?;
        let timeline = Timeline::with(&pulses, context)?;
        let window = summary::Window::new(given_start(params, context)?, &timeline);
        let roots = catalog::watched_roots(context.views)?;
        let processes =
            context.observer.map_or_else(Processes::default, |edge| edge.processes(&roots));
        let lookout = Lookout {
            views: context.views,
            period: window.from..=timeline.now,
            timeline: &timeline,
            processes: &processes,
        };
        let parts = parts(&lookout, &pulses, context)?;

        let mut spent = UsageSum::default();
        parts.iter().for_each(|part| spent += &part.usage);
        let first_work = parts.iter().filter_map(|part| part.worked.first()).min();
        let mut caveats = usage::caveats(&spent, []);
        caveats.extend(unchecked(&parts));

        let mut tasks: BTreeMap<Task, Vec<Part>> = BTreeMap::new();
        parts.into_iter().for_each(|part| tasks.entry(part.task.clone()).or_default().push(part));
        let mut rows: Vec<_> = tasks.into_values().map(|parts| Row::of(parts, &pulses)).collect();
        rows.sort_by_key(|row| (row.state, Reverse(row.last_activity.clone())));
        caveats.extend(add_reviews(&mut rows, context));
        caveats.extend(wordless(&rows));
        caveats.extend(window.caveat());

        let summary = Summary::of(&rows, &spent, first_work, &window, &timeline);
        Ok(Answer::new(rows, summary).with_caveats(caveats).limited(params.limit))
    }
}

fn given_start(params: &Params, context: &Context) -> Result<Option<Millis>> {
    let Some(given) = &params.from else { return Ok(None) };
    match context.calendar.instant(given)? {
        from if from <= context.calendar.now => Ok(Some(from)),
        _ => Err(Error::bad_parameter(
            format!("`{given}` is in the future"),
            format!("it is now {}", context.calendar.clock(context.calendar.now)),
        )),
    }
}

/// Merges the sessions that moved in the period or may still be running, and no others.
fn parts(lookout: &Lookout, pulses: &[(Key, Pulse)], context: &Context) -> Result<Vec<Part>> {
    let (from, now) = (*lookout.period.start(), *lookout.period.end());
    let alive = lookout.processes.alive.iter();
    let mut running: BTreeMap<_, _> =
        alive.filter(|(_, process)| process.status != Status::Idle).collect();
    let mut keys: BTreeSet<Key> = running.keys().map(|key| **key).collect();
    let is_unchecked = |key| -> Result<bool> {
        let session = catalog::session_id(context.views, key)?;
        Ok(session.is_some_and(|id| !lookout.processes.harnesses.contains(&id.harness.as_str())))
    };
    for &(key, Pulse { last_activity, .. }) in pulses {
        if last_activity >= from || (last_activity >= now - LOOKBACK && is_unchecked(key)?) {
            keys.insert(key);
        }
    }

    let mut found = Vec::new();
    let look = |family: Family| {
        let passage = family.since(from.min(now - LOOKBACK))?;
        let sessions = passage.sessions()?.into_iter().filter(|it| keys.contains(&it.key));
        Ok(sessions.map(|session| (session.key, lookout.parts(&session))).collect())
    };
    let loader = Loader::new(context.log, context.views);
    loader.each_family(&Vec::from_iter(keys.iter().copied()), look, |sessions: Vec<_>| {
        for (key, parts) in sessions {
            running.remove(&key);
            found.push(parts);
        }
        Ok(())
    })?;
    // A process may wait before its transcript has a line.
    found.extend(running.into_iter().map(|(&key, process)| {
        lookout.parts(&Session {
            key,
            harness: &process.session.harness,
            id: &process.session.id,
            cwd: process.cwd.as_deref(),
            project: None,
            stand_in_root: false,
            title: None,
            pull_requests: &[],
            is_whole: true,
            contexts: Vec::new(),
        })
    }));

    let (parts, handovers): (Vec<_>, Vec<_>) = found.into_iter().collect::<Result<_>>()?;
    let handovers: Vec<_> = handovers.into_iter().flatten().collect();
    let mut parts: Vec<_> = parts.into_iter().flatten().collect();
    parts.iter_mut().flat_map(|part| &mut part.asked).for_each(|asked| asked.join(&handovers));
    Ok(parts)
}

fn add_reviews(rows: &mut [Row], context: &Context) -> Option<Caveat> {
    let urls: Vec<_> = rows.iter().flat_map(|row| &row.pull_request).map(|pr| &pr.url).collect();
    let urls: Vec<_> = urls.into_iter().map(|url| url.as_str()).collect();
    let lookups = context.observer?.reviews(&urls);
    for pull_request in rows.iter_mut().flat_map(|row| &mut row.pull_request) {
        let lookup = lookups.get(pull_request.url.as_str());
        if let Some(review) = lookup.and_then(|lookup| lookup.review.as_ref()) {
            pull_request.add(review);
        }
    }
    let problem = lookups.values().find_map(|lookup| lookup.problem.as_ref())?;
    let problem = problem.as_str().replace('`', "'");
    let detail = format!("checks may be missing or old, since gh failed: `{problem}`");
    Some(Caveat::warning("CHECKS_UNAVAILABLE", detail))
}

fn unchecked(parts: &[Part]) -> Option<Caveat> {
    let is_in_doubt =
        |part: &&Part| part.unaccounted || (part.alive.is_none() && part.state != State::Finished);
    let doubtful: BTreeMap<_, _> =
        parts.iter().filter(is_in_doubt).map(|part| (part.key, &*part.session.harness)).collect();
    let harnesses = Vec::from_iter(BTreeSet::from_iter(doubtful.values().copied())).join(", ");
    (!doubtful.is_empty()).then(|| {
        let detail = format!(
            "the state of {} comes from the transcript alone, since there is no process to check ({harnesses}): such an agent may have been closed, or may wait for a permission",
            counted(doubtful.len() as u64, "agent")
        );
        Caveat::info("PROCESS_UNCHECKED", detail)
    })
}

fn wordless(rows: &[Row]) -> Option<Caveat> {
    let mut questions = rows.iter().flat_map(|row| &row.questions);
    questions.any(Question::is_wordless).then(|| {
        let detail = "an open dialog reaches the transcript only once it is answered; after `ratchet hook install` its words show at once";
        Caveat::warning("DIALOG_TEXT_UNKNOWN", detail)
    })
}
