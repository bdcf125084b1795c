//! One agent's conversation, laid out response by response for the detectors.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use ratchet_events::fact::{Body, Effect, Outcome, Region};

use super::Target;
use crate::session::{Action, Context, Moment, Request, Session};

/// A prompt below this share of the one before has lost history, though no compaction is recorded.
pub const SHRUNK_PERCENT: u64 = 70;

pub struct Scene<'a> {
    pub agent: Option<&'a str>,
    /// The requests that extend the conversation, without those made beside it.
    pub requests: Vec<&'a Request<'a>>,
    /// Whether each of them starts over: the first, and any after a compaction.
    pub starts_over: Vec<bool>,
    pub steps: Vec<Step<'a>>,
    pub toolbox: &'a Toolbox<'a>,
}

/// A response that made calls.
pub struct Step<'a> {
    pub index: usize,
    pub actions: &'a [Action<'a>],
    /// An index into [`Scene::requests`].
    pub request: Option<usize>,
    /// The later requests whose prompts hold these calls' results.
    pub carriers: Range<usize>,
    pub after_compaction: bool,
    /// The agent stopped, or was spoken to, since the step before.
    pub opens_turn: bool,
}

/// Lines of a file that a call was given.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    pub action: &'a Action<'a>,
    pub path: &'a str,
    pub project: Option<&'a str>,
    /// As [`Target::File`] names it.
    pub file: &'a str,
    pub asked: Option<Region>,
    /// What came back where the harness says so, and else what was asked for.
    pub region: Option<Region>,
    pub file_lines: Option<u32>,
}

/// The programs and MCP servers that a whole session used, gathered when first asked for.
pub struct Toolbox<'a> {
    session: &'a Session<'a>,
    used: OnceCell<HashSet<&'a str>>,
}

impl<'a> Scene<'a> {
    pub fn new(context: &'a Context<'a>, toolbox: &'a Toolbox<'a>) -> Self {
        let marks = |wanted: fn(&Body) -> bool| -> Vec<Moment> {
            let marks = context.marks.iter().filter(|mark| wanted(&mark.fact.body));
            marks.map(|mark| mark.moment()).collect()
        };
        let compactions =
            marks(|body| matches!(body, Body::Compaction { .. } | Body::ContextDropped));
        let turns = marks(|body| matches!(body, Body::Prompt(_) | Body::TurnEnded { .. }));
        let requests: Vec<_> =
            context.requests.iter().filter(|request| !request.bill.aside).collect();
        let starts_over = starts_over(&requests, &compactions);
        let restarts: Vec<_> = (0..requests.len()).filter(|&index| starts_over[index]).collect();
        let by_step: HashMap<_, _> = (requests.iter().enumerate())
            .filter_map(|(index, request)| Some((request.bill.step()?, index)))
            .collect();

        let mut steps: Vec<Step> = Vec::new();
        for actions in context.actions.chunk_by(|a, b| a.call.step == b.call.step) {
            let (moment, request) =
                (actions[0].moment, by_step.get(&actions[0].call.step).copied());
            let since = |marks| {
                steps.last().is_some_and(|last| any_between(marks, last.actions[0].moment, moment))
            };
            let next = request.map_or_else(
                || requests.partition_point(|request| request.bill.moment <= moment),
                |request| request + 1,
            );
            let restart = restarts.get(restarts.partition_point(|&restart| restart < next));
            steps.push(Step {
                index: steps.len(),
                actions,
                request,
                carriers: next..restart.copied().unwrap_or(requests.len()),
                after_compaction: since(&compactions),
                opens_turn: since(&turns),
            });
        }
        Self { agent: context.agent, requests, starts_over, steps, toolbox }
    }

    pub fn actions(&self) -> impl Iterator<Item = (&Step<'a>, &'a Action<'a>)> {
        self.steps.iter().flat_map(|step| step.actions.iter().map(move |action| (step, action)))
    }

    /// The longest runs of one-call responses within a turn to whose calls `class` gives one value.
    pub fn runs<C: PartialEq>(
        &self,
        at_least: u64,
        class: impl Fn(&'a Action<'a>) -> Option<C>,
    ) -> impl Iterator<Item = &[Step<'a>]> {
        let class_of = move |step: &Step<'a>| step.only_action().and_then(&class);
        let continues = move |before: &Step<'a>, step: &Step<'a>| {
            !step.opens_turn && class_of(step).is_some_and(|class| class_of(before) == Some(class))
        };
        self.steps.chunk_by(continues).filter(move |run| run.len() as u64 >= at_least.max(2))
    }
}

impl<'a> Step<'a> {
    pub fn only_action(&self) -> Option<&'a Action<'a>> {
        self.actions.first().filter(|_| self.actions.len() == 1)
    }
}

impl<'a> Toolbox<'a> {
    pub fn new(session: &'a Session<'a>) -> Self {
        Self { session, used: OnceCell::new() }
    }

