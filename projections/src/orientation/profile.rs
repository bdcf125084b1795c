//! A project's visits, summed up.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use ratchet_events::time::{self, Millis};
use serde::{Deserialize, Serialize};

use super::Diagnosis;
use super::visit::Visit;
use crate::measure::percent;
use crate::text::Excerpt;

/// How many files of each list are kept.
const LISTED_FILES: usize = 15;
/// One more page of a file up to this long was the agent's choice, and says nothing of the file.
const SHORT_FILE_LINES: u32 = 500;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profile {
    pub measures: Measures,
    /// Sessions that began here and never edited, which no median includes.
    pub censored_sessions: u64,
    /// The earliest first.
    pub months: Vec<Month>,
    pub working_set: Vec<WorkingFile>,
    pub working_set_total: u64,
    pub paging_files: Vec<PagedFile>,
    pub paging_files_total: u64,
    /// Of the files that each session read, the share that is listed and was read by another too.
    pub shared_core_pct: Option<f64>,
    /// Of the read-only calls before a first edit, the share that read a file.
    pub pre_edit_reading_pct: Option<f64>,
    pub foreign_reads: u64,
    pub furniture_reads: u64,
}

/// Over editing sessions, and null without any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measures {
    pub editing_sessions: u64,
    pub median_pre_edit_read_only_calls: Option<f64>,
    pub median_pre_edit_searches: Option<f64>,
    /// Over the sessions that searched.
    pub median_re_search_pct: Option<f64>,
    pub median_distinct_files_read: Option<f64>,
    pub median_total_reads: Option<f64>,
    /// Of all the files that each session edited.
    pub rework_pct: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Month {
    /// In UTC, by the first edit.
    pub month: String,
    pub measures: Measures,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkingFile {
    pub path: Excerpt,
    pub sessions: u64,
    pub reads: u64,
    /// Of the sessions that read it, those that changed it too.
    pub edited_in: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PagedFile {
    pub path: Excerpt,
    pub sessions: u64,
    /// Reads that went on to another part of the file.
    pub extra_pages: u64,
    /// As last recorded.
    pub lines: Option<u32>,
}

#[derive(Default)]
struct FileTally {
    sessions: u64,
    reads: u64,
    edited_in: u64,
    paged_in: u64,
    extra_pages: u64,
    latest_lines: Option<(Option<Millis>, u32)>,
}

impl Profile {
    pub(super) fn of(visits: &[Visit]) -> Self {
        let editing: Vec<_> = visits.iter().filter(|visit| visit.is_editing()).collect();
        let sum = |count: fn(&Visit) -> u64| editing.iter().map(|visit| count(visit)).sum();
        let files = tally_files(&editing);
        let working_set = working_set(&files);
        let shared = working_set.iter().map(|file| file.sessions).filter(|&sessions| sessions > 1);
        Self {
            measures: Measures::of(&editing),
            censored_sessions: visits.iter().filter(|visit| visit.is_censored()).count() as u64,
            months: months(&editing),
            shared_core_pct: percent(shared.sum(), sum(|visit| visit.files.len() as u64)),
            working_set,
            working_set_total: files.len() as u64,
            paging_files: paging_files(&files),
            paging_files_total: files.values().filter(|file| file.is_paged()).count() as u64,
            pre_edit_reading_pct: percent(
                sum(|visit| visit.before.reading_calls),
                sum(|visit| visit.before.read_only_calls),
            ),
            foreign_reads: sum(|visit| visit.foreign_reads),
            furniture_reads: sum(|visit| visit.furniture_reads),
        }
    }

    pub fn diagnosis(&self) -> Diagnosis {
        Diagnosis::of(self)
    }
}

impl FileTally {
    fn is_paged(&self) -> bool {
        let is_long = self.latest_lines.is_some_and(|(_, lines)| lines > SHORT_FILE_LINES);
        self.extra_pages > u64::from(!is_long)
    }
}

impl Measures {
    fn of(visits: &[&Visit]) -> Self {
        let each = || visits.iter().copied();
        let median_of = |count: fn(&Visit) -> u64| median(each().map(|visit| count(visit) as f64));
        let re_searches =
            each().filter_map(|visit| percent(visit.before.re_searches, visit.before.searches));
        Self {
            editing_sessions: visits.len() as u64,
            median_pre_edit_read_only_calls: median_of(|visit| visit.before.read_only_calls),
            median_pre_edit_searches: median_of(|visit| visit.before.searches),
            median_re_search_pct: median(re_searches).map(|share| (share * 10.0).round() / 10.0),
            median_distinct_files_read: median_of(|visit| visit.files.len() as u64),
            median_total_reads: median_of(|visit| {
                visit.files.values().map(|file| file.reads).sum()
            }),
            rework_pct: percent(
                each().map(|visit| visit.reworked.len() as u64).sum(),
                each().map(|visit| visit.edited.len() as u64).sum(),
            ),
        }
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

fn months(visits: &[&Visit]) -> Vec<Month> {
    let mut months: BTreeMap<String, Vec<&Visit>> = BTreeMap::new();
    for &visit in visits {
        if let Some(mut month) = visit.first_edit_at().map(time::format_day) {
            month.truncate("2027-01".len());
            months.entry(month).or_default().push(visit);
        }
    }
    months
        .into_iter()
        .map(|(month, visits)| Month { month, measures: Measures::of(&visits) })
        .collect()
}

type Files<'v> = HashMap<&'v Excerpt, FileTally>;

fn tally_files<'v>(visits: &[&'v Visit]) -> Files<'v> {
    let mut files = Files::default();
    for visit in visits {
        for (path, file) in &visit.files {
            let tally = files.entry(path).or_default();
            tally.sessions += 1;
            tally.reads += file.reads;
            tally.edited_in += u64::from(file.edited);
            tally.paged_in += u64::from(file.extra_pages > 0);
            tally.extra_pages += file.extra_pages;
            tally.latest_lines =
                tally.latest_lines.max(file.lines.map(|lines| (visit.first_edit_at(), lines)));
        }
    }
    files
}

/// The files with the highest `rank`; those that it gives no session are left out.
fn top<'f>(
    files: &'f Files,
    rank: fn(&FileTally) -> (u64, u64),
) -> impl Iterator<Item = (Excerpt, &'f FileTally)> {
    let mut ranked: Vec<_> = files.iter().filter(|(_, file)| rank(file).0 > 0).collect();
    ranked.sort_unstable_by_key(|&(path, file)| (Reverse(rank(file)), path));
    ranked.into_iter().take(LISTED_FILES).map(|(&path, file)| (path.clone(), file))
}

fn working_set(files: &Files) -> Vec<WorkingFile> {
    let listed = |(path, &FileTally { sessions, reads, edited_in, .. })| WorkingFile {
        path,
        sessions,
        reads,
        edited_in,
    };
    top(files, |file| (file.sessions, file.reads)).map(listed).collect()
}

fn paging_files(files: &Files) -> Vec<PagedFile> {
    let listed = |(path, file): (_, &FileTally)| PagedFile {
        path,
        sessions: file.paged_in,
        extra_pages: file.extra_pages,
        lines: file.latest_lines.map(|(_, lines)| lines),
    };
    top(files, |file| (if file.is_paged() { file.paged_in } else { 0 }, file.extra_pages))
        .map(listed)
        .collect()
}
