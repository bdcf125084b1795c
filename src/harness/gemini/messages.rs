//! Messages. Each is written again whenever it changes, and snapshots restate it without its usage.

use ratchet_events::Key;
use ratchet_events::fact::{Body, Prompt, Request, Tokens, Usage};
use ratchet_events::time::Millis;
use serde::Deserialize;

use super::{Reader, Record, project};
use crate::harness::Verdict;
use crate::harness::escaped::Escaped;
use crate::harness::json::Field;
use crate::text::excerpt;

/// A compression writes recent prompts again under new ids, this soon after its summary.
const COPIED_WITHIN: Millis = 10;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Counts<'a> {
    #[serde(borrow)]
    input: Field<'a>,
    output: Field<'a>,
    cached: Field<'a>,
    thoughts: Field<'a>,
    tool: Field<'a>,
}

impl Counts<'_> {
    fn tokens(&self) -> Option<Tokens> {
        let cached = self.cached.tokens()?;
        let tokens = Tokens {
            input: Some(self.input.tokens()?.saturating_sub(cached) + self.tool.tokens()?),
            cache_read: Some(cached),
            cache_write_5m: Some(0),
            cache_write_1h: Some(0),
            output: Some(self.output.tokens()? + self.thoughts.tokens()?),
        };
        // All zeros are a request whose size is not known.
        Some(if tokens.total() == Some(0) { Tokens::default() } else { tokens })
    }
}

impl Reader<'_> {
    pub(super) fn message(&mut self, message: &Record, id: &str) -> Verdict {
        let (at, text) = (message.timestamp.time(), first_text(message.content));
        self.learn_folder(message, text);
        self.sink.enter(&self.state.scope, at);
        match message.author.tag() {
            "gemini" => self.response(message, id, text),
            "user" => self.user(message, id, text, at),
            author @ ("info" | "error") => {
                if !["Request cancelled", "[API Error"]
                    .iter()
                    .any(|end| text.raw().starts_with(end))
                {
                    return Verdict::excluded(&[author]);
                }
                self.sink.push(Body::TurnEnded { key: self.key("turn", id), interrupted: true });
                Verdict::Measured
            }
            author => Verdict::excluded(&[author]),
        }
    }

    fn learn_folder(&mut self, message: &Record, text: Escaped) {
        if self.state.scope.cwd.is_some() {
            return;
        }
        let found = match self.state.sought {
            _ if text.raw().starts_with("<session_context>") => project::announced(&text.decode()),
            Some(sought) => message.tool_calls.iter().find_map(|call| call.mentions(sought)),
            None => None,
        };
        if found.is_some() {
            (self.state.scope.cwd, self.state.sought) = (found, None);
            self.sink.enter(&self.state.scope, message.timestamp.time());
            self.sink.push(Body::Opened);
        }
    }

    fn response(&mut self, message: &Record, id: &str, text: Escaped) -> Verdict {
        if message.tokens.is_none() && !message.model.is_present() && message.tool_calls.is_empty()
        {
            return Verdict::excluded(&["gemini", "restated"]);
        }
        let key = Key::of_parts(&[b"gemini", id.as_bytes()]);
        let verdict = match message.tokens.as_ref().map(Counts::tokens) {
            Some(Some(tokens)) => {
                let usage = Usage::new(message.model.excerpt(excerpt::NAME), tokens);
                let (id, step) = (message.id.excerpt(excerpt::NAME), Some(key));
                self.sink.push(Body::Request(Request { id, step, ..Request::new(key, usage) }));
                Verdict::Measured
            }
            Some(None) => Verdict::INVALID_USAGE,
            None => Verdict::Measured,
        };
        let text = text.excerpt(excerpt::PROSE);
        if !text.is_empty() {
            self.sink.push(Body::Reply { key, text });
            // Should the message gain calls later, the merge takes this back.
            if message.tool_calls.is_empty() {
                self.sink.push(Body::TurnEnded { key, interrupted: false });
            }
        }
        message.tool_calls.iter().for_each(|call| self.call(call, key, message.timestamp.time()));
        verdict
    }

    fn user(&mut self, message: &Record, id: &str, text: Escaped, at: Option<Millis>) -> Verdict {
        let gap = at.zip(self.state.compressed_at).map(|(at, compressed)| at - compressed);
        let shape = match text.raw().trim_start_matches(r"\n") {
            "" => "tool_results",
            raw if raw.starts_with("<state_snapshot>") => {
                self.state.compressed_at = at;
                self.sink.push(Body::Compaction { key: self.key("compaction", id) });
                return Verdict::Measured;
            }
            raw if raw.starts_with("<session_context>") || raw.starts_with("System:") => "injected",
            _ if gap.is_some_and(|gap| (0..=COPIED_WITHIN).contains(&gap)) => "copy",
            _ => {
                let shown = first_text(message.display_content);
                self.prompt(id, if shown.is_blank() { text } else { shown });
                return Verdict::Measured;
            }
        };
        Verdict::excluded(&["user", shape])
    }

    fn prompt(&mut self, id: &str, text: Escaped) {
        let typed = self.state.scope.agent.is_none();
        if typed && !std::mem::replace(&mut self.state.titled, true) {
            self.sink.push(Body::Title { rank: 0, text: text.excerpt(excerpt::NAME) });
        }
        let (key, text) = (self.key("prompt", id), text.excerpt(excerpt::PROSE));
        self.sink.push(Body::Prompt(Prompt { key, typed, text }));
    }
}

fn first_text(content: Field<'_>) -> Escaped<'_> {
    content.texts().into_iter().find(|text| !text.is_blank()).unwrap_or_default()
}
