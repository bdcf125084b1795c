//! What sessions did, beyond what it cost: skills, background work, tasks and billing windows.

pub mod background;
pub mod blocks;
pub mod intents;
pub mod limits;
pub mod skills;

use crate::session::Session;
use crate::{Feed, Projection, Result, Rows, Views};

/// The one group of the tables that are only ever read whole.
const WHOLE: &str = "*";

/// Several small views in one projection, so that they share the runner's bookkeeping.
pub struct Activity;

impl Projection for Activity {
    fn name(&self) -> &'static str {
        "activity"
    }

    fn version(&self) -> u32 {
        4
    }

    fn feed(&self) -> Feed {
        Feed::Sessions
    }

    fn derive(&self, session: &Session, rows: &mut Rows) {
        background::derive(session, rows);
        blocks::derive(session, rows);
        intents::derive(session, rows);
        skills::derive(session, rows);
        crate::since::pulse::derive(session, rows);
    }

    fn summarize(&self, group: &str, views: &Views) -> Result<()> {
        group.parse().map_or(Ok(()), |day| blocks::summarize(day, views))
    }
}