    /// The project that the session began in.
    pub fn home(&self) -> Option<&'a str> {
        self.session.project.as_deref()
    }

    pub fn has(&self, name: &str) -> bool {
        let provider = |action: &'a Action<'a>| match action.call.tool.strip_prefix("mcp__") {
            Some(served) => served.split("__").next(),
            None => action.stem()?.split(' ').next(),
        };
        self.used
            .get_or_init(|| self.session.actions().filter_map(provider).collect())
            .contains(name)
    }
}

fn starts_over(requests: &[&Request], compactions: &[Moment]) -> Vec<bool> {
    let later = requests.windows(2).map(|pair| {
        let prompts = pair[0].usage().tokens.prompt().zip(pair[1].usage().tokens.prompt());
        any_between(compactions, pair[0].bill.moment, pair[1].bill.moment)
            || prompts.is_some_and(|(before, now)| now * 100 < before * SHRUNK_PERCENT)
    });
    requests.first().map(|_| true).into_iter().chain(later).collect()
}

fn any_between(marks: &[Moment], after: Moment, until: Moment) -> bool {
    marks.get(marks.partition_point(|mark| *mark <= after)).is_some_and(|mark| *mark <= until)
}

/// The files that a call read, unless it came to nothing.
pub fn reads<'a>(action: &'a Action<'a>) -> impl Iterator<Item = Read<'a>> {
    let delivered = matches!(action.outcome(), None | Some(Outcome::Succeeded));
    let result = action.result.as_deref().filter(|_| does_one_thing(action));
    action.effects().filter(move |_| delivered).filter_map(move |(effect, place)| {
        let Effect::Read { path, region: asked } = effect else { return None };
        let file_lines = result.and_then(|result| result.file_lines);
        let to_the_end = |last: &u32| file_lines.is_some_and(|lines| *last >= lines);
        let region = result.and_then(|result| result.region).or(*asked);
        Some(Read {
            action,
            path,
            project: place.map(|place| &*place.project),
            file: place.map_or(path, |place| &place.file),
            asked: *asked,
            region: region.map(|region| Region {
                last: region.last.filter(|last| !to_the_end(last)),
                ..region
            }),
            file_lines,
        })
    })
}

/// The files that a call changed; `None` for one that it does not name.
pub fn edits<'a>(action: &'a Action<'a>) -> impl Iterator<Item = Option<&'a str>> {
    action.call.effects.iter().filter_map(|effect| match effect {
        Effect::Edit { path } => Some(path.as_deref()),
        _ => None,
    })
}

pub fn does_one_thing(action: &Action) -> bool {
    action.call.effects.len() == 1
}

pub fn is_edit(action: &Action) -> bool {
    does(action, |effect| matches!(effect, Effect::Edit { .. }))
}

/// The patterns that a call searched for, if it only looked.
pub fn searches<'a>(action: &'a Action<'a>) -> impl Iterator<Item = &'a str> {
    action.call.effects.iter().filter_map(|effect| match effect {
        Effect::Search { pattern, .. } if action.is_read_only() => Some(pattern.as_str()),
        _ => None,
    })
}

pub fn does(action: &Action, wanted: impl Fn(&Effect) -> bool) -> bool {
    action.call.effects.iter().any(wanted)
}

/// It hands the work to a person or another agent.
pub fn hands_over(effect: &Effect) -> bool {
    matches!(effect, Effect::Delegate | Effect::Ask { .. } | Effect::Plan { .. })
}

/// What a call failed with, unless that only names a test that did not pass: the call did its job.
pub fn error<'a>(action: &'a Action) -> Option<&'a str> {
    let message = action.result.as_ref()?.message.as_deref()?;
    (action.outcome() == Some(Outcome::Failed) && !failed_a_test(action)).then_some(message)
}

/// The call ran its tests, and one of them did not pass.
pub fn failed_a_test(action: &Action) -> bool {
    #[rustfmt::skip]
    const VERDICTS: &[&str] = &[
        "--- FAIL", "FAIL ", "FAIL\t", "FAIL: ", "FAILED ", "(fail)", "not ok ", "error: test failed", "test result: FAILED",
    ];
    let is_verdict = |message: &str| {
        let is_test_thread = message.starts_with("thread '") && message.contains("test");
        VERDICTS.iter().any(|mark| message.starts_with(mark))
            || message.trim_start_matches(['E', ' ']).starts_with("AssertionError")
            || message.ends_with("... FAILED")
            || is_test_thread
    };
    action.result.as_ref().and_then(|result| result.message.as_deref()).is_some_and(is_verdict)
}

pub fn stem<'a>(action: &Action<'a>) -> Option<Target<&'a str>> {
    action.stem().map(Target::Stem)
}

pub fn command<'a>(action: &Action<'a>) -> Option<&'a str> {
    action.call.command.as_ref().map(|command| command.text.as_str())
}
