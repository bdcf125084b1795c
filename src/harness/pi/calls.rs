//! What each of Pi's tools does, and how a call ended.

use ratchet_events::Key;
use ratchet_events::fact::{Body, CallResult, Outcome, Region};

use super::Reader;
use super::record::{Block, Message};
use crate::harness::action;
use crate::harness::escaped::Escaped;
use crate::harness::tools::{Awaited, Tool, key_within};
use crate::text::starts_with_any;

impl Reader<'_> {
    pub(super) fn call(&mut self, block: &Block, step: Key) {
        let Some(id) = block.id.id() else { return };
        let (key, name) = (key_within(step, id), block.name.tag());
        let (action, awaited) = tool(name).called(block.arguments, self.state.scope.cwd.as_deref());
        self.state.open_calls.insert(Key::of(id), (key, awaited));
        self.sink.push(Body::Call(action.into_call(key, step, name)));
    }

    pub(super) fn result(&mut self, message: &Message) {
        let id = message.tool_call_id.id().unwrap_or_default();
        let Some((call, awaited)) = self.state.open_calls.remove(&Key::of(id)) else { return };
        let texts = message.texts();
        let text = texts.first().copied().unwrap_or_default();
        let mut result = action::shown(call, &texts);
        result.stated_ms = message.duration_ms.duration(1);
        if message.is_error.is_true() {
            failure(&mut result, text, &awaited);
        } else {
            if let Awaited::Read(Some(asked)) = awaited {
                (result.region, result.file_lines) = lines_shown(text, asked.first).unzip();
            }
            awaited.succeeded(&mut result, text);
        }
        self.sink.push(Body::Result(result));
    }
}

fn tool(name: &str) -> Tool {
    match name {
        "read" => Tool::READ,
        "grep" | "find" => Tool::Search,
        "ls" => Tool::List,
        "edit" | "write" => Tool::Edit,
        "bash" => Tool::Shell,
        "powershell" => Tool::PowerShell,
        // The rest come from extensions, under the names that Pi's own examples give them.
        "subagent" => Tool::Delegate,
        "question" | "questionnaire" => Tool::Ask,
        "todo" => Tool::Bookkeeping,
        _ => Tool::Other,
    }
}

/// A command's exit code is only in the last line of its text.
fn failure(result: &mut CallResult, text: Escaped, awaited: &Awaited) {
    let (output, last_line) = text.raw().rsplit_once(r"\n").unwrap_or(("", text.raw()));
    let code = last_line.strip_prefix("Command exited with code ");
    if let Some(code) = code.and_then(|code| code.parse().ok()) {
        let output = output.trim_end_matches(r"\n").trim_start_matches("(no output)");
        awaited.exited(result, code, Escaped::new(output));
    } else if starts_with_any(last_line, &["Command aborted", "Operation aborted"]) {
        result.outcome = Some(Outcome::Interrupted);
    } else if last_line.starts_with("Skipped due to queued user message") {
        result.outcome = Some(Outcome::NeverRan);
    } else if last_line.starts_with("Command timed out") {
        action::ended_badly(result, Outcome::Failed, Escaped::new(last_line));
    } else {
        action::ended_badly(result, Outcome::Failed, text);
    }
}

/// The region and the file's length, from the notice that ends a read which stopped early.
fn lines_shown(text: Escaped, first: u32) -> Option<(Region, u32)> {
    let (_, notice) = text.raw().strip_suffix(']')?.rsplit_once(r"\n[")?;
    let numbers = notice.split(|character: char| !character.is_ascii_digit());
    let mut numbers = numbers.filter_map(|number| number.parse::<u32>().ok());
    let (first, last, lines) = if notice.starts_with("Showing lines ") {
        (numbers.next()?, numbers.next()?, numbers.next()?)
    } else if notice.contains(" more lines in file") {
        let (left, last) = (numbers.next()?, numbers.next()?.checked_sub(1)?);
        (first, last, last.checked_add(left)?)
    } else {
        return None;
    };
    (1..=last).contains(&first).then_some((Region { first, last: Some(last) }, lines))
}
