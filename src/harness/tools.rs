//! The tools that most harnesses have under names of their own, with much the same arguments.
//! A reader says which [`Tool`] a name stands for, and gets calls and results in common terms.

use ratchet_events::Key;
use ratchet_events::fact::{Answer, CallResult, Decider, Effect, Outcome, Region};
use serde::{Deserialize, Serialize};

use super::action::{self, Action};
use super::escaped::Escaped;
use super::json::{Field, List};
use crate::shell::{self, Dialect, ExitOne};
use crate::text::{excerpt, patch, path, starts_with_any};

pub enum Tool {
    Read,
    Search,
    List,
    Edit,
    /// Edits the files that an `apply_patch` text names.
    Patch,
    Shell(Dialect),
    Ask,
    Plan,
    Skill,
    Poll,
    /// Its arguments do not matter.
    Plain(Effect),
}

/// What must be remembered of a call to understand its result.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Awaited {
    Read(Option<Region>),
    Search,
    Command(ExitOne),
    /// A plan or questions, which a person answers. The question is kept if it is the only one.
    Dialog(Option<String>),
    #[default]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input<'a> {
    #[serde(borrow)]
    command: Field<'a>,
    path: Field<'a>,
    paths: Field<'a>,
    file_path: Field<'a>,
    #[serde(rename = "filePath")]
    camel_file_path: Field<'a>,
    target_file: Field<'a>,
    target_directory: Field<'a>,
    offset: Field<'a>,
    limit: Field<'a>,
    view_range: Field<'a>,
    pattern: Field<'a>,
    patch: Field<'a>,
    input: Field<'a>,
    question: Field<'a>,
    questions: List<Input<'a>>,
    plan: Field<'a>,
    summary: Field<'a>,
    skill: Field<'a>,
    name: Field<'a>,
    task_id: Field<'a>,
    task_ids: Field<'a>,
    agent_id: Field<'a>,
    #[serde(rename = "shellId")]
    shell_id: Field<'a>,
}

impl Tool {
    /// What a call with these arguments does.
    pub fn called(self, arguments: Field, cwd: Option<&str>) -> (Action, Awaited) {
        let input: Input = arguments.parse();
        if let (Self::Shell(dialect), Some(line)) = (&self, input.command.text()) {
            let action = Action::from(shell::analyze(&line, *dialect, cwd));
            let awaited = Awaited::Command(action.exit_one);
            return (action, awaited);
        }
        let effects = self.effects(&input, arguments, cwd);
        let awaited = match effects.as_slice() {
            [Effect::Read { region, .. }] => Awaited::Read(*region),
            [Effect::Search { .. }] => Awaited::Search,
            [Effect::Ask { questions }] if questions.len() == 1 => {
                Awaited::Dialog(questions.first().cloned())
            }
            [Effect::Ask { .. } | Effect::Plan { .. }] => Awaited::Dialog(None),
            _ => Awaited::Other,
        };
        (Action::new(arguments.json(), effects), awaited)
    }

    fn effects(self, input: &Input, arguments: Field, cwd: Option<&str>) -> Vec<Effect> {
        let named = (input.path.or(input.file_path).or(input.camel_file_path))
            .or(input.target_file.or(input.target_directory))
            .or(first_of(input.paths));
        let file = || named.text().map(|file| path::resolve(cwd, &file));
        let place = || file().or(cwd.map(str::to_owned));
        vec![match self {
            Self::Read => match file() {
                Some(path) => Effect::Read { path, region: input.region() },
                None => Effect::Inspect,
            },
            Self::Search => Effect::Search {
                pattern: input.pattern.escaped().excerpt(excerpt::MESSAGE),
                path: place(),
            },
            Self::List => Effect::List { path: place() },
            Self::Edit => Effect::Edit { path: file() },
            Self::Patch => {
                let text = input.patch.or(input.input).or(arguments).escaped().decode();
                return patch::edits(&text, cwd);
            }
            Self::Shell(_) => Effect::Run,
            Self::Ask => {
                let asked = input.questions.iter().chain([input]);
                let texts = asked.filter_map(|asked| asked.question.excerpt(excerpt::PROSE));
                Effect::Ask { questions: texts.collect() }
            }
            Self::Plan => Effect::Plan {
                text: input.plan.or(input.summary).escaped().excerpt(excerpt::PROSE),
            },
            Self::Skill => match input.skill.or(input.name).excerpt(excerpt::NAME) {
                Some(name) => Effect::Skill { name },
                None => Effect::Bookkeeping,
            },
            Self::Poll => {
                let task = input.task_id.or(first_of(input.task_ids)).or(input.agent_id);
                Effect::Poll { task: task.or(input.shell_id).excerpt(excerpt::NAME) }
            }
            Self::Plain(effect) => effect,
        }]
    }
}

impl Input<'_> {
    fn region(&self) -> Option<Region> {
        if !self.view_range.is_present() {
            return asked_region(self.offset, self.limit);
        }
        // A range that ends at -1 goes to the end of the file.
        let [first, last]: [Field; 2] = self.view_range.parse();
        let (first, last) = (first.integer::<u32>()?.max(1), last.integer::<u32>());
        last.is_none_or(|last| first <= last).then_some(Region { first, last })
    }
}

/// The lines from `offset`, counted from 1. Inputs are not validated, so numbers may be strings or worse.
pub fn asked_region(offset: Field, limit: Field) -> Option<Region> {
    let number = |field: Field| field.id()?.parse::<u32>().ok();
    let first = if offset.is_present() { number(offset)?.max(1) } else { 1 };
    if !limit.is_present() {
        return Some(Region { first, last: None });
    }
    Some(Region { first, last: Some(first.checked_add(number(limit)?.checked_sub(1)?)?) })
}

/// The first item of a list, or the value itself.
fn first_of(value: Field) -> Field {
    match value.json().starts_with('[') {
        true => value.parse::<Vec<Field>>().first().copied().unwrap_or_default(),
        false => value,
    }
}

impl Awaited {
    /// Records that the harness reported no failure.
    pub fn succeeded(self, result: &mut CallResult, text: Escaped) {
        const NOTHING_FOUND: &[&str] = &["No matches found", "No files found", "No files matched"];
        result.outcome = Some(Outcome::Succeeded);
        match self {
            Self::Search if starts_with_any(text.raw(), NOTHING_FOUND) => {
                result.outcome = Some(Outcome::NoMatch);
            }
            Self::Dialog(question) => {
                result.decided_by = Some(Decider::Person);
                let said = ["User selected:", "User responded:"]
                    .iter()
                    .fold(text.raw(), |said, prefix| said.trim_start_matches(prefix));
                let answer = Escaped::new(said).excerpt(excerpt::PROSE);
                result.answers.extend(question.map(|question| Answer { question, answer }));
            }
            _ => {}
        }
    }

    /// Records how a command ended.
    pub fn exited(&self, result: &mut CallResult, code: i64, output: Escaped) {
        let exit_one = match self {
            Self::Command(exit_one) => *exit_one,
            _ => ExitOne::Failure,
        };
        action::exited(result, code, exit_one, output);
    }
}

/// The key of what a record gives rise to, such as its second call or one model's share of a sum.
pub fn key_within(record: Key, part: &str) -> Key {
    Key::of_parts(&[record.as_bytes(), part.as_bytes()])
}
