//! How a tool call ended.

use std::collections::BTreeMap;

use ratchet_events::fact::{Answer, Body, CallResult, Decider, Outcome, Region};
use ratchet_events::time::SECOND;

use super::calls::Awaited;
use super::record::{Block, Details, Record};
use super::{Reader, key};
use crate::harness::action;
use crate::harness::escaped::Escaped;
use crate::harness::json::Field;
use crate::shell::ExitOne;
use crate::text::{excerpt, starts_with_any};

impl Reader<'_> {
    /// `details` are the line's, if this is the block that they describe.
    pub(super) fn result(&mut self, record: &Record, block: &Block, details: Option<&Details>) {
        let Some(id) = block.tool_use_id.id() else { return };
        let call = key("call", id);
        let awaited = self.state.awaited.remove(&call);
        let mut texts = block.content.texts();
        let shown_bytes = texts.iter().map(|text| text.size()).sum();
        texts.iter_mut().for_each(|text| *text = without_reminder(*text));
        let text = texts.first().copied().unwrap_or_default();

        let mut result = action::shown(call, &texts);
        result.shown_bytes = Some(shown_bytes);
        result.decided_by = decider(record);
        if block.is_error.is_true() {
            failure(&mut result, record, text, awaited);
        } else {
            success(&mut result, text, awaited);
        }
        if let Some(details) = details {
            add_details(&mut result, details, awaited);
            if let Some(pull_request) =
                details.git_operation.as_ref().and_then(|git| git.pr.as_ref())
            {
                self.pull_request(pull_request.url);
            }
        }
        self.sink.push(Body::Result(result));
    }
}

/// The client appends reminders that have nothing to do with the result.
fn without_reminder(text: Escaped) -> Escaped {
    let mut raw = text.raw();
    while raw.trim_end_matches(r"\n").ends_with("</system-reminder>")
        && let Some(start) = memchr::memmem::rfind(raw.as_bytes(), b"<system-reminder>")
    {
        raw = raw[..start].trim_end_matches(r"\n");
    }
    Escaped::new(raw)
}

fn decider(record: &Record) -> Option<Decider> {
    let decision = record.permission_decision.as_ref()?;
    match (decision.source.tag(), decision.reason_type.tag()) {
        ("hook", _) | (_, "hook") => Some(Decider::Hook),
        ("config", _) => Some(Decider::Rule),
        (source, _) => source.starts_with("user").then_some(Decider::Person),
    }
}

fn success(result: &mut CallResult, text: Escaped, awaited: Option<Awaited>) {
    result.outcome = Some(Outcome::Succeeded);
    let raw = text.raw();
    match awaited {
        Some(Awaited::Search) if starts_with_any(raw, &["No matches found", "No files found"]) => {
            result.outcome = Some(Outcome::NoMatch);
        }
        Some(Awaited::Read) => {
            result.unchanged = raw.starts_with("File unchanged since last read");
            result.region = numbered_lines(text);
        }
        Some(Awaited::Dialog) => result.decided_by = result.decided_by.or(Some(Decider::Person)),
        _ => {}
    }
    // Subagent files often lack the details that say so.
    if let Some(rest) = raw.strip_prefix("Command running in background with ID: ") {
        let task = rest.split(|next: char| !next.is_ascii_alphanumeric() && next != '_').next();
        (result.outcome, result.task) = (Some(Outcome::Running), task.map(str::to_owned));
    }
}

/// The region of a text whose lines start with `N→` or `N<tab>`.
fn numbered_lines(text: Escaped) -> Option<Region> {
    const LONGEST_LINE: usize = 2500;
    let number = |line: &str| line.split_once(['→', '\t'])?.0.trim_start().parse::<u32>().ok();
    let first = number(&text.head(32)).filter(|first| *first > 0)?;
    // Most lines are short, so a look at the very end mostly does.
    let last = [200, LONGEST_LINE].into_iter().find_map(|bytes| {
        let cut_lines = usize::from(text.raw().len() > bytes);
        text.tail(bytes).lines().skip(cut_lines).filter_map(number).last()
    })?;
    (first <= last).then_some(Region { first, last: Some(last) })
}

fn failure(result: &mut CallResult, record: &Record, text: Escaped, awaited: Option<Awaited>) {
    let is_from_client = text.raw().starts_with("<tool_use_error>");
    let raw =
        text.raw().trim_start_matches("<tool_use_error>").trim_end_matches("</tool_use_error>");
    let text = Escaped::new(raw);
    match refusal(record, raw) {
        Some(Outcome::Rejected) => {
            let said = raw.split_once("the user said:").map(|(_, said)| Escaped::new(said));
            let said = said.map(|said| said.excerpt(excerpt::MESSAGE));
            result.outcome = Some(Outcome::Rejected);
            result.message = record.user_feedback.excerpt(excerpt::MESSAGE).or(said);
            result.decided_by = Some(Decider::Person);
        }
        Some(Outcome::Denied) => {
            let by = if is_from_hook(raw) { Decider::Hook } else { Decider::Rule };
            result.decided_by =
                Some(result.decided_by.filter(|by| *by == Decider::Hook).unwrap_or(by));
            (result.outcome, result.message) = (Some(Outcome::Denied), first_line(text));
        }
        Some(outcome) => result.outcome = Some(outcome),
        None => match exit_code(raw) {
            Some((code, output)) => {
                let exit_one = match awaited {
                    Some(Awaited::Command(exit_one)) => exit_one,
                    _ => ExitOne::Failure,
                };
                action::exited(result, code, exit_one, output);
            }
            // The client states its reason first, and may go on to quote the call.
            None if is_from_client => {
                (result.outcome, result.message) = (Some(Outcome::Failed), first_line(text));
            }
            None => action::ended_badly(result, Outcome::Failed, text),
        },
    }
}

