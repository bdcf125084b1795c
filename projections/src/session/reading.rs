//! The facts that one event of the log holds.

use ratchet_events::capture::Normalized;
use ratchet_events::codec::DecodeError;
use ratchet_events::fact::Facts;
use ratchet_events::{Event, Key, LogError, Position, Snapshot};

use crate::{Result, notes};

/// [`Normalized::facts`], or [`Normalized::billing_facts`].
pub(super) type Unpack = fn(&Normalized) -> Result<Facts, DecodeError>;

pub(super) struct Reading {
    pub harness: String,
    /// Its generation and offset. `None` for facts that no capture holds.
    pub capture: Option<(Key, u64)>,
    pub facts: Facts,
}

impl Reading {
    pub fn at(log: &Snapshot, position: Position, unpack: Unpack) -> Result<Vec<Self>> {
        Ok(match log.get(position)?.event {
            Event::Normalized(normalized) => {
                let facts = unpack(&normalized)
                    .map_err(|error| LogError::Damaged { position, cause: error.to_string() })?;
                let Normalized { harness, generation, offset, .. } = normalized;
                vec![Self { harness, capture: Some((generation, offset)), facts }]
            }
            Event::Noted(noted) => {
                let claims = noted.notes.iter().filter_map(notes::claims);
                claims.map(|(harness, facts)| Self::uncaptured(harness, facts)).collect()
            }
            _ => Vec::new(),
        })
    }

    pub fn uncaptured(harness: &str, facts: Facts) -> Self {
        Self { harness: harness.to_owned(), capture: None, facts }
    }

    pub fn generation(&self) -> Key {
        self.capture.map_or(Key::from_bytes([0; 8]), |(generation, _)| generation)
    }
}
