//! Questions, plans, pull requests and calls without a result, in a script.

use ratchet_events::time::SECOND;
use serde_json::{Value, json};

use super::{Dialect, Script, claude, codex};

/// What came of a question or a plan. Codex's are only ever left open here.
#[derive(Clone, Copy)]
pub enum Reply<'a> {
    /// The answer to a question; for a plan, any text approves.
    Person(&'a str),
    Hook(&'a str),
    /// With what the user said instead.
    Refused(Option<&'a str>),
    Open,
}

impl Script {
    /// A response whose one call has no result yet.
    pub fn start(&mut self, text: Option<&str>, tool: &'static str, input: Value) -> &mut Self {
        self.open_call = Some((tool, input));
        self.respond(text, &[])
    }

    /// That of the latest response's call, if [`Script::start`] made it.
    pub fn open_call_id(&self) -> String {
        format!("open_{}", self.response_id())
    }

    pub fn ask(&mut self, question: &str, reply: Reply) -> &mut Self {
        let input = json!({ "questions": [{ "id": "first", "question": question }] });
        match self.dialect {
            Dialect::Claude => self
                .start(None, "AskUserQuestion", input)
                .close(reply, |answer| json!({ "answers": { question: answer } })),
            Dialect::Codex => self.start(None, "request_user_input", input),
        }
    }

    pub fn propose(&mut self, plan: &str, reply: Reply) -> &mut Self {
        if self.dialect == Dialect::Codex {
            let item = json!({ "type": "Plan", "text": plan });
            codex::push(self, "event_msg", json!({ "type": "item_completed", "item": item }));
            return self.respond(None, &[]);
        }
        self.start(None, "ExitPlanMode", json!({ "plan": plan }))
            .close(reply, |_| json!({ "plan": plan }))
    }

    /// In Claude Code's dialect.
    pub fn pull_request(&mut self, url: &str) -> &mut Self {
        claude::push(self, json!({ "type": "pr-link", "prUrl": url }));
        self
    }

    fn close(&mut self, reply: Reply, details: impl Fn(&str) -> Value) -> &mut Self {
        const REFUSED: &str = "The user doesn't want to proceed with this tool use.";
        let (text, mut record) = match reply {
            Reply::Open => return self,
            Reply::Person(answer) => (answer, json!({ "toolUseResult": details(answer) })),
            Reply::Hook(answer) => {
                let decision = json!({ "decision": "accept", "source": "hook" });
                (
                    answer,
                    json!({ "toolUseResult": details(answer), "permissionDecision": decision }),
                )
            }
            Reply::Refused(said) => (REFUSED, json!({ "userFeedback": said })),
        };
        let result = json!({
            "type": "tool_result", "tool_use_id": self.open_call_id(),
            "content": text, "is_error": text == REFUSED,
        });
        record["type"] = "user".into();
        record["message"] = json!({ "role": "user", "content": [result] });
        claude::push(self.wait(20 * SECOND), record);
        self
    }
}
