//! A step's metrics. `prompt_tokens` includes what was read from the cache, and mostly what was written.

use ratchet_events::fact::{Body, Request, Tokens, Usage};
use ratchet_events::{Key, codec};
use serde::Deserialize;

use super::Reader;
use super::steps::Step;
use crate::harness::Verdict;
use crate::harness::json::{Field, Object};
use crate::text::excerpt;

const DOLLAR: f64 = 1e12;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Metrics<'a> {
    #[serde(borrow)]
    prompt_tokens: Field<'a>,
    completion_tokens: Field<'a>,
    cached_tokens: Field<'a>,
    cost_usd: Field<'a>,
    extra: Object<Extra<'a>>,
}

/// Version 1 has no field for these, and each converter has its own name for a cache write.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Extra<'a> {
    #[serde(borrow)]
    cache_creation_input_tokens: Field<'a>,
    cache_write_tokens: Field<'a>,
    cache_write_input_tokens: Field<'a>,
    input_cache_creation: Field<'a>,
    reasoning_tokens: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Totals<'a> {
    #[serde(borrow)]
    total_prompt_tokens: Field<'a>,
    total_completion_tokens: Field<'a>,
    total_cached_tokens: Field<'a>,
    total_cost_usd: Field<'a>,
}

impl Metrics<'_> {
    /// `None` if a count is invalid. Harbor's OpenCode converter leaves cache writes and reasoning out.
    fn usage(&self, model: Option<String>, is_opencode: bool) -> Option<Usage> {
        let count =
            |field: Field| if field.is_present() { field.tokens().map(Some) } else { Some(None) };
        let none = Extra::default();
        let extra = self.extra.as_ref().unwrap_or(&none);
        let written = (extra.cache_creation_input_tokens.or(extra.cache_write_tokens))
            .or(extra.cache_write_input_tokens.or(extra.input_cache_creation));
        let (cache_read, written) = (count(self.cached_tokens)?, count(written)?);
        let (inside, reasoning) = match is_opencode {
            true => (0, extra.reasoning_tokens.tokens()?),
            false => (written.unwrap_or(0), 0),
        };
        let uncached =
            count(self.prompt_tokens)?.map(|all| all.saturating_sub(cache_read.unwrap_or(0)));
        let tokens = Tokens {
            input: uncached.map(|uncached| uncached.checked_sub(inside).unwrap_or(uncached)),
            cache_read,
            cache_write_5m: written,
            cache_write_1h: None,
            output: count(self.completion_tokens)?.map(|output| output + reasoning),
        };
        Some(Usage { stated_cost: self.cost_usd.cost(DOLLAR), ..Usage::new(model, tokens) })
    }
}

impl Totals<'_> {
    /// Its steps count the requests.
    pub fn usage(&self, model: Option<String>) -> Option<Usage> {
        let metrics = Metrics {
            prompt_tokens: self.total_prompt_tokens,
            completion_tokens: self.total_completion_tokens,
            cached_tokens: self.total_cached_tokens,
            cost_usd: self.total_cost_usd,
            extra: Object::default(),
        };
        Some(Usage { requests: 0, ..metrics.usage(model, false).filter(is_metered)? })
    }
}

fn is_metered(usage: &Usage) -> bool {
    usage.tokens.total().is_some() || usage.stated_cost.is_some()
}

pub fn of_whole_run(session: &str, usage: Usage) -> Request {
    Request { aside: true, ..Request::new(Key::of_parts(&[b"totals", session.as_bytes()]), usage) }
}

impl Reader<'_> {
    pub(super) fn request(&mut self, step: &Step, key: Key) -> Verdict {
        let requests = step.llm_call_count.integer::<u16>().map_or(1, u32::from);
        if requests == 0 {
            return Verdict::Measured;
        }
        let model = step.model_name.excerpt(excerpt::NAME).or_else(|| self.heading.model.clone());
        let (none, is_opencode) = (Metrics::default(), self.heading.agent.starts_with("opencode"));
        let Some(usage) = step.metrics.as_ref().unwrap_or(&none).usage(model, is_opencode) else {
            return Verdict::INVALID_USAGE;
        };
        *self.metered |= is_metered(&usage);
        // Two runs that agree in all else are still two, if they were billed differently.
        let variant = usage.tokens.total().map(|_| codec::digest(&usage.tokens));
        let request = Request::new(key, Usage { requests, ..usage });
        self.sink.push(Body::Request(Request { step: Some(key), variant, ..request }));
        Verdict::Measured
    }
}
