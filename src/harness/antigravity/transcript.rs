//! The transcript: a line for each step, in the order in which they ended.

use std::collections::BTreeMap;

use ratchet_events::Key;
use ratchet_events::fact::{Body, CallResult, Outcome, Request, Tokens};
use ratchet_events::time::{self, Millis};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Reader;
use super::pairing::{Ended, Step};
use crate::harness::escaped::Escaped;
use crate::harness::json::{self, Field, List};
use crate::harness::tools::{self, Tool, lines_after, number_after};
use crate::harness::{Verdict, action};
use crate::shell::ExitOne;
use crate::text::{element, excerpt};

/// How much of a result's start is searched for what the harness says about it.
const PREAMBLE_BYTES: usize = 1000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Line<'a> {
    #[serde(borrow)]
    step_index: Field<'a>,
    source: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    status: Field<'a>,
    created_at: Field<'a>,
    content: Field<'a>,
    error: Field<'a>,
    exit_code: Field<'a>,
    tool_calls: List<ToolCall<'a>>,
    input_tokens: Field<'a>,
    cache_read_tokens: Field<'a>,
    output_tokens: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall<'a> {
    #[serde(borrow)]
    name: Field<'a>,
    args: Field<'a>,
}

impl Reader<'_> {
    pub(super) fn line(&mut self, line: &Line, is_abridged: bool) -> Verdict {
        let kind = line.kind.tag();
        let Some(index) = line.step_index.integer() else { return Verdict::excluded(&[kind]) };
        let (mut verdict, content) = (Verdict::Measured, line.content.escaped());
        self.enter(line.created_at.time());
        let step = match kind {
            "USER_INPUT" => {
                self.user(index, &content.decode(), line.source.tag().starts_with("USER"));
                Step::Turn
            }
            "PLANNER_RESPONSE" => {
                verdict = self.usage(index, line);
                self.response(index, line, is_abridged)
            }
            // The first follows nearly every first response, and truncates nothing.
            "CHECKPOINT" if number_after::<u32>(&content.head(40), "CHECKPOINT ") > Some(0) => {
                self.sink.push(Body::Compaction { key: self.key(index) });
                Step::Bookkeeping
            }
            _ if kind == "ERROR_MESSAGE" || line.source.tag() == "MODEL" => {
                Step::Result(ended(line))
            }
            _ => {
                verdict = Verdict::excluded(&[kind]);
                Step::Bookkeeping
            }
        };
        for (result, at) in self.state.steps.insert(index, step) {
            self.enter(at);
            self.sink.push(Body::Result(result));
        }
        verdict
    }

    fn user(&mut self, index: u64, text: &str, typed: bool) {
        let change = element(text, "USER_SETTINGS_CHANGE").and_then(|change| {
            let (_, model) = change.split_once("Model Selection")?.1.split_once(" to ")?;
            Some(model.split(". ").next()?.trim_end_matches('.'))
        });
        if let Some(model) = change {
            self.state.model = Some(excerpt::of(model, excerpt::NAME));
        }
        let request = element(text, "USER_REQUEST").or(text.strip_prefix("<USER_REQUEST>"));
        self.prompt(index, request.unwrap_or(text), typed);
    }

    /// Where the database has the step too, its figures win over these, which older builds lack.
    fn usage(&mut self, index: u64, line: &Line) -> Verdict {
        let counts = [line.input_tokens, line.cache_read_tokens, line.output_tokens];
        let tokens = match counts.map(Field::tokens) {
            _ if !counts.iter().any(|count| count.is_present()) => Some(Tokens::default()),
            [input @ Some(_), cache_read @ Some(_), output @ Some(_)] => {
                Some(Tokens { input, cache_read, output, ..Tokens::default() })
            }
            _ => None,
        };
        let request = self.request(index, self.state.model.clone(), tokens.unwrap_or_default());
        self.sink
            .push(Body::Request(Request { complete: line.status.tag() != "RUNNING", ..request }));
        match tokens {
            None => Verdict::INVALID_USAGE,
            Some(tokens) if tokens.total().is_none() && !self.state.has_database => {
                Verdict::PRE_INSTRUMENTATION
            }
            Some(_) => Verdict::Measured,
        }
    }

    fn response(&mut self, index: u64, line: &Line, is_abridged: bool) -> Step {
        let is_running = line.status.tag() == "RUNNING";
        if !is_running {
            self.reply(index, line.content.excerpt(excerpt::PROSE), !line.tool_calls.is_empty());
        }
        let calls = line.tool_calls.iter().enumerate().map(|(place, call)| {
            let arguments = if is_abridged { &decoded(call.args) } else { call.args.json() };
            self.call(index, place, call.name.tag(), arguments)
        });
        match calls.collect::<Vec<_>>() {
            calls if calls.is_empty() && !is_running => Step::Turn,
            calls => Step::Calls(calls),
        }
    }
}

