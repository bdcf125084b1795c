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

#[derive(Default)]
struct Visit {
    pages: Vec<Region>,
    last_step: usize,
}

impl Detector for Paging {
    const NAME: &str = "PAGING";
    const VERSION: u32 = 1;
    const ABOUT: &str = "A file is read piece by piece";
    const THRESHOLDS: &[(&str, u64)] = &[("max_responses_apart", MAX_RESPONSES_APART)];
    const UNIT: Unit = Unit::Read;

    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>> {
        let mut visits: HashMap<&str, Visit> = HashMap::default();
        let mut sightings = Vec::new();
        for (step, action) in scene.actions() {
            for (read, region) in scene::reads(action).filter_map(|read| Some((read, read.region?))) {
                let Visit { pages, last_step } = visits.entry(read.path).or_default();
                let since = *last_step + 1..=step.index;
                if (step.index - *last_step) as u64 > MAX_RESPONSES_APART
                    || since.into_iter().any(|index| scene.steps[index].after_compaction)
                {
                    pages.clear();
                }
                *last_step = step.index;
                if pages.iter().rev().take(REMEMBERED_PAGES).any(|page| holds(page, &region)) {
                    continue;
                }
                if let Some(&previous_region) = pages.last() {
                    let page = pages.len() as u64 + 1;
                    let evidence = Self { region, previous_region, page, file_lines: read.file_lines };
                    let trip = Charge::RoundTrip { step: step.index };
                    sightings.push(Sighting::at_read(&read, evidence).charging([trip]));
                }
                pages.push(region);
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

fn holds(outer: &Region, inner: &Region) -> bool {
    let last = |region: &Region| region.last.unwrap_or(u32::MAX);
    outer.first <= inner.first && last(inner) <= last(outer)
}
