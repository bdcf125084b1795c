//! The little that is kept of each session: when it last moved, when a person typed in it, and
//! the pull requests that it linked.

use ratchet_events::Key;
use ratchet_events::fact::Body;
use ratchet_events::time::Millis;
use serde::{Deserialize, Serialize};

use super::presence::{Stretch, joined};
use super::task::branch_of;
use super::{PAUSE, PROSE_CHARS};
use crate::session::Session;
use crate::text::Excerpt;
use crate::{Join, Result, Rows, SessionTable, Views};

const PULSES: SessionTable<Pulse> = SessionTable::new("activity/pulses");
const WHOLE: &str = "*";

#[derive(Serialize, Deserialize)]
pub struct Pulse {
    pub last_activity: Millis,
    pub typed: Vec<Stretch>,
    pub links: Vec<Link>,
}

/// A pull request that a session opened or named.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    pub at: Option<Millis>,
    pub project: Option<String>,
    pub branch: Option<Excerpt>,
    pub url: Excerpt,
}

impl Join for Pulse {
    fn join(&mut self, other: Self) {
        self.last_activity = self.last_activity.max(other.last_activity);
        self.typed.extend(other.typed);
        self.links.extend(other.links);
    }

    fn settle(&mut self) {
        self.typed = joined(std::mem::take(&mut self.typed), PAUSE);
        self.links.sort_unstable();
    }
}

pub(crate) fn derive(session: &Session, rows: &mut Rows) {
    let Some(last_activity) = session.span().last() else { return };
    let typed = session.typed_prompts().filter_map(|(moment, _)| moment.at).map(Stretch::instant);
    let pulse = Pulse { last_activity, typed: typed.collect(), links: links(session) };
    rows.put(&PULSES, WHOLE, pulse);
}

/// A page will link to these, so any other scheme is left out.
fn links(session: &Session) -> Vec<Link> {
    let links = session.marks().filter_map(|mark| match &mark.fact.body {
        Body::PullRequest { url } if url.starts_with("https://") => Some(Link {
            at: mark.fact.at,
            project: session.project.as_deref().map(str::to_owned),
            branch: branch_of(mark.scope),
            url: Excerpt::new(url, PROSE_CHARS),
        }),
        _ => None,
    });
    links.collect()
}

pub fn by_session(views: &Views) -> Result<Vec<(Key, Pulse)>> {
    PULSES.all(views, WHOLE)
}
