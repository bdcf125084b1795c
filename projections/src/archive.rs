//! Which machine each session is from, and what must not come back.

use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::archive::Forgotten;
use ratchet_events::{Event, Key, Recorded};

use crate::{Feed, Projection, Result, Table, Views};

const OWN_NAME: Table<(), String> = Table::new("archive/own_name");
const ORIGINS: Table<Key, Origins> = Table::new("archive/origins");
const TOMBSTONE: Table<(), Forgotten> = Table::new("archive/tombstone");

/// The machines that captured a session. `None` is this store's own.
pub type Origins = BTreeSet<Option<String>>;

pub struct Archive;

impl Projection for Archive {
    fn name(&self) -> &'static str {
        "archive"
    }

    fn version(&self) -> u32 {
        1
    }

    fn feed(&self) -> Feed {
        Feed::Events
    }

    fn apply(&self, events: &[Recorded], views: &Views) -> Result<()> {
        events.iter().try_for_each(|recorded| match &recorded.event {
            Event::MachineNamed(named) => views.put(&OWN_NAME, &(), &named.name),
            Event::Forgotten(more) => views.update(&TOMBSTONE, &(), |all| all.absorb(more)),
            Event::Merged(merged) => merged.origins.iter().try_for_each(|(machine, sessions)| {
                sessions.iter().try_for_each(|session| {
                    views.update(&ORIGINS, session, |known| _ = known.insert(machine.clone()))
                })
            }),
            _ => Ok(()),
        })
    }
}

pub struct Machines {
    pub own: Option<String>,
    /// Only of the sessions that a merge has met. Every other one is this machine's.
    pub origins: BTreeMap<Key, Origins>,
}

impl Machines {
    pub fn load(views: &Views) -> Result<Self> {
        Ok(Self { own: own_name(views)?, origins: views.all(&ORIGINS)?.into_iter().collect() })
    }

    /// Of several, the first by name: every store that has merged them then says the same.
    pub fn of(&self, session: Key) -> Option<&str> {
        let own = self.own.as_deref();
        self.origins.get(&session).map_or(own, |origins| {
            origins.iter().filter_map(|machine| machine.as_deref().or(own)).min()
        })
    }
}

pub fn own_name(views: &Views) -> Result<Option<String>> {
    views.get(&OWN_NAME, &())
}

/// All that was ever forgotten; `None` if nothing was.
pub fn tombstone(views: &Views) -> Result<Option<Forgotten>> {
    views.get(&TOMBSTONE, &())
}
