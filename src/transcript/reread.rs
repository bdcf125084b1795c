//! Runs the readers again over the captures that speak of one session.

use std::collections::{BTreeMap, BTreeSet};

use ratchet_events::{Key, Snapshot};
use ratchet_projections::{Result, Views, catalog};
use serde_json::Value;

use crate::pipeline::Normalizer;
use crate::text::whole::Wholes;

const SHORT_GAP_BYTES: u64 = 256 << 10;

/// Offsets by generation.
pub type Captures = BTreeMap<Key, BTreeSet<u64>>;

pub fn gather(
    log: &Snapshot,
    views: &Views,
    captures: &Captures,
    wholes: &mut Wholes,
) -> Result<()> {
    for (&key, offsets) in captures {
        let Some(known) = catalog::generation(views, key)? else { continue };
        let pieces = catalog::pieces(views, key)?;
        let wanted = (0..pieces.len()).filter(|&index| offsets.contains(&pieces[index].offset));
        let mut runs: Vec<(usize, usize)> = Vec::new();
        for index in wanted {
            match runs.last_mut() {
                // Reading on through a short gap is quicker than starting anew after it.
                Some((_, last))
                    if pieces[index].offset - pieces[*last].end() <= SHORT_GAP_BYTES =>
                {
                    *last = index
                }
                _ => runs.push((index, index)),
            }
        }
        for (first, last) in runs {
            let resumed = Normalizer::after(log, views, key, &known.source, &pieces[..first])?;
            let (mut reader, first) =
                resumed.map_or_else(|| (Normalizer::new(key, &known.source), 0), |it| (it, first));
            let bytes = catalog::bytes_from(log, &pieces, pieces[first].offset);
            for (piece, bytes) in pieces[first..=last].iter().zip(bytes) {
                let bytes = bytes?;
                wholes.gather(key, || reader.advance(piece.offset, &bytes));
            }
        }
    }
    Ok(())
}

/// A tool's arguments with their escapes undone, which could hide a secret from the mask.
pub fn readable(arguments: &str) -> String {
    let line = |(name, value): (&String, &Value)| match value {
        Value::String(text) => format!("{name}: {text}"),
        other => format!("{name}: {}", unescaped(&other.to_string())),
    };
    match serde_json::from_str(arguments) {
        Ok(Value::Object(fields)) => fields.iter().map(line).collect::<Vec<_>>().join("\n"),
        // A patch, which is plain text already.
        _ if arguments.starts_with("***") => arguments.to_owned(),
        _ => unescaped(arguments),
    }
}

fn unescaped(json: &str) -> String {
    crate::harness::escaped::Escaped::new(json).decode().into_owned()
}
