//! Transcripts into events: capture, normalize, price, sweep. Each stage only appends.

mod capture;
mod discover;
mod extra_roots;
mod fresh;
mod locate;
mod normalize;
mod price;
mod stamps;
mod sweep;
mod tail;
mod walk;

use ratchet_events::capture::{Root, Watched};
use ratchet_projections::catalog;
use ratchet_projections::query::Caveat;

pub use self::capture::{Captures, Depth, capture};
pub use self::discover::{Problem, Scan, is_credential, scan};
pub use self::extra_roots::scan_with_extra_roots;
pub(crate) use self::normalize::Normalizer;
pub use self::normalize::{Scope, normalize};
pub use self::price::price;
pub use self::stamps::copy_stamps;
pub use self::sweep::sweep;
pub use self::tail::tail;
use crate::Result;
use crate::harness::{self, Home};
use crate::store::{Reader, Store, Writer};

/// Every folder where a harness may keep transcripts in this home.
pub fn roots(home: &Home) -> Vec<Root> {
    let mut roots: Vec<_> = harness::ALL.iter().flat_map(|harness| harness.roots(home)).collect();
    roots.dedup_by(|a, b| (&a.harness, &a.path) == (&b.harness, &b.path));
    roots
}

/// Has queries keep these roots fresh from now on.
pub fn watch(writer: &mut Writer, roots: &[Root]) -> Result<()> {
    let watched = catalog::watched_roots(&writer.views)?;
    let roots: Vec<_> = roots.iter().filter(|root| !watched.contains(root)).cloned().collect();
    if !roots.is_empty() {
        writer.append(Watched { roots })?;
    }
    Ok(())
}

/// Captures, normalizes and prices what a scan found.
pub fn take_in(writer: &mut Writer, scan: Scan, progress: &dyn Fn(u64)) -> Result<Captures> {
    let captures = capture(writer, scan, Depth::Normalized, progress)?;
    normalize(writer, Scope::Unread)?;
    price(writer)?;
    Ok(captures)
}

enum Refresh {
    /// The views are fresh, but for these caveats.
    Needless(Vec<Caveat>),
    Due(Scan),
}

/// Finds out, without writing, whether a query must [`refresh`] first. Every query pays for this.
fn check(store: &Store, reader: &Reader) -> Result<Refresh> {
    let scan = scan_watched(store, &reader.views)?;
    let fresh = scan.is_unchanged()
        && store.spool().is_empty()
        && catalog::unread(&reader.views)?.is_empty()
        && price::is_current(store, &reader.views)?;
    Ok(if fresh {
        Refresh::Needless(discover::caveats(&scan.problems))
    } else {
        Refresh::Due(scan)
    })
}

/// Takes in what the watched roots gained. An earlier scan will do: capture looks at each file again.
pub fn refresh(writer: &mut Writer, scan: Option<Scan>) -> Result<Vec<Caveat>> {
    let scan = scan.map_or_else(|| scan_watched(writer.store, &writer.views), Ok)?;
    Ok(take_in(writer, scan, &|_| ())?.caveats())
}

/// The watched files and folders that cannot be opened now.
pub fn unreadable(store: &Store, views: &ratchet_projections::Views) -> Result<Vec<Problem>> {
    let mut problems = scan_watched(store, views)?.problems;
    problems.retain(|problem| !problem.is_final());
    problems.sort();
    Ok(problems)
}

fn scan_watched(store: &Store, views: &ratchet_projections::Views) -> Result<Scan> {
    scan_with_extra_roots(store, Vec::from_iter(catalog::watched_roots(views)?), views)
}
