//! Claude Code: a JSON Lines file per session and per subagent, under `~/.claude/projects`.

mod assistant;
mod calls;
mod context;
mod record;
mod results;
#[cfg(test)]
mod tests;
mod usage;
mod user;

use std::path::PathBuf;

use ratchet_events::Key;
use ratchet_events::capture::Source;
use ratchet_events::fact::{Body, Limit};
use serde::{Deserialize, Serialize};

use super::json::Field;
use super::recent::Recent;
use super::{Content, Harness, Home, Identity, Sink, Verdict};
use crate::text::excerpt;
use context::Context;
use record::Record;

pub struct Claude;

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    context: Context,
    /// Calls whose result cannot be understood without them.
    awaited: Recent<Key, calls::Awaited>,
    /// The model that each recent line of a compaction record leads back to.
    side_models: Recent<String, String, 8>,
    /// Summaries that wait for the line they name, which may be in another file.
    summaries: Recent<String, String, 8>,
    /// The latest of each rank, since they are written over and over.
    titles: Recent<u8, Key>,
    pull_requests: Recent<Key, (), 16>,
    limit: Option<Limit>,
    /// The main context's latest response, which names the turn that it ends.
    response: Option<Key>,
    /// A command that a person just typed. The next line tells whether it is a skill.
    typed_command: Option<String>,
}

/// Where a title comes from, the weakest first.
#[derive(Clone, Copy)]
enum Title {
    FirstPrompt,
    Summary,
    Generated,
    Custom,
}

impl Harness for Claude {
    const ID: &'static str = "claude";
    const READER_VERSION: u32 = 3;

    type State = State;

    fn roots(home: &Home) -> Vec<(PathBuf, &'static str)> {
        let own =
            home.variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.folder().join(".claude"));
        let default_config = home.folder().join(".config");
        let configs = home.variable("XDG_CONFIG_HOME").into_iter().chain([default_config]);
        let mut roots = vec![(own.join("projects"), ".claude/projects")];
        for root in configs.map(|config| config.join("claude/projects")) {
            if roots.iter().all(|(known, _)| *known != root) {
                roots.push((root, ".config/claude/projects"));
            }
        }
        roots
    }

    fn identify(relative_path: &str) -> Option<Identity> {
        // The project folder is left out, since a session may move to another.
        let name = relative_path.split_once('/').map_or(relative_path, |(_, name)| name);
        let (folders, file) = name.rsplit_once('/').unwrap_or(("", name));
        let content = match file {
            _ if file.ends_with(".key") || folders.split('/').next() == Some("memory") => {
                return None;
            }
            _ if folders.split('/').any(|folder| folder == "tool-results") => {
                Content::SideFile("tool_result_file")
            }
            "journal.jsonl" => Content::SideFile("workflow_journal"),
            "custom-title.json" => Content::SideFile("title_file"),
            _ if file.ends_with(".meta.json") => Content::SideFile("subagent_metadata"),
            _ if file.ends_with(".jsonl") || file.ends_with(".jsonl.record") => Content::Records,
            _ => return None,
        };
        Some(Identity { name: name.to_owned(), content })
    }

    fn read(
        state: &mut State,
        source: &Source,
        text: &str,
        sink: &mut Sink,
    ) -> serde_json::Result<Verdict> {
        let scratch = &mut String::new();
        let record = Record::parse(text, scratch)?;
        state.context.follow(&record, source, sink);
        Ok(Reader { state, sink, text }.record(&record))
    }
}

/// Reads one record, in a scope that has been entered.
struct Reader<'a> {
    state: &'a mut State,
    sink: &'a mut Sink,
    text: &'a str,
}

impl Reader<'_> {
    fn record(&mut self, record: &Record) -> Verdict {
        let (kind, uuid) = (record.kind.tag(), record.uuid.tag());
        if let Some((_, summary)) = self.state.summaries.take(|leaf, _| leaf == uuid) {
            self.title(Title::Summary, Some(summary));
        }
        if record.agent_id.tag() == context::SIDE_RECORDS {
            return self.side_record(record);
        }
        match (kind, record.subtype.tag()) {
            ("assistant", _) => return self.assistant(record),
            ("user", _) => return self.user(record),
            ("progress", _) => return self.progress(record),
            ("attachment", _) => return self.attachment(record),
            ("system", "compact_boundary") => {
                self.sink.push(Body::Compaction { key: self.line_key("compaction", record) });
            }
            ("system", "turn_duration") => {
                let key = self.state.response.unwrap_or_else(|| self.line_key("turn", record));
                self.sink.push(Body::TurnEnded { key, interrupted: false });
            }
            ("queue-operation", _)
                if record.operation.tag() == "enqueue"
                    && record.content.tag().starts_with(user::NOTIFICATION) =>
            {
                self.notification(&record.content.escaped().decode());
            }
            ("api-request", _) if let Some(id) = record.id.id() => {
                self.sink.push(Body::Sent(key("sent", id)));
            }
            ("call-started", _) if let Some(id) = record.tool_use_id.id() => {
                self.sink.push(Body::Started(key("call", id)));
            }
            ("pr-link", _) => self.pull_request(record.pr_url),
            ("custom-title", _) => {
                self.title(Title::Custom, record.custom_title.excerpt(excerpt::NAME))
            }
            ("ai-title", _) => self.title(Title::Generated, record.ai_title.excerpt(excerpt::NAME)),
            ("summary", _) => self.summary(record),
            (_, subtype) => return Verdict::excluded(&[kind, subtype]),
        }
        Verdict::Measured
    }

    /// A subagent's line, relayed in its parent's file.
    fn progress(&mut self, record: &Record) -> Verdict {
        let Some(data) = &*record.data else { return Verdict::excluded(&["progress"]) };
        match data.message.as_deref() {
            Some(line) if matches!(line.kind.tag(), "assistant" | "user") => {
                self.state.context.relay(record, data.agent_id, line, self.sink);
                self.record(line)
            }
            _ => Verdict::excluded(&["progress", data.kind.tag()]),
        }
    }

    /// Summaries at the top of a file may be about other sessions.
    fn summary(&mut self, record: &Record) {
        let text = record.summary.excerpt(excerpt::NAME);
        if self.state.context.has_begun() {
            self.title(Title::Summary, text);
        } else if let Some((leaf, text)) = record.leaf_uuid.string().zip(text) {
            self.state.summaries.insert(leaf, text);
        }
    }

    fn title(&mut self, title: Title, text: Option<String>) {
        if let Some(text) = text
            && self.state.titles.changes(title as u8, Key::of(&text))
        {
            self.sink.push(Body::Title { rank: title as u8, text });
        }
    }

    fn pull_request(&mut self, url: Field) {
        if let Some(url) = url.excerpt(excerpt::PROSE)
            && self.state.pull_requests.changes(Key::of(&url), ())
        {
            self.sink.push(Body::PullRequest { url });
        }
    }

    /// A key for a fact about this line, which the line's copies in forks share.
    fn line_key(&self, kind: &str, record: &Record) -> Key {
        let original = record.forked_from.as_ref().and_then(|origin| origin.message_uuid.id());
        match original.or(record.uuid.id()) {
            Some(uuid) => key(kind, uuid),
            None => Key::of_parts(&[kind.as_bytes(), Key::of(self.text).as_bytes()]),
        }
    }
}

/// The key of the call with this `tool_use_id`, which hooks are told too.
pub fn call_key(id: &str) -> Key {
    key("call", id)
}

fn key(kind: &str, id: &str) -> Key {
    Key::of_parts(&[kind.as_bytes(), id.as_bytes()])
}
