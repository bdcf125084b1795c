//! The words of a dialog that is about to open, which the transcript gets only after the answer.

use ratchet_events::note::Note;
use ratchet_events::presence::Dialog;
use ratchet_events::time::Millis;
use serde_json::Value;

use super::Input;
use crate::text::excerpt;

pub(super) const QUESTION_TOOL: &str = "AskUserQuestion";
pub(super) const PLAN_TOOL: &str = "ExitPlanMode";

/// The arguments that say what a call is about, the most telling first.
const SUBJECTS: [&str; 6] = ["command", "file_path", "notebook_path", "url", "path", "query"];

pub fn note(input: &Input, harness: &str, at: Millis) -> Option<Note> {
    let arguments = &input.tool_input;
    let text = |value: &Value, limit| Some(excerpt::of(value.as_str()?, limit));
    let dialog = match input.tool_name.as_deref()? {
        QUESTION_TOOL => {
            let questions = arguments["questions"].as_array()?.iter();
            let texts = questions.filter_map(|asked| text(&asked["question"], excerpt::PROSE));
            Dialog::Questions(texts.collect())
        }
        PLAN_TOOL => Dialog::Plan(text(&arguments["plan"], excerpt::PROSE)),
        tool => Dialog::Permission {
            tool: excerpt::of(tool, excerpt::NAME),
            subject: SUBJECTS.iter().find_map(|name| text(&arguments[name], excerpt::COMMAND)),
        },
    };
    Some(Note::Asked { harness: harness.into(), session: input.session_id.clone()?, at, dialog })
}
