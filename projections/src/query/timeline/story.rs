//! A session's steps in the order of time, cut into turns.

use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::time;

use super::step::{Happening, StepKind};
use super::{Turn, page_of};
use crate::query::signatures;
use crate::session::{Moment, Session};
use crate::usage::UsageSum;

/// What a timeline needs of a session, gathered from its chapters.
#[derive(Default)]
pub(super) struct Material {
    happenings: Vec<Happening>,
    requests: Vec<(Moment, UsageSum)>,
    pub cwd: Option<String>,
    /// That of the main agent's last step which names one.
    pub branch: Option<(Moment, String)>,
    pub models: BTreeSet<String>,
    /// Where its signatures may lie.
    pub projects: BTreeSet<String>,
    pub peak_context_tokens: Option<u64>,
}

pub(super) struct Story {
    pub happenings: Vec<Happening>,
    requests: Vec<(Moment, UsageSum)>,
    /// The first step of each turn but the first, which also takes whatever came before its prompt.
    later_turns: Vec<usize>,
    /// The steps by agent and line.
    by_line: Vec<usize>,
}

pub(super) type FrictionByStep = BTreeMap<usize, Vec<signatures::Row>>;

impl Material {
    pub fn of(session: &Session) -> Self {
        let (mut happenings, mut branch) = (Vec::new(), None);
        for (happening, claim) in session.contexts.iter().flat_map(Happening::all) {
            let named = claim.scope.branch.as_deref().filter(|_| happening.agent.is_none());
            branch = branch.max(named.map(|name| (happening.moment, name)));
            happenings.push(happening);
        }
        let acted_in = session.actions().flat_map(|action| {
            action.files.iter().flatten().map(|file| &file.project).chain(&action.project)
        });
        let projects = acted_in.chain(session.requests().flat_map(|request| &request.project));
        let models = session.requests().filter_map(|request| request.usage().model.as_deref());
        let main = session.contexts.iter().filter(|context| context.agent.is_none());
        Self {
            happenings,
            requests: session
                .requests()
                .map(|it| (it.bill.moment, [it].into_iter().collect()))
                .collect(),
            cwd: session.cwd.map(str::to_owned),
            branch: branch.map(|(moment, name)| (moment, name.to_owned())),
            models: distinct(models),
            projects: distinct(projects.map(|project| &**project)),
            peak_context_tokens: (main.flat_map(|context| &context.requests))
                .filter(|request| request.usage().requests == 1)
                .filter_map(|request| request.usage().tokens.prompt())
                .max(),
        }
    }

    pub fn add(&mut self, other: Self) {
        self.happenings.extend(other.happenings);
        self.requests.extend(other.requests);
        self.cwd = other.cwd;
        self.branch = self.branch.take().max(other.branch);
        self.models.extend(other.models);
        self.projects.extend(other.projects);
        self.peak_context_tokens = self.peak_context_tokens.max(other.peak_context_tokens);
    }

    /// Takes the steps and requests out.
    pub fn story(&mut self) -> Story {
        let mut happenings = std::mem::take(&mut self.happenings);
        happenings.sort_by_cached_key(|happening| (happening.moment, happening.kind));
        let prompts = (0..happenings.len()).filter(|&it| happenings[it].kind == StepKind::Prompt);
        let (later_turns, mut by_line) =
            (prompts.skip(1).collect(), Vec::from_iter(0..happenings.len()));
        by_line.sort_by_key(|&step| line_of(&happenings[step]));
        Story { happenings, requests: std::mem::take(&mut self.requests), later_turns, by_line }
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    foldhash::HashSet::from_iter(names).into_iter().map(str::to_owned).collect()
}

fn line_of(happening: &Happening) -> (Option<&str>, u64) {
    (happening.agent.as_deref(), happening.moment.line)
}

impl Story {
    /// From 0.
    pub fn turn_of(&self, step: usize) -> usize {
        self.later_turns.partition_point(|&first| first <= step)
    }

    fn turn_at(&self, moment: Moment) -> usize {
        self.later_turns.partition_point(|&first| self.happenings[first].moment <= moment)
    }

    /// A request has no step of its own, so its line stands for the nearest step of that agent.
    pub fn at_line(&self, agent: Option<&str>, line: u64) -> Option<usize> {
        let next =
            self.by_line.partition_point(|&it| line_of(&self.happenings[it]) < (agent, line));
        let near = [Some(next), next.checked_sub(1)].into_iter().flatten();
        let mut steps = near.filter_map(|index| self.by_line.get(index).copied());
        steps.find(|&step| self.happenings[step].agent.as_deref() == agent)
    }

    pub fn place(&self, signatures: Vec<signatures::Row>) -> FrictionByStep {
        let mut placed = FrictionByStep::new();
        for signature in signatures {
            if let Some(step) = self.at_line(signature.agent.as_deref(), signature.line) {
                placed.entry(step).or_default().push(signature);
            }
        }
        placed
    }

    pub fn turns(&self, friction: &FrictionByStep) -> Vec<Turn> {
        let mut sums = vec![UsageSum::default(); self.later_turns.len() + 1];
        self.requests.iter().for_each(|(moment, usage)| sums[self.turn_at(*moment)] += usage);
        let firsts = [0].into_iter().chain(self.later_turns.iter().copied());
        let ends = self.later_turns.iter().copied().chain([self.happenings.len()]);
        let turn = |(index, ((first, end), sum)): (usize, ((usize, usize), UsageSum))| {
            let steps = &self.happenings[first..end];
            Turn {
                number: index + 1,
                page: page_of(first),
                at: steps.iter().find_map(|step| step.moment.at).map(time::format),
                tool_calls: steps.iter().filter(|step| step.kind == StepKind::Call).count() as u64,
                friction: friction.range(first..end).map(|(_, found)| found.len() as u64).sum(),
                usage: sum.fields(),
            }
        };
        firsts.zip(ends).zip(sums).enumerate().map(turn).collect()
    }
}
