//! The touch trail at the edge: whose trail a file is on, and what to say when a turn ends.

use std::path::{Path, PathBuf};

use ratchet_events::capture::Place;
use ratchet_events::note::{Note, Step};
use ratchet_events::time::Millis;
use ratchet_projections::Views;
use ratchet_projections::text::{counted, grouped};
use ratchet_projections::trail::{self, Trail};

use crate::Result;
use crate::places::Locator;
use crate::store::Store;

const NAMED_FILES: usize = 3;

/// The top of a working tree. Outside any repository the working directory stands in.
pub struct Checkout(PathBuf);

impl Checkout {
    pub fn of(cwd: &Path) -> Self {
        let cwd = real(cwd);
        Self::holding(&cwd).unwrap_or(Self(cwd))
    }

    pub fn name(&self) -> String {
        self.0.to_string_lossy().into_owned()
    }

    pub fn note(&self, at: Millis, step: Step) -> Note {
        Note::Trail { checkout: self.name(), steps: vec![(at, step)] }
    }

    /// A touch on the trail of the file's own repository, or of this folder if it lies below.
    pub fn touch(&self, at: Millis, file: &Path) -> Option<Note> {
        let (folder, name) = (real(file.parent()?), file.file_name()?);
        let own = Self::holding(&folder);
        let checkout = own.as_ref().unwrap_or(self);
        let path = folder.strip_prefix(&checkout.0).ok()?.join(name);
        Some(checkout.note(at, Step::Touched { path: path.to_string_lossy().into_owned() }))
    }

    /// What the views hold, and what is still in the spool.
    pub fn trail(&self, store: &Store, views: &Views) -> Result<Trail> {
        let name = self.name();
        let mut trail = trail::of(views, &name)?;
        for note in store.spool().pending(views, &name)? {
            match note {
                Note::Trail { checkout, steps } if checkout == name => trail.follow(&steps),
                _ => {}
            }
        }
        Ok(trail)
    }

    fn holding(folder: &Path) -> Option<Self> {
        match Locator::default().place(&folder.to_string_lossy()) {
            Place::Repository(repository) => Some(Self(repository.checkout.into())),
            Place::Plain | Place::Gone => None,
        }
    }
}

/// With the links resolved in as much of it as exists, so that hooks and shells spell it alike.
fn real(folder: &Path) -> PathBuf {
    let resolved = folder.ancestors().find_map(|existing| {
        let (real, rest) = (existing.canonicalize().ok()?, folder.strip_prefix(existing).ok()?);
        Some(real.components().chain(rest.components()).collect())
    });
    resolved.unwrap_or_else(|| folder.to_owned())
}

/// What to tell the person when a turn ends. A checkpoint is how a project asks for it.
pub fn reminder(trail: &Trail) -> Option<String> {
    trail.checkpoint.filter(|_| !trail.touches.is_empty())?;
    let untested = trail.untested().count();
    let newest: Vec<_> =
        trail.untested().rev().take(NAMED_FILES).map(|touch| touch.path.as_str()).collect();
    let named = newest.join(", ") + if untested > NAMED_FILES { ", …" } else { "" };
    let tests = match untested {
        0 => "a test has passed since".to_owned(),
        _ => format!("{} with no passing test since ({named})", grouped(untested as u64)),
    };
    Some(format!(
        "ratchet: {}{} touched since the last checkpoint; {tests}. `ratchet receipt` lists them, and `ratchet checkpoint` starts afresh.",
        if trail.dropped > 0 { "over " } else { "" },
        counted(trail.touches.len() as u64, "file"),
    ))
}
