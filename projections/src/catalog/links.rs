//! Finds the sessions that hold copies of each other's facts, as forks and resumes do.
//!
//! Each natural key remembers the first session that claimed it. A row per key would be most of a
//! first run's writes, so keys are kept in sorted shards.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use ratchet_events::{Key, Position};
use serde_bytes::ByteBuf;

use crate::{Result, Table, Views};

const OWNERS: Table<u8, ByteBuf> = Table::new("sessions/owners");
/// Each with the position that joined the two.
const NEIGHBOURS: Table<Key, BTreeMap<Key, Position>> = Table::new("sessions/neighbours");

/// A key, then its first session.
type Owner = [[u8; 8]; 2];

/// A session at one position of the log.
pub(super) type Claimant = (Key, Position);

/// Takes keys in the order of the log, and says how many of them each claimant was the first to have.
pub(super) fn connect(
    views: &Views,
    mut claims: Vec<(Key, Claimant)>,
) -> Result<HashMap<Claimant, u32>> {
    claims.sort_unstable_by_key(|&(key, (session, position))| (key, position, session));
    let (mut pairs, mut firsts) = (BTreeMap::new(), HashMap::default());
    for claims in claims.chunk_by(|a, b| shard_of(a.0) == shard_of(b.0)) {
        let shard = shard_of(claims[0].0);
        let stored = views.get(&OWNERS, &shard)?.unwrap_or_default();
        let mut rest: &[Owner] = stored.as_chunks().0.as_chunks().0;
        let mut merged = Vec::with_capacity(rest.len() + claims.len());
        for claimants in claims.chunk_by(|a, b| a.0 == b.0) {
            let (key, first) = claimants[0];
            let (smaller, others) =
                rest.split_at(rest.partition_point(|[known, _]| known < key.as_bytes()));
            merged.extend_from_slice(smaller);
            rest = others;
            let owner = match rest.first() {
                Some([known, owner]) if known == key.as_bytes() => Key::from_bytes(*owner),
                _ => {
                    merged.push([*key.as_bytes(), *first.0.as_bytes()]);
                    *firsts.entry(first).or_default() += 1;
                    first.0
                }
            };
            for &(_, (session, position)) in claimants.iter().filter(|(_, it)| it.0 != owner) {
                let since = pairs.entry((owner, session)).or_insert(position);
                *since = position.min(*since);
            }
        }
        merged.extend_from_slice(rest);
        let merged = merged.into_flattened().into_flattened();
        if merged.len() > stored.len() {
            views.put(&OWNERS, &shard, &ByteBuf::from(merged))?;
        }
    }
    for ((owner, session), position) in pairs {
        for (from, to) in [(owner, session), (session, owner)] {
            views.update(&NEIGHBOURS, &from, |neighbours| {
                let since = neighbours.entry(to).or_insert(position);
                *since = position.min(*since);
            })?;
        }
    }
    Ok(firsts)
}

/// Each of these sessions together with all that it shared facts with by `through`, directly or not.
pub(crate) fn families(
    views: &Views,
    sessions: &[Key],
    through: Position,
) -> Result<Vec<BTreeSet<Key>>> {
    let (mut seen, mut families) = (foldhash::HashSet::default(), Vec::new());
    for &session in sessions {
        let (mut family, mut waiting) = (BTreeSet::new(), vec![session]);
        while let Some(member) = waiting.pop() {
            if seen.insert(member) {
                family.insert(member);
                let neighbours = views.get(&NEIGHBOURS, &member)?.unwrap_or_default().into_iter();
                waiting.extend(neighbours.filter(|(_, since)| *since <= through).map(|it| it.0));
            }
        }
        if !family.is_empty() {
            families.push(family);
        }
    }
    Ok(families)
}

/// The sessions that first claimed any of these keys.
pub fn holders(views: &Views, keys: BTreeSet<Key>) -> Result<Vec<Key>> {
    let mut holders = BTreeSet::new();
    for keys in Vec::from_iter(keys).chunk_by(|a, b| shard_of(*a) == shard_of(*b)) {
        let stored = views.get(&OWNERS, &shard_of(keys[0]))?.unwrap_or_default();
        let owners: &[Owner] = stored.as_chunks().0.as_chunks().0;
        let find = |key: &Key| owners.binary_search_by_key(key.as_bytes(), |owner| owner[0]).ok();
        holders.extend(keys.iter().filter_map(find).map(|at| Key::from_bytes(owners[at][1])));
    }
    Ok(holders.into_iter().collect())
}

fn shard_of(key: Key) -> u8 {
    key.as_bytes()[0]
}
