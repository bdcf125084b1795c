//! Steps: what was said, called and observed. A call's result is in the same step.

use ratchet_events::Key;
use ratchet_events::fact::{Body, Outcome, Prompt};
use serde::Deserialize;

use super::usage::Metrics;
use super::{Reader, tools};
use crate::harness::escaped::Escaped;
use crate::harness::json::{Field, List, Object};
use crate::harness::tools::{Arguments, Tool, completed, number_after};
use crate::harness::{Verdict, action};
use crate::shell::ExitOne;
use crate::text::{excerpt, path};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Step<'a> {
    #[serde(borrow)]
    source: Field<'a>,
    message: Field<'a>,
    pub timestamp: Field<'a>,
    pub model_name: Field<'a>,
    pub llm_call_count: Field<'a>,
    pub metrics: Object<Metrics<'a>>,
    tool_calls: List<ToolCall<'a>>,
    observation: Object<Observation<'a>>,
    is_copied_context: Field<'a>,
    extra: Object<Extra<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall<'a> {
    #[serde(borrow)]
    tool_call_id: Field<'a>,
    function_name: Field<'a>,
    arguments: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Observation<'a> {
    #[serde(borrow)]
    results: List<Observed<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Observed<'a> {
    #[serde(borrow)]
    source_call_id: Field<'a>,
    content: Field<'a>,
    extra: Object<Extra<'a>>,
}

/// What producers put, by convention, into the `extra` of an agent, a step or a result.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Extra<'a> {
    #[serde(borrow)]
    cwd: Field<'a>,
    cwds: Field<'a>,
    context_management: Field<'a>,
    pi_event_type: Field<'a>,
    is_error: Field<'a>,
    tool_result_is_error: Field<'a>,
    exit_code: Field<'a>,
    status: Field<'a>,
}

impl Extra<'_> {
    pub fn folder(&self) -> Option<String> {
        let listed = || self.cwds.parse::<Vec<String>>().into_iter().next();
        path::folder(&self.cwd.string().or_else(listed)?)
    }

    fn is_compaction(&self) -> bool {
        let managed = Arguments::parse(self.context_management.json());
        self.pi_event_type.tag() == "compaction"
            || [managed.get(&["type"]).tag(), managed.get(&["boundary"]).tag()]
                == ["compaction", "replace"]
    }

    /// `None` where the producer does not say.
    fn failed(&self) -> Option<bool> {
        let flag = self.is_error.or(self.tool_result_is_error);
        match self.status.tag().to_ascii_lowercase().as_str() {
            _ if flag.is_present() => Some(flag.is_true()),
            "error" | "failed" => Some(true),
            "done" | "success" | "completed" => Some(false),
            _ => None,
        }
    }
}

impl Step<'_> {
    /// Of what does not change once the step is there, however its file is formatted.
    pub fn digest(&self) -> Key {
        let (at, said) = (self.timestamp.time(), self.text().decode());
        Key::of(format!("{} {at:?} {said}", self.source.tag()))
    }

    fn text(&self) -> Escaped<'_> {
        self.message.texts().first().copied().unwrap_or_default()
    }
}

