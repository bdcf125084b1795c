//! Prompts, replies, skills and the edges of turns.

use ratchet_events::fact::{Body, Limit, Prompt};

use super::Reader;
use super::record::Payload;
use crate::harness::Verdict;
use crate::harness::escaped::Escaped;
use crate::text::{element, excerpt, starts_with_any};

/// Enough of an injected message to hold the elements that are read from it.
const INJECTED_HEAD: usize = 1024;

impl Reader<'_> {
    /// A user message repeats a prompt event or is injected; only bare rollouts lack the event.
    pub(super) fn message(&mut self, message: &Payload, is_bare: bool) -> Verdict {
        let text = first_text(message);
        match message.role.tag() {
            "assistant" => self.reply(text),
            "user" if text.raw().starts_with("<skill>") => {
                self.skill(element(&text.head(INJECTED_HEAD), "name").unwrap_or_default());
            }
            "user" if text.raw().starts_with("<subagent_notification>") => self.agent_notice(text),
            "user" if is_bare && text.raw().starts_with("<environment_context>") => {
                self.state.thread.move_to(element(&text.head(INJECTED_HEAD), "cwd"));
                self.state.thread.enter(self.at, self.sink);
            }
            "user" if is_bare && !starts_with_any(text.raw(), &["<user_", "# AGENTS.md"]) => {
                self.prompt(text);
            }
            role => return Verdict::excluded(&["response_item", "message", role]),
        }
        Verdict::Measured
    }

    pub(super) fn prompt(&mut self, text: Escaped) {
        // The IDE extension puts the open files first.
        let request = text.raw().starts_with("# Context from my IDE");
        let request = request.then(|| text.raw().split_once("## My request for Codex:")).flatten();
        let text =
            request.map_or(text, |(_, request)| Escaped::new(request)).excerpt(excerpt::PROSE);
        let key = self.key_by_time("prompt", &text);
        self.state.steps.interrupt();
        self.state.prompt = Some(key);
        if !self.state.is_titled && !self.state.thread.is_subagent() && !text.is_empty() {
            self.state.is_titled = true;
            self.sink.push(Body::Title { rank: 0, text: excerpt::of(&text, excerpt::NAME) });
        }
        self.sink.push(Body::Prompt(Prompt { key, typed: !self.state.thread.is_headless, text }));
    }

    fn reply(&mut self, text: Escaped) {
        self.state.steps.speak();
        let text = text.excerpt(excerpt::PROSE);
        if !text.is_empty() {
            self.sink.push(Body::Reply { key: self.key_by_time("reply", &text), text });
        }
    }

    /// Naming a skill and reading its file in the same turn are one use.
    pub(super) fn skill(&mut self, name: &str) {
        if !name.is_empty() {
            let turn = self.state.prompt.as_ref().map_or(&[][..], |prompt| prompt.as_bytes());
            let key = self.key("skill", [turn, name.as_bytes()].concat());
            self.sink.push(Body::Skill { key, name: excerpt::of(name, excerpt::NAME) });
        }
    }

    pub(super) fn thread_name(&mut self, event: &Payload) {
        if let Some(text) = event.thread_name.excerpt(excerpt::NAME)
            && !self.state.thread.is_subagent()
        {
            self.sink.push(Body::Title { rank: 1, text });
        }
    }

    pub(super) fn turn_end(&mut self, event: &Payload) {
        if let Some(error) = &*event.error
            && error.codex_error_info.tag() == "usage_limit_exceeded"
        {
            self.sink.push(Body::Limit(Limit {
                name: None,
                window_minutes: None,
                used: None,
                resets_at: None,
                reached: true,
                text: error.message.excerpt(excerpt::MESSAGE),
            }));
        }
        let interrupted = event.kind.tag() == "turn_aborted" || event.error.is_some();
        self.state.steps.interrupt();
        self.sink.push(Body::TurnEnded { key: self.key_by_time("turn", ""), interrupted });
    }

    pub(super) fn compaction(&mut self) {
        self.state.steps.interrupt();
        self.sink.push(Body::Compaction { key: self.key_by_time("compaction", "") });
    }
}

pub fn first_text<'a>(message: &Payload<'a>) -> Escaped<'a> {
    message
        .content
        .iter()
        .map(|part| part.text.escaped())
        .find(|text| !text.is_blank())
        .unwrap_or_default()
}
