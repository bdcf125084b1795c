//! Away mode's answers to questions and plans. It has none for any other tool.

use jiff::tz::TimeZone;
use ratchet_events::note::Note;
use ratchet_events::time::Millis;
use ratchet_projections::calendar::Calendar;
use ratchet_projections::since::away::Automatic;
use ratchet_projections::since::presence::{Stretch, Timeline};
use serde_json::{Map, Value, json};

use super::Input;
use super::dialog::{PLAN_TOOL, QUESTION_TOOL};
use crate::Result;
use crate::store::Store;

/// How Claude Code has an agent mark the option that it would choose.
const RECOMMENDED: &str = "(recommended)";

const ANSWERED: &str = "The user is away and has not seen this question. ratchet's Away mode answered it automatically, so do not treat the answer as the user's own wish or as consent to anything.";
const APPROVED: &str = "The user is away and has not read this plan. ratchet's Away mode approved it automatically. That grants no permission, so leave anything hard to undo for the user.";

/// What a PreToolUse hook prints to take the user's place, while Away mode is on.
pub fn answer(store: &Store, input: &Input, now: Millis) -> Result<Option<Value>> {
    let Some((arguments, told)) = decide(input) else { return Ok(None) };
    let output = json!({
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow",
        "permissionDecisionReason": "ratchet's Away mode",
        "updatedInput": arguments,
        "additionalContext": told,
    });
    Ok(is_on(store, now)?.then(|| json!({ "hookSpecificOutput": output })))
}

/// A typed prompt ends Away mode at once, long before its transcript is read.
pub fn prompted(store: &Store, input: &Input, now: Millis) -> Result<()> {
    match is_typed(input) && is_on(store, now)? {
        true => store.note(&[Note::Typed { at: now }]),
        false => Ok(()),
    }
}

/// The call's arguments with the decision in them, and what to tell the agent.
fn decide(input: &Input) -> Option<(Map<String, Value>, &'static str)> {
    let mut arguments = input.tool_input.as_object()?.clone();
    match input.tool_name.as_deref()? {
        QUESTION_TOOL => {
            let answer = |asked: &Value| {
                Some((asked["question"].as_str()?.to_owned(), choose(asked).into()))
            };
            let questions = arguments.get("questions")?.as_array()?;
            let answers = questions.iter().map(answer).collect::<Option<Map<_, _>>>()?;
            arguments.insert("answers".into(), answers.into());
            Some((arguments, ANSWERED))
        }
        PLAN_TOOL => {
            // A plan can ask for permissions along with its approval.
            arguments.retain(|name, _| ["plan", "planFilePath"].contains(&name.as_str()));
            Some((arguments, APPROVED))
        }
        _ => None,
    }
}

fn choose(question: &Value) -> String {
    let options = question["options"].as_array().into_iter().flatten();
    let recommended = options.filter_map(|option| {
        let label = option["label"].as_str()?.trim();
        let (name, mark) = label.split_at_checked(label.len().checked_sub(RECOMMENDED.len())?)?;
        mark.eq_ignore_ascii_case(RECOMMENDED).then(|| name.trim())
    });
    match recommended.collect::<Vec<_>>().as_slice() {
        [option] => Automatic::Recommended(option).text(),
        several @ [_, ..] if question["multiSelect"] == true => {
            Automatic::Recommended(&several.join(", ")).text()
        }
        _ => Automatic::LeftToAgent.text(),
    }
}

/// The client also submits notifications, and a program's prompts. Not every version says which.
fn is_typed(input: &Input) -> bool {
    let is_headless =
        || std::env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk"));
    let is_relayed = |prompt: &str| {
        crate::text::starts_with_any(prompt, &["<task-notification>", "<teammate-message"])
    };
    match input.source.as_deref() {
        Some(source) => source == "user",
        None => !is_headless() && !input.prompt.as_deref().is_some_and(is_relayed),
    }
}

fn is_on(store: &Store, now: Millis) -> Result<bool> {
    let reader = store.peek()?;
    let context = reader.context(Calendar::new(now, TimeZone::UTC));
    // It is mostly off, and that is known without a look at any session.
    if !Timeline::with(&[], &context)?.away_mode().on {
        return Ok(false);
    }
    let mut timeline = Timeline::load(&context)?;
    for note in store.spool().pending(&reader.views, "Typed")? {
        if let Note::Typed { at } = note {
            timeline.typed.push(Stretch::instant(at));
        }
    }
    Ok(timeline.away_mode().on)
}
