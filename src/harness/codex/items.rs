//! The harness's own records of finished work: items, and the events that came before them.

use std::collections::BTreeMap;

use ratchet_events::fact::{Body, CallResult, Decider, Effect, Outcome};
use ratchet_events::time::SECOND;
use serde::Deserialize;

use super::record::Payload;
use super::{Reader, calls, messages};
use crate::harness::Verdict;
use crate::harness::action::{self, Action};
use crate::harness::escaped::Escaped;
use crate::harness::json::{Field, Object};
use crate::text::{excerpt, path};

/// How the id starts of something that a script did. Any other id is a call's.
const INNER: &str = "exec-";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change<'a> {
    #[serde(borrow)]
    move_path: Field<'a>,
}

impl Reader<'_> {
    pub(super) fn item(&mut self, item: &Payload) -> Verdict {
        match item.kind.tag() {
            "UserMessage" => self.prompt(messages::first_text(item)),
            "CommandExecution" => return self.command_item(item),
            "FileChange" => self.patch_item(item),
            "McpToolCall" => self.mcp_item(item),
            "Plan" => self.plan_item(item),
            kind => return Verdict::excluded(&["event_msg", "item_completed", kind]),
        }
        Verdict::Measured
    }

    pub(super) fn command_item(&mut self, item: &Payload) -> Verdict {
        // A person's own command is not the agent's, and a poll's event repeats the command's.
        if let source @ ("user_shell" | "unified_exec_interaction") = item.source.tag() {
            return Verdict::excluded(&["command", source]);
        }
        let code = item.exit_code.integer::<i64>();
        // A direct call was analyzed when it was made; only exit code 1 needs that again.
        let action = (is_inner(item) || code == Some(1))
            .then(|| {
                calls::command(item.command, item.cwd.text().as_deref(), self.state.thread.cwd())
            })
            .flatten();
        let exit_one = action.as_ref().map(|action| action.exit_one).unwrap_or_default();
        let mut result = self.item_result(item, "exec_command", |_| action);
        let output = item.aggregated_output.escaped();
        if let (None, Some(code)) = (result.outcome, code) {
            action::exited(&mut result, code, exit_one, output);
            result.content = item.aggregated_output.is_present().then(|| output.digest());
        }
        self.sink.push(Body::Result(result));
        Verdict::Measured
    }

    pub(super) fn patch_item(&mut self, item: &Payload) {
        let mut result = self.item_result(item, "apply_patch", |cwd| {
            let changes: BTreeMap<String, Object<Change>> = item.changes.parse();
            let moves = changes.values().filter_map(|change| change.as_ref()?.move_path.string());
            let files = changes.keys().cloned().chain(moves);
            let edits = files.map(|file| Effect::Edit { path: Some(path::resolve(cwd, &file)) });
            Some(Action::new(item.changes.json(), edits.collect()))
        });
        let failed = item.status.tag() == "failed" || item.success.json() == "false";
        settle(&mut result, failed.then(|| item.stderr.escaped()));
        self.sink.push(Body::Result(result));
    }

    pub(super) fn mcp_item(&mut self, item: &Payload) {
        let call = item.invocation.as_deref().unwrap_or(item);
        let tool = calls::mcp_name(call.server.tag(), call.tool.tag());
        let action = |_: Option<&str>| Some(Action::new(call.arguments.json(), vec![Effect::Run]));
        let mut result = self.item_result(item, &tool, action);
        let answer = item.result.as_ref().map(|answer| answer.ok.as_deref().unwrap_or(answer));
        let error = answer.filter(|answer| answer.is_error.is_true() || answer.err.is_present());
        let error = error.map(|error| error.content.first().map_or(error.err, |part| part.text));
        let stated = || item.error.as_ref().map(|error| error.message).unwrap_or_default();
        let error = error.or((item.status.tag() == "failed").then(stated));
        settle(&mut result, error.map(Field::escaped));
        self.sink.push(Body::Result(result));
    }

    fn plan_item(&mut self, item: &Payload) {
        let text = item.text.escaped().excerpt(excerpt::PROSE);
        let key = self.key_by_time("call", &text);
        let step = self.state.steps.call(key);
        self.push_call(
            key,
            step,
            "plan",
            Action::new(item.text.json(), vec![Effect::Plan { text }]),
        );
    }

    /// The start of a result for the item's call. Only a script's item is asked for its `action`.
    fn item_result(
        &mut self,
        item: &Payload,
        tool: &str,
        action: impl FnOnce(Option<&str>) -> Option<Action>,
    ) -> CallResult {
        let stated_ms = item.duration.as_ref().and_then(|duration| {
            let nanos = duration.nanos.integer::<u32>().unwrap_or(0);
            Some(duration.secs.duration(SECOND)? + u64::from(nanos / 1_000_000))
        });
        let id = item.call_id.or(item.id).tag();
        let call = match is_inner(item).then(|| action(self.state.thread.cwd())).flatten() {
            Some(action) => self.inner_call(id, tool, action, stated_ms),
            None => self.key("call", id),
        };
        let mut result = CallResult { structured: true, stated_ms, ..CallResult::new(call) };
        if item.status.tag() == "declined" {
            (result.outcome, result.decided_by) = (Some(Outcome::Rejected), Some(Decider::Person));
            result.stated_ms = None;
        }
        result
    }
}

fn is_inner(item: &Payload) -> bool {
    item.call_id.or(item.id).tag().starts_with(INNER)
}

fn settle(result: &mut CallResult, error: Option<Escaped>) {
    match (result.outcome, error) {
        (Some(_), _) => {}
        (None, Some(error)) => action::ended_badly(result, Outcome::Failed, error),
        (None, None) => result.outcome = Some(Outcome::Succeeded),
    }
}
