//! One row for each session.

use std::collections::BTreeSet;

use ratchet_events::Key;
use ratchet_events::fact::Body;
use serde::{Deserialize, Serialize};

use super::UsageSum;
use super::cache::Warmth;
use crate::measure::Span;
use crate::session::{Moment, Session};
use crate::text::Excerpt;
use crate::{Join, Result, Rows, SessionTable, Views};

/// Grouped by [`OVERVIEW`] alone.
const OVERVIEWS: SessionTable<Overview> = SessionTable::new("usage/overviews");
const OVERVIEW: &str = "*";
const TITLE_CHARS: usize = 120;

/// A session at a glance.
#[derive(Clone, Serialize, Deserialize)]
pub struct Overview {
    pub harness: String,
    pub id: String,
    pub project: Option<String>,
    pub title: Option<Excerpt>,
    /// The moment of the prompt that stands in for a title.
    untitled_since: Option<Moment>,
    /// The times of its first and last activity.
    pub span: Span,
    pub prompts: u64,
    pub tool_calls: u64,
    /// A digest of each one's id.
    pub subagents: BTreeSet<Key>,
    pub compactions: u64,
    pub usage: UsageSum,
    /// Of the main agent's conversation.
    pub cache: Option<Warmth>,
}

impl Join for Overview {
    fn join(&mut self, other: Self) {
        self.span += other.span;
        self.prompts += other.prompts;
        self.tool_calls += other.tool_calls;
        self.subagents.extend(other.subagents);
        self.compactions += other.compactions;
        self.usage += &other.usage;
        self.cache = self.cache.into_iter().chain(other.cache).reduce(Warmth::and);
        if other.title.is_some()
            && (self.title.is_none() || other.untitled_since < self.untitled_since)
        {
            (self.title, self.untitled_since) = (other.title, other.untitled_since);
        }
    }
}

pub(super) fn derive(session: &Session, rows: &mut Rows) {
    if session.requests().next().is_some() || session.span().ends().is_some() {
        rows.put(&OVERVIEWS, OVERVIEW, overview(session));
    }
}

fn overview(session: &Session) -> Overview {
    let first_prompt = (session.typed_prompts().map(|(moment, it)| (moment, it.text.as_str())))
        .find(|(_, text)| !text.starts_with('/'));
    let (untitled_since, stand_in) = first_prompt.filter(|_| session.title.is_none()).unzip();
    Overview {
        harness: session.harness.to_owned(),
        id: session.id.to_owned(),
        project: session.project.as_deref().map(str::to_owned),
        title: session.title.or(stand_in).map(|title| Excerpt::new(title, TITLE_CHARS)),
        untitled_since,
        span: session.span(),
        prompts: session.typed_prompts().count() as u64,
        tool_calls: session.actions().count() as u64,
        subagents: session.subagents().map(Key::of).collect(),
        compactions: session
            .marks()
            .filter(|mark| matches!(mark.fact.body, Body::Compaction { .. }))
            .count() as u64,
        usage: session.requests().collect(),
        cache: (session.requests())
            .filter(|request| request.bill.is_main())
            .map(|request| (request.bill.moment.at, &request.usage().tokens))
            .fold(None, Warmth::after),
    }
}

/// `visit` must not use the views.
pub fn each_overview(views: &Views, visit: impl FnMut(Key, Overview)) -> Result<()> {
    OVERVIEWS.each(views, OVERVIEW, visit)
}

pub fn overview_of(views: &Views, session: Key) -> Result<Option<Overview>> {
    OVERVIEWS.get(views, OVERVIEW, session)
}
