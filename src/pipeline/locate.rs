//! Records where the folders that facts name lie, so that a replay never asks the disk.

use foldhash::HashSet;
use ratchet_events::Log;
use ratchet_events::capture::{Located, Place};
use ratchet_projections::{Views, catalog};

use super::normalize::Read;
use crate::places::Locator;
use crate::{Result, environment};

/// Asks about each folder once a stage.
#[derive(Default)]
pub(super) struct Locating {
    locator: Locator,
    asked: HashSet<String>,
}

impl Locating {
    /// Appends the places before the facts that need them, so that no crash can part the two.
    pub fn append(&mut self, log: &mut Log, views: &Views, read: Read) -> Result<()> {
        let mut folders = Vec::new();
        for folder in read.folders {
            if self.asked.insert(folder.clone()) {
                folders.extend(self.news(views, &folder)?.map(|place| (folder, place)));
            }
        }
        if !folders.is_empty() {
            folders.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            log.append(environment::now(), Located { folders })?;
        }
        if let Some(normalized) = read.normalized {
            log.append(environment::now(), normalized)?;
        }
        Ok(())
    }

    /// A repository, once found, stands for good: deleting it must change no answer.
    fn news(&mut self, views: &Views, folder: &str) -> Result<Option<Place>> {
        Ok(match catalog::place_history(views, folder)?.pop() {
            None => Some(self.locator.place(folder)),
            Some((_, Place::Repository(_))) => None,
            Some(_) => Some(self.locator.place(folder))
                .filter(|place| matches!(place, Place::Repository(_))),
        })
    }
}
