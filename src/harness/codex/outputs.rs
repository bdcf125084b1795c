//! What the model was shown of a call. There is no error flag: the header tells how it ended.

use std::collections::BTreeMap;

use ratchet_events::Key;
use ratchet_events::fact::{Answer, Body, CallResult, Decider, Outcome};
use ratchet_events::time::SECOND;
use serde::Deserialize;

use super::Reader;
use super::calls::{Awaited, Process};
use super::record::Payload;
use crate::harness::escaped::Escaped;
use crate::harness::json::{self, Field, Object};
use crate::harness::{Verdict, action};
use crate::shell::ExitOne;
use crate::text::{excerpt, starts_with_any};

/// A text that a tool returned, taken apart.
#[derive(Clone, Copy, Default)]
pub struct Output<'a> {
    pub status: Status<'a>,
    pub wall_ms: Option<u64>,
    pub body: Escaped<'a>,
}

#[derive(Clone, Copy, Default)]
pub enum Status<'a> {
    /// There is no header, or it does not say.
    #[default]
    Unstated,
    Exited(i64),
    /// Under this process or cell id.
    Running(&'a str),
    ScriptCompleted,
    ScriptFailed,
}

/// The JSON that the first shell tool returned, and that scripts get from a command.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Structured<'a> {
    #[serde(borrow)]
    output: Field<'a>,
    metadata: Object<Box<Structured<'a>>>,
    exit_code: Field<'a>,
    duration_seconds: Field<'a>,
    wall_time_seconds: Field<'a>,
    session_id: Field<'a>,
}

impl Reader<'_> {
    pub(super) fn output(&mut self, item: &Payload) -> Verdict {
        let Some(id) = item.call_id.id() else { return Verdict::Unmeasured("no_call_id") };
        let call = self.key("call", id);
        self.state.steps.answer();
        let texts = item.output.texts();
        if self.script_output(call, None, &texts) {
            return Verdict::Measured;
        }
        let awaited = self.state.awaited.remove(&call);
        match &awaited {
            Some(Awaited::Wait(cell)) if self.script_output(call, Some(cell), &texts) => {}
            _ => self.direct_output(call, awaited.as_ref(), &texts),
        }
        Verdict::Measured
    }

    fn direct_output(&mut self, call: Key, awaited: Option<&Awaited>, texts: &[Escaped]) {
        let (first, others) = texts.split_first().map_or(Default::default(), |(a, b)| (*a, b));
        let json = as_json(first);
        let output =
            json.as_deref().and_then(Output::from_json).unwrap_or_else(|| Output::from_text(first));
        let mut result = action::shown(call, &[&[output.body], others].concat());
        match (output.status, awaited) {
            (Status::Unstated, _) if output.wall_ms.is_none() => {
                unheaded(&mut result, first, awaited);
                if let (Some(Outcome::Succeeded), Some(awaited)) = (result.outcome, awaited) {
                    self.agent_output(&mut result, awaited, first);
                }
            }
            (Status::Unstated, _) => result.stated_ms = output.wall_ms,
            _ => self.process_output(&mut result, awaited, &output),
        }
        self.sink.push(Body::Result(result));
    }

    /// Settles a command, or a poll together with the command that it continues.
    pub(super) fn process_output(
        &mut self,
        result: &mut CallResult,
        awaited: Option<&Awaited>,
        output: &Output,
    ) {
        let exit_one = match awaited {
            Some(Awaited::Input(process)) => {
                result.outcome = Some(Outcome::Succeeded);
                if let Status::Exited(code) = output.status
                    && let Some(Process { call, exit_one }) = self.state.processes.remove(process)
                {
                    let mut end = CallResult::new(call);
                    action::exited(&mut end, code, exit_one, output.body);
                    self.sink.push(Body::Result(end));
                }
                return;
            }
            Some(Awaited::Process(exit_one)) => *exit_one,
            _ => ExitOne::Failure,
        };
        match output.status {
            Status::Exited(code) => {
                action::exited(result, code, exit_one, output.body);
                result.stated_ms = output.wall_ms;
            }
            Status::Running(process) => {
                (result.outcome, result.task) = (Some(Outcome::Running), Some(process.to_owned()));
                self.state
                    .processes
                    .insert(process.to_owned(), Process { call: result.call, exit_one });
            }
            _ => {}
        }
    }
}

