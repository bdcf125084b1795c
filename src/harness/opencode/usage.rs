//! A message's tokens and stated cost.

use ratchet_events::codec;
use ratchet_events::fact::{Body, Request, Tokens, Usage};
use serde::Deserialize;

use super::Reader;
use super::record::Item;
use crate::harness::Verdict;
use crate::harness::json::{Field, Object};
use crate::text::excerpt;

const DOLLAR: f64 = 1e12;

/// From this version on, `output` leaves reasoning out.
const REASONING_APART: [u32; 3] = [1, 3, 16];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Counts<'a> {
    #[serde(borrow)]
    input: Field<'a>,
    output: Field<'a>,
    reasoning: Field<'a>,
    total: Field<'a>,
    cache: Object<Cache<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cache<'a> {
    #[serde(borrow)]
    read: Field<'a>,
    write: Field<'a>,
}

impl Counts<'_> {
    /// `is_old` decides whether `output` includes reasoning, where no total tells.
    fn tokens(&self, is_old: bool) -> Option<Tokens> {
        let cache = self.cache.as_ref().map(|cache| (cache.read, cache.write)).unwrap_or_default();
        let (input, read, write) = (self.input.tokens()?, cache.0.tokens()?, cache.1.tokens()?);
        let output = self.output.tokens()?;
        let total = self.total.integer::<u64>();
        let included = total.map_or(is_old, |total| total == input + read + write + output);
        Some(Tokens {
            input: Some(input),
            cache_read: Some(read),
            cache_write_5m: Some(write),
            cache_write_1h: None,
            output: Some(output + if included { 0 } else { self.reasoning.tokens()? }),
        })
    }
}

impl Reader<'_> {
    pub(super) fn request(
        &mut self,
        message: &Item,
        id: Field,
        complete: bool,
        aside: bool,
    ) -> Verdict {
        let Some(counts) = &*message.tokens else {
            return if complete { Verdict::Unmeasured("no_usage") } else { Verdict::Measured };
        };
        // A session's version is its creator's; only version 2 notes when a stream ended.
        let version = self.session.map_or("", |session| session.version.tag());
        let version: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
        let is_old = ([0, 1].as_slice()..&REASONING_APART).contains(&version.as_slice())
            && message.time(|time| time.streamed).is_none()
            && !message.status.is_present();
        let Some(tokens) = counts.tokens(is_old) else { return Verdict::INVALID_USAGE };

        let model =
            message.model.as_ref().map_or(message.model_id, |model| model.id.or(message.model_id));
        let usage = Usage {
            stated_cost: message.cost.cost(DOLLAR),
            ..Usage::new(model.excerpt(excerpt::NAME), tokens)
        };
        // Parallel subagents may start a request in the same millisecond.
        let stated =
            (tokens.input, tokens.cache_read, tokens.cache_write_5m, counts.output.tokens());
        let variant = complete.then(|| codec::digest(&stated));
        let (id, step) = (id.excerpt(excerpt::NAME), Some(self.step));
        let request = Request::new(self.key(&["request", model.tag()]), usage);
        self.sink.push(Body::Request(Request { id, step, variant, complete, aside, ..request }));
        Verdict::Measured
    }
}
