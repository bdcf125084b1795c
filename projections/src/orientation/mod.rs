//! What it takes an agent to find its way in a project, and the brief that spares the next one.
//!
//! `grade`, `brief` and the hook at a session's start all read one [`Profile`], so they agree.

mod diagnosis;
mod file_heat;
mod profile;
mod visit;

use ratchet_events::Key;

pub use self::diagnosis::{Code, Diagnosis, MIN_SESSIONS};
pub use self::file_heat::{FileHeat, file_heat};
pub use self::profile::{Measures, Month, PagedFile, Profile, WorkingFile};
use self::visit::Visit;
use crate::friction::{self, Lessons};
use crate::session::Session;
use crate::{Feed, Projection, Result, Rows, SessionTable, Table, Views, journal};

/// Grouped by the project's root.
const VISITS: SessionTable<Visit> = SessionTable::new("orientation/visits");
const PROFILES: Table<String, Profile> = Table::new("orientation/profiles");

/// Everything that a brief says about one project.
pub struct Heat {
    pub profile: Profile,
    /// `None` until the store has been swept.
    pub lessons: Option<Lessons>,
}

pub struct Orientation;

impl Projection for Orientation {
    fn name(&self) -> &'static str {
        "orientation"
    }

    fn version(&self) -> u32 {
        4
    }

    /// The count of pages is the detector's, so this follows the detectors.
    fn tuning(&self) -> Option<Key> {
        friction::Friction.tuning()
    }

    fn feed(&self) -> Feed {
        Feed::Sessions
    }

    fn derive(&self, session: &Session, rows: &mut Rows) {
        visit::visits(session).for_each(|(project, visit)| rows.put(&VISITS, project, visit));
    }

    fn summarize(&self, project: &str, views: &Views) -> Result<()> {
        let visits: Vec<_> = VISITS.all(views, project)?.into_iter().map(|(_, it)| it).collect();
        let counts = visits.iter().any(|visit| visit.is_editing() || visit.is_censored());
        let profile = counts.then(|| Profile::of(&visits));
        views.set(&PROFILES, &project.to_owned(), profile.as_ref())
    }
}

/// The baked rows of the project at `root`, by point lookups alone. `None` if no session began or
/// edited there.
pub fn heat(views: &Views, root: &str) -> Result<Option<Heat>> {
    let Some(profile) = views.get(&PROFILES, &root.to_owned())? else { return Ok(None) };
    let lessons = match friction::lessons(views, root)? {
        None => journal::last_sweep(views)?.map(|_| Lessons::default()),
        lessons => lessons,
    };
    Ok(Some(Heat { profile, lessons }))
}

/// Every project's profile, with its root.
pub fn profiles(views: &Views) -> Result<Vec<(String, Profile)>> {
    views.all(&PROFILES)
}
