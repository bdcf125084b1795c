//! `user` lines, most of which are not the user's.

use std::borrow::Cow;

use ratchet_events::fact::{Body, Outcome, Prompt};

use super::record::{Origin, Record};
use super::{Reader, Title};
use crate::harness::Verdict;
use crate::harness::json::{self, Object};
use crate::text::{element, excerpt, starts_with_any};

pub const NOTIFICATION: &str = "<task-notification>";
const SKILL_BODY: &str = "Base directory for this skill:";

/// How text begins that the client put there.
const INJECTED: &[&str] = &["<local-command-", "<bash-stdout>", "<bash-stderr>"];
/// How a prompt begins that no person typed.
const RELAYED: &[&str] = &["<teammate-message", "Implement the following plan:"];
/// What editors and wrappers put before the typed text.
const PREAMBLES: &[&str] = &[
    "ide_opened_file",
    "ide_selection",
    "system_instruction",
    "system-instruction",
    "system-reminder",
];

impl Reader<'_> {
    pub(super) fn user(&mut self, record: &Record) -> Verdict {
        let Some(message) = &*record.message else { return Verdict::Unmeasured("no_message") };
        let results = || message.content.iter().filter(|block| block.kind.tag() == "tool_result");
        if results().next().is_some() {
            let details = record.tool_use_result.as_deref().filter(|_| results().count() == 1);
            results().for_each(|block| self.result(record, block, details));
            return Verdict::Measured;
        }
        if record.is_compact_summary.is_true() {
            return Verdict::excluded(&["user", "compact_summary"]);
        }
        let blocks = message.content.iter().filter_map(|block| block.text.text());
        let mut texts = message.content.as_text().map(Cow::Borrowed).into_iter().chain(blocks);
        match texts.find(|text| !without_preambles(text).is_empty()) {
            Some(text) if record.is_meta.is_true() => self.meta(record, &text),
            Some(text) => self.words(record, &record.origin, without_preambles(&text)),
            None if message.content.iter().any(|block| block.kind.tag() == "image") => {
                self.words(record, &record.origin, "[image]")
            }
            None => Verdict::excluded(&["user", "injected"]),
        }
    }

    /// What was typed or reported while the agent worked may have no `user` line.
    pub(super) fn attachment(&mut self, record: &Record) -> Verdict {
        let Some(attachment) = record.attachment.as_deref() else {
            return Verdict::excluded(&["attachment"]);
        };
        let text = || Some(attachment.prompt.texts().first()?.decode());
        match attachment.kind.tag() {
            "model_call" => self.side_record(record),
            "queued_command"
                if let Some(text) = text()
                    && (attachment.command_mode.tag() == "prompt"
                        || text.starts_with(NOTIFICATION)) =>
            {
                self.words(record, &attachment.origin, without_preambles(&text))
            }
            kind => Verdict::excluded(&["attachment", kind]),
        }
    }

    /// The end of background work, which is written when it happens and again when it is read.
    pub(super) fn notification(&mut self, text: &str) {
        let (Some(task), Some(status)) = (element(text, "task-id"), element(text, "status")) else {
            return;
        };
        let summary = element(text, "summary").unwrap_or_default();
        let code = summary.rsplit_once("exit code ").map(|(_, code)| code);
        let outcome = match status {
            "completed" if code.is_none_or(|code| code.starts_with('0')) => {
                Some(Outcome::Succeeded)
            }
            "completed" | "failed" => Some(Outcome::Failed),
            "killed" | "stopped" => Some(Outcome::Interrupted),
            _ => None,
        };
        let stated = element(text, "duration_ms").and_then(|millis| millis.parse().ok());
        let stated_ms = stated.and_then(|millis| json::duration(millis, 1));
        self.sink.push(Body::TaskEnded {
            task: excerpt::of(task, excerpt::NAME),
            outcome,
            stated_ms,
        });
    }

    /// A skill's body that no tool call asked for follows a typed `/name`.
    fn meta(&mut self, record: &Record, text: &str) -> Verdict {
        if text.starts_with(SKILL_BODY)
            && !record.source_tool_use_id.is_present()
            && let Some(name) = self.state.typed_command.take()
        {
            self.sink.push(Body::Skill { key: self.line_key("skill", record), name });
            return Verdict::Measured;
        }
        Verdict::excluded(&["user", "meta"])
    }

    fn words(&mut self, record: &Record, origin: &Object<Origin>, text: &str) -> Verdict {
        if text.starts_with(NOTIFICATION) {
            self.notification(text);
        } else if text.starts_with("[Request interrupted") {
            self.sink
                .push(Body::TurnEnded { key: self.line_key("turn", record), interrupted: true });
        } else if text.is_empty() || starts_with_any(text, INJECTED) {
            return Verdict::excluded(&["user", "injected"]);
        } else {
            self.prompt(record, origin, text);
        }
        Verdict::Measured
    }

    fn prompt(&mut self, record: &Record, origin: &Object<Origin>, text: &str) {
        let is_main = !self.state.context.is_subagent();
        let typed = match (
            origin.as_ref().and_then(|origin| origin.kind.id()),
            record.prompt_source.id(),
        ) {
            (Some(kind), _) => kind == "human",
            (None, Some(source)) => matches!(source, "typed" | "queued"),
            (None, None) => !starts_with_any(text, RELAYED),
        };
        let command =
            text.starts_with("<command-").then(|| element(text, "command-name")).flatten();
        self.state.typed_command =
            command.map(|name| excerpt::of(name.trim_start_matches('/'), excerpt::NAME));
        let text = match (command, text.strip_prefix("<bash-input>")) {
            (Some(name), _) => {
                &format!("{name} {}", element(text, "command-args").unwrap_or_default())
            }
            (_, Some(line)) => &format!("!{}", line.trim_end_matches("</bash-input>")),
            _ => text,
        };
        if is_main
            && command.is_none()
            && self.state.titles.get(&(Title::FirstPrompt as u8)).is_none()
        {
            self.title(Title::FirstPrompt, Some(excerpt::of(text, excerpt::NAME)));
        }
        let (key, text) = (self.line_key("prompt", record), excerpt::of(text, excerpt::PROSE));
        self.sink.push(Body::Prompt(Prompt { key, typed: typed && is_main, text }));
    }
}

fn without_preambles(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let opened = text.strip_prefix('<').and_then(|rest| rest.split_once('>'));
        let Some((name, rest)) = opened.filter(|(name, _)| PREAMBLES.contains(name)) else {
            return text;
        };
        text = rest.split_once(&format!("</{name}>")).map_or("", |(_, after)| after);
    }
}
