//! Code mode, where one call is a script that may run many tools.
//!
//! The tools are the actions. Those that the script spells out become calls at once, since older
//! and migrated rollouts have no other record of them. An item for one settles it; any other item
//! is a call of its own. The script is an action only if nothing else is known of it.

use ratchet_events::Key;
use ratchet_events::fact::{Body, CallResult, Effect, Outcome};
use ratchet_events::time::Millis;
use serde::{Deserialize, Serialize};

use super::Reader;
use super::calls::{self, Awaited};
use super::javascript::{self, Lifted};
use super::outputs::{self, Output, Status};
use crate::harness::action::{self, Action};
use crate::harness::escaped::Escaped;
use crate::harness::recent::Recent;
use crate::text::{patch, whole};

const MAX_ACTIONS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Scripts {
    /// By the key of the script's own call.
    open: Recent<Key, Script, 8>,
    /// Lifted calls that no item has settled yet.
    unsettled: Recent<Key, Trace, MAX_ACTIONS>,
}

/// What an item and a lifted call have in common when they are the same action.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Trace {
    /// The digest of the command's text. Its folder may be a variable in the script.
    Command(Key),
    /// The digest of the first file that it changes, in sorted order.
    Patch(Key),
}

#[derive(Serialize, Deserialize)]
struct Script {
    at: Option<Millis>,
    step: Key,
    digest: Key,
    /// Where it went on running.
    cell: Option<String>,
    actions: Vec<(Key, Option<Awaited>)>,
    has_items: bool,
}

impl Trace {
    pub fn of(action: &Action) -> Option<Self> {
        match &action.command {
            Some(command) => Some(Self::Command(Key::of(&command.text))),
            None => action
                .effects
                .iter()
                .filter_map(Effect::path)
                .min()
                .map(|path| Self::Patch(Key::of(path))),
        }
    }
}

