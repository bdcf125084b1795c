//! From a `usage` object to a claim about a request.

use ratchet_events::Key;
use ratchet_events::fact::{Billing, Body, Request, Tokens, Usage};

use super::Reader;
use super::record::{Counters, Message};
use crate::harness::Verdict;
use crate::harness::json::{Field, Object};
use crate::text::excerpt;

/// Providers that are reached only through a plan's login. Pi states a cost for them all the same.
const SUBSCRIPTIONS: [&str; 4] =
    ["openai-codex", "github-copilot", "google-gemini-cli", "google-antigravity"];

impl Reader<'_> {
    pub(super) fn use_model(&mut self, provider: Field, model: Field) {
        if let Some(model) = model.excerpt(excerpt::NAME) {
            self.state.model = Some(model);
            provider.tag().clone_into(&mut self.state.provider);
        }
    }

    pub(super) fn request(&mut self, message: &Message, key: Key) -> Verdict {
        let Some(counters) = &*message.usage else { return Verdict::Unmeasured("no_usage") };
        let Some(usage) = self.usage(message.response_model, counters) else {
            return Verdict::INVALID_USAGE;
        };
        self.claim(Request {
            id: message.response_id.excerpt(excerpt::NAME),
            step: Some(key),
            complete: !matches!(message.stop_reason.tag(), "aborted" | "error"),
            ..Request::new(key, usage)
        })
    }

    /// Spend beside the conversation: a summary, a cache kept warm, a model called inside a tool.
    pub(super) fn side_request(&mut self, counters: &Object<Box<Counters>>) -> Verdict {
        let Some(counters) = &**counters else { return Verdict::Measured };
        match self.usage(self.entry.model, counters) {
            Some(usage) => self.claim(Request { aside: true, ..Request::new(self.key(), usage) }),
            None => Verdict::INVALID_USAGE,
        }
    }

    fn claim(&mut self, request: Request) -> Verdict {
        let provider = self.entry.provider.id().unwrap_or(&self.state.provider);
        let billing = match SUBSCRIPTIONS.contains(&provider) {
            true => Billing::Subscription,
            false => Billing::Metered,
        };
        // Two originals with the same times are told apart by their ids.
        let variant = self.entry.id.id().filter(|_| !self.copied).map(Key::of);
        if request.usage.tokens.total() != Some(0) {
            self.sink.push(Body::Request(Request { variant, ..request }));
            if self.state.billing.replace(billing) != Some(billing) {
                self.sink.push(Body::Billing(billing));
            }
        }
        Verdict::Measured
    }

    /// `None` if any counter is absurd.
    fn usage(&self, model: Field, counters: &Counters) -> Option<Usage> {
        let written = counters.cache_write.tokens()?;
        let for_an_hour = counters.cache_write_1h.integer::<u64>().map(|count| count.min(written));
        let tokens = Tokens {
            input: Some(counters.input.tokens()?),
            cache_read: Some(counters.cache_read.tokens()?),
            cache_write_5m: Some(written - for_an_hour.unwrap_or(0)),
            cache_write_1h: for_an_hour,
            output: Some(counters.output.tokens()?),
        };
        let model = model.excerpt(excerpt::NAME).or_else(|| self.state.model.clone());
        // Pi writes a cost of 0 for a model that it has no price for.
        let stated_cost = counters.cost.as_ref().and_then(|cost| cost.total.cost(1e12));
        Some(Usage { stated_cost, ..Usage::new(model, tokens) })
    }
}
