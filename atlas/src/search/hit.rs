//! A candidate row, and the order of candidates.

use crate::manifest::Entry;
use crate::tree::is_test_path;
use crate::{Door, Kind, Relation, Symbol};

pub struct Hit<'a> {
    /// Which of the searched trees it is in. The first is the caller's own.
    pub tree: usize,
    pub path: &'a str,
    pub symbol: Symbol,
    pub relation: Relation,
    /// Orders hits of one relation: lower is closer to what was asked.
    pub distance: u8,
    pub origin: Origin<'a>,
}

pub enum Origin<'a> {
    /// From the manifest, and so yet to be verified.
    Manifest(&'a Entry),
    Listing(Door),
    Grep {
        excerpt: Option<String>,
    },
}

/// The best hits of a search, and how many there were in all.
#[derive(Default)]
pub struct Hits<'a> {
    pub best: Vec<Hit<'a>>,
    pub left_out: usize,
}

impl<'a> Hit<'a> {
    pub fn door(&self) -> Door {
        match self.origin {
            Origin::Listing(door) => door,
            _ => self.symbol.kind.door(),
        }
    }

    /// Definitions before announcements, code before settings and prose, sources before tests.
    fn rank(&self) -> impl Ord + use<'a> {
        let Symbol { kind, forward, line, ref name, ref parent } = self.symbol;
        let tier = match kind {
            Kind::Text => 5,
            Kind::Heading => 4,
            Kind::Key => 3,
            _ if forward && kind != Kind::Module => 1,
            Kind::Package | Kind::Module | Kind::File | Kind::Directory => 2,
            _ => 0,
        };
        let length = if self.relation == Relation::Contains { name.len() } else { 0 };
        let standing = (self.relation, kind == Kind::Text, self.distance, tier, self.tree);
        let nesting = parent.split_terminator('.').count();
        let place = (nesting, self.path.matches('/').count(), self.path, line);
        let is_stub = forward || self.path.ends_with(".d.ts") || self.path.ends_with(".pyi");
        (standing, is_test_path(self.path), is_stub, length, kind, place)
    }
}

impl<'a> Hits<'a> {
    pub fn absorb(&mut self, other: Hits<'a>) {
        self.best.extend(other.best);
        self.left_out += other.left_out;
    }

    pub fn sort(&mut self) {
        self.best.sort_by_cached_key(Hit::rank);
    }

    pub fn total(&self) -> usize {
        self.best.len() + self.left_out
    }
}
