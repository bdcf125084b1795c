//! Commands and agents that went on working after their call had returned.

use std::collections::BTreeMap;

use foldhash::HashMap;
use ratchet_events::Key;
use ratchet_events::fact::{Body, Effect, Outcome};
use ratchet_events::time::{Millis, SECOND};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::WHOLE;
use crate::session::{Action, Duration, Moment, Session};
use crate::text::Excerpt;
use crate::{Join, Result, Rows, SessionTable, Views};

const TASKS: SessionTable<Record> = SessionTable::new("activity/background");
const ID_CHARS: usize = 60;
const COMMAND_CHARS: usize = 120;
/// A poll that waited for the end returns a moment before the harness writes that end down.
const END_LAG: Millis = 2 * SECOND;

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub id: Excerpt,
    pub kind: Kind,
    pub project: Option<String>,
    pub tool: Excerpt,
    pub command: Option<Excerpt>,
    pub started_at: Option<Millis>,
    pub ended_at: Option<Millis>,
    pub duration: Option<Duration>,
    pub status: Status,
    pub polls: u64,
    /// `None` where it was looked at, but no record says whether it had ended by then.
    pub result_read: Option<bool>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Command,
    Agent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Succeeded,
    Failed,
    Stopped,
    /// It ended, and the record does not say how.
    Ended,
    NoEndRecorded,
}

/// A launch and its end may lie in different chapters, so they are matched once those are joined.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// What the rest comes to, once it is settled.
    tasks: Vec<Task>,
    launches: Vec<Launch>,
    signs: Vec<(Mention, Sign)>,
    last_requests: BTreeMap<Agent, Option<Millis>>,
}

/// The digest of a subagent's id.
type Agent = Option<Key>;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Mention {
    /// The digest of the task's id, which a harness may use again.
    task: Key,
    agent: Agent,
    moment: Moment,
}

#[derive(Serialize, Deserialize)]
struct Launch {
    mention: Mention,
    call: Key,
    /// Without an end yet.
    task: Task,
    /// The call's second, final result, or else the harness's first notice of the end.
    end: Option<End>,
    /// When the latest poll returned.
    last_look: Option<Millis>,
}

#[derive(Serialize, Deserialize)]
enum Sign {
    Polled { returned_at: Option<Millis> },
    Ended(End),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct End {
    at: Option<Millis>,
    outcome: Option<Outcome>,
    stated_ms: Option<u64>,
}

pub(super) fn derive(session: &Session, rows: &mut Rows) {
    let mut record = Record { launches: launches(session), ..Record::default() };
    if session.is_whole && record.launches.is_empty() {
        return;
    }
    for context in &session.contexts {
        let agent = context.agent.map(Key::of);
        let mention = |id: &str, moment| Mention { task: Key::of(id), agent, moment };
        for action in &context.actions {
            let mut polled: Vec<_> = polled_ids(action).collect();
            polled.sort_unstable();
            polled.dedup();
            let poll =
                |id| (mention(id, action.moment), Sign::Polled { returned_at: action.ended_at });
            record.signs.extend(polled.into_iter().map(poll));
        }
        for mark in &context.marks {
            if let &Body::TaskEnded { ref task, outcome, stated_ms } = &mark.fact.body {
                let end = End { at: mark.fact.at, outcome, stated_ms };
                record.signs.push((mention(task, mark.moment()), Sign::Ended(end)));
            }
        }
        record.last_requests.extend(context.requests.last().map(|it| (agent, it.bill.moment.at)));
    }
    rows.put(&TASKS, WHOLE, record);
}

fn launches(session: &Session) -> Vec<Launch> {
    let (mut launches, mut last_steps) = (Vec::new(), HashMap::default());
    for context in &session.contexts {
        for action in &context.actions {
            // The calls of one script go on as one task.
            if let Some(id) = action.result.as_ref().and_then(|result| result.task.as_deref())
                && last_steps.insert(id, action.call.step) != Some(action.call.step)
            {
                launches.push(Launch::new(id, context.agent.map(Key::of), action));
            }
        }
    }
    launches
}

/// The tasks that an action checks on, with a tool for that or by opening `<id>.output`.
fn polled_ids<'a>(action: &Action<'a>) -> impl Iterator<Item = &'a str> {
    let output_of = |text: &'a str| Some(text.split_once(".output")?.0.rsplit_once('/')?.1);
    let named = action.call.command.as_ref().and_then(|command| output_of(&command.text));
    let effects = action.call.effects.iter().filter_map(move |effect| match effect {
        Effect::Poll { task } => task.as_deref(),
        _ => effect.path().and_then(output_of),
    });
    effects.chain(named)
}

