//! The live grep, over the same files as the index.

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};

use super::hit::{Hit, Hits, Origin};
use crate::index::LiveFile;
use crate::manifest::State;
use crate::manifest::trigrams::Probe;
use crate::syntax::holds_values;
use crate::verify::excerpt;
use crate::{Error, Index, Kind, Language, Relation, Result, Symbol, parallel};

const FILES_PER_BATCH: usize = 32;
const MAX_LINE_BYTES: usize = 32 << 20;

pub struct Grep<'a> {
    pub needle: &'a str,
    /// Only whole words count, in their own letter case. Otherwise any text does, and a needle
    /// in lower case matches every case.
    pub words_only: bool,
    /// Lines that hold this too come first, as code does before prose.
    pub preferred: &'a str,
    /// How many hits to keep of each file.
    pub keep: usize,
}

#[derive(Default)]
pub struct Grepped<'a> {
    pub hits: Hits<'a>,
    /// The files that could not be read to their end.
    pub failed: Vec<&'a str>,
}

impl Grep<'_> {
    pub fn search<'a>(&self, index: &'a Index, files: &[LiveFile<'a>]) -> Result<Grepped<'a>> {
        let (mut filters, probe) = (index.manifest.filters(), Probe::new(self.needle));
        let mut suspects = Vec::new();
        for file in files {
            let is_ruled_out = match file.entry {
                Some(entry) if entry.summary.state == State::Binary => true,
                Some(entry) => !probe.may_be_in(filters.of(entry)?),
                None => false,
            };
            suspects.extend((!is_ruled_out).then_some(file));
        }
        let mut all = Grepped::default();
        if suspects.is_empty() {
            return Ok(all);
        }
        let matcher = RegexMatcherBuilder::new()
            .fixed_strings(true)
            .case_smart(!self.words_only)
            .line_terminator(Some(b'\n'))
            .build(self.needle)
            .map_err(|error| Error::Query(error.to_string()))?;
        let searcher = || SearcherBuilder::new().heap_limit(Some(MAX_LINE_BYTES)).build();
        let search = |searcher: &mut Searcher, file: &&LiveFile<'a>| {
            // A file that is known to be text is read to its end, even past a stray NUL.
            let detection =
                file.entry.map_or(BinaryDetection::quit(0), |_| BinaryDetection::none());
            searcher.set_binary_detection(detection);
            self.in_file(searcher, &matcher, index, file.path)
        };
        for file in parallel::map(&suspects, FILES_PER_BATCH, searcher, search) {
            all.hits.absorb(file.hits);
            all.failed.extend(file.failed);
        }
        Ok(all)
    }

    fn in_file<'a>(
        &self,
        searcher: &mut Searcher,
        matcher: &RegexMatcher,
        index: &Index,
        path: &'a str,
    ) -> Grepped<'a> {
        let mut hits = Hits::default();
        let mut nature = None;
        let sink = sinks::Lossy(|number, line: &str| {
            let (language, is_quotable) =
                *nature.get_or_insert_with(|| (Language::of(path), !holds_values(path)));
            let is_env = language == Some(Language::Env);
            let line = if is_env { line.split_once('=').map_or("", |(key, _)| key) } else { line };
            let Some((at, relation)) = self.best_in(matcher, line) else { return Ok(true) };
            let is_prose = !language.is_some_and(Language::is_code);
            let distance = 2 * u8::from(is_prose) + u8::from(!line.contains(self.preferred));
            let is_better = |last: &Hit| (relation, distance) < (last.relation, last.distance);
            if hits.best.len() >= self.keep && !hits.best.last().is_some_and(is_better) {
                hits.left_out += 1;
                return Ok(true);
            }
            let symbol = Symbol::new(self.needle, Kind::Text, number as u32);
            let origin = Origin::Grep { excerpt: is_quotable.then(|| excerpt(line, at)) };
            hits.best.push(Hit { tree: 0, path, symbol, relation, distance, origin });
            Ok(true)
        });
        let failed = searcher.search_path(matcher, index.root().join(path), sink).is_err();
        Grepped { hits, failed: failed.then_some(path).into_iter().collect() }
    }

    /// Where the needle is in a line: as a whole word if it is, else anywhere.
    fn best_in(&self, matcher: &RegexMatcher, line: &str) -> Option<(usize, Relation)> {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut best = None;
        _ = matcher.find_iter(line.as_bytes(), |found| {
            let joined = line[..found.start()].ends_with(is_word)
                && self.needle.starts_with(is_word)
                || line[found.end()..].starts_with(is_word) && self.needle.ends_with(is_word);
            if !joined {
                best = Some((found.start(), Relation::Mention));
            } else if !self.words_only {
                best.get_or_insert((found.start(), Relation::Contains));
            }
            joined
        });
        best
    }
}