/// The decoded text, if it is a command's result as JSON.
pub fn as_json(text: Escaped) -> Option<String> {
    starts_with_any(text.raw(), &[r#"{\"output\":"#, r#"{\"chunk_id\":"#])
        .then(|| text.decode().into_owned())
}

impl<'a> Output<'a> {
    pub fn from_json(json: &'a str) -> Option<Self> {
        let whole: Structured = json::parse_or_default(json);
        let stated = whole.metadata.as_deref().unwrap_or(&whole);
        let exited = stated.exit_code.integer().map(Status::Exited);
        Some(Self {
            status: exited.or(stated.session_id.id().map(Status::Running))?,
            wall_ms: stated.duration_seconds.or(stated.wall_time_seconds).duration(SECOND),
            body: whole.output.escaped(),
        })
    }

    /// Only the lines before `Output:` are believed, since a command may print anything.
    pub fn from_text(text: Escaped<'a>) -> Self {
        const OPENINGS: &[&str] = &["Chunk ID:", "Exit code:", "Wall time", "Command:", "Script "];
        let raw = text.raw();
        let mut output = Self { body: text, ..Self::default() };
        if !starts_with_any(raw, OPENINGS) {
            return output;
        }
        // The command that some versions repeat first may itself hold anything.
        let repeated = raw.starts_with("Command:").then(|| raw.find(r"\nChunk ID:")).flatten();
        let Some((header, body)) = raw[repeated.unwrap_or(0)..].split_once(r"\nOutput:") else {
            return output;
        };
        output.body = Escaped::new(body.strip_prefix(r"\n").unwrap_or(body));
        for line in header.split('\\').map(|line| line.strip_prefix('n').unwrap_or(line)) {
            output.take_header(line);
        }
        output
    }

    fn take_header(&mut self, line: &'a str) {
        let after =
            |prefixes: &[&str]| prefixes.iter().find_map(|prefix| line.strip_prefix(prefix));
        if let Some(time) = after(&["Wall time: ", "Wall time "]) {
            let seconds = time.trim_end_matches(" seconds").parse().ok();
            self.wall_ms = seconds.and_then(|seconds| json::duration(seconds, SECOND));
        } else if let Some(code) = after(&["Process exited with code ", "Exit code: "]) {
            self.status = code.parse().map_or(Status::Unstated, Status::Exited);
        } else if let Some(id) =
            after(&["Process running with session ID ", "Script running with cell ID "])
        {
            self.status = Status::Running(id);
        } else if line == "Script completed" {
            self.status = Status::ScriptCompleted;
        } else if line == "Script failed" {
            self.status = Status::ScriptFailed;
        }
    }
}

/// A command without a header never ran; other tools have none anyway.
fn unheaded(result: &mut CallResult, text: Escaped, awaited: Option<&Awaited>) {
    let is_process = matches!(awaited, Some(Awaited::Process(_) | Awaited::Input(_)));
    if refusal(result, text) {
        return;
    }
    if is_process && !text.raw().starts_with("Success") {
        return action::ended_badly(result, Outcome::Failed, text);
    }
    result.outcome = Some(Outcome::Succeeded);
    if let Some(Awaited::Answers(questions)) = awaited {
        result.answers = answers(&text.decode(), questions);
        if !result.answers.is_empty() {
            result.decided_by = Some(Decider::Person);
        } else if text.raw().contains("accepted") {
            // The question was put, and the agent went on without an answer.
            result.outcome = Some(Outcome::Running);
        }
    }
}

/// Records the harness's own word that a call was stopped, refused or malformed, if it is that.
pub fn refusal(result: &mut CallResult, text: Escaped) -> bool {
    #[rustfmt::skip]
    const FAILURES: &[&str] = &[
        "exec_command failed", "write_stdin failed", "apply_patch verification failed",
        "failed to parse function arguments", "failed in sandbox", "execution error", "unsupported",
        "collab spawn failed", "resources/list failed", "resources/read failed", "tool call error",
    ];
    let raw = text.raw();
    let is_refusal = starts_with_any(raw, &["patch rejected", "exec command rejected"])
        || (raw.starts_with("exec_command failed") && raw.contains("Rejected("));
    if raw.starts_with("aborted")
        || (raw.starts_with("Wall time") && raw.ends_with("aborted by user"))
    {
        result.outcome = Some(Outcome::Interrupted);
    } else if is_refusal && raw.contains("rejected by user") && !raw.contains("approval settings") {
        (result.outcome, result.decided_by) = (Some(Outcome::Rejected), Some(Decider::Person));
    } else if is_refusal {
        action::ended_badly(result, Outcome::Denied, text);
        result.decided_by = Some(Decider::Rule);
    } else if starts_with_any(raw, FAILURES) {
        action::ended_badly(result, Outcome::Failed, text);
    } else {
        return false;
    }
    true
}

fn answers(json: &str, questions: &[(String, String)]) -> Vec<Answer> {
    #[derive(Default, Deserialize)]
    struct Answers<T> {
        answers: T,
    }
    let given: Answers<BTreeMap<String, Answers<Vec<String>>>> = json::parse_or_default(json);
    let answer = |(id, question): &(String, String)| {
        let chosen = given.answers.get(id).filter(|chosen| !chosen.answers.is_empty())?;
        let answer = excerpt::of(&chosen.answers.join(", "), excerpt::PROSE);
        Some(Answer { question: question.clone(), answer })
    };
    questions.iter().filter_map(answer).collect()
}
