//! Random secrets, and those that work once and only for a while.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ratchet_events::time::{MINUTE, Millis};
use ring::rand::{SystemRandom, generate};
use serde::{Deserialize, Serialize};

use crate::environment;

pub const TICKET_MINUTES: i64 = 5;

/// 128 random bits, in hexadecimal.
#[derive(Clone, Serialize, Deserialize)]
pub struct Secret(String);

impl Secret {
    pub fn new() -> Self {
        let random = generate(&SystemRandom::new()).expect("the system has a random source");
        Self(format!("{:032x}", u128::from_le_bytes(random.expose())))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Comparing hashes takes the same time wherever a guess goes wrong.
    pub fn is(&self, offered: &str) -> bool {
        blake3::hash(self.0.as_bytes()) == blake3::hash(offered.as_bytes())
    }
}

/// Each is good for one use within [`TICKET_MINUTES`].
#[derive(Default)]
pub struct Tickets(Mutex<Vec<(Secret, Millis)>>);

impl Tickets {
    pub fn issue(&self) -> Secret {
        let (ticket, now) = (Secret::new(), environment::now());
        self.open_at(now).push((ticket.clone(), now + TICKET_MINUTES * MINUTE));
        ticket
    }

    pub fn is_open(&self, offered: &str) -> bool {
        self.open_at(environment::now()).iter().any(|(ticket, _)| ticket.is(offered))
    }

    pub fn redeem(&self, offered: &str) -> bool {
        self.open_at(environment::now()).extract_if(.., |(ticket, _)| ticket.is(offered)).count()
            > 0
    }

    fn open_at(&self, now: Millis) -> MutexGuard<'_, Vec<(Secret, Millis)>> {
        let mut tickets = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        tickets.retain(|&(_, expires)| now < expires);
        tickets
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_runs_out_after_five_minutes() {
        let (tickets, before) = (Tickets::default(), environment::now());
        tickets.issue();
        assert_eq!(tickets.open_at(before + 5 * MINUTE - 1).len(), 1);
        assert!(tickets.open_at(environment::now() + 5 * MINUTE).is_empty());
    }
}
