//! Tool calls. A call and its result are one record, which is updated as it advances.

use ratchet_events::Key;
use ratchet_events::fact::{Answer, Body, CallResult, Decider, Effect, Outcome, Region};
use ratchet_events::time::MINUTE;
use serde::Deserialize;

use super::Reader;
use super::record::{Item, Times};
use crate::harness::action;
use crate::harness::escaped::Escaped;
use crate::harness::json::{Field, Object};
use crate::harness::tools::{self, Arguments, Tool, lines_after, number_after};
use crate::shell::ExitOne;
use crate::text::excerpt;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ToolState<'a> {
    #[serde(borrow)]
    status: Field<'a>,
    input: Field<'a>,
    output: Field<'a>,
    content: Field<'a>,
    error: Field<'a>,
    metadata: Object<Metadata<'a>>,
    time: Object<Times<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata<'a> {
    #[serde(borrow)]
    exit: Field<'a>,
    display: Object<Display<'a>>,
    answers: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Display<'a> {
    #[serde(borrow)]
    line_start: Field<'a>,
    line_end: Field<'a>,
    total_lines: Field<'a>,
}

pub fn tool(name: &str) -> Option<Tool> {
    Some(match name {
        "read" => Tool::READ,
        "grep" | "glob" => Tool::Search,
        "list" => Tool::List,
        "edit" | "multiedit" | "write" => Tool::Edit,
        "apply_patch" | "patch" => Tool::Patch,
        "bash" | "shell" => Tool::Shell,
        "webfetch" | "websearch" | "codesearch" | "lsp" => Tool::Inspect,
        "task" | "subagent" => Tool::Delegate,
        "question" => Tool::Ask,
        "plan_exit" => Tool::Plan,
        "skill" => Tool::Skill,
        "todowrite" | "todoread" | "plan_enter" => Tool::Bookkeeping,
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn call(&mut self, item: &Item) {
        let Some((id, state)) = item.call_id.or(item.id).id().zip(item.state.as_deref()) else {
            return;
        };
        // Until it runs, its arguments are still arriving.
        if !matches!(state.status.tag(), "running" | "completed" | "error") {
            return;
        }
        let name = item.tool.or(item.name).tag();
        let (key, tool) = (self.key(&["call", name, id]), tool(name).unwrap_or(Tool::Other));
        let arguments = Arguments::parse(state.input.json());
        let action = arguments.action(tool, self.scope.cwd.as_deref());
        let (exit_one, answers) = (action.exit_one, state.answers(&action.effects));
        let times = state.time.as_ref();
        let began = item.time(|time| time.created).or_else(|| times?.start.epoch_millis());
        self.enter(began.or(self.created));
        self.sink.push(Body::Call(action.into_call(key, self.step, name)));
        if let Some(ran) = item.time(|time| time.ran) {
            self.enter(Some(ran));
            self.sink.push(Body::Started(key));
        }

        let texts = state.texts();
        let (mut result, text) =
            (action::shown(key, &texts), texts.first().copied().unwrap_or_default());
        match (state.status.tag(), tool) {
            ("running", _) => return,
            ("error", _) => failure(&mut result, text),
            _ if name == "invalid" => action::ended_badly(&mut result, Outcome::Failed, text),
            _ if arguments.get(&["background"]).is_true() => {
                result.outcome = Some(Outcome::Running)
            }
            (_, Tool::Shell) => state.command(&mut result, &texts, exit_one),
            (_, Tool::Read { .. }) => state.read(&mut result, text),
            _ => tools::completed(&mut result, tool, text),
        }
        if !answers.is_empty() {
            (result.answers, result.decided_by) = (answers, Some(Decider::Person));
        }
        // Pruning takes many outputs out of the context at once. Reading them again is no repeat.
        if let Some(pruned) = times.and_then(|times| times.compacted.epoch_millis()) {
            let key =
                Key::of_parts(&[self.scope.session.as_bytes(), &(pruned / MINUTE).to_le_bytes()]);
            self.enter(Some(pruned));
            self.sink.push(Body::Compaction { key });
        }
        self.enter(item.time(|time| time.completed).or_else(|| times?.end.epoch_millis()));
        self.sink.push(Body::Result(result));
    }
}

impl<'a> ToolState<'a> {
    /// What the model was shown. In version 2 an error is an object.
    fn texts(&self) -> Vec<Escaped<'a>> {
        let error = Arguments::parse(self.error.json()).get(&["message"]).or(self.error);
        error.or(self.output).or(self.content).texts()
    }

    fn command(&self, result: &mut CallResult, texts: &[Escaped], exit_one: ExitOne) {
        let [output, last] =
            [texts.first(), texts.last()].map(|text| text.copied().unwrap_or_default());
        match self.metadata.as_ref().and_then(|metadata| metadata.exit.integer()) {
            Some(code) => {
                let is_silent =
                    output.raw() == "(no output)" || output.raw().starts_with("Exited with code");
                action::exited(
                    result,
                    code,
                    exit_one,
                    if is_silent { Escaped::default() } else { output },
                );
            }
            None if last.tail(300).contains("User aborted") => {
                result.outcome = Some(Outcome::Interrupted)
            }
            None if last.tail(500).contains("timeout") => {
                (result.outcome, result.message) =
                    (Some(Outcome::Failed), Some("Timed out".into()));
            }
            None => {}
        }
    }

    fn read(&self, result: &mut CallResult, text: Escaped) {
        result.outcome = Some(Outcome::Succeeded);
        if let Some(shown) = self.metadata.as_ref().and_then(|metadata| metadata.display.as_ref()) {
            let lines = shown.line_start.integer().zip(shown.line_end.integer());
            let lines = lines.filter(|&(first, last)| (1..=last).contains(&first));
            result.region = lines.map(|(first, last)| Region { first, last: Some(last) });
            result.file_lines = shown.total_lines.integer();
        } else if text.raw().starts_with("Read file ") {
            result.region =
                text.head(1000).lines().next().and_then(|line| lines_after(line, ", lines ", "-"));
        } else {
            result.file_lines = number_after(&text.tail(80), "(End of file - total ");
        }
    }

    fn answers(&self, effects: &[Effect]) -> Vec<Answer> {
        let ([Effect::Ask { questions }], Some(metadata)) = (effects, &*self.metadata) else {
            return Vec::new();
        };
        let chosen: Vec<Vec<String>> = metadata.answers.parse();
        let answer = |(question, chosen): (&String, Vec<String>)| Answer {
            question: question.clone(),
            answer: excerpt::of(&chosen.join(", "), excerpt::PROSE),
        };
        questions.iter().zip(chosen).map(answer).collect()
    }
}

fn failure(result: &mut CallResult, error: Escaped) {
    let said = error.head(200);
    let (outcome, decider) = match said.trim_start_matches("Error: ") {
        said if said.starts_with("The user rejected") || said.starts_with("The user dismissed") => {
            (Outcome::Rejected, Some(Decider::Person))
        }
        said if said.starts_with("The user has specified a rule") => {
            (Outcome::Denied, Some(Decider::Rule))
        }
        "Tool execution aborted" | "Tool execution interrupted" | "Aborted" => {
            (Outcome::Interrupted, None)
        }
        _ => (Outcome::Failed, None),
    };
    action::ended_badly(result, outcome, error);
    result.decided_by = decider;
}
