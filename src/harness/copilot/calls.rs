//! What each of Copilot CLI's tools does, and how a call ended.

use ratchet_events::Key;
use ratchet_events::fact::{Body, CallResult, Decider, Outcome};

use super::Reader;
use super::record::{Data, Ending};
use crate::harness::escaped::Escaped;
use crate::harness::tools::{Awaited, Tool};
use crate::harness::{Verdict, action};
use crate::text::excerpt;

impl Reader<'_> {
    pub(super) fn call(&mut self, data: &Data) -> Verdict {
        let Some(id) = data.tool_call_id.id() else { return Verdict::Unmeasured("no_call_id") };
        let name = match data.mcp_server_name.id().zip(data.mcp_tool_name.id()) {
            Some((server, tool)) => &format!("mcp__{server}__{tool}"),
            None => data.tool_name.tag(),
        };
        let (key, cwd) = (self.key(), self.state.scope.cwd.as_deref());
        let (action, awaited) = tool(name, data).called(data.arguments, cwd);
        self.state.open_calls.insert(Key::of(id), (key, awaited));
        self.sink.push(Body::Call(action.into_call(key, self.agent.step.unwrap_or(key), name)));
        Verdict::Measured
    }

    pub(super) fn result(&mut self, data: &Data) {
        let id = Key::of(data.tool_call_id.id().unwrap_or_default());
        let Some((call, awaited)) = self.state.open_calls.remove(&id) else { return };
        let unsaid = Ending::default();
        let ending = data.result.as_deref().or(data.error.as_deref()).unwrap_or(&unsaid);
        let text = ending.content.or(ending.message).escaped();
        let mut result = action::shown(call, &[text]);
        if !data.success.is_true() {
            let code = data.error.as_deref().map_or("", |error| error.code.tag());
            let outcome = match code {
                "rejected" => Outcome::Rejected,
                "denied" => Outcome::Denied,
                _ => Outcome::Failed,
            };
            action::ended_badly(&mut result, outcome, text);
        } else if let Awaited::Command(_) = awaited {
            command_ended(&mut result, data, text, &awaited);
        } else if let Some(task) = word_after(text.raw(), "in background with agent_id: ") {
            (result.outcome, result.task) = (Some(Outcome::Running), Some(task));
        } else {
            awaited.succeeded(&mut result, text);
        }
        self.sink.push(Body::Result(result));
    }

    /// A call's start is written before it is approved, so its work begins here.
    pub(super) fn permission(&mut self, data: &Data) {
        let id = Key::of(data.tool_call_id.id().unwrap_or_default());
        let Some((&(call, _), answer)) = self.state.open_calls.get(&id).zip(data.result.as_deref())
        else {
            return;
        };
        let (outcome, decided_by) = match answer.kind.tag() {
            approval if approval.starts_with("approved") => {
                self.sink.push(Body::Started(call));
                (None, (data.decision_source.tag() == "human_response").then_some(Decider::Person))
            }
            "denied-interactively-by-user" => (Some(Outcome::Rejected), Some(Decider::Person)),
            "denied-by-permission-request-hook" => (Some(Outcome::Denied), Some(Decider::Hook)),
            denial if denial.starts_with("denied") => (Some(Outcome::Denied), Some(Decider::Rule)),
            "cancelled" => (Some(Outcome::NeverRan), None),
            _ => return,
        };
        if outcome.is_some() || decided_by.is_some() {
            let message = answer.feedback.excerpt(excerpt::MESSAGE);
            let structured = outcome.is_some();
            let result =
                CallResult { structured, outcome, decided_by, message, ..CallResult::new(call) };
            self.sink.push(Body::Result(result));
        }
    }

    pub(super) fn notification(&mut self, data: &Data) {
        let Some(ended) = data.kind.as_deref() else { return };
        let outcome = match (ended.exit_code.integer::<i64>(), ended.status.tag()) {
            (Some(0), _) | (None, "completed") => Some(Outcome::Succeeded),
            (Some(_), _) | (None, "failed") => Some(Outcome::Failed),
            _ => None,
        };
        if let Some(task) = ended.shell_id.or(ended.agent_id).excerpt(excerpt::NAME) {
            self.sink.push(Body::TaskEnded { task, outcome, stated_ms: None });
        }
    }
}

fn tool(name: &str, data: &Data) -> Tool {
    match name {
        "view" => Tool::READ,
        "str_replace_editor" if data.arguments.parse::<Data>().command.tag() == "view" => {
            Tool::READ
        }
        "grep" | "rg" | "glob" => Tool::Search,
        "edit" | "create" | "str_replace" | "str_replace_editor" => Tool::Edit,
        "apply_patch" => Tool::Patch,
        "bash" => Tool::Shell,
        "powershell" => Tool::PowerShell,
        "read_bash" | "read_powershell" | "read_agent" => Tool::Poll,
        "task" | "write_agent" => Tool::Delegate,
        "ask_user" => Tool::Ask,
        "exit_plan_mode" => Tool::Plan,
        "skill" => Tool::Skill,
        "web_fetch" | "web_search" | "lsp" => Tool::Inspect,
        "report_intent" | "task_complete" | "update_todo" | "sql" | "store_memory"
        | "stop_bash" | "stop_powershell" | "list_bash" | "list_powershell" | "list_agents" => {
            Tool::Bookkeeping
        }
        _ => Tool::Other,
    }
}

/// `success` is true however a command ended. The last line of the text tells, if anything does.
fn command_ended(result: &mut CallResult, data: &Data, text: Escaped, awaited: &Awaited) {
    let (output, last_line) = text.raw().rsplit_once(r"\n").unwrap_or(("", text.raw()));
    let (output, notice) = match last_line.strip_prefix('<') {
        Some(notice) => (Escaped::new(output), notice),
        None => (text, ""),
    };
    // The notice has the shell's number, which differs between two runs of one command.
    result.content = Some(output.digest());
    let stated = data.shell_execution.as_ref().and_then(|shell| shell.exit_code.integer());
    let told = || word_after(notice, "with exit code ")?.parse().ok();
    if let Some(code) = stated.or_else(told) {
        awaited.exited(result, code, output);
    } else if let Some(task) = word_after(notice, "with shellId: ") {
        (result.outcome, result.task) = (Some(Outcome::Running), Some(task));
    }
}

/// The word that follows `phrase` near the start of `text`.
fn word_after(text: &str, phrase: &str) -> Option<String> {
    let (_, rest) = text[..text.floor_char_boundary(excerpt::MESSAGE)].split_once(phrase)?;
    rest.split([' ', '>', '.', '\\']).next().map(str::to_owned)
}
