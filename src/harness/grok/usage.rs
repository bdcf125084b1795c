//! Usage is one sum per prompt, which takes in the subagents that finished in time.

use std::collections::BTreeMap;

use ratchet_events::Key;
use ratchet_events::fact::{Body, Outcome, Request, Scope, Usage};
use serde::{Deserialize, Serialize};

use super::Reader;
use super::record::{Counters, Update};
use crate::harness::Verdict;
use crate::harness::counters::Inclusive;
use crate::harness::tools::key_within;
use crate::text::excerpt;

const PICODOLLARS_PER_TICK: f64 = 100.0;

#[derive(Serialize, Deserialize)]
pub struct Subagent {
    prompt: Key,
    finished: bool,
}

impl Reader<'_> {
    pub(super) fn turn_completed(&mut self, update: &Update) -> Verdict {
        let (key, ended_well) = (self.line_key(), update.stop_reason.tag() == "end_turn");
        let responded = std::mem::take(&mut self.state.responded);
        let verdict = match usages(&update.usage.parse(), self.state.model.as_deref()) {
            _ if !update.usage.is_present() => match (responded, ended_well) {
                (false, _) => Verdict::Measured,
                (true, true) => Verdict::PRE_INSTRUMENTATION,
                (true, false) => Verdict::Unmeasured("no_usage"),
            },
            None => Verdict::INVALID_USAGE,
            Some(usages) => {
                usages.into_iter().for_each(|usage| self.claim(key, usage, update));
                Verdict::Measured
            }
        };
        let prompt = Key::of(update.prompt_id.tag());
        while let Some((id, child)) = self.state.subagents.take(|_, child| child.prompt == prompt) {
            if child.finished && update.usage.is_present() {
                self.sink.push(Body::Summed(Scope::link(&id)));
            }
        }
        self.state.speaking = None;
        self.sink.push(Body::TurnEnded { key, interrupted: !ended_well });
        verdict
    }

    fn claim(&mut self, turn: Key, usage: Usage, update: &Update) {
        let key = key_within(turn, usage.model.as_deref().unwrap_or_default());
        self.sink.push(Body::Request(Request {
            id: update.prompt_id.excerpt(excerpt::NAME),
            part_of: Some(Scope::link(&self.state.scope.session)),
            ..Request::new(key, usage)
        }));
    }

    /// A child's own file does not name its parent: opening its context here joins the two.
    pub(super) fn subagent_spawned(&mut self, update: &Update) {
        let Some(child) = update.child_session_id.string() else { return };
        let scope = Scope { agent: Some(child.clone()), ..self.state.scope.clone() };
        self.sink.enter(&scope, self.at);
        self.sink.push(Body::Opened);
        let prompt = Key::of(update.parent_prompt_id.tag());
        self.state.subagents.insert(child, Subagent { prompt, finished: false });
    }

    pub(super) fn subagent_finished(&mut self, update: &Update) {
        let Some(task) = update.child_session_id.string() else { return };
        if let Some(child) = self.state.subagents.remove(&task) {
            self.state.subagents.insert(task.clone(), Subagent { finished: true, ..child });
        }
        let outcome = match update.status.tag() {
            "completed" => Some(Outcome::Succeeded),
            "failed" => Some(Outcome::Failed),
            "cancelled" => Some(Outcome::Interrupted),
            _ => None,
        };
        let stated_ms = update.duration_ms.duration(1);
        self.sink.push(Body::TaskEnded { task, outcome, stated_ms });
    }
}

/// The sum split by model where the record splits it. `None` if any counter is absurd.
fn usages(sum: &Counters, model: Option<&str>) -> Option<Vec<Usage>> {
    let shares: BTreeMap<String, Counters> = sum.model_usage.parse();
    if shares.is_empty() {
        return Some(vec![usage(sum, model)?]);
    }
    let share = |(model, counters): (&String, &Counters)| {
        let mut usage = usage(counters, Some(model))?;
        usage.stated_cost = usage.stated_cost.or(cost(sum).filter(|_| shares.len() == 1));
        Some(usage)
    };
    shares.iter().map(share).collect()
}

fn usage(counters: &Counters, model: Option<&str>) -> Option<Usage> {
    let tokens = Inclusive::read([
        counters.input_tokens,
        counters.cached_read_tokens,
        counters.cache_creation_tokens,
        counters.output_tokens,
    ])?;
    Some(Usage {
        requests: counters.model_calls.integer().unwrap_or(1),
        stated_cost: cost(counters),
        ..Usage::new(model.map(|model| excerpt::of(model, excerpt::NAME)), tokens.disjoint())
    })
}

fn cost(counters: &Counters) -> Option<u64> {
    let is_partial = counters.cost_is_partial.is_true() || counters.usage_is_incomplete.is_true();
    counters.cost_usd_ticks.cost(PICODOLLARS_PER_TICK).filter(|_| !is_partial)
}
