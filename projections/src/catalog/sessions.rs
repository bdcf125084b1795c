//! Which events make up each session, and when each last changed.

use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::note::Note;
use ratchet_events::{Event, Key, Position, Recorded, codec};
use serde::{Deserialize, Serialize};

use super::{links, places};
use crate::session::Scale;
use crate::{Feed, Projection, Result, Table, Views};

const SESSIONS: Table<Key, Known> = Table::new("sessions/known");
const ENTRIES: Table<(Key, Position), Entry> = Table::new("sessions/entries");
const LAST_NORMALIZED: Table<(), Position> = Table::new("sessions/last_normalized");
/// The sessions in the normalization in force for a capture.
const IN_CAPTURE: Table<(Key, u64), Vec<Key>> = Table::new("sessions/in_capture");
/// The latest changes, oldest first. Most questions are about these, and need not read every session.
const RECENT: Table<(), Vec<(Position, Key)>> = Table::new("sessions/recent");
const RECENT_CHANGES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SessionId {
    pub harness: String,
    pub id: String,
}

impl SessionId {
    pub fn key_of(harness: &str, id: &str) -> Key {
        Key::of_parts(&[harness.as_bytes(), id.as_bytes()])
    }
}

#[derive(Serialize, Deserialize)]
struct Known {
    id: SessionId,
    normalized_at: Position,
    /// Where it last got prices or notes.
    amended_at: Position,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Entry {
    /// A normalization of this capture, which supersedes earlier ones.
    Facts {
        generation: Key,
        offset: u64,
        /// How many of the session's links in it no earlier event had.
        new_links: u32,
    },
    Prices,
    /// What hooks noted about it.
    Notes,
}

pub struct Sessions;

impl Projection for Sessions {
    fn name(&self) -> &'static str {
        "sessions"
    }

    fn version(&self) -> u32 {
        3
    }

    /// How long sessions were cut is remembered for as long as this view stands.
    fn tuning(&self) -> Option<Key> {
        Some(codec::digest(&Scale::STANDARD))
    }

    fn feed(&self) -> Feed {
        Feed::Events
    }

    fn apply(&self, events: &[Recorded], views: &Views) -> Result<()> {
        let firsts = links::connect(views, claims(events))?;
        let (mut changes, mut last_normalized) = (Vec::new(), None);
        let mut record = |session, id, position, entry| {
            changes.push((position, session));
            record(views, session, id, position, entry)
        };
        for recorded in events {
            let position = recorded.head.position;
            match &recorded.event {
                Event::Normalized(normalized) => {
                    let (generation, offset) = (normalized.generation, normalized.offset);
                    let entry = |session| {
                        let new_links = firsts.get(&(session, position)).map_or(0, |count| *count);
                        Entry::Facts { generation, offset, new_links }
                    };
                    let mut members = Vec::new();
                    for session in &normalized.sessions {
                        let key = SessionId::key_of(&normalized.harness, &session.session);
                        let id = SessionId {
                            harness: normalized.harness.clone(),
                            id: session.session.clone(),
                        };
                        record(key, Some(id), position, entry(key))?;
                        members.push(key);
                    }
                    let before = views.get(&IN_CAPTURE, &(generation, offset))?.unwrap_or_default();
                    for &dropped in before.iter().filter(|key| !members.contains(key)) {
                        record(dropped, None, position, entry(dropped))?;
                    }
                    if !(members.is_empty() && before.is_empty()) {
                        last_normalized = Some(position);
                    }
                    views.put(&IN_CAPTURE, &(generation, offset), &members)?;
                }
                Event::Priced(priced) => {
                    record(
                        SessionId::key_of(&priced.harness, &priced.session),
                        None,
                        position,
                        Entry::Prices,
                    )?;
                }
                Event::Noted(noted) => {
                    for (harness, id) in noted.notes.iter().filter_map(Note::session) {
                        let key = SessionId::key_of(harness, id);
                        let id = SessionId { harness: harness.to_owned(), id: id.to_owned() };
                        record(key, Some(id), position, Entry::Notes)?;
                    }
                }
                _ => {}
            }
        }
        if let Some(position) = last_normalized {
            views.put(&LAST_NORMALIZED, &(), &position)?;
        }
        if !changes.is_empty() {
            views.update(&RECENT, &(), |recent| {
                recent.extend(changes);
                recent.drain(..recent.len().saturating_sub(RECENT_CHANGES));
            })?;
        }
        Ok(())
    }
}

