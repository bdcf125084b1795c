//! What the file system said about each folder, and when.

use ratchet_events::capture::Place;
use ratchet_events::{Event, Position, Recorded};

use crate::{Feed, Projection, Result, Table, Views};

const FOLDERS: Table<String, Vec<(Position, Place)>> = Table::new("places/folders");
/// When a folder that was known last joined a repository.
const RELOCATED_AT: Table<(), Position> = Table::new("places/relocated_at");

pub struct Places;

impl Projection for Places {
    fn name(&self) -> &'static str {
        "places"
    }

    fn version(&self) -> u32 {
        1
    }

    fn feed(&self) -> Feed {
        Feed::Events
    }

    fn apply(&self, events: &[Recorded], views: &Views) -> Result<()> {
        for Recorded { head, event, .. } in events {
            let Event::Located(located) = event else { continue };
            for (folder, place) in &located.folders {
                let mut history = place_history(views, folder)?;
                if !history.is_empty() {
                    views.put(&RELOCATED_AT, &(), &head.position)?;
                }
                history.push((head.position, place.clone()));
                views.put(&FOLDERS, folder, &history)?;
            }
        }
        Ok(())
    }
}

/// Oldest first.
pub fn place_history(views: &Views, folder: &str) -> Result<Vec<(Position, Place)>> {
    Ok(views.get(&FOLDERS, &folder.to_owned())?.unwrap_or_default())
}

pub(super) fn relocated_at(views: &Views) -> Result<Position> {
    Ok(views.get(&RELOCATED_AT, &())?.unwrap_or_default())
}
