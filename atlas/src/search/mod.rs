//! Routes a question through the doors, verifies what comes back, and keeps the answer small.

mod footer;
mod grep;
mod hit;
mod paths;
mod symbols;
mod term;

use std::collections::{HashMap, HashSet};

use crate::index::{LiveFile, despite_damage};
use crate::tree::folder_of;
use crate::verify::Witness;
use crate::{Answer, Door, Error, Index, Kind, Relation, Result, Row, Status};
use grep::Grep;
use hit::{Hit, Hits, Origin};
use term::Term;

const MAX_QUERY_BYTES: usize = 1000;
/// Beside an exact hit, neighbours are only a hint.
const NEIGHBOURS_BESIDE_EXACT: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    /// Every door.
    Lookup,
    /// Where a name is defined.
    Where,
    /// Where a name is used.
    Refs,
    /// Files by path, with the outline of the one meant or, if `outline`, of them all.
    File { outline: bool },
    /// A configuration key, and the lines that use it.
    Config,
    /// An endpoint, and the lines that call it.
    Wire,
}

impl Verb {
    fn doors(self) -> &'static [Door] {
        match self {
            Self::Lookup => &Door::INDEXES,
            Self::Where => &[Door::Declarations, Door::Modules],
            Self::Refs => &[Door::Declarations],
            Self::File { .. } => &[Door::Paths],
            Self::Config => &[Door::Config],
            Self::Wire => &[Door::Endpoints, Door::Routes],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Question {
    pub verb: Verb,
    pub query: String,
    /// The most rows to answer with.
    pub limit: usize,
}

impl Question {
    pub fn new(verb: Verb, query: impl Into<String>) -> Self {
        let limit = match verb {
            Verb::File { .. } => 200,
            Verb::Refs | Verb::Wire => 50,
            _ => 20,
        };
        Self { verb, query: query.into(), limit }
    }

    /// Refuses a query that nothing could match, before any tree is read for it.
    pub fn check(&self) -> Result<()> {
        let query = self.query.trim();
        let lists_all = matches!(self.verb, Verb::File { .. } | Verb::Wire);
        Err(Error::Query(match query.len() {
            0 if !lists_all => "it is empty".to_owned(),
            bytes if bytes > MAX_QUERY_BYTES => {
                format!("it is longer than {MAX_QUERY_BYTES} bytes")
            }
            _ if query.contains(['\n', '\0']) => "it is more than one line of text".to_owned(),
            _ => return Ok(()),
        }))
    }
}

/// Answers from `indexes`, the first of which is the caller's own tree.
pub fn ask(question: &Question, indexes: &mut [Index]) -> Result<Answer> {
    question.check()?;
    despite_damage(indexes, |indexes| Inquiry::new(question, indexes).answer())
}

struct Inquiry<'a> {
    question: &'a Question,
    term: Term,
    trees: Vec<(&'a Index, Vec<LiveFile<'a>>)>,
    witnesses: HashMap<(usize, &'a str), Witness<'a>>,
    rows: Vec<Row>,
    matches: usize,
    exact_indexes: Vec<Door>,
    grepped: bool,
    /// The files that mention the term, and those that the grep could not finish, by tree.
    mentioning: Vec<(usize, &'a str)>,
    failed: Vec<&'a str>,
}

impl<'a> Inquiry<'a> {
    fn new(question: &'a Question, indexes: &'a [Index]) -> Self {
        Self {
            question,
            term: Term::new(&question.query, question.verb),
            trees: indexes.iter().map(|index| (index, index.files())).collect(),
            witnesses: HashMap::new(),
            rows: Vec::new(),
            matches: 0,
            exact_indexes: Vec::new(),
            grepped: false,
            mentioning: Vec::new(),
            failed: Vec::new(),
        }
    }

    fn answer(mut self) -> Result<Answer> {
        let indexed = self.search_indexes()?;
        match self.question.verb {
            Verb::Refs => self.list_uses(&indexed)?,
            Verb::File { outline } => self.list_files(indexed, outline)?,
            _ => self.list_best(indexed)?,
        }
        Ok(self.conclude())
    }

    /// Exact hits; then the live grep if there is none, or if the verb asks for uses; then
    /// neighbours, which leave half the room to the grep.
    fn list_best(&mut self, mut indexed: Hits<'a>) -> Result<()> {
        let Question { verb, limit, .. } = *self.question;
        let places = places(&indexed.best);
        let exact = indexed.best.partition_point(|hit| hit.relation == Relation::Exact);
        let mut near = indexed.best.split_off(exact);
        self.matches = indexed.total();
        self.show(indexed.best, limit);

        let found = !self.exact_indexes.is_empty();
        let mut text = Hits::default();
        if !found || matches!(verb, Verb::Config | Verb::Wire) {
            let url = self.term.url.as_ref().filter(|_| verb == Verb::Wire);
            let needle = url.map_or(self.term.text.as_str(), |url| url.literal()).to_owned();
            text = self.grep(&needle, found && verb == Verb::Config)?;
            text.best.retain(|hit| !places.contains(&place(hit)));
        }
        near.retain(|hit| !found || hit.distance != symbols::OTHER_OWNER);
        self.matches += near.len() + text.total();

        let room = limit - self.rows.len();
        let mut share = room - text.best.len().min(room / 2);
        if found && verb != Verb::Wire && limit != usize::MAX {
            share = share.min(NEIGHBOURS_BESIDE_EXACT);
        }
        self.show(near, share);
        self.show(text.best, limit - self.rows.len());
        self.rows.sort_by_key(|row| row.relation);
        Ok(())
    }

    /// Every line with the name as a word, those that declare it last.
    fn list_uses(&mut self, declared: &Hits<'a>) -> Result<()> {
        let declared = places(declared.best.iter().filter(|hit| hit.relation == Relation::Exact));
        let name = self.term.bare().to_owned();
        let text = self.grep(&name, true)?;
        self.matches = text.total();
        self.exact_indexes.extend((self.matches > 0).then_some(Door::Text));
        let (declarations, uses) =
            text.best.into_iter().partition(|hit| declared.contains(&place(hit)));
        self.show(uses, self.question.limit);
        let uses = self.rows.len();
        self.show(declarations, self.question.limit - uses);
        for row in &mut self.rows[uses..] {
            row.note = Some("declared here".to_owned());
        }
        Ok(())
    }

    fn list_files(&mut self, mut files: Hits<'a>, outline_all: bool) -> Result<()> {
        let closeness = |hit: &Hit| (hit.relation, hit.distance);
        let one_is_meant = match files.best.as_slice() {
            [] => return self.list_best(files),
            [first, second, ..] => closeness(first) < closeness(second),
            [_] => true,
        };
        let mut hits = Vec::new();
        for (position, file) in files.best.drain(..).enumerate() {
            let (tree, path, relation) = (file.tree, file.path, file.relation);
            let manifest = &self.trees[tree].0.manifest;
            hits.push(file);
            let is_outlined = outline_all || one_is_meant && position == 0;
            let Some(entry) = manifest.entry(path).filter(|_| is_outlined) else { continue };
            hits.extend(manifest.outline(entry)?.symbols.into_iter().map(|symbol| Hit {
                tree,
                path,
                symbol,
                relation,
                distance: 0,
                origin: Origin::Manifest(entry),
            }));
        }
        self.matches = hits.len();
        self.show(hits, self.question.limit);
        self.exact_indexes.retain(|door| *door == Door::Paths);
        Ok(())
    }

    fn search_indexes(&self) -> Result<Hits<'a>> {
        let (term, doors) = (&self.term, self.question.verb.doors());
        let mut all = Hits::default();
        for (tree, (index, files)) in self.trees.iter().enumerate() {
            let mut hits = paths::search(index, files, term, doors);
            if doors != [Door::Paths] {
                let neighbours = self.question.limit.saturating_mul(2);
                hits.absorb(symbols::search(&index.manifest, term, doors, neighbours)?);
            }
            hits.best.iter_mut().for_each(|hit| hit.tree = tree);
            all.absorb(hits);
        }
        all.sort();
        // Each file of a package repeats its name; one of them is enough.
        let mut packages = HashSet::new();
        all.best.retain(|hit| {
            hit.symbol.kind != Kind::Module
                || packages.insert((hit.tree, folder_of(hit.path), hit.symbol.name.clone()))
        });
        Ok(all)
    }

    fn grep(&mut self, needle: &str, words_only: bool) -> Result<Hits<'a>> {
        let mut all = Hits::default();
        if needle.is_empty() {
            return Ok(all);
        }
        let grep =
            Grep { needle, words_only, preferred: &self.term.text, keep: self.question.limit };
        for (tree, (index, files)) in self.trees.iter().enumerate() {
            let mut found = grep.search(index, files)?;
            found.hits.best.iter_mut().for_each(|hit| hit.tree = tree);
            all.absorb(found.hits);
            self.failed.extend(found.failed);
        }
        let mentions = all.best.iter().filter(|hit| hit.relation == Relation::Mention);
        self.mentioning = mentions.map(|hit| (hit.tree, hit.path)).collect();
        self.mentioning.dedup();
        self.grepped = true;
        all.sort();
        Ok(all)
    }

    /// Makes rows of the first `room` hits that the disk bears out.
    fn show(&mut self, hits: Vec<Hit<'a>>, mut room: usize) {
        for hit in hits {
            let (door, is_exact) = (hit.door(), hit.relation == Relation::Exact);
            if room > 0 {
                let row = self.verified(hit);
                if row.status == Status::Invalid {
                    self.matches -= 1;
                    continue;
                }
                self.rows.push(row);
                room -= 1;
            }
            if is_exact && !self.exact_indexes.contains(&door) {
                self.exact_indexes.push(door);
            }
        }
    }

    fn verified(&mut self, Hit { tree, path, symbol, relation, origin, .. }: Hit<'a>) -> Row {
        let root = self.trees[tree].0.root();
        let row = match origin {
            Origin::Manifest(entry) => {
                let witness = self.witnesses.entry((tree, path));
                witness.or_insert_with(|| Witness::new(root, entry)).check(symbol)
            }
            Origin::Listing(_) => Row::new(path, symbol),
            Origin::Grep { excerpt } => Row { signature: excerpt, ..Row::new(path, symbol) },
        };
        let root = (tree > 0).then(|| root.display().to_string());
        Row { relation: Some(relation), root, ..row }
    }
}

type Place<'a> = (usize, &'a str, u32);

fn place<'a>(hit: &Hit<'a>) -> Place<'a> {
    (hit.tree, hit.path, hit.symbol.line)
}

/// The lines that index hits point at, which the grep need not repeat.
fn places<'h, 'a: 'h>(hits: impl IntoIterator<Item = &'h Hit<'a>>) -> HashSet<Place<'a>> {
    hits.into_iter().filter(|hit| matches!(hit.origin, Origin::Manifest(_))).map(place).collect()
}
