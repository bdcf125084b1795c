//! What each of Claude Code's tools does.

use ratchet_events::Key;
use ratchet_events::fact::{Body, Effect};
use serde::{Deserialize, Serialize};

use super::record::Block;
use super::{Reader, key};
use crate::harness::action::Action;
use crate::harness::json::{Field, List};
use crate::harness::tools::asked_region;
use crate::shell::{self, Dialect, ExitOne};
use crate::text::{excerpt, path};

/// What must be remembered of a call to understand its result.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Awaited {
    Read,
    Search,
    WebSearch,
    Command(ExitOne),
    /// A question or a plan, which a person answers.
    Dialog,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input<'a> {
    #[serde(borrow)]
    command: Field<'a>,
    file_path: Field<'a>,
    notebook_path: Field<'a>,
    path: Field<'a>,
    offset: Field<'a>,
    limit: Field<'a>,
    pages: Field<'a>,
    pattern: Field<'a>,
    questions: List<Question<'a>>,
    plan: Field<'a>,
    skill: Field<'a>,
    task_id: Field<'a>,
    bash_id: Field<'a>,
    #[serde(rename = "agentId")]
    agent_id: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Question<'a> {
    #[serde(borrow)]
    question: Field<'a>,
}

impl Reader<'_> {
    pub(super) fn call(&mut self, block: &Block, step: Key) {
        let Some(id) = block.id.id() else { return };
        let (key, tool) = (key("call", id), block.name.tag());
        let action = action(tool, block.input, self.state.context.cwd());
        let awaited = match tool {
            "Read" => Some(Awaited::Read),
            "Grep" | "Glob" => Some(Awaited::Search),
            "WebSearch" => Some(Awaited::WebSearch),
            "AskUserQuestion" | "ExitPlanMode" => Some(Awaited::Dialog),
            _ => (action.exit_one != ExitOne::Failure).then_some(Awaited::Command(action.exit_one)),
        };
        if let Some(awaited) = awaited {
            self.state.awaited.insert(key, awaited);
        }
        self.sink.push(Body::Call(action.into_call(key, step, tool)));
    }
}

fn action(tool: &str, arguments: Field, cwd: Option<&str>) -> Action {
    let input: Input = arguments.parse();
    if let ("Bash" | "PowerShell", Some(line)) = (tool, input.command.text()) {
        let dialect = if tool == "Bash" { Dialect::Posix } else { Dialect::PowerShell };
        return shell::analyze(&line, dialect, cwd).into();
    }
    Action::new(arguments.json(), vec![effect(tool, &input, cwd)])
}

fn effect(tool: &str, input: &Input, cwd: Option<&str>) -> Effect {
    let named = input.file_path.or(input.notebook_path).or(input.path);
    let file = || named.text().map(|file| path::resolve(cwd, &file));
    let place = || file().or(cwd.map(str::to_owned));
    match tool {
        "Read" | "NotebookRead" => match file() {
            Some(path) if input.pages.is_present() => Effect::Read { path, region: None },
            Some(path) => Effect::Read { path, region: asked_region(input.offset, input.limit) },
            None => Effect::Inspect,
        },
        "Grep" | "Glob" => Effect::Search {
            pattern: input.pattern.escaped().excerpt(excerpt::MESSAGE),
            path: place(),
        },
        "LS" => Effect::List { path: place() },
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => Effect::Edit { path: file() },
        "WebFetch" | "WebSearch" | "LSP" | "ListMcpResourcesTool" | "ReadMcpResourceTool" => {
            Effect::Inspect
        }
        "Agent" | "Task" | "SendMessage" | "Workflow" => Effect::Delegate,
        "AskUserQuestion" => {
            let texts = input.questions.iter().map(|asked| asked.question.excerpt(excerpt::PROSE));
            Effect::Ask { questions: texts.flatten().collect() }
        }
        "ExitPlanMode" | "exit_plan_mode" => {
            Effect::Plan { text: input.plan.escaped().excerpt(excerpt::PROSE) }
        }
        "Skill" => match input.skill.or(input.command).excerpt(excerpt::NAME) {
            Some(name) => Effect::Skill { name: name.trim_start_matches('/').to_owned() },
            None => Effect::Bookkeeping,
        },
        "TaskOutput" | "BashOutput" | "AgentOutputTool" => Effect::Poll {
            task: input.task_id.or(input.bash_id).or(input.agent_id).excerpt(excerpt::NAME),
        },
        "Sleep" | "ScheduleWakeup" | "Monitor" => Effect::Sleep,
        "TodoWrite" | "TodoRead" | "TaskCreate" | "TaskUpdate" | "TaskList" | "TaskGet"
        | "TaskStop" | "KillShell" | "KillBash" | "ToolSearch" | "EnterPlanMode" | "TeamCreate"
        | "TeamDelete" | "StructuredOutput" => Effect::Bookkeeping,
        _ => Effect::Run,
    }
}
