//! The latest dialog that a hook saw open in each session.

use ratchet_events::Key;
use ratchet_events::presence::Dialog;
use ratchet_events::time::Millis;

use super::PROSE_CHARS;
use super::questions::plan_title;
use crate::text::Excerpt;
use crate::{Result, Table, Views};

const LATEST: Table<Key, Opened> = Table::new("presence/dialogs");

pub type Opened = (Millis, Dialog<Excerpt>);

pub(super) fn record(views: &Views, session: Key, at: Millis, dialog: &Dialog) -> Result<()> {
    let excerpt = |text: &String| Excerpt::new(text, PROSE_CHARS);
    let kept = match dialog {
        Dialog::Questions(texts) => Dialog::Questions(texts.iter().map(excerpt).collect()),
        Dialog::Plan(plan) => Dialog::Plan(plan.as_deref().and_then(plan_title)),
        Dialog::Permission { tool, subject } => {
            Dialog::Permission { tool: excerpt(tool), subject: subject.as_ref().map(excerpt) }
        }
    };
    views.put(&LATEST, &session, &(at, kept))
}

pub fn latest(views: &Views, session: Key) -> Result<Option<Opened>> {
    views.get(&LATEST, &session)
}