fn claims(events: &[Recorded]) -> Vec<(Key, links::Claimant)> {
    let mut claims = Vec::new();
    for Recorded { head, event, .. } in events {
        let Event::Normalized(normalized) = event else { continue };
        for session in &normalized.sessions {
            let key = SessionId::key_of(&normalized.harness, &session.session);
            claims.extend(session.keys.iter().map(|&link| (link, (key, head.position))));
        }
    }
    claims
}

fn record(
    views: &Views,
    session: Key,
    id: Option<SessionId>,
    position: Position,
    entry: Entry,
) -> Result<()> {
    let first_seen = || id.map(|id| Known { id, normalized_at: 0, amended_at: 0 });
    let Some(mut known) = views.get(&SESSIONS, &session)?.or_else(first_seen) else {
        return Ok(());
    };
    match entry {
        Entry::Facts { .. } => known.normalized_at = position,
        Entry::Prices | Entry::Notes => known.amended_at = position,
    }
    views.put(&SESSIONS, &session, &known)?;
    views.put(&ENTRIES, &(session, position), &entry)
}

pub fn session_id(views: &Views, session: Key) -> Result<Option<SessionId>> {
    Ok(views.get(&SESSIONS, &session)?.map(|known| known.id))
}

pub fn session_ids(views: &Views) -> Result<BTreeMap<Key, SessionId>> {
    Ok(views.all(&SESSIONS)?.into_iter().map(|(key, known)| (key, known.id)).collect())
}

/// Where any session last got facts.
pub fn last_normalized(views: &Views) -> Result<Position> {
    Ok(views.get(&LAST_NORMALIZED, &())?.unwrap_or_default())
}

/// The sessions with facts that were appended after `after`.
pub fn sessions_normalized(views: &Views, after: Position) -> Result<Vec<Key>> {
    select(views, after, |known| known.normalized_at)
}

/// The sessions whose rows may differ from what they were at `after`.
pub fn sessions_changed(views: &Views, after: Position) -> Result<Vec<Key>> {
    select(views, unmoved_through(views, after)?, |known| known.normalized_at.max(known.amended_at))
}

/// `position`, or 0 if a folder has joined a repository since, which may move any session's work.
pub fn unmoved_through(views: &Views, position: Position) -> Result<Position> {
    Ok(if places::relocated_at(views)? > position { 0 } else { position })
}

fn select(views: &Views, after: Position, changed_at: fn(&Known) -> Position) -> Result<Vec<Key>> {
    let (recent, mut keys) = (views.get(&RECENT, &())?.unwrap_or_default(), Vec::new());
    let mut offer = |key, known: Known| keys.extend((changed_at(&known) > after).then_some(key));
    match recent.partition_point(|(position, _)| *position <= after) {
        0 => views.each(&SESSIONS, offer)?,
        older => {
            for key in BTreeSet::from_iter(recent[older..].iter().map(|(_, key)| *key)) {
                views.get(&SESSIONS, &key)?.into_iter().for_each(|known| offer(key, known));
            }
        }
    }
    Ok(keys)
}

/// The generations that hold any of a session's facts.
pub fn generations_of(views: &Views, session: Key) -> Result<BTreeSet<Key>> {
    let generation = |(_, entry)| match entry {
        Entry::Facts { generation, .. } => Some(generation),
        _ => None,
    };
    Ok(entries(views, session)?.into_iter().filter_map(generation).collect())
}

pub(crate) fn entries(views: &Views, session: Key) -> Result<Vec<(Position, Entry)>> {
    views.under(&ENTRIES, &session)
}
