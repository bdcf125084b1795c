//! An answer as text, for people and for models: a line for each pointer, then the footer.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::{Answer, Kind, Relation, Row, Search, Status};

impl Display for Answer {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<String> = self.rows.iter().map(row).collect();
        if !lines.is_empty() {
            lines.push(String::new());
        }
        let root = self.meta.root.as_deref().unwrap_or("no project");
        match &self.meta.search {
            Some(search) => lines.extend(footer(search, root)),
            None => {
                lines.push(format!("root: {root}"));
                let totals = self.totals.iter();
                lines.extend(
                    totals.map(|(name, total)| format!("{}: {total}", name.replace('_', " "))),
                );
            }
        }
        if let Some(inventory) = &self.meta.inventory {
            let languages =
                inventory.languages.iter().map(|(name, files)| format!("{name} {files}"));
            lines.push(format!("languages: {}", languages.collect::<Vec<_>>().join(", ")));
            lines.extend(inventory.manifest.iter().map(|path| format!("manifest: {path}")));
        }
        for notice in &self.meta.notices {
            lines.push(format!(
                "{} ({}): {}",
                word(notice.code),
                word(notice.severity),
                notice.detail
            ));
        }
        lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
    }
}

fn row(row: &Row) -> String {
    let root = row.root.as_ref().map_or(String::new(), |root| format!("{root}/"));
    let mut line = format!("{root}{}:{}", row.file, row.line);
    if row.kind != Kind::Text {
        let is_neighbour = matches!(row.relation, Some(Relation::Similar | Relation::Contains));
        let mark = if is_neighbour { "~" } else { "" };
        let joint = match row.kind {
            _ if row.parent.is_empty() => "",
            Kind::Endpoint => " ",
            _ => ".",
        };
        line += &format!("  {mark}{} {}{joint}{}", word(row.kind), row.parent, row.name);
    }
    match (&row.signature, row.kind) {
        (_, Kind::Heading) => {}
        (Some(signature), _) => line += &format!("  | {signature}"),
        (None, Kind::Text) => line += "  | (a line of settings, not quoted)",
        (None, _) => {}
    }
    match (&row.note, row.status) {
        (Some(note), Status::Valid) => line + &format!("  [{note}]"),
        (Some(note), status) => line + &format!("  [{}: {note}]", word(status)),
        (None, _) => line,
    }
}

fn footer(search: &Search, root: &str) -> Vec<String> {
    let doors = |doors: &[_]| doors.iter().map(word).collect::<Vec<_>>().join(", ");
    let verdict = word(search.verdict);
    let mut lines = vec![match &search.qualifier {
        Some(qualifier) => format!("{verdict}  {qualifier}"),
        None if search.exact_indexes.is_empty() => verdict,
        None => format!("{verdict} in {}", doors(&search.exact_indexes)),
    }];
    if !search.searched.is_empty() {
        lines.push(format!("SEARCHED {} of {root}", doors(&search.searched)));
        lines.push(format!("NOT SEARCHED {}", search.not_searched.join("; ")));
        lines.push(format!("NOT MODELLED {}", search.not_modelled.join("; ")));
    }
    lines
}

/// A variant by the name that it has in JSON.
fn word(variant: impl Serialize) -> String {
    let value = serde_json::to_value(variant).unwrap_or_default();
    value.as_str().unwrap_or_default().to_owned()
}

/// Source text and file names are strangers' text: none of it may steer a terminal.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace('\t', " ").replace(steers, "\u{fffd}")
}