impl Join for Record {
    fn join(&mut self, other: Self) {
        self.launches.extend(other.launches);
        self.signs.extend(other.signs);
        for (agent, at) in other.last_requests {
            let last = self.last_requests.entry(agent).or_default();
            *last = at.max(*last);
        }
    }

    fn settle(&mut self) {
        let Self { mut launches, mut signs, last_requests, .. } = std::mem::take(self);
        launches.sort_by_key(|launch| (launch.mention.task, launch.mention.moment));
        signs.sort_by_key(|(mention, _)| mention.moment);
        for (mention, sign) in signs {
            launch_of(&mut launches, mention).into_iter().for_each(|launch| launch.note(&sign));
        }
        launches.sort_unstable_by_key(|launch| (launch.mention.moment, launch.call));
        let finish = |launch: Launch| {
            let last_request = last_requests.get(&launch.mention.agent).copied().flatten();
            launch.finish(last_request)
        };
        self.tasks = launches.into_iter().map(finish).collect();
    }
}

/// The latest launch of the task before it was mentioned, in the same context if there is one.
fn launch_of(
    launches: &mut [Launch],
    Mention { task, agent, moment }: Mention,
) -> Option<&mut Launch> {
    let start = launches.partition_point(|it| it.mention.task < task);
    let end = launches.partition_point(|it| (it.mention.task, it.mention.moment) <= (task, moment));
    let earlier = &mut launches[start..end];
    let own = earlier.iter().rposition(|launch| launch.mention.agent == agent);
    earlier.get_mut(own.or(earlier.len().checked_sub(1))?)
}

impl Launch {
    fn new(id: &str, agent: Agent, action: &Action) -> Self {
        let is_agent = action.call.effects.contains(&Effect::Delegate);
        let command = action.call.command.as_ref();
        let task = Task {
            id: Excerpt::new(id, ID_CHARS),
            kind: if is_agent { Kind::Agent } else { Kind::Command },
            project: action.project.as_deref().map(str::to_owned),
            tool: Excerpt::new(&action.call.tool, ID_CHARS),
            command: command.map(|command| Excerpt::new(&command.text, COMMAND_CHARS)),
            started_at: action.moment.at,
            ended_at: None,
            duration: None,
            status: Status::NoEndRecorded,
            polls: 0,
            result_read: None,
        };
        let end = action.result.as_ref().and_then(|result| {
            let outcome = result.outcome.filter(|outcome| *outcome != Outcome::Running)?;
            Some(End { at: action.ended_at, outcome: Some(outcome), stated_ms: result.stated_ms })
        });
        let mention = Mention { task: Key::of(id), agent, moment: action.moment };
        Self { mention, call: action.call.key, task, end, last_look: None }
    }

    fn note(&mut self, sign: &Sign) {
        match *sign {
            Sign::Polled { returned_at } => {
                self.task.polls += 1;
                self.last_look = self.last_look.max(returned_at);
            }
            Sign::Ended(end) => _ = self.end.get_or_insert(end),
        }
    }

    /// `last_request` is that of the context which launched it.
    fn finish(self, last_request: Option<Millis>) -> Task {
        let task = Task { result_read: self.result_read(last_request), ..self.task };
        let Some(End { at, outcome, stated_ms }) = self.end else { return task };
        Task {
            ended_at: at,
            duration: Duration::stated_or_between(stated_ms, task.started_at, at),
            status: match outcome {
                Some(Outcome::Succeeded | Outcome::NoMatch) => Status::Succeeded,
                Some(Outcome::Failed) => Status::Failed,
                Some(Outcome::Interrupted) => Status::Stopped,
                _ => Status::Ended,
            },
            ..task
        }
    }

    fn result_read(&self, last_request: Option<Millis>) -> Option<bool> {
        let Some(End { at: Some(ended_at), outcome, .. }) = self.end else {
            return (self.task.polls == 0).then_some(false);
        };
        // An agent's notice holds its answer, while a command's only points at the output.
        let has_answer = self.task.kind == Kind::Agent && outcome != Some(Outcome::Interrupted);
        let delivered = has_answer && last_request >= Some(ended_at);
        Some(delivered || self.last_look >= Some(ended_at - END_LAG))
    }
}

pub fn each_session(views: &Views, mut visit: impl FnMut(Key, Vec<Task>)) -> Result<()> {
    TASKS.each(views, WHOLE, |session, record| visit(session, record.tasks))
}
