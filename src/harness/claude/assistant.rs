//! What the model said, called and cost.

use ratchet_events::Key;
use ratchet_events::fact::{Body, Limit, Request};

use super::record::{Message, ModelCall, Quota, Record};
use super::{Reader, key, usage};
use crate::harness::Verdict;
use crate::text::excerpt;

/// The model of a line that the client wrote itself.
const SYNTHETIC: &str = "<synthetic>";

impl Reader<'_> {
    pub(super) fn assistant(&mut self, record: &Record) -> Verdict {
        let Some(message) = &*record.message else { return Verdict::Unmeasured("no_message") };
        let model = message.model.excerpt(excerpt::NAME);
        if model.as_deref() == Some(SYNTHETIC) {
            return self.synthetic(record, message);
        }
        let response = match message.id.id() {
            Some(id) => key("response", id),
            None => self.line_key("response", record),
        };
        self.state.typed_command = None;
        let verdict = self.claim(record, message, response, model);
        if let Some(text) = message.content.as_text() {
            self.reply(response, excerpt::of(text, excerpt::PROSE));
        }
        for block in message.content.iter() {
            match block.kind.tag() {
                "text" => self.reply(response, block.text.escaped().excerpt(excerpt::PROSE)),
                "tool_use" => self.call(block, response),
                _ => {}
            }
        }
        if !self.state.context.is_subagent() {
            self.state.response = Some(response);
        }
        if message.stop_reason.tag() == "end_turn" {
            self.sink.push(Body::TurnEnded { key: response, interrupted: false });
        }
        verdict
    }

    fn claim(
        &mut self,
        record: &Record,
        message: &Message,
        response: Key,
        model: Option<String>,
    ) -> Verdict {
        let Some(counters) = &*message.usage else { return Verdict::Unmeasured("no_usage") };
        let Some(request) = usage::request(response, model, counters) else {
            return Verdict::INVALID_USAGE;
        };
        let complete = message.stop_reason.is_present();
        let may_be_reused = complete && record.request_id.id().is_none();
        self.sink.push(Body::Request(Request {
            id: message.id.excerpt(excerpt::NAME),
            step: Some(response),
            variant: may_be_reused.then(|| usage::variant(&request.usage.tokens)).flatten(),
            sent_as: record.request_ref.id().map(|id| key("sent", id)),
            complete,
            aside: self.state.context.is_aside(),
            ..request
        }));
        Verdict::Measured
    }

    fn reply(&mut self, response: Key, text: String) {
        if !text.is_empty() {
            let key = Key::of_parts(&[response.as_bytes(), text.as_bytes()]);
            self.sink.push(Body::Reply { key, text });
        }
    }

    /// Of the client's own lines, only a final API error says something: the turn is over.
    fn synthetic(&mut self, record: &Record, message: &Message) -> Verdict {
        if !record.error.is_present() {
            return Verdict::excluded(&["assistant", "synthetic"]);
        }
        let quota: Quota = record.quota_limits.parse();
        let text = message.content.iter().find_map(|block| block.text.excerpt(excerpt::MESSAGE));
        // A `rate_limit` that names no reset is the API being busy, not a plan's limit.
        let names_reset = text.as_deref().is_some_and(|text| text.contains("reset"));
        if quota.status.tag() == "rejected" || (record.error.tag() == "rate_limit" && names_reset) {
            let resets_at = quota.resets_at.epoch_seconds();
            let limit = Limit {
                name: quota.rate_limit_type.excerpt(excerpt::NAME),
                window_minutes: window_minutes(quota.rate_limit_type.tag()),
                used: None,
                resets_at,
                reached: true,
                text: text.filter(|_| resets_at.is_none()),
            };
            if self.state.limit.replace(limit.clone()).as_ref() != Some(&limit) {
                self.sink.push(Body::Limit(limit));
            }
        }
        let key = self.line_key("turn", record);
        self.state.response = Some(key);
        self.sink.push(Body::TurnEnded { key, interrupted: true });
        Verdict::Measured
    }

    /// A line of `calls.jsonl.record`, where a request's model and its usage are lines apart.
    pub(super) fn side_record(&mut self, record: &Record) -> Verdict {
        let attachment = record.attachment.as_deref();
        let sent = attachment.and_then(|attachment| attachment.sent.as_ref());
        let inherited = || self.state.side_models.get(&record.parent_uuid.string()?).cloned();
        let model = sent.map_or_else(inherited, |sent| sent.model.excerpt(excerpt::NAME));
        if let Some((uuid, model)) = record.uuid.string().zip(model.clone()) {
            self.state.side_models.insert(uuid, model);
        }
        match attachment.and_then(|attachment| attachment.came.as_ref()) {
            Some(came) => self.side_request(record, came, model),
            None if sent.is_some() => Verdict::Measured,
            None => Verdict::excluded(&["model_call", record.kind.tag()]),
        }
    }

    fn side_request(
        &mut self,
        record: &Record,
        came: &ModelCall,
        model: Option<String>,
    ) -> Verdict {
        let Some(counters) = &*came.usage else { return Verdict::Unmeasured("no_usage") };
        let key = match came.request_id.id() {
            Some(id) => key("request", id),
            None => self.line_key("request", record),
        };
        let Some(request) = usage::request(key, model, counters) else {
            return Verdict::INVALID_USAGE;
        };
        let (id, complete) =
            (came.request_id.excerpt(excerpt::NAME), came.stop_reason.is_present());
        self.sink.push(Body::Request(Request { id, complete, aside: true, ..request }));
        Verdict::Measured
    }
}

fn window_minutes(limit_type: &str) -> Option<u32> {
    match limit_type {
        "five_hour" => Some(5 * 60),
        weekly if weekly.starts_with("seven_day") => Some(7 * 24 * 60),
        _ => None,
    }
}
