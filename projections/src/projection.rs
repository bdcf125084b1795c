//! The one trait behind every view, and the list of them.

use ratchet_events::{Key, Recorded};

use crate::session::Session;
use crate::{
    Result, Rows, Views, activity, catalog, findings, friction, journal, notes, orientation, trail,
    usage,
};

/// Every projection. Those fed by sessions rely on the catalog, so those fed by events run first.
pub static ALL: &[&dyn Projection] = &[
    &catalog::Sources,
    &catalog::Sessions,
    &catalog::Places,
    &journal::Journal,
    &crate::archive::Archive,
    &activity::intents::NamedIntents,
    &notes::Notes,
    &crate::scores::Scores,
    &trail::Trails,
    &crate::since::presence::Presence,
    &findings::Findings,
    &crate::fixes::Fixes,
    &crate::loops::Loops,
    &usage::UsageView,
    &activity::Activity,
    &orientation::Orientation,
    &friction::Friction,
];

/// A pure fold into tables named `<name>/…`. The runner commits them with the checkpoint.
pub trait Projection: Sync {
    fn name(&self) -> &'static str;

    /// Raise it when the fold or a row type changes; the view then rebuilds itself.
    fn version(&self) -> u32;

    /// A digest of constants that the rows depend on. Any other one rebuilds the view too, but
    /// unlike a higher version it says nothing about which program is newer.
    fn tuning(&self) -> Option<Key> {
        None
    }

    fn feed(&self) -> Feed;

    /// For [`Feed::Events`]: folds the next events, which may come in batches of any size.
    fn apply(&self, _events: &[Recorded], _views: &Views) -> Result<()> {
        Ok(())
    }

    /// For the other feeds: gives all of a session's rows, which replace its earlier ones. A long
    /// session comes a chapter at a time, and [`Join`](crate::Join) makes one row of theirs.
    fn derive(&self, _session: &Session, _rows: &mut Rows) {}

    /// For the other feeds: the rows of `group` changed, so whatever sums them up is redone.
    fn summarize(&self, _group: &str, _views: &Views) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    /// Every event, in order.
    Events,
    /// Each session that changed, merged from all of its facts.
    Sessions,
    /// The same, but as the log stood at the last sweep.
    SweptSessions,
}
