//! A sweep: the detectors catch up with the log, and an event records how and with what result.

use ratchet_events::Snapshot;
use ratchet_events::verdict::{Detectors, Swept};
use serde::Deserialize;

use super::{Kind, hotspot, ledger, lookup, scene};
use crate::journal::{self, Sweep};
use crate::{Result, Views, catalog, findings, runner};

/// The `[bypass]` table of the user's settings.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The tools that serve a database of their own.
    pub tools: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { tools: ["arc", "kyber", "ratchet"].map(String::from).into() }
    }
}

/// Sweeps, unless the last sweep still holds. The caller must append the event and fold it before
/// it commits the views, which are by then what a replay of the log with that event gives.
pub fn sweep(log: &Snapshot, views: &Views, settings: &Settings) -> Result<Option<Swept>> {
    runner::fold_events(log, views)?;
    let mut registered_tools: Vec<_> =
        settings.tools.iter().map(|tool| tool.trim().to_lowercase()).collect();
    registered_tools.sort_unstable();
    registered_tools.dedup();
    let last = journal::last_sweep(views)?.filter(|last| !is_outdated(last));
    if let Some(last) = &last
        && last.registered_tools == registered_tools
        && catalog::sessions_changed(views, last.through)?.is_empty()
    {
        return Ok(None);
    }
    let through = log.head().position;
    runner::derive_sessions(log, views, through)?;
    let digest = lookup::digest_with(views, registered_tools.clone(), |_| true)?;
    let (dropped_shapes, dropped_signatures) = digest.dropped_counts();
    let changed = findings::changes(views, lookup::spread(views, registered_tools.clone())?)?;
    Ok(Some(Swept {
        through,
        detectors: if last.is_some() { Detectors::default() } else { detectors() },
        registered_tools,
        dropped_shapes,
        dropped_signatures,
        changed,
    }))
}

/// Whether the sweep was made by other detectors than this build's.
pub fn is_outdated(sweep: &Sweep) -> bool {
    sweep.detectors != detectors()
}

pub(super) fn detectors() -> Detectors {
    let versions = Kind::ALL.iter().map(|kind| (kind.name().to_owned(), kind.version()));
    Detectors { versions: versions.collect(), thresholds: thresholds() }
}

fn thresholds() -> Vec<(String, u64)> {
    let shared = [
        ("floor", hotspot::FLOOR),
        ("bytes_per_token", ledger::BYTES_PER_TOKEN),
        ("shrunk_percent", scene::SHRUNK_PERCENT),
    ];
    let own = Kind::ALL.iter().flat_map(|kind| {
        kind.thresholds().iter().map(|(name, value)| (format!("{}.{name}", kind.name()), *value))
    });
    shared.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(own).collect()
}
