//! A task as answers show it.

use std::cmp::Reverse;

use ratchet_events::Key;
use ratchet_events::time;
use serde::Serialize;

use crate::since::State;
use crate::since::agent::Part;
use crate::since::live::{Checks, ChecksStatus, Review, ReviewState};
use crate::since::pulse::{Link, Pulse};
use crate::since::questions::{Asked, Kind, Outcome};
use crate::text::{Excerpt, project_name};
use crate::usage::{UsageFields, UsageSum};

/// Unrelated work shares these, so an old pull request from one says nothing about a task.
const TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];

#[derive(Debug, Serialize)]
pub struct Row {
    pub state: State,
    /// The folder: the repository's main one, or a worktree.
    pub task: Option<String>,
    pub project: Option<String>,
    pub repo: Option<String>,
    /// The name of the task's folder, unless that is the main one.
    pub worktree: Option<String>,
    pub branch: Option<Excerpt>,
    /// The agent to open: the most urgent, then the latest.
    pub session_id: String,
    pub harness: String,
    pub last_activity: Option<String>,
    /// Inside the period, subagents included.
    #[serde(flatten)]
    pub usage: UsageFields,
    pub pull_request: Option<PullRequest>,
    pub last_words: Option<Excerpt>,
    /// Oldest first.
    pub questions: Vec<Question>,
    /// The most urgent first.
    pub agents: Vec<Agent>,
}

#[derive(Debug, Serialize)]
pub struct Agent {
    pub session_id: String,
    pub harness: String,
    pub title: Option<Excerpt>,
    pub state: State,
    /// Null where the harness leaves no process to check.
    pub alive: Option<bool>,
}

#[derive(Debug, Serialize)]
pub struct Question {
    pub kind: Kind,
    /// The tool that a permission is for.
    pub tool: Option<Excerpt>,
    /// Null for an open dialog that no hook saw.
    pub text: Option<Excerpt>,
    pub answer: Option<Excerpt>,
    pub outcome: Outcome,
    /// The outcome in words: `Away mode: No, drop it`, `waiting for you`, `approved`.
    pub label: String,
    pub asked_at: Option<String>,
    pub session_id: String,
}

#[derive(Debug, Serialize)]
pub struct PullRequest {
    /// Always `https`.
    pub url: Excerpt,
    pub number: Option<u64>,
    /// Null, like `checks`, until `gh` has been asked.
    pub state: Option<ReviewState>,
    pub checks: Option<CheckResults>,
}

#[derive(Debug, Serialize)]
pub struct CheckResults {
    pub status: ChecksStatus,
    #[serde(flatten)]
    pub counts: Checks,
    pub checked_at: String,
}

impl Row {
    /// `parts` are those of one task, of which there is at least one.
    pub(super) fn of(mut parts: Vec<Part>, pulses: &[(Key, Pulse)]) -> Self {
        parts.sort_by_key(|part| (part.state, Reverse(part.last_activity), part.key));
        let (lead, mut usage) = (&parts[0], UsageSum::default());
        parts.iter().for_each(|part| usage += &part.usage);
        let mut asked: Vec<_> =
            parts.iter().flat_map(|part| part.asked.iter().map(move |one| (part, one))).collect();
        asked.sort_by_key(|(_, asked)| asked.at);
        let said = parts.iter().filter(|part| part.state == lead.state);
        let said = said.filter_map(|part| part.last_words.as_ref()).max();
        let (folder, project) = (&lead.task.folder, &lead.task.project);
        let name = |path: &String| project_name(path).to_owned();
        Self {
            state: lead.state,
            task: folder.clone(),
            project: project.clone(),
            repo: project.as_ref().map(name),
            worktree: folder.as_ref().filter(|_| folder != project).map(name),
            branch: lead.branch.clone(),
            session_id: lead.session.id.clone(),
            harness: lead.session.harness.clone(),
            last_activity: parts
                .iter()
                .filter_map(|part| part.last_activity)
                .max()
                .map(time::format),
            usage: usage.fields(),
            pull_request: link(&parts, pulses).map(PullRequest::at),
            last_words: (said.or_else(|| parts.iter().find_map(|part| part.last_words.as_ref())))
                .map(|(_, words)| words.clone()),
            questions: asked.into_iter().map(|(part, asked)| Question::of(part, asked)).collect(),
            agents: parts.iter().map(Agent::of).collect(),
        }
    }
}

/// The latest pull request of the task's branch, else the latest that its agents linked while at it.
fn link<'a>(parts: &[Part], pulses: &'a [(Key, Pulse)]) -> Option<&'a Link> {
    let lead = &parts[0];
    let is_topic = lead.branch.as_ref().is_some_and(|branch| !TRUNKS.contains(&branch.as_str()));
    let links = pulses.iter().flat_map(|(key, pulse)| pulse.links.iter().map(move |it| (key, it)));
    let candidates = links.filter_map(|(key, link)| {
        let own = parts.iter().find(|part| part.key == *key);
        let is_of_branch = link.branch == lead.branch
            && (own.is_some() || (is_topic && link.project == lead.task.project));
        let while_at_it = (own.and_then(|part| part.worked.ends()).zip(link.at))
            .is_some_and(|((first, last), at)| (first..=last).contains(&at));
        (is_of_branch || while_at_it).then_some((is_of_branch, link))
    });
    candidates.max().map(|(_, link)| link)
}

impl Agent {
    fn of(part: &Part) -> Self {
        Self {
            session_id: part.session.id.clone(),
            harness: part.session.harness.clone(),
            title: part.title.clone(),
            state: part.state,
            alive: part.alive,
        }
    }
}

impl Question {
    fn of(part: &Part, asked: &Asked) -> Self {
        Self {
            kind: asked.kind,
            tool: asked.tool.clone(),
            text: asked.text.clone(),
            answer: asked.answer.clone(),
            outcome: asked.outcome,
            label: asked.label(),
            asked_at: asked.at.map(time::format),
            session_id: part.session.id.clone(),
        }
    }

    /// What stands before the arrow: `Permission · Bash · rm -rf dist`.
    pub fn subject(&self) -> String {
        let words = [&self.tool, &self.text].into_iter().flatten().map(Excerpt::as_str);
        Vec::from_iter([self.kind.label()].into_iter().chain(words)).join(" · ")
    }

    pub(super) fn is_wordless(&self) -> bool {
        self.outcome == Outcome::Waiting && self.text.is_none() && self.tool.is_none()
    }
}

impl PullRequest {
    fn at(link: &Link) -> Self {
        let number = link.url.as_str().rsplit('/').find_map(|part| part.parse().ok());
        Self { url: link.url.clone(), number, state: None, checks: None }
    }

    pub(super) fn add(&mut self, &Review { at, state, checks }: &Review) {
        self.state = Some(state);
        self.checks = Some(CheckResults {
            status: checks.status(),
            counts: checks,
            checked_at: time::format(at),
        });
    }
}
