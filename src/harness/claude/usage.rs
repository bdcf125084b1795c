//! From a `usage` object to a claim about a request.

use ratchet_events::Key;
use ratchet_events::fact::{Request, SideRequest, Speed, Tokens, Usage};

use super::record::Counters;

/// `None` if any counter is absurd.
pub fn request(key: Key, model: Option<String>, counters: &Counters) -> Option<Request> {
    let searches = counters.server_tool_use.as_ref().map(|tools| tools.web_search_requests);
    let side_requests = side_requests(counters, model.as_deref())?;
    let usage = Usage {
        speed: if counters.speed.tag() == "fast" { Speed::Fast } else { Speed::Standard },
        regional: counters.inference_geo.tag() == "us",
        web_searches: searches.and_then(|count| count.integer::<u16>()).map_or(0, u32::from),
        ..Usage::new(model, tokens(counters)?)
    };
    Some(Request { side_requests, ..Request::new(key, usage) })
}

/// Tells apart the responses to which a relay gave one id. A zeroed copy tells nothing.
pub fn variant(tokens: &Tokens) -> Option<Key> {
    let prompt = [tokens.input, tokens.cache_read, tokens.cache_write()];
    let prompt = prompt.map(|count| count.unwrap_or_default().to_le_bytes());
    (tokens.total() != Some(0)).then(|| Key::of(prompt.as_flattened()))
}

fn tokens(counters: &Counters) -> Option<Tokens> {
    let written = counters.cache_creation_input_tokens.tokens()?;
    let split = counters.cache_creation.as_ref();
    let for_an_hour = split.and_then(|split| split.ephemeral_1h_input_tokens.integer::<u64>());
    let for_an_hour = for_an_hour.unwrap_or(0).min(written);
    Some(Tokens {
        input: Some(counters.input_tokens.tokens()?),
        cache_read: Some(counters.cache_read_input_tokens.tokens()?),
        cache_write_5m: Some(written - for_an_hour),
        cache_write_1h: Some(for_an_hour),
        output: Some(counters.output_tokens.tokens()?),
    })
}

/// The iterations that are billed although the top-level counters leave them out.
fn side_requests(counters: &Counters, model: Option<&str>) -> Option<Vec<SideRequest>> {
    let fell_back = counters.iterations.iter().any(|step| step.kind.tag() == "fallback_message");
    let is_extra = |step: &&Counters| match step.kind.tag() {
        "advisor_message" | "compaction" => true,
        "message" => fell_back && step.output_tokens.tokens() != Some(0),
        _ => false,
    };
    let side_request = |step: &Counters| {
        let inherited = model.filter(|_| step.kind.tag() != "advisor_message");
        let model = step.model.string().or(inherited.map(str::to_owned));
        Some(SideRequest { model, tokens: tokens(step)? })
    };
    counters.iterations.iter().filter(is_extra).map(side_request).collect()
}