impl Reader<'_> {
    pub(super) fn script(&mut self, key: Key, step: Key, source: &str) {
        let mut actions = Vec::new();
        let mut traces = Vec::new();
        for (index, lifted) in javascript::lift(source).into_iter().take(MAX_ACTIONS).enumerate() {
            let call = Key::of_parts(&[key.as_bytes(), &[index as u8]]);
            let (tool, action, awaited) = lifted_action(lifted, self.state.thread.cwd());
            traces.extend(Trace::of(&action).map(|trace| (call, trace)));
            actions.push((call, awaited));
            self.push_call(call, step, tool, action);
        }
        // The newest match is taken, so that is where a script's first command must be.
        for (call, trace) in traces.into_iter().rev() {
            self.state.scripts.unsettled.insert(call, trace);
        }
        let digest = Key::of(source);
        whole::offer(digest, || source.into());
        let script = Script { at: self.at, step, digest, cell: None, actions, has_items: false };
        self.state.scripts.open.insert(key, script);
    }

    /// The key of the call that an item of a script stands for, which is made here if it is new.
    pub(super) fn inner_call(
        &mut self,
        id: &str,
        tool: &str,
        action: Action,
        stated_ms: Option<u64>,
    ) -> Key {
        let trace = Trace::of(&action);
        let scripts = &mut self.state.scripts;
        if let Some((call, _)) = scripts.unsettled.take(|_, lifted| Some(*lifted) == trace) {
            return call;
        }
        let call = self.key("call", id);
        if let Some(script) = self.state.scripts.open.values_mut().next()
            && script.actions.len() < MAX_ACTIONS
        {
            script.has_items = true;
            script.actions.push((call, None));
        }
        // An item is written when the work ends.
        let began = self.at.map(|at| (at - stated_ms.unwrap_or(0) as Millis).max(0));
        self.push_call_at(began, call, self.state.steps.latest().unwrap_or(call), tool, action);
        call
    }

    /// Reads the output of the script with this key, or of a `wait` for the one in `cell`.
    /// Returns false if there is no such script.
    pub(super) fn script_output(
        &mut self,
        call: Key,
        cell: Option<&String>,
        texts: &[Escaped],
    ) -> bool {
        let is_it = |key: &Key, script: &Script| match cell {
            Some(cell) => script.cell.as_ref() == Some(cell),
            None => *key == call,
        };
        let Some((key, mut script)) = self.state.scripts.open.take(is_it) else { return false };
        let first = texts.first().copied().unwrap_or_default();
        let output = Output::from_text(first);
        let printed = std::iter::once(output.body).chain(texts.iter().skip(1).copied());
        let printed: Vec<_> = printed.filter(|text| !text.raw().is_empty()).collect();

        if script.actions.is_empty() {
            let action =
                Action { arguments: Some(script.digest), ..Action::new("", vec![Effect::Run]) };
            self.push_call_at(script.at, key, script.step, "exec", action);
            script.actions.push((key, None));
        }
        let mut results = self.printed_results(&script, &printed);
        if cell.is_some() {
            // The text reached the model through the poll.
            results.iter_mut().for_each(|result| result.shown_bytes = None);
            let poll =
                CallResult { outcome: Some(Outcome::Succeeded), ..action::shown(call, &printed) };
            self.sink.push(Body::Result(poll));
        }
        if let (Some(cell), Status::ScriptCompleted | Status::ScriptFailed) = (cell, output.status)
        {
            // How each of its commands ended may not have been printed.
            self.sink.push(Body::TaskEnded {
                task: calls::cell_task(cell),
                outcome: None,
                stated_ms: None,
            });
        }
        match output.status {
            Status::Running(cell) => {
                results.iter_mut().for_each(|result| result.task = Some(calls::cell_task(cell)));
                script.cell = Some(cell.to_owned());
                self.state.scripts.open.insert(key, script);
            }
            Status::ScriptFailed => {
                self.script_failed(&script, printed.last().copied(), &mut results)
            }
            Status::ScriptCompleted if results[0].call == key => {
                results[0].outcome = Some(Outcome::Succeeded)
            }
            Status::Unstated if !outputs::refusal(&mut results[0], first) => {
                // A notice: the script's real output is still to come.
                self.state.scripts.open.insert(key, script);
            }
            _ => {}
        }
        results.into_iter().for_each(|result| self.sink.push(Body::Result(result)));
        true
    }

    /// Scripts mostly print one text per action, in order. Otherwise the first action bears it all.
    /// Never empty.
    fn printed_results(&mut self, script: &Script, printed: &[Escaped]) -> Vec<CallResult> {
        if printed.len() != script.actions.len() || (script.has_items && printed.len() > 1) {
            return vec![CallResult {
                content: None,
                ..action::shown(script.actions[0].0, printed)
            }];
        }
        let result = |((call, awaited), &text): (&(Key, Option<Awaited>), &Escaped)| {
            let json = outputs::as_json(text);
            let output = json.as_deref().and_then(Output::from_json);
            let mut result = action::shown(*call, &[output.map_or(text, |output| output.body)]);
            if let Some(output) = output {
                self.process_output(&mut result, awaited.as_ref(), &output);
            }
            result
        };
        script.actions.iter().zip(printed).map(result).collect()
    }

    /// Blames a rejected patch if that is what the error names, else the first unsettled action.
    fn script_failed(
        &mut self,
        script: &Script,
        error: Option<Escaped>,
        results: &mut Vec<CallResult>,
    ) {
        let error = error.unwrap_or_default().raw();
        let error = Escaped::new(error.strip_prefix(r"Script error:\n").unwrap_or(error));
        let is_patch =
            error.raw().starts_with("apply_patch") || error.raw().starts_with("patch rejected");
        let is_suspect = |call: &Key, trace: &Trace| {
            script.actions.iter().any(|(action, _)| action == call)
                && (!is_patch || matches!(trace, Trace::Patch(_)))
        };
        let culprit = self
            .state
            .scripts
            .unsettled
            .take(is_suspect)
            .map_or(script.actions[0].0, |(call, _)| call);
        let index = results.iter().position(|result| result.call == culprit).unwrap_or_else(|| {
            results.push(CallResult::new(culprit));
            results.len() - 1
        });
        if !outputs::refusal(&mut results[index], error) {
            action::ended_badly(&mut results[index], Outcome::Failed, error);
        }
    }

    fn push_call_at(
        &mut self,
        at: Option<Millis>,
        key: Key,
        step: Key,
        tool: &str,
        action: Action,
    ) {
        self.state.thread.enter(at, self.sink);
        self.push_call(key, step, tool, action);
        self.state.thread.enter(self.at, self.sink);
    }
}

fn lifted_action<'a>(lifted: Lifted<'a>, cwd: Option<&str>) -> (&'a str, Action, Option<Awaited>) {
    match lifted {
        Lifted::Command { line, workdir } => {
            let action = calls::line(&line, workdir.as_deref(), cwd);
            let awaited = Awaited::Process(action.exit_one);
            ("exec_command", action, Some(awaited))
        }
        Lifted::Input { process, chars } => {
            let action =
                Action::new(&[process, &chars].join(" "), vec![calls::input(process, &chars)]);
            ("write_stdin", action, Some(Awaited::Input(process.to_owned())))
        }
        Lifted::Patch(text) => ("apply_patch", Action::new(&text, patch::edits(&text, cwd)), None),
        Lifted::Tool(tool) => (tool, Action::new("", vec![calls::effect_by_name(tool)]), None),
    }
}
