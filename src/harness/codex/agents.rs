//! Subagents, as the thread that spawned them sees them: work that goes on in the background.

use std::collections::BTreeMap;

use ratchet_events::fact::{Body, CallResult, Effect, Outcome};
use serde::Deserialize;

use super::calls::Awaited;
use super::record::Payload;
use super::{Reader, messages};
use crate::harness::escaped::Escaped;
use crate::harness::json::{self, Field};
use crate::harness::{Verdict, action};
use crate::text::{element, excerpt, path};

/// The arguments, outputs and notices of the tools for agents.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Report<'a> {
    #[serde(borrow)]
    agent_id: Field<'a>,
    agent_path: Field<'a>,
    task_name: Field<'a>,
    target: Field<'a>,
    targets: Field<'a>,
    status: Field<'a>,
    previous_status: Field<'a>,
}

impl Reader<'_> {
    /// What a call of one of these tools does, and what its output will mean.
    pub(super) fn agent_call(&self, tool: &str, written: &str) -> Option<(Vec<Effect>, Awaited)> {
        let arguments = || json::parse_or_default::<Report>(written);
        match tool {
            "spawn_agent" => Some((vec![Effect::Delegate], Awaited::Spawn)),
            "close_agent" => {
                Some((vec![Effect::Bookkeeping], Awaited::Close(task(arguments().target.id()?))))
            }
            "wait_agent" => {
                let named: Vec<Field> = arguments().targets.parse();
                // A wait that names nobody is for whoever is still at work.
                let tasks: Vec<_> = match named.is_empty() {
                    true => self.state.agents.keys().cloned().collect(),
                    false => named.iter().map(|agent| task(agent.tag())).collect(),
                };
                let polls = tasks.into_iter().map(|task| Effect::Poll { task: Some(task) });
                Some((polls.collect::<Vec<_>>(), Awaited::Statuses))
                    .filter(|(polls, _)| !polls.is_empty())
            }
            _ => None,
        }
    }

    /// Reads the output of a call that was neither stopped nor refused.
    pub(super) fn agent_output(&mut self, result: &mut CallResult, of: &Awaited, text: Escaped) {
        match of {
            Awaited::Spawn if !text.raw().starts_with('{') => {
                action::ended_badly(result, Outcome::Failed, text);
            }
            Awaited::Spawn => {
                let text = text.decode();
                let report: Report = json::parse_or_default(&text);
                if let Some(task) = report.agent_id.or(report.task_name).id().map(task) {
                    self.state.agents.insert(task.clone(), ());
                    (result.outcome, result.task) = (Some(Outcome::Running), Some(task));
                }
            }
            Awaited::Statuses => {
                let text = text.decode();
                let statuses: BTreeMap<String, Field> =
                    json::parse_or_default::<Report>(&text).status.parse();
                for (agent, status) in statuses {
                    if let Some(outcome) = outcome(status) {
                        self.agent_ended(&agent, Some(outcome));
                    }
                }
            }
            Awaited::Close(agent) => {
                let text = text.decode();
                let before = json::parse_or_default::<Report>(&text).previous_status;
                if before.is_present() {
                    self.agent_ended(agent, outcome(before).or(Some(Outcome::Interrupted)));
                }
            }
            _ => {}
        }
    }

    /// The message that older clients inject when an agent has ended.
    pub(super) fn agent_notice(&mut self, text: Escaped) {
        let text = text.decode();
        let report: Report =
            json::parse_or_default(element(&text, "subagent_notification").unwrap_or_default());
        if let Some(agent) = report.agent_path.or(report.agent_id).id() {
            self.agent_ended(agent, outcome(report.status));
        }
    }

    /// Newer clients have an agent send its last answer, which does not say how the work went.
    pub(super) fn agent_message(&mut self, message: &Payload) -> Verdict {
        let is_last = messages::first_text(message).raw().starts_with("Message Type: FINAL_ANSWER");
        let Some(author) = message.author.id().filter(|_| is_last) else {
            return Verdict::Excluded("response_item/agent_message".into());
        };
        self.agent_ended(author, None);
        Verdict::Measured
    }

    fn agent_ended(&mut self, agent: &str, outcome: Option<Outcome>) {
        let task = task(agent);
        self.state.agents.remove(&task);
        self.sink.push(Body::TaskEnded { task, outcome, stated_ms: None });
    }
}

/// An agent goes by an id, or by a path such as `/root/scout` that calls may shorten to its end.
fn task(agent: &str) -> String {
    excerpt::of(path::file_name(agent), excerpt::NAME)
}

/// `None` for an agent that is still at work.
fn outcome(status: Field) -> Option<Outcome> {
    // A status is a word, or an object whose one key is that word.
    let with_text: BTreeMap<&str, Field> = status.parse();
    match with_text.into_keys().next().unwrap_or(status.tag()) {
        "completed" => Some(Outcome::Succeeded),
        "errored" => Some(Outcome::Failed),
        "shutdown" => Some(Outcome::Interrupted),
        _ => None,
    }
}
