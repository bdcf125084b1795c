//! What facts that are not in the log yet would add to it, worked out without writing.

use foldhash::HashMap;
use ratchet_events::fact::{Facts, Usage};
use ratchet_events::time::Millis;
use ratchet_events::{Key, Snapshot};

use super::Loader;
use crate::catalog::{self, SessionId};
use crate::{Result, Views};

/// A request that the log lacks, or has only an early claim about.
pub struct Unrecorded {
    pub session: Key,
    pub at: Option<Millis>,
    /// See [`Bill::is_main`](super::Bill::is_main).
    pub main: bool,
    pub usage: Usage,
    /// What the log has for it.
    pub recorded: Option<Usage>,
}

/// Merges `tail` with the sessions that hold copies of its requests, such as the original of a
/// fork or the first lines of a response, so that nothing counts twice. Usually there are none,
/// and the log is not read at all. In the order of events.
pub fn unrecorded(
    log: &Snapshot,
    views: &Views,
    harness: &str,
    tail: Vec<Facts>,
) -> Result<Vec<Unrecorded>> {
    let facts = || tail.iter().flat_map(|facts| &facts.facts);
    let holders = catalog::holders(views, facts().filter_map(|fact| fact.body.link()).collect())?;
    let loader = Loader::new(log, views).billing_only();
    let family = loader.family(&holders)?;
    // The status line reads Claude Code, whose copies keep the time of their original.
    let mut passage = family.since(facts().filter_map(|fact| fact.at).min().unwrap_or_default())?;
    let mut recorded: HashMap<_, _> =
        passage.bills().into_iter().map(|(_, bill)| (bill.key, bill.usage.clone())).collect();
    passage.extend(harness, tail);
    let news = passage.bills().into_iter().filter_map(|(session, bill)| {
        let recorded = recorded.remove(&bill.key);
        (recorded.as_ref() != Some(&*bill.usage)).then(|| Unrecorded {
            session: SessionId::key_of(&session.harness, &session.id),
            at: bill.moment.at,
            main: bill.is_main(),
            usage: bill.usage.clone(),
            recorded,
        })
    });
    Ok(news.collect())
}
