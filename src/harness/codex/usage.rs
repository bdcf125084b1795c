//! Requests, plans and limits.

use ratchet_events::fact::{Billing, Body, Limit, Request, Tokens, Usage};
use ratchet_events::time::{MINUTE, Millis, SECOND};
use serde::{Deserialize, Serialize};

use super::Reader;
use super::record::{Counters, Info, Payload, RateLimits, Window};
use super::thread::Thread;
use crate::harness::Verdict;
use crate::harness::recent::Recent;
use crate::text::excerpt;

#[derive(Default, Serialize, Deserialize)]
pub struct Meter {
    /// The running total is never billed: it only tells a new `token_count` from a repeated one.
    total: Option<Total>,
    /// From the first usage record on, `token_count` events are their twins.
    has_records: bool,
    billing: Option<Billing>,
    /// The latest reading of each limit's windows.
    readings: Recent<(Option<String>, Option<u32>), Reading, 8>,
}

type Total = [Option<u64>; 5];
/// The share used, the minute of the reset (whose seconds wander), and whether it was reached.
type Reading = (Option<u32>, Option<Millis>, bool);

impl Meter {
    /// A replayed total is still the one that the next is compared with.
    pub fn skip(&mut self, payload: &Payload) {
        if let Some(info) = &*payload.info {
            self.total = total(info);
        }
    }
}

impl Reader<'_> {
    pub(super) fn usage_record(&mut self, record: &Payload) -> Verdict {
        if record.thread_id.id().is_some_and(|thread| thread != self.state.thread.id()) {
            return Verdict::excluded(&["token_usage_record", "other_thread"]);
        }
        let Some(counters) = &*record.usage else { return Verdict::Unmeasured("no_usage") };
        let Some(tokens) = tokens(counters) else { return Verdict::INVALID_USAGE };
        self.state.meter.has_records = true;
        let key = match record.response_id.id() {
            Some(id) => self.key("response", id),
            None => self.key_by_time("response", bytes(tokens.buckets())),
        };
        // A record follows its response's items, and a compaction on the server leaves none.
        let aside = !self.state.steps.awaits_bill();
        self.sink.push(Body::Request(Request {
            id: record.response_id.excerpt(excerpt::NAME),
            step: if aside { None } else { self.state.steps.bill(key) },
            aside,
            ..Request::new(key, usage(&self.state.thread, record, tokens))
        }));
        Verdict::Measured
    }

    pub(super) fn token_count(&mut self, event: &Payload) -> Verdict {
        let verdict =
            event.info.as_ref().map_or(Verdict::Measured, |info| self.snapshot(event, info));
        if let Some(limits) = event.rate_limits.as_deref() {
            self.rate_limits(limits);
        }
        verdict
    }

    fn snapshot(&mut self, event: &Payload, info: &Info) -> Verdict {
        let (meter, total) = (&mut self.state.meter, total(info));
        let is_repeat = std::mem::replace(&mut meter.total, total) == total && total.is_some();
        if is_repeat || meter.has_records {
            return Verdict::Measured;
        }
        let Some(last) = &*info.last_token_usage else { return Verdict::Unmeasured("no_usage") };
        let Some(tokens) = tokens(last) else { return Verdict::INVALID_USAGE };
        // After a compaction or a rollback, the client writes an estimate without any bucket.
        if tokens.total() != Some(0) {
            let key = self.key_by_time("snapshot", bytes(total.unwrap_or(tokens.buckets())));
            let request = Request::new(key, usage(&self.state.thread, event, tokens));
            self.sink.push(Body::Request(Request { step: self.state.steps.bill(key), ..request }));
        }
        Verdict::Measured
    }

    fn rate_limits(&mut self, limits: &RateLimits) {
        let windows = || {
            let both = limits.primary.iter().chain(limits.secondary.iter());
            both.filter(|window| window.used_percent.is_present())
        };
        let billing = if limits.plan_type.is_present() || windows().next().is_some() {
            Some(Billing::Subscription)
        } else {
            let is_blank =
                !limits.credits.is_present() && matches!(limits.limit_id.tag(), "" | "codex");
            is_blank.then_some(Billing::Metered)
        };
        if let Some(billing) = billing
            && self.state.meter.billing.replace(billing) != Some(billing)
        {
            self.sink.push(Body::Billing(billing));
        }
        for window in windows() {
            let limit = limit(limits, window, self.at);
            let reading = (limit.used, limit.resets_at.map(|at| at / MINUTE), limit.reached);
            if self
                .state
                .meter
                .readings
                .changes((limit.name.clone(), limit.window_minutes), reading)
            {
                self.sink.push(Body::Limit(limit));
            }
        }
    }
}

fn usage(thread: &Thread, record: &Payload, tokens: Tokens) -> Usage {
    let model = record.model.excerpt(excerpt::NAME).or_else(|| thread.model.clone());
    Usage { speed: thread.speed, ..Usage::new(model, tokens) }
}

/// Codex counts cached tokens inside its input. `None` if the counters cannot be true.
fn tokens(counters: &Counters) -> Option<Tokens> {
    let read = counters.cached_input_tokens.tokens()?;
    let written = counters.cache_write_input_tokens.tokens()?;
    Some(Tokens {
        input: Some(counters.input_tokens.tokens()?.checked_sub(read + written)?),
        cache_read: Some(read),
        cache_write_5m: Some(written),
        cache_write_1h: Some(0),
        output: Some(counters.output_tokens.tokens()?),
    })
}

/// A missing counter is 0, so that a client which adds one still repeats the same total.
fn total(info: &Info) -> Option<Total> {
    let total = info.total_token_usage.as_ref()?;
    let counters = [
        total.input_tokens,
        total.cached_input_tokens,
        total.cache_write_input_tokens,
        total.output_tokens,
        total.total_tokens,
    ];
    Some(counters.map(|counter| counter.integer().or(counter.tokens())))
}

fn bytes(counts: [Option<u64>; 5]) -> Vec<u8> {
    counts.map(|count| count.unwrap_or(u64::MAX).to_le_bytes()).concat()
}

fn limit(limits: &RateLimits, window: &Window, at: Option<Millis>) -> Limit {
    let used = window.used_percent.number().filter(|percent| (0.0..1000.0).contains(percent));
    let from_now = || Some(at? + window.resets_in_seconds.duration(SECOND)? as Millis);
    Limit {
        name: limits.limit_id.excerpt(excerpt::NAME),
        window_minutes: window.window_minutes.integer(),
        used: used.map(|percent| (percent * 100.0).round() as u32),
        resets_at: window.resets_at.epoch_seconds().or_else(from_now),
        reached: limits.rate_limit_reached_type.is_present() && used >= Some(100.0),
        text: None,
    }
}
