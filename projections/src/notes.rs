//! How far the spool has been taken in, and what its notes add to sessions.

use ratchet_events::fact::{Body, CallResult, Fact, Facts, Limit, Scope};
use ratchet_events::note::Note;
use ratchet_events::{Event, Key, Recorded};

use crate::catalog::SessionId;
use crate::{Feed, Projection, Result, Table, Views};

const LAST_BATCH: Table<(), u64> = Table::new("notes/last_batch");
const LAST_LIMITS: Table<Key, Vec<Limit>> = Table::new("notes/last_limits");

pub struct Notes;

impl Projection for Notes {
    fn name(&self) -> &'static str {
        "notes"
    }

    fn version(&self) -> u32 {
        1
    }

    fn feed(&self) -> Feed {
        Feed::Events
    }

    fn apply(&self, events: &[Recorded], views: &Views) -> Result<()> {
        for recorded in events {
            let Event::Noted(noted) = &recorded.event else { continue };
            views.update(&LAST_BATCH, &(), |last| *last = noted.batch.max(*last))?;
            for note in &noted.notes {
                if let Note::Limits { harness, session, readings } = note
                    && let Some((_, limits)) = readings.last()
                {
                    views.put(&LAST_LIMITS, &SessionId::key_of(harness, session), limits)?;
                }
            }
        }
        Ok(())
    }
}

/// The number of the latest batch in the log; 0 before the first.
pub fn last_batch(views: &Views) -> Result<u64> {
    Ok(views.get(&LAST_BATCH, &())?.unwrap_or_default())
}

/// The limits that were last noted for a session.
pub fn last_limits(views: &Views, session: Key) -> Result<Vec<Limit>> {
    Ok(views.get(&LAST_LIMITS, &session)?.unwrap_or_default())
}

/// A note about a session as claims, which merge with its transcript's like any others. They
/// stand on no line.
pub(crate) fn claims(note: &Note) -> Option<(&str, Facts)> {
    let (harness, session) = note.session()?;
    let fact = |at, body| Fact { scope: 0, line: 0, at, copied: false, body };
    let facts = match note {
        Note::Timed { calls, .. } => (calls.iter())
            .map(|&(call, ms)| CallResult { stated_ms: Some(ms), ..CallResult::new(call) })
            .map(|result| fact(None, Body::Result(result)))
            .collect(),
        Note::Limits { readings, .. } => (readings.iter())
            .flat_map(|(at, limits)| limits.iter().map(move |limit| (*at, limit.clone())))
            .map(|(at, limit)| fact(Some(at), Body::Limit(limit)))
            .collect(),
        _ => return None,
    };
    let scopes = vec![Scope { session: session.to_owned(), ..Scope::default() }];
    Some((harness, Facts { scopes, facts }))
}