/// In the abridged transcript each argument is a string that holds JSON, unless it was cut.
fn decoded(arguments: Field) -> String {
    let arguments: BTreeMap<&str, Field> = arguments.parse();
    let pairs = arguments.into_iter().map(|(name, value)| {
        let inner = value.text().filter(|inner| serde_json::from_str::<IgnoredAny>(inner).is_ok());
        format!(
            r#""{name}":{}"#,
            inner.as_deref().unwrap_or(if value.is_present() { value.json() } else { "null" })
        )
    });
    format!("{{{}}}", pairs.collect::<Vec<_>>().join(","))
}

/// All that a result says before it is known which call it answers.
fn ended(line: &Line) -> Ended {
    let mut body = line.content.or(line.error).tag();
    let mut stamp = |label: &str| -> Option<Millis> {
        let rest = body.strip_prefix(label)?;
        let (stated, rest) = rest.split_once(r"\n").unwrap_or((rest, ""));
        body = rest;
        time::parse(stated.trim_end_matches(r"\r"))
    };
    let (created, completed) = (stamp("Created At: "), stamp("Completed At: "));
    let (body, unknown) = (Escaped::new(body), Key::from_bytes([0; 8]));
    let preamble = body.head(PREAMBLE_BYTES);
    let mut result = CallResult {
        stated_ms: completed
            .zip(created)
            .and_then(|(end, start)| json::duration((end - start) as f64, 1)),
        region: lines_after(&preamble, "\nShowing lines ", " to "),
        file_lines: number_after(&preamble, "\nTotal Lines: "),
        ..action::shown(unknown, &[body])
    };
    let exit = line.exit_code.integer().or_else(|| stated_exit_code(&preamble));
    let output = ["Output:", "Stdout:"].iter().filter_map(|label| body.raw().split_once(label));
    let output =
        output.min_by_key(|(before, _)| before.len()).map_or(body.raw(), |(_, output)| output);
    let mut is_silent = false;
    match (line.status.tag(), exit) {
        ("RUNNING" | "PENDING" | "WAITING", _) => result.outcome = Some(Outcome::Running),
        ("CANCELED" | "CANCELLED", _) => result.outcome = Some(Outcome::Interrupted),
        (_, Some(0)) => result.outcome = Some(Outcome::Succeeded),
        (_, Some(code)) => {
            let output = output.replacen("Stderr:", "", 1);
            is_silent = Escaped::new(&output).head(PREAMBLE_BYTES).trim().is_empty();
            action::exited(&mut result, code, ExitOne::Failure, Escaped::new(&output));
        }
        (status, _) if status == "ERROR" || line.kind.tag() == "ERROR_MESSAGE" => {
            let cause = if line.error.tag().is_empty() { body } else { line.error.escaped() };
            action::ended_badly(&mut result, Outcome::Failed, cause);
        }
        _ => {}
    }
    let mut as_search = CallResult::new(unknown);
    let first_words = body.raw().trim_start_matches(r"\n");
    tools::completed(&mut as_search, Tool::Search, Escaped::new(first_words));
    let found_nothing = as_search.outcome == Some(Outcome::NoMatch);
    let at = completed.or(line.created_at.time());
    Ended { result, at, exit, is_silent, found_nothing, told: false }
}

/// Only the harness's own first line counts, not one in the command's output.
fn stated_exit_code(preamble: &str) -> Option<i64> {
    let first = preamble.trim_start().lines().next()?.strip_prefix("The command ")?;
    match first.starts_with("completed successfully") {
        true => Some(0),
        false => number_after(first, "exit code: ").or_else(|| number_after(first, "with code ")),
    }
}
