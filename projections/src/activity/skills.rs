//! Each use of a skill.

use ratchet_events::Key;
use ratchet_events::fact::{Body, Effect, Outcome};
use ratchet_events::time::Millis;
use serde::{Deserialize, Serialize};

use super::WHOLE;
use crate::session::{Project, Session};
use crate::text::Excerpt;
use crate::{Result, Rows, SessionTable, Views};

const USES: SessionTable<Vec<SkillUse>> = SessionTable::new("activity/skills");
const NAME_CHARS: usize = 120;

#[derive(Serialize, Deserialize)]
pub struct SkillUse {
    pub name: Excerpt,
    pub project: Option<String>,
    pub at: Option<Millis>,
    /// The call was refused or named a skill that could not be loaded.
    pub failed: bool,
}

pub(super) fn derive(session: &Session, rows: &mut Rows) {
    let mut uses = Vec::new();
    let mut record = |name: &str, project: &Option<Project>, at, failed| {
        let project = project.as_deref().map(str::to_owned);
        uses.push(SkillUse { name: Excerpt::new(name, NAME_CHARS), project, at, failed });
    };
    for action in session.actions() {
        for effect in &action.call.effects {
            if let Effect::Skill { name } = effect {
                let failed = action.outcome().is_some_and(Outcome::came_to_nothing);
                // A skill's own file may lie outside every project.
                let project =
                    if action.project.is_some() { &action.project } else { &session.project };
                record(name, project, action.moment.at, failed);
            }
        }
    }
    for mark in session.marks() {
        if let Body::Skill { name, .. } = &mark.fact.body {
            record(name, &session.project, mark.fact.at, false);
        }
    }
    if !uses.is_empty() {
        rows.put(&USES, WHOLE, uses);
    }
}

pub fn by_session(views: &Views) -> Result<Vec<(Key, Vec<SkillUse>)>> {
    USES.all(views, WHOLE)
}
