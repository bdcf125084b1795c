//! How much of agents' effort each file of a project has drawn.

use std::collections::BTreeMap;

use serde::Serialize;

use super::VISITS;
use crate::{Result, Views};

/// A page costs a read and shows that the file is too long; a failure costs a turn or more.
const PAGE_WEIGHT: u64 = 2;
const FAILURE_WEIGHT: u64 = 5;

/// Over the sessions that edited the project.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct FileHeat {
    pub reads: u64,
    /// Reads that went on to another part of the file.
    pub extra_pages: u64,
    /// Edits that failed, or that had to be made again after a command failed.
    pub failures: u64,
}

impl FileHeat {
    pub fn total(self) -> u64 {
        self.reads + PAGE_WEIGHT * self.extra_pages + FAILURE_WEIGHT * self.failures
    }
}

/// By path below `root`. Empty if no session edited the project.
pub fn file_heat(views: &Views, root: &str) -> Result<BTreeMap<String, FileHeat>> {
    let mut heat = BTreeMap::<String, FileHeat>::new();
    for (_, visit) in VISITS.all(views, root)?.into_iter().filter(|(_, it)| it.is_editing()) {
        for (path, used) in visit.files {
            let file = heat.entry(path.to_string()).or_default();
            file.reads += used.reads;
            file.extra_pages += used.extra_pages;
        }
        for (path, failures) in visit.failures {
            heat.entry(path.to_string()).or_default().failures += failures;
        }
    }
    Ok(heat)
}
