//! The findings of other stores. They are shown beside this store's own, and change none of them.

use std::collections::BTreeMap;

use ratchet_events::archive::{FindingsImported, SharedFinding};
use ratchet_events::time::Millis;
use ratchet_events::verdict::Shape;
use serde::Serialize;

use crate::{Result, Table, Views};

const IMPORTS: Table<String, (Millis, Vec<SharedFinding>)> = Table::new("findings/imports");

/// What other stores say about one shape.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Elsewhere {
    /// How many assert it. The counts are theirs.
    pub stores: u64,
    pub occurrences: u64,
    pub sessions: u64,
    pub contested_in: u64,
}

/// A merge may bring an older import after a newer one.
pub(super) fn record(views: &Views, at: Millis, import: &FindingsImported) -> Result<()> {
    match views.get(&IMPORTS, &import.from)? {
        Some((known_at, _)) if known_at > at => Ok(()),
        _ => views.put(&IMPORTS, &import.from, &(at, import.findings.clone())),
    }
}

/// The findings in force under each name.
pub fn imports(views: &Views) -> Result<BTreeMap<String, Vec<SharedFinding>>> {
    Ok(views.all(&IMPORTS)?.into_iter().map(|(from, (_, findings))| (from, findings)).collect())
}

pub fn elsewhere(views: &Views) -> Result<BTreeMap<Shape, Elsewhere>> {
    let mut shapes: BTreeMap<Shape, Elsewhere> = BTreeMap::new();
    for SharedFinding { shape, counts, contested } in imports(views)?.into_values().flatten() {
        let sum = shapes.entry(shape).or_default();
        if contested {
            sum.contested_in += 1;
        } else {
            sum.stores += 1;
            sum.occurrences = sum.occurrences.saturating_add(counts.occurrences);
            sum.sessions = sum.sessions.saturating_add(counts.sessions);
        }
    }
    Ok(shapes)
}