impl Reader<'_> {
    /// `place` counts the trajectory's steps from 0.
    pub(super) fn step(&mut self, step: &Step, place: u64) -> Verdict {
        let extra = step.extra.as_ref();
        if let Some(folder) = extra.and_then(Extra::folder) {
            self.scope.cwd = Some(folder);
        }
        self.sink.enter(self.scope, step.timestamp.time());
        if step.is_copied_context.is_true() {
            return Verdict::excluded(&["copied_context"]);
        }
        let key = self.key(step, place);
        if place == 0 {
            self.sink.push(Body::Opened);
        }
        if extra.is_some_and(Extra::is_compaction) {
            self.sink.push(Body::Compaction { key });
        }
        let text = step.text().excerpt(excerpt::PROSE);
        match step.source.tag() {
            "agent" => return self.response(step, key, text),
            "user" => {
                if !std::mem::replace(self.titled, true) {
                    self.sink
                        .push(Body::Title { rank: 0, text: excerpt::of(&text, excerpt::NAME) });
                }
                self.sink.push(Body::Prompt(Prompt {
                    key,
                    typed: self.scope.agent.is_none(),
                    text,
                }));
            }
            _ if extra.is_some_and(Extra::is_compaction) => {}
            source => return Verdict::excluded(&[source]),
        }
        Verdict::Measured
    }

    /// The steps of an embedded trajectory share one line and may have no time. Keys settle such
    /// ties, so theirs start with the step's place.
    fn key(&self, step: &Step, place: u64) -> Key {
        let agent = self.scope.agent.as_deref();
        let (session, digest) = (self.scope.session.as_bytes(), step.digest());
        let parts = [
            session,
            agent.unwrap_or_default().as_bytes(),
            &place.to_le_bytes(),
            digest.as_bytes(),
        ];
        let mut key = *Key::of_parts(&parts).as_bytes();
        if agent.is_some() {
            key[..2].copy_from_slice(&(place as u16).to_be_bytes());
        }
        Key::from_bytes(key)
    }

    fn response(&mut self, step: &Step, key: Key, text: String) -> Verdict {
        let verdict = self.request(step, key);
        let results = step.observation.as_ref().map_or(&[][..], |seen| &seen.results);
        if !text.is_empty() {
            self.sink.push(Body::Reply { key, text });
            if step.tool_calls.is_empty() && results.is_empty() {
                self.sink.push(Body::TurnEnded { key, interrupted: false });
            }
        }
        for (index, call) in step.tool_calls.iter().enumerate() {
            let answers = |result: &&Observed| match result.source_call_id.id() {
                Some(id) => call.tool_call_id.id() == Some(id),
                None => step.tool_calls.len() == 1,
            };
            let call_key = Key::of_parts(&[key.as_bytes(), &(index as u64).to_le_bytes()]);
            let (name, arguments) = (call.function_name.tag(), call.arguments);
            let encoded = arguments.text();
            let arguments = Arguments::parse(encoded.as_deref().unwrap_or(arguments.json()));
            let tool = tools::tool(&self.heading.agent, name, &arguments);
            let action = arguments.action(tool, self.scope.cwd.as_deref());
            let exit_one = action.exit_one;
            self.sink.enter(self.scope, step.timestamp.time());
            self.sink.push(Body::Call(action.into_call(call_key, key, name)));
            if let Some(result) = results.iter().find(answers) {
                self.result(result, call_key, tool, exit_one);
            }
        }
        verdict
    }

    /// A result has no time of its own, so no duration is derived from it.
    fn result(&mut self, observed: &Observed, call: Key, tool: Tool, exit_one: ExitOne) {
        let texts = observed.content.texts();
        let (mut result, text) =
            (action::shown(call, &texts), texts.first().copied().unwrap_or_default());
        let extra = observed.extra.as_ref();
        let failed = extra.and_then(Extra::failed);
        let printed = || printed_exit_code(text).filter(|_| tool == Tool::Shell);
        match extra.and_then(|extra| Some((extra.exit_code.integer()?, text))).or_else(printed) {
            Some((code, output)) => action::exited(&mut result, code, exit_one, output),
            None if failed == Some(true) => action::ended_badly(&mut result, Outcome::Failed, text),
            None if failed == Some(false) => completed(&mut result, tool, text),
            None => {}
        }
        self.sink.enter(self.scope, None);
        self.sink.push(Body::Result(result));
    }
}

/// The code and the output, in the words of Claude Code, OpenHands and Pi.
fn printed_exit_code(text: Escaped) -> Option<(i64, Escaped)> {
    let raw = text.raw();
    if raw.starts_with("Exit code ") {
        let output = raw.split_once(r"\n").map_or("", |(_, output)| output);
        return Some((number_after(raw, "Exit code ")?, Escaped::new(output)));
    }
    let (start, end) = raw.split_at(raw.floor_char_boundary(raw.len().saturating_sub(400)));
    ["[The command completed with exit code ", "Command exited with code "].iter().find_map(
        |label| {
            let at = start.len() + end.rfind(label)?;
            Some((number_after(&raw[at..], label)?, Escaped::new(&raw[..at])))
        },
    )
}
