//! Codex: a rollout file per thread, under `~/.codex/sessions`.

mod agents;
mod calls;
mod items;
mod javascript;
mod messages;
mod outputs;
mod record;
mod scripts;
mod steps;
#[cfg(test)]
mod tests;
mod thread;
mod usage;

use std::path::PathBuf;

use ratchet_events::Key;
use ratchet_events::capture::Source;
use ratchet_events::time::Millis;
use serde::{Deserialize, Serialize};

use super::recent::Recent;
use super::{Content, Harness, Home, Identity, Sink, Verdict};
use crate::text::path;
use record::{Payload, Record};

pub struct Codex;

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    thread: thread::Thread,
    meter: usage::Meter,
    steps: steps::Steps,
    /// Calls whose output cannot be understood without them.
    awaited: Recent<Key, calls::Awaited>,
    /// Commands that went on running, by the id that the model polls them with.
    processes: Recent<String, calls::Process, 32>,
    /// The subagents that were spawned and are not known to have ended.
    agents: Recent<String, ()>,
    scripts: scripts::Scripts,
    /// The latest prompt, which names the turn.
    prompt: Option<Key>,
    is_titled: bool,
}

impl Harness for Codex {
    const ID: &'static str = "codex";
    const READER_VERSION: u32 = 3;

    type State = State;

    fn roots(home: &Home) -> Vec<(PathBuf, &'static str)> {
        let root = home.variable("CODEX_HOME").unwrap_or_else(|| home.folder().join(".codex"));
        vec![
            (root.join("sessions"), ".codex/sessions"),
            (root.join("archived_sessions"), ".codex/archived_sessions"),
        ]
    }

    fn identify(relative_path: &str) -> Option<Identity> {
        let file = path::file_name(relative_path);
        let name = file.strip_suffix(".zst").unwrap_or(file);
        (name.starts_with("rollout-") && name.ends_with(".jsonl"))
            .then(|| Identity { name: name.to_owned(), content: Content::Records })
    }

    fn read(
        state: &mut State,
        source: &Source,
        text: &str,
        sink: &mut Sink,
    ) -> serde_json::Result<Verdict> {
        let scratch = &mut String::new();
        let record = Record::parse(text, scratch)?;
        let bare: Payload;
        let (envelope, payload) = match record.payload.as_deref() {
            Some(payload) => (record.kind.tag(), payload),
            None if record.record_type.is_present() => {
                return Ok(Verdict::excluded(&[record.record_type.tag()]));
            }
            None => {
                bare = serde_json::from_str(text)?;
                let is_header = !bare.kind.is_present() && bare.id.is_present();
                (if is_header { "session_meta" } else { BARE }, &bare)
            }
        };
        let at = record.timestamp.time();
        let verdict = Reader { state, sink, at }.record(envelope, payload, source);
        // A rollout whose header has no envelope is from before Codex recorded usage.
        let predates_usage = envelope == "session_meta" && record.payload.is_none();
        Ok(if predates_usage { Verdict::PRE_INSTRUMENTATION } else { verdict })
    }
}

/// Stands in for the envelope that the items of the oldest rollouts lack.
const BARE: &str = "bare";

/// Reads one record.
struct Reader<'a> {
    state: &'a mut State,
    sink: &'a mut Sink,
    at: Option<Millis>,
}

impl Reader<'_> {
    fn record(&mut self, envelope: &str, payload: &Payload, source: &Source) -> Verdict {
        let kind = payload.kind.tag();
        let thread = &mut self.state.thread;
        if envelope == "session_meta" {
            return thread.header(payload, source, self.at, self.sink);
        }
        thread.follow(envelope, payload, source, self.at, self.sink);
        if let Some(shape) = thread.foreign_shape() {
            self.state.meter.skip(payload);
            return Verdict::Excluded(shape.into());
        }
        match (envelope, kind) {
            ("turn_context", _) | ("event_msg", "thread_settings_applied") => {}
            ("token_usage_record", _) => return self.usage_record(payload),
            ("compacted", _) => self.compaction(),
            ("response_item" | BARE, _) => return self.response_item(envelope, payload),
            ("event_msg", "token_count") => return self.token_count(payload),
            ("event_msg", "task_started") => self.state.steps.interrupt(),
            ("event_msg", "task_complete" | "turn_complete" | "turn_aborted") => {
                self.turn_end(payload)
            }
            ("event_msg", "user_message") => self.prompt(payload.message.escaped()),
            ("event_msg", "thread_name_updated") => self.thread_name(payload),
            ("event_msg", "exec_command_end") => return self.command_item(payload),
            ("event_msg", "patch_apply_end") => self.patch_item(payload),
            ("event_msg", "mcp_tool_call_end") => self.mcp_item(payload),
            ("event_msg", "item_completed") if let Some(item) = payload.item.as_deref() => {
                return self.item(item);
            }
            _ => return Verdict::excluded(&[envelope, kind]),
        }
        Verdict::Measured
    }

    fn response_item(&mut self, envelope: &str, item: &Payload) -> Verdict {
        match item.kind.tag() {
            "message" => return self.message(item, envelope == BARE),
            "function_call" | "custom_tool_call" | "local_shell_call" | "tool_search_call" => {
                return self.call(item);
            }
            "function_call_output" | "custom_tool_call_output" | "tool_search_output" => {
                return self.output(item);
            }
            "agent_message" => return self.agent_message(item),
            "web_search_call" => self.web_search(item),
            "reasoning" => {
                self.state.steps.speak();
                return Verdict::Excluded("response_item/reasoning".into());
            }
            kind if envelope == BARE => return Verdict::excluded(&[kind]),
            kind => return Verdict::excluded(&[envelope, kind]),
        }
        Verdict::Measured
    }

    /// Ids are unique only within a thread.
    fn key(&self, kind: &str, id: impl AsRef<[u8]>) -> Key {
        Key::of_parts(&[kind.as_bytes(), self.state.thread.id().as_bytes(), id.as_ref()])
    }

    /// A key for what has no id. Migration keeps times, but moves lines.
    fn key_by_time(&self, kind: &str, content: impl AsRef<[u8]>) -> Key {
        let moment = self.at.unwrap_or(self.sink.line() as Millis);
        self.key(kind, [&moment.to_le_bytes(), content.as_ref()].concat())
    }
}
