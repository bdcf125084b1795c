//! One session's part in the report: its state, and what it did in each task.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ratchet_events::Key;
use ratchet_events::fact::Body;
use ratchet_events::time::Millis;

use super::live::{Liveness, Processes, Status};
use super::presence::Timeline;
use super::questions::{Asked, Handover, Inquiry, handovers};
use super::task::{Route, Task};
use super::{NAME_CHARS, PROSE_CHARS, SILENCE, State, dialogs};
use crate::catalog::SessionId;
use crate::measure::Span;
use crate::session::{Context, Session};
use crate::text::Excerpt;
use crate::usage::UsageSum;
use crate::{Result, Views};

/// What every session is looked at against.
pub struct Lookout<'a> {
    pub views: &'a Views,
    pub period: RangeInclusive<Millis>,
    pub timeline: &'a Timeline,
    pub processes: &'a Processes,
}

/// What one session did in one task.
pub struct Part {
    pub key: Key,
    pub session: SessionId,
    pub title: Option<Excerpt>,
    pub task: Task,
    pub branch: Option<Excerpt>,
    pub state: State,
    /// Whether its process runs; `None` where that cannot be checked.
    pub alive: Option<bool>,
    /// Its turn never ended, and there is no process to ask why.
    pub unaccounted: bool,
    /// When it worked, inside the period.
    pub worked: Span,
    pub last_activity: Option<Millis>,
    pub usage: UsageSum,
    pub last_words: Option<(Millis, Excerpt)>,
    pub asked: Vec<Asked>,
}

impl Lookout<'_> {
    /// A part for each task that the session worked in or is still in, and the plans handed to it.
    pub fn parts(&self, session: &Session) -> Result<(Vec<Part>, Vec<Handover>)> {
        let liveness = self.processes.liveness(session.key, session.harness);
        let (route, dialog) =
            (Route::of(session, self.views)?, dialogs::latest(self.views, session.key)?);
        let asked = Inquiry { session, liveness, dialog, timeline: self.timeline }.asked();
        let last_activity = session.span().last();
        let state = self.state(session, liveness, last_activity, &asked);

        let mut parts = Parts { session, liveness, route: &route, by_task: BTreeMap::new() };
        let inside = |at: Option<Millis>| at.filter(|at| self.period.contains(at));
        for request in session.requests() {
            if let Some(at) = inside(request.bill.moment.at) {
                parts.worked(at).usage.record(request);
            }
        }
        for action in session.actions() {
            let times = [action.moment.at, action.ended_at];
            times.into_iter().filter_map(inside).for_each(|at| _ = parts.worked(at));
        }
        let said: Vec<_> = session.contexts.iter().take(1).flat_map(replies).collect();
        said.iter().filter_map(|&(at, _)| inside(Some(at))).for_each(|at| _ = parts.worked(at));
        for asked in asked {
            if asked.is_open() {
                parts.at(Millis::MAX).asked.push(asked);
            } else if let Some(at) = inside(asked.at).or(inside(asked.closed_at)) {
                parts.at(at).asked.push(asked);
            }
        }
        if state != State::Finished {
            let current = parts.at(Millis::MAX);
            (current.state, current.last_activity) = (state, last_activity);
        }

        let mut parts: Vec<_> = parts.by_task.into_values().collect();
        let is_cut_off = state == State::Finished && session.contexts.iter().take(1).any(is_open);
        for part in &mut parts {
            let last = said.iter().rfind(|&&(at, _)| route.at(at).task == part.task);
            part.last_words = last.map(|&(at, text)| (at, Excerpt::new(text, PROSE_CHARS)));
            part.last_activity = part.last_activity.max(part.worked.last());
            part.branch = route.at(part.last_activity.unwrap_or(Millis::MAX)).branch.clone();
            part.unaccounted = is_cut_off && part.alive.is_none();
        }
        Ok((parts, handovers(session)))
    }

    fn state(
        &self,
        session: &Session,
        liveness: Liveness,
        last_activity: Option<Millis>,
        asked: &[Asked],
    ) -> State {
        let is_recent = |at: Option<Millis>| at.is_some_and(|at| self.period.end() - at < SILENCE);
        let in_a_turn = session.contexts.iter().take(1).any(is_open);
        let is_held_up = asked.iter().any(|asked| asked.is_open() && (asked.blocks || !in_a_turn));
        // Work that was sent to the background goes on after the main agent's turn.
        let helpers_work = |after: Option<Millis>| {
            session.contexts.iter().skip(1).any(|helper| {
                let last = last_step(helper);
                is_open(helper) && is_recent(last) && last > after
            })
        };
        match liveness {
            Liveness::Gone => State::Finished,
            _ if is_held_up => State::NeedsYou,
            Liveness::Alive(process) => match (process.status, in_a_turn) {
                // A long wait for the user is no silence of the agent's.
                (Status::Busy, _) | (Status::Unstated, true) => {
                    match is_recent(last_activity.max(process.since)) {
                        true => State::Working,
                        false => State::Stuck,
                    }
                }
                _ if helpers_work(process.since) => State::Working,
                _ => State::Finished,
            },
            Liveness::Unknown if (in_a_turn && is_recent(last_activity)) || helpers_work(None) => {
                State::Working
            }
            Liveness::Unknown => State::Finished,
        }
    }
}

struct Parts<'a> {
    session: &'a Session<'a>,
    liveness: Liveness<'a>,
    route: &'a Route,
    by_task: BTreeMap<&'a Task, Part>,
}

impl Parts<'_> {
    /// That of the task where the session was at this time.
    fn at(&mut self, at: Millis) -> &mut Part {
        let (session, task) = (self.session, &self.route.at(at).task);
        self.by_task.entry(task).or_insert_with(|| Part {
            key: session.key,
            session: SessionId { harness: session.harness.into(), id: session.id.into() },
            title: session.title.map(|title| Excerpt::new(title, NAME_CHARS)),
            task: task.clone(),
            branch: None,
            state: State::Finished,
            alive: match self.liveness {
                Liveness::Alive(_) => Some(true),
                Liveness::Gone => Some(false),
                Liveness::Unknown => None,
            },
            unaccounted: false,
            worked: Span::default(),
            last_activity: None,
            usage: UsageSum::default(),
            last_words: None,
            asked: Vec::new(),
        })
    }

    fn worked(&mut self, at: Millis) -> &mut Part {
        let part = self.at(at);
        part.worked.include(Some(at));
        part
    }
}

pub(super) fn replies<'a>(context: &Context<'a>) -> impl Iterator<Item = (Millis, &'a str)> {
    context.marks.iter().filter_map(|mark| match &mark.fact.body {
        Body::Reply { text, .. } => Some((mark.fact.at?, text.as_str())),
        _ => None,
    })
}

/// Whether anything was asked of it, said or called after its last turn ended.
fn is_open(context: &Context) -> bool {
    let last = |wanted: fn(&Body) -> bool| {
        context.marks.iter().rfind(|mark| wanted(&mark.fact.body)).map(|mark| mark.moment())
    };
    let said = last(|body| matches!(body, Body::Prompt(_) | Body::Reply { .. }));
    let called = context.actions.iter().map(|action| action.moment).max();
    said.max(called) > last(|body| matches!(body, Body::TurnEnded { .. }))
}

fn last_step(context: &Context) -> Option<Millis> {
    let requests = context.requests.iter().map(|request| request.bill.moment.at);
    requests.chain(context.actions.iter().map(|action| action.ended_at)).max().flatten()
}