fn first_line(text: Escaped) -> Option<String> {
    // A line that ends in a colon only announces the next.
    let excerpt = text.excerpt(excerpt::MESSAGE);
    let line = excerpt.lines().find(|line| !line.is_empty() && !line.ends_with(':'));
    line.or(excerpt.lines().next()).map(str::to_owned)
}

/// Why the call did not run to its end, where that is no fault of the call.
fn refusal(record: &Record, text: &str) -> Option<Outcome> {
    const BY_POLICY: &[&str] = &[
        "Permission for this action",
        "Permission to use",
        "Claude requested permissions",
        "This command requires approval",
        "This Bash command contains multiple operations",
    ];
    /// These follow the command and its path: `rm in 'dist' needs approval.`
    const BY_PATH_POLICY: &[&str] = &["' was blocked. For security", "' needs approval."];
    let has_run = exit_code(text).is_some();
    let opening = &text[..text.floor_char_boundary(excerpt::MESSAGE)];
    let kind = record.tool_denial_kind.tag();
    let by_config = record.permission_decision.as_ref().is_some_and(|decision| {
        decision.decision.tag() == "reject" && !decision.source.tag().starts_with("user")
    });
    if record.tool_call_ended.tag() == "stopped_during_run"
        || kind == "interrupted"
        || text.starts_with("[Request interrupted")
        || (has_run && text.ends_with("[Request interrupted by user for tool use]"))
    {
        Some(Outcome::Interrupted)
    } else if kind == "cancelled"
        || starts_with_any(text, &["Sibling tool call errored", "Cancelled: parallel tool call"])
    {
        Some(Outcome::NeverRan)
    } else if by_config
        || starts_with_any(kind, &["permission-rule", "automode"])
        || starts_with_any(text, BY_POLICY)
        || (!has_run && BY_PATH_POLICY.iter().any(|mark| opening.contains(mark)))
        || is_from_hook(text)
    {
        Some(Outcome::Denied)
    } else {
        let said_no = kind == "user-rejected" || text.starts_with("The user doesn't want to");
        said_no.then_some(Outcome::Rejected)
    }
}

fn is_from_hook(text: &str) -> bool {
    starts_with_any(text, &["Hook PreToolUse", "PreToolUse:"])
}

fn exit_code(raw: &str) -> Option<(i64, Escaped<'_>)> {
    let rest = raw.strip_prefix("Exit code ")?;
    let (code, output) = rest.split_once(r"\n").unwrap_or((rest, ""));
    Some((code.parse().ok()?, Escaped::new(output)))
}

fn add_details(result: &mut CallResult, details: &Details, awaited: Option<Awaited>) {
    result.structured = true;
    result.stated_ms = (details.total_duration_ms.or(details.duration_ms).duration(1))
        .or(details.duration_seconds.duration(SECOND));
    result.unchanged |= details.kind.tag() == "file_unchanged";
    if let Some(file) = &*details.file {
        result.file_lines = file.total_lines.integer();
        if let (Some(first @ 1..), Some(count @ 1..)) =
            (file.start_line.integer::<u32>(), file.num_lines.integer::<u32>())
        {
            result.region = Some(Region { first, last: Some(first.saturating_add(count - 1)) });
        }
    }
    let launched = details.agent_id.string().filter(|_| details.status.tag() == "async_launched");
    if let Some(task) = details.background_task_id.string().or(launched) {
        (result.outcome, result.task, result.stated_ms) =
            (Some(Outcome::Running), Some(task), None);
    } else if details.interrupted.is_true() {
        result.outcome = Some(Outcome::Interrupted);
    } else if details.return_code_interpretation.tag().starts_with("No matches") {
        result.outcome = Some(Outcome::NoMatch);
    }
    // The call may be missing, and other tools have `results` too.
    if awaited == Some(Awaited::WebSearch)
        || (details.query.is_present()
            && details.search_count.or(details.duration_seconds).is_present())
    {
        result.web_searches = web_searches(details);
    }
    result.answers = answers(details.answers);
    if details.afk_timeout_ms.is_present() && result.answers.is_empty() {
        result.decided_by = Some(Decider::Timeout);
    }
}

fn web_searches(details: &Details) -> u32 {
    details.search_count.integer::<u16>().map(u32::from).unwrap_or_else(|| {
        let results: Vec<Field> = details.results.parse();
        results.iter().filter(|result| result.json().starts_with('{')).count() as u32
    })
}

fn answers(answers: Field) -> Vec<Answer> {
    let answers: BTreeMap<String, Field> = answers.parse();
    let answer = |(question, answer): (String, Field)| {
        let question = excerpt::of(&question, excerpt::PROSE);
        Some(Answer { question, answer: answer.excerpt(excerpt::PROSE)? })
    };
    answers.into_iter().filter_map(answer).collect()
}
