//! The doors that the manifest holds: declarations, endpoints, routes, modules, keys, headings.

use memchr::memmem::Finder;

use super::hit::{Hit, Hits, Origin};
use super::term::Term;
use crate::manifest::names::{self, Name};
use crate::manifest::{Entry, Manifest};
use crate::symbol::{fold, url_shape};
use crate::tree::{is_test_path, module_path};
use crate::{Door, Kind, Language, Relation, Result, Symbol};

/// A shorter term is inside too many names for that to mean anything.
pub const MIN_SUBSTRING: usize = 3;

/// Why a name is a candidate. Whether it is exact shows only in its symbol.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reading {
    Whole,
    Qualified,
    Url,
    Prefix,
    Inside,
}

struct Candidate<'a> {
    entry: &'a Entry,
    ordinal: usize,
    reading: Reading,
    length: usize,
}

/// Every symbol that may be the term itself, and the best `neighbours` of the rest.
pub fn search<'a>(
    manifest: &'a Manifest,
    term: &Term,
    doors: &[Door],
    neighbours: usize,
) -> Result<Hits<'a>> {
    let all = candidates(manifest, term, doors)?;
    let (mut chosen, mut rest): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|candidate| candidate.reading < Reading::Prefix);
    let left_out = rest.len().saturating_sub(neighbours);
    if left_out > 0 {
        rest.sort_by_cached_key(|c| (c.reading, is_test_path(&c.entry.seen.path), c.length));
    }
    chosen.extend(rest.into_iter().take(neighbours));
    chosen.sort_by_key(|c| (&c.entry.seen.path, c.ordinal, c.reading));
    chosen.dedup_by_key(|c| (&c.entry.seen.path, c.ordinal));

    // The outermost owner in `tokio::spawn` is the package, which the root is usually named for.
    let package = manifest.root().file_name().unwrap_or_default().to_string_lossy();
    let mut best = Vec::new();
    for in_file in chosen.chunk_by(|a, b| std::ptr::eq(a.entry, b.entry)) {
        let entry = in_file[0].entry;
        let (path, symbols) = (entry.seen.path.as_str(), manifest.outline(entry)?.symbols);
        let module = format!("{package}/{}", module_path(path));
        best.extend(in_file.iter().filter_map(|candidate| {
            let symbol = symbols.get(candidate.ordinal)?.clone();
            let (relation, distance) = relate(term, candidate.reading, &symbol, &module)?;
            Some(Hit { tree: 0, path, symbol, relation, distance, origin: Origin::Manifest(entry) })
        }));
    }
    Ok(Hits { best, left_out })
}

fn candidates<'a>(
    manifest: &'a Manifest,
    term: &Term,
    doors: &[Door],
) -> Result<Vec<Candidate<'a>>> {
    let mut section = manifest.names();
    let mut found = Vec::new();
    let mut scan = |needle: &str, read: &dyn Fn(&Name) -> Option<Reading>| -> Result<()> {
        let needle = Finder::new(needle);
        for entry in manifest.files().iter().filter(|entry| entry.summary.symbols > 0) {
            let names = names::containing(section.of(entry)?, &needle);
            found.extend(names.filter(|name| doors.contains(&name.door)).filter_map(|name| {
                let (ordinal, length) = (name.ordinal, name.folded.len());
                Some(Candidate { entry, ordinal, length, reading: read(&name)? })
            }));
        }
        Ok(())
    };

    let is_url = |name: &Name| name.folded.starts_with('/') && name.door <= Door::Routes;
    let longest = term.words.iter().max_by_key(|word| word.len()).map_or("", String::as_str);
    let substrings = term.folded.len() >= MIN_SUBSTRING || term.text.is_empty();
    scan(longest, &|name| match name.folded {
        _ if is_url(name) && term.url.is_some() && !term.text.is_empty() => None,
        folded if folded == term.folded => Some(Reading::Whole),
        _ if !substrings => None,
        folded if folded.starts_with(&term.folded) => Some(Reading::Prefix),
        folded => term.words.iter().all(|word| folded.contains(word)).then_some(Reading::Inside),
    })?;
    if let Some((_, bare)) = &term.qualified {
        let bare = fold(bare);
        scan(&bare, &|name| (name.folded == bare).then_some(Reading::Qualified))?;
    }
    if let Some(url) = term.url.as_ref().filter(|_| !term.text.is_empty()) {
        let shape = fold(&url.shape);
        scan("/", &|name| match name.folded {
            _ if !is_url(name) => None,
            route if route == shape || url.is_served_by(route) => Some(Reading::Url),
            route => route.contains(&shape[1..]).then_some(Reading::Inside),
        })?;
    }
    Ok(found)
}

fn relate(term: &Term, reading: Reading, symbol: &Symbol, module: &str) -> Option<(Relation, u8)> {
    let exact_if = |is_exact| if is_exact { Relation::Exact } else { Relation::Similar };
    match reading {
        _ if term.text.is_empty() => Some((Relation::Exact, 0)),
        Reading::Whole => Some((exact_if(symbol.name == term.text), 0)),
        Reading::Qualified => {
            let (owners, bare) = term.qualified.as_ref()?;
            // A package may re-export a function from further in, but a member has one owner.
            let is_member = matches!(
                symbol.kind,
                Kind::Method | Kind::Constructor | Kind::Field | Kind::Variant | Kind::Key
            );
            match owned_by(owners, symbol, module) {
                Owned { directly, by_all: true } if directly || !is_member => {
                    Some((exact_if(symbol.name == *bare), u8::from(!directly)))
                }
                Owned { directly, by_all } if directly || by_all && symbol.kind == Kind::Key => {
                    Some((Relation::Similar, 1))
                }
                // It may be inherited, unless the term is a file's name such as `data.json`.
                _ => Language::of(&term.text).is_none().then_some((Relation::Similar, OTHER_OWNER)),
            }
        }
        Reading::Url => {
            let url = term.url.as_ref()?;
            let serves_method =
                |method: &String| symbol.parent.is_empty() || *method == symbol.parent;
            let is_exact = url_shape(&symbol.name) == url.shape;
            let uncovered =
                url.shape.matches('/').count().abs_diff(symbol.name.matches('/').count());
            match url.method.as_ref().is_none_or(serves_method) {
                true => Some((exact_if(is_exact), u8::from(uncovered > 0))),
                false => Some((Relation::Similar, 2)),
            }
        }
        Reading::Prefix => Some((Relation::Contains, 0)),
        Reading::Inside => Some((Relation::Contains, 1)),
    }
}

/// The distance of a symbol that has the name asked for, but none of the owners.
pub const OTHER_OWNER: u8 = 9;

struct Owned {
    /// The last owner named is the symbol's own.
    directly: bool,
    /// All of them are around it, in order.
    by_all: bool,
}

fn owned_by(owners: &[String], symbol: &Symbol, module: &str) -> Owned {
    let parts = module.split('/').chain(symbol.parent.split('.'));
    let around: Vec<String> = parts.filter(|part| !part.is_empty()).map(fold).collect();
    let owners: Vec<String> = owners.iter().map(|owner| fold(owner)).collect();
    let mut outwards = around.iter().rev();
    Owned {
        directly: owners.last() == around.last(),
        by_all: owners.iter().rev().all(|owner| outwards.any(|part| part == owner)),
    }
}
