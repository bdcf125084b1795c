//! Tools that differ between harnesses only in their names and in how their arguments are spelled.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ratchet_events::fact::{CallResult, Effect, Outcome, Region};
use serde::Deserialize;

use super::action::Action;
use super::escaped::Escaped;
use super::json::{Field, List, parse_or_default};
use crate::shell::{self, Dialect};
use crate::text::{excerpt, patch, path, starts_with_any};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, Deserialize)]
pub enum Tool {
    /// `first_offset` is the `offset` that asks for a file's first line.
    Read {
        first_offset: u32,
    },
    Search,
    List,
    Edit,
    Patch,
    Shell,
    Inspect,
    Delegate,
    Ask,
    Plan,
    Skill,
    Poll,
    Sleep,
    Bookkeeping,
    Other,
}

#[rustfmt::skip]
const PATHS: &[&str] = &[
    "file_path", "filePath", "absolute_path", "path", "dir_path", "notebook_path", "AbsolutePath",
    "TargetFile", "DirectoryPath", "SearchPath", "SearchDirectory",
];
const FOLDERS: &[&str] = &["workdir", "dir_path", "directory", "cwd", "Cwd"];
const COMMANDS: &[&str] = &["command", "cmd", "CommandLine", "keystrokes"];
/// Models reword these from call to call.
const CAPTIONS: &[&str] = &["toolAction", "toolSummary"];

/// A call's arguments, sorted, since their order is the model's whim.
pub struct Arguments<'a>(BTreeMap<String, Field<'a>>);

impl<'a> Arguments<'a> {
    pub fn parse(json: &'a str) -> Self {
        Self(parse_or_default(json))
    }

    /// The first of these that is there.
    pub fn get(&self, names: &[&str]) -> Field<'a> {
        let mut values = names.iter().filter_map(|name| self.0.get(*name).copied());
        values.find(|value| value.is_present()).unwrap_or_default()
    }

    pub fn action(&self, tool: Tool, cwd: Option<&str>) -> Action {
        if tool == Tool::Shell
            && let Some(action) = self.command(cwd)
        {
            return action;
        }
        let effects = match tool {
            Tool::Patch => {
                patch::edits(&self.get(&["patchText", "patch", "input"]).escaped().decode(), cwd)
            }
            _ => vec![self.effect(tool, cwd)],
        };
        let mut canonical = String::new();
        for (name, value) in self.0.iter().filter(|(name, _)| !CAPTIONS.contains(&name.as_str())) {
            canonical.extend([name, ":", value.json(), ","]);
        }
        Action::new(&canonical, effects)
    }

    fn command(&self, cwd: Option<&str>) -> Option<Action> {
        let named = self.get(FOLDERS).text().map(|folder| path::resolve(cwd, &folder));
        let (command, folder) = (self.get(COMMANDS), named.as_deref().or(cwd));
        if let Some(line) = command.text() {
            return Some(shell::analyze(&line, Dialect::Posix, folder).into());
        }
        let argv: Vec<Cow<str>> = command.parse();
        (!argv.is_empty()).then(|| shell::analyze_argv(&argv, folder).into())
    }

    fn effect(&self, tool: Tool, cwd: Option<&str>) -> Effect {
        let file = || self.get(PATHS).text().map(|file| path::resolve(cwd, &file));
        let place = || file().or(cwd.map(str::to_owned));
        let quote = |names: &[&str], limit| self.get(names).excerpt(limit);
        match tool {
            Tool::Read { first_offset } => match file() {
                Some(path) => Effect::Read { path, region: self.region(first_offset) },
                None => Effect::Inspect,
            },
            Tool::Search => {
                let pattern = quote(&["pattern", "query", "Query", "Pattern"], excerpt::MESSAGE);
                Effect::Search { pattern: pattern.unwrap_or_default(), path: place() }
            }
            Tool::List => Effect::List { path: place() },
            Tool::Edit | Tool::Patch => Effect::Edit { path: file() },
            Tool::Inspect => Effect::Inspect,
            Tool::Delegate => Effect::Delegate,
            Tool::Ask => Effect::Ask { questions: self.questions() },
            Tool::Plan => {
                let text = quote(&["plan", "plan_path", "plan_filename"], excerpt::PROSE);
                Effect::Plan { text: text.unwrap_or_default() }
            }
            Tool::Skill => match quote(&["name", "skill", "id"], excerpt::NAME) {
                Some(name) => Effect::Skill { name },
                None => Effect::Bookkeeping,
            },
            Tool::Poll => Effect::Poll { task: quote(&["task_id", "CommandId"], excerpt::NAME) },
            Tool::Sleep => Effect::Sleep,
            Tool::Bookkeeping => Effect::Bookkeeping,
            Tool::Shell | Tool::Other => Effect::Run,
        }
    }

    /// `None` if a bound is there but is no line number.
    fn region(&self, first_offset: u32) -> Option<Region> {
        let bound = |names: &[&str]| match self.get(names) {
            field if field.is_present() => field.id()?.parse::<u32>().ok().map(Some),
            _ => Some(None),
        };
        if let [first, last] = self.get(&["view_range"]).parse::<Vec<i64>>()[..] {
            return Some(Region {
                first: first.max(1).try_into().ok()?,
                last: last.try_into().ok(),
            });
        }
        let offset = bound(&["offset"])?.map(|offset| offset.saturating_add(1 - first_offset));
        let first = bound(&["start_line", "StartLine"])?.or(offset).unwrap_or(1).max(1);
        let last = match bound(&["limit"])? {
            Some(limit) => Some(first.checked_add(limit.checked_sub(1)?)?),
            None => bound(&["end_line", "EndLine"])?,
        };
        last.is_none_or(|last| first <= last).then_some(Region { first, last })
    }

    fn questions(&self) -> Vec<String> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Question<'a> {
            #[serde(borrow, alias = "Question")]
            question: Field<'a>,
        }
        let listed: List<Question> = self.get(&["questions", "Questions"]).parse();
        let asked = listed.iter().map(|asked| asked.question).chain([self.get(&["question"])]);
        asked.filter_map(|question| question.excerpt(excerpt::PROSE)).collect()
    }
}

/// Records that a tool other than a shell did its work, which for a search may be to find nothing.
pub fn completed(result: &mut CallResult, tool: Tool, output: Escaped) {
    const NOTHING: &[&str] =
        &["No matches found", "No files found", "No results found", "Found 0 "];
    let found_nothing = tool == Tool::Search && starts_with_any(output.raw(), NOTHING);
    result.outcome = Some(if found_nothing { Outcome::NoMatch } else { Outcome::Succeeded });
}

/// The number that follows the first `label` in `text`.
pub fn number_after<N: std::str::FromStr>(text: &str, label: &str) -> Option<N> {
    let rest = text.split_once(label)?.1;
    let is_part =
        |&(index, next): &(usize, char)| next.is_ascii_digit() || (index, next) == (0, '-');
    rest[..rest.char_indices().take_while(is_part).count()].parse().ok()
}

/// The lines that `text` names after `label`, as in `lines 5-9`.
pub fn lines_after(text: &str, label: &str, between: &str) -> Option<Region> {
    let first = number_after(text, label)?;
    let last = number_after(text.split_once(label)?.1, between)?;
    (1..=last).contains(&first).then_some(Region { first, last: Some(last) })
}
