//! Works out whose line a record is. Many records leave out what the one before said.

use ratchet_events::capture::Source;
use ratchet_events::fact::{Body, Scope};
use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::harness::Sink;
use crate::harness::json::Field;
use crate::harness::recent::Recent;
use crate::text::{self, excerpt, path};

/// The `agentId` of the file that records compaction requests. It is no subagent.
pub const SIDE_RECORDS: &str = "model-calls";

#[derive(Default, Serialize, Deserialize)]
pub struct Context {
    scope: Scope,
    /// `scope.cwd` as it was written, to notice a change without working the path out again.
    written_cwd: String,
    is_dated: bool,
    is_placed: bool,
    /// The subagents of 1.0.x have no id, so each is known by the first line of its chain.
    chains: Recent<String, String, 32>,
}

impl Context {
    /// Enters the record's scope.
    pub fn follow(&mut self, record: &Record, source: &Source, sink: &mut Sink) {
        match record.session_id.id() {
            Some(session) if session != self.scope.session => {
                session.clone_into(&mut self.scope.session);
                (self.is_dated, self.is_placed) = (false, false);
            }
            None if self.scope.session.is_empty() => {
                let name = source.name.split('/').next().unwrap_or_default();
                name.trim_end_matches(".jsonl").clone_into(&mut self.scope.session);
            }
            _ => {}
        }
        if let Some(cwd) = record.cwd.id().filter(|cwd| *cwd != self.written_cwd) {
            cwd.clone_into(&mut self.written_cwd);
            self.scope.cwd = path::folder(&record.cwd.escaped().decode());
        }
        if record.git_branch.is_present() && record.git_branch.id() != self.scope.branch.as_deref()
        {
            self.scope.branch = record.git_branch.excerpt(excerpt::MESSAGE);
        }
        self.follow_agent(record, source);

        let at = record.timestamp.time();
        sink.enter(&self.scope, at);
        if record.forked_from.is_some() || self.is_aside() {
            sink.mark_copied();
        }
        let is_placed = record.cwd.is_present();
        if (at.is_some() && !self.is_dated) || (is_placed && !self.is_placed) {
            sink.push(Body::Opened);
            self.is_dated |= at.is_some();
            self.is_placed |= is_placed;
        }
    }

    /// Enters the scope of the subagent whose `line` a progress record relays.
    pub fn relay(&mut self, progress: &Record, agent: Field, line: &Record, sink: &mut Sink) {
        let agent = agent.or(line.agent_id).or(progress.parent_tool_use_id);
        self.scope.agent = agent.or(progress.uuid).string();
        sink.enter(&self.scope, line.timestamp.or(progress.timestamp).time());
        if progress.forked_from.is_some() {
            sink.mark_copied();
        }
    }

    pub fn cwd(&self) -> Option<&str> {
        self.scope.cwd.as_deref()
    }

    pub fn is_subagent(&self) -> bool {
        self.scope.agent.is_some()
    }

    /// A compaction or a `/btw`. Their files may repeat the conversation that they were asked about.
    pub fn is_aside(&self) -> bool {
        let agent = self.scope.agent.as_deref().unwrap_or_default();
        text::starts_with_any(agent, &["acompact-", "aside_question-"])
    }

    /// A line of the conversation has been seen.
    pub fn has_begun(&self) -> bool {
        self.is_placed
    }

    fn follow_agent(&mut self, record: &Record, source: &Source) {
        let of_file =
            || path::file_name(&source.name).strip_prefix("agent-")?.strip_suffix(".jsonl");
        let agent = record.agent_id.id().or_else(of_file);
        if agent.is_none() && record.is_sidechain.is_true() {
            self.scope.agent = Some(self.chain_of(record));
            return;
        }
        let agent = agent.filter(|agent| *agent != SIDE_RECORDS);
        if agent != self.scope.agent.as_deref() {
            self.scope.agent = agent.map(str::to_owned);
        }
    }

    fn chain_of(&mut self, record: &Record) -> String {
        let uuid = record.uuid.tag().to_owned();
        let parent = record.parent_uuid.string();
        let known = parent.and_then(|parent| {
            self.chains.get(&parent).cloned().or_else(|| self.chains.values_mut().next().cloned())
        });
        let chain = known.unwrap_or_else(|| uuid.clone());
        self.chains.insert(uuid, chain.clone());
        chain
    }
}
