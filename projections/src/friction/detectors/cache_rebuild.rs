//! CACHE_REBUILD: a prompt that had been cached is paid for in full again.

use ratchet_events::fact::Tokens;
use serde::{Deserialize, Serialize};

use super::{Detector, Sighting, how_often};
use crate::friction::ledger::Charge;
use crate::friction::scene::Scene;
use crate::friction::signature::excerpt;
use crate::friction::{Hotspot, Target, Unit};
use crate::text::{Excerpt, duration, grouped};
use crate::usage::cache;

const MIN_TOKENS: u64 = 4_096;
/// Of what the cache held.
const MIN_LOST_PERCENT: u64 = 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CacheRebuild {
    pub cause: Cause,
    pub rebuilt_tokens: u64,
    /// Since the request before.
    pub idle_ms: Option<u64>,
    pub lifetime_ms: u64,
    pub model: Option<Excerpt>,
    pub previous_model: Option<Excerpt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Idle,
    ModelSwitch,
    PrefixChanged,
}

impl Detector for CacheRebuild {
    const NAME: &str = "CACHE_REBUILD";
    const VERSION: u32 = 1;
    const ABOUT: &str = "A prompt that was cached is paid for in full again";
    const THRESHOLDS: &[(&str, u64)] = &[("min_tokens", MIN_TOKENS), ("min_lost_percent", MIN_LOST_PERCENT)];
    const UNIT: Unit = Unit::Request;

    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>> {
        let (mut sightings, mut lifetime_ms) = (Vec::new(), cache::SHORT_LIFETIME.unsigned_abs());
        for (index, pair) in (1..).zip(scene.requests.windows(2)) {
            let (before, now) = (pair[0].usage(), pair[1].usage());
            lifetime_ms = cache::lifetime(&before.tokens).map_or(lifetime_ms, i64::unsigned_abs);
            let comparable = !scene.starts_over[index] && (before.requests, now.requests) == (1, 1);
            let Some(tokens) = lost(&before.tokens, &now.tokens).filter(|_| comparable) else { continue };
            let moment = pair[1].bill.moment;
            let idle_ms = moment.at.zip(pair[0].bill.moment.at).map(|(now, before)| now.abs_diff(before));
            let (cause, name) = match idle_ms {
                _ if before.model != now.model => (Cause::ModelSwitch, "model_switch"),
                Some(idle_ms) if idle_ms > lifetime_ms => (Cause::Idle, "idle"),
                _ => (Cause::PrefixChanged, "prefix_changed"),
            };
            let [model, previous_model] = [now, before].map(|usage| usage.model.as_deref().map(excerpt));
            sightings.push(Sighting {
                project: pair[1].project.as_deref(),
                tool: None,
                target: Some(Target::Cause(name).kept()),
                moment,
                duration: None,
                charges: vec![Charge::Rebuild { request: index, tokens }],
                evidence: Self { cause, rebuilt_tokens: tokens, idle_ms, lifetime_ms, model, previous_model },
            });
        }
        sightings
    }

    fn describe(&self, hotspot: &Hotspot) -> String {
        let cause = match self.cause {
            Cause::Idle => "after a pause longer than its lifetime",
            Cause::ModelSwitch => "after a switch of model",
            Cause::PrefixChanged => "though it had not expired",
        };
        format!("The prompt cache was paid for again {cause}, {}.", how_often(hotspot))
    }

    fn remedy(&self, _: &Hotspot) -> String {
        match self.cause {
            Cause::Idle => format!(
                "The cache lasts about {}. Compact a long session before you step away, or start a new one when you come back.",
                duration(self.lifetime_ms)
            ),
            Cause::ModelSwitch => "Each model has its own cache. Choose the model when a session starts, or give the other model's work to a subagent.".to_owned(),
            Cause::PrefixChanged => "A change early in the prompt voids all that follows. Set MCP servers, tools, modes and instruction files before a session starts, and leave them until it ends. Some of these are misses at the provider, which nothing prevents.".to_owned(),
        }
    }

    fn recount(&self) -> String {
        let cause = match (self.cause, &self.previous_model, &self.model, self.idle_ms) {
            (Cause::ModelSwitch, Some(from), Some(to), _) => format!(" on a switch from {from} to {to}"),
            (.., Some(idle_ms)) => format!(" {} after the request before", duration(idle_ms)),
            _ => String::new(),
        };
        format!("{} cached tokens were paid for again{cause}", grouped(self.rebuilt_tokens))
    }
}

/// How much of what the earlier request left in the cache the later one did not get from it.
fn lost(before: &Tokens, now: &Tokens) -> Option<u64> {
    let read_before = before.cache_read?;
    let cached = match before.cache_write() {
        Some(written @ 1..) => read_before + written,
        // A provider that bills no writes caches the whole prompt, if it caches at all.
        _ if read_before > 0 => before.prompt()?,
        _ => return None,
    };
    let expected = cached.min(now.prompt()?);
    let lost = expected.saturating_sub(now.cache_read?);
    (lost >= MIN_TOKENS && lost * 100 >= expected * MIN_LOST_PERCENT).then_some(lost)
}
