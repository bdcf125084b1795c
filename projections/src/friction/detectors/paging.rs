//! PAGING: one file taken in piece by piece.

use foldhash::HashMap;
use ratchet_events::fact::Region;
use serde::{Deserialize, Serialize};

use super::{Detector, Sighting, how_often, lines, subject};
use crate::friction::ledger::Charge;
use crate::friction::scene::{self, Scene};
use crate::friction::{Hotspot, Unit};
use crate::text::grouped;

/// Reads further apart than this are separate visits to the file.
const MAX_RESPONSES_APART: u64 = 3;
/// Regions this close to each other adjoin.
const MAX_LINES_APART: u64 = 20;
/// How many of a visit's pages a read is compared with.
const REMEMBERED_PAGES: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Paging {
    pub region: Region,
    pub previous_region: Region,
    /// From 2: the first page is no friction.
    pub page: u64,
    pub file_lines: Option<u32>,
}

struct Page {
    region: Region,
    step: usize,
}

impl Detector for Paging {
    const NAME: &str = "PAGING";
    const VERSION: u32 = 1;
    const ABOUT: &str = "A file is read piece by piece";
    const THRESHOLDS: &[(&str, u64)] = &[("max_responses_apart", MAX_RESPONSES_APART), ("max_lines_apart", MAX_LINES_APART)];
    const UNIT: Unit = Unit::Read;

    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>> {
        let mut visits: HashMap<&str, Vec<Page>> = HashMap::default();
        let mut sightings = Vec::new();
        for (step, action) in scene.actions() {
            for (read, region) in scene::reads(action).filter_map(|read| Some((read, read.region?))) {
                let pages = visits.entry(read.path).or_default();
                if pages.last().is_some_and(|last| !same_visit(scene, last.step, step.index)) {
                    pages.clear();
                }
                let recent = || pages.iter().rev().take(REMEMBERED_PAGES);
                if recent().any(|page| holds(page.region, region)) {
                    continue;
                }
                // A jump is paging only if a whole response went on it, straight after a page.
                // Otherwise it mostly follows a search, as reading a large file should.
                let is_all_it_did = step.only_action().is_some_and(scene::does_one_thing);
                let previous = recent().filter(|page| page.step < step.index).find(|page| {
                    adjoin(page.region, region) || (is_all_it_did && page.step + 1 == step.index)
                });
                if let Some(previous) = previous {
                    let page = pages.len() as u64 + 1;
                    let evidence = Self { region, previous_region: previous.region, page, file_lines: read.file_lines };
                    let trip = Charge::RoundTrip { step: step.index };
                    sightings.push(Sighting::at_read(&read, evidence).charging([trip]));
                }
                pages.push(Page { region, step: step.index });
            }
            scene::edits(action).flatten().for_each(|path| _ = visits.remove(path));
        }
        sightings
    }

    fn is_telling(&self) -> bool {
        self.file_lines.is_some()
    }

    fn describe(&self, hotspot: &Hotspot) -> String {
        let size = self.file_lines.map(|lines| format!(" ({} lines)", grouped(lines.into())));
        let (subject, often) = (subject(hotspot), how_often(hotspot));
        format!("{subject}{} needed one more read for another part of it, {often}.", size.unwrap_or_default())
    }

    fn remedy(&self, hotspot: &Hotspot) -> String {
        /// Harnesses give a file of this length in one read.
        const SHORT_FILE_LINES: u32 = 500;
        let subject = subject(hotspot);
        match self.file_lines {
            Some(..=SHORT_FILE_LINES) => format!("It is short, so add to AGENTS.md: \"Read {subject} whole, in one call.\""),
            _ => format!("Split {subject} by topic, or list in AGENTS.md which part of it holds what, so that one read is enough."),
        }
    }

    fn recount(&self) -> String {
        let [now, before] = [self.region, self.previous_region].map(|region| lines(region.first, region.last));
        format!("read {now} after {before}, as page {}", self.page)
    }
}

fn same_visit(scene: &Scene, earlier: usize, later: usize) -> bool {
    (later - earlier) as u64 <= MAX_RESPONSES_APART && !scene.steps[earlier + 1..=later].iter().any(|step| step.after_compaction)
}

fn end(region: Region) -> u64 {
    region.last.unwrap_or(u32::MAX).into()
}

fn holds(outer: Region, inner: Region) -> bool {
    outer.first <= inner.first && end(inner) <= end(outer)
}

fn adjoin(a: Region, b: Region) -> bool {
    u64::from(a.first.max(b.first)) <= end(a).min(end(b)) + MAX_LINES_APART
}
