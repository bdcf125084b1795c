//! Pairs results with calls. There are no ids: the results after a response answer its calls in
//! the order of their steps, which is not the order in which they are written.

use std::collections::BTreeMap;

use ratchet_events::Key;
use ratchet_events::fact::{CallResult, Decider, Outcome};
use ratchet_events::time::Millis;
use serde::{Deserialize, Serialize};

use crate::harness::tools::Tool;
use crate::shell::ExitOne;

/// How many recent steps are remembered at most.
const WINDOW: usize = 256;

#[derive(Serialize, Deserialize)]
pub enum Step {
    /// A prompt, or a response without calls.
    Turn,
    Calls(Vec<Awaited>),
    Result(Ended),
    Bookkeeping,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Awaited {
    pub key: Key,
    pub tool: Tool,
    pub exit_one: ExitOne,
}

#[derive(Serialize, Deserialize)]
pub struct Ended {
    pub result: CallResult,
    pub at: Option<Millis>,
    pub exit: Option<i64>,
    pub is_silent: bool,
    pub found_nothing: bool,
    /// It has been paired.
    pub told: bool,
}

/// The steps that a later line may still be about.
#[derive(Default, Serialize, Deserialize)]
pub struct Steps(BTreeMap<u64, Step>);

impl Steps {
    /// Takes a step in, in place of an earlier line of it. Gives the results that this settles.
    pub fn insert(&mut self, index: u64, step: Step) -> Vec<(CallResult, Option<Millis>)> {
        let ends_turn = matches!(step, Step::Turn);
        self.0.insert(index, step);
        let mut settled = Vec::new();
        let responses = self.0.iter().filter(|(_, step)| matches!(step, Step::Calls(_)));
        for response in responses.map(|(index, _)| *index).collect::<Vec<_>>() {
            self.settle(response, ends_turn && response < index, &mut settled);
        }
        if ends_turn {
            self.forget_idle(index);
        }
        while self.0.len() > WINDOW {
            self.0.pop_first();
        }
        settled
    }

    /// A step that is missing may be an earlier call's result, still to be written. So results
    /// after a gap wait until there is one for each call, or the turn is over.
    fn settle(
        &mut self,
        response: u64,
        is_over: bool,
        settled: &mut Vec<(CallResult, Option<Millis>)>,
    ) {
        let mut steps = self.0.range_mut(response..);
        let Some((_, Step::Calls(calls))) = steps.next() else { return };
        let (mut results, mut expected, mut certain) = (Vec::new(), response, 0);
        let mut has_gap = false;
        for (&index, step) in steps {
            expected += 1;
            has_gap |= index != expected;
            match step {
                Step::Turn | Step::Calls(_) => break,
                Step::Result(ended) => {
                    results.push(ended);
                    certain += usize::from(!has_gap);
                }
                Step::Bookkeeping => {}
            }
        }
        if is_over || results.len() >= calls.len() {
            certain = results.len();
        }
        let mut answered = 0;
        for (call, ended) in calls.iter().zip(results).take(certain) {
            if !std::mem::replace(&mut ended.told, true) {
                settled.push((ended.answer(call), ended.at));
            }
            answered += usize::from(ended.result.outcome != Some(Outcome::Running));
        }
        if answered == calls.len() && answered > 0 {
            self.0.insert(response, Step::Turn);
        }
    }

    /// At the end of a turn, only a response with work still running is of further use.
    fn forget_idle(&mut self, before: u64) {
        let waiting = self.0.iter().find(|(_, step)| matches!(step, Step::Calls(_)));
        self.0 = self.0.split_off(&waiting.map_or(before, |(index, _)| before.min(*index)));
    }
}

impl Ended {
    fn answer(&self, call: &Awaited) -> CallResult {
        let mut result = CallResult { call: call.key, ..self.result.clone() };
        let is_no_match = call.exit_one == ExitOne::NoMatch
            || (call.exit_one == ExitOne::NoMatchIfSilent && self.is_silent);
        match (result.outcome, call.tool) {
            (Some(Outcome::Failed), _) if self.exit == Some(1) && is_no_match => {
                (result.outcome, result.message) = (Some(Outcome::NoMatch), None);
            }
            (Some(_), _) | (None, Tool::Shell) => {}
            (None, Tool::Search) if self.found_nothing => result.outcome = Some(Outcome::NoMatch),
            (None, tool) => {
                result.outcome = Some(Outcome::Succeeded);
                result.decided_by = (tool == Tool::Ask).then_some(Decider::Person);
            }
        }
        if !matches!(call.tool, Tool::Read { .. }) {
            (result.region, result.file_lines) = (None, None);
        }
        result
    }
}
