//! All of one session's entries in order, a few chapters at a time.

use ratchet_events::{Key, Snapshot};
use ratchet_projections::Views;
use ratchet_projections::session::{Family, Moment, Passage};

use super::{Detail, Entry, entries};
use crate::Result;

/// Entries wait for their turn among later chapters until they take this much. Then they are given
/// in the order of their lines.
const MAX_HELD_BYTES: usize = 16 << 20;

pub fn each_entry(
    store: (&Snapshot, &Views),
    family: &Family,
    session: Key,
    mut visit: impl FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let read = |passage: &Passage| {
        let own = passage.session(session)?;
        let entries = own.map(|own| entries(store, passage, &own, Detail::Everything));
        Ok((entries.transpose()?.unwrap_or_default(), passage.followed_at))
    };
    let mut held: Vec<(Moment, Entry)> = Vec::new();
    family.each_chapter(
        |_| true,
        read,
        |(entries, followed_at)| {
            let was_empty = held.is_empty();
            held.extend(entries);
            if !was_empty {
                held.sort_by(|(a, first), (b, second)| (&first.agent, a).cmp(&(&second.agent, b)));
            }
            let is_late = |moment: &Moment| followed_at.is_some() && moment.at > followed_at;
            let late = held.iter().filter(|(moment, _)| is_late(moment));
            let may_wait = late.map(|(_, entry)| size(entry)).sum::<usize>() <= MAX_HELD_BYTES;
            let mut due = held.extract_if(.., |(moment, _)| !(may_wait && is_late(moment)));
            due.try_for_each(|(_, entry)| visit(entry))
        },
    )
}

fn size(entry: &Entry) -> usize {
    size_of::<Entry>() + entry.text.len() + entry.arguments.as_ref().map_or(0, String::len)
}
