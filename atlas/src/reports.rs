//! Answers about the manifest itself: `stats`, `build` and `stale`.

use std::collections::BTreeMap;
use std::slice;

use crate::index::despite_damage;
use crate::manifest::State;
use crate::verify::Witness;
use crate::{Answer, Error, Index, Inventory, Kind, Language, Meta, Result, Row, Status, Symbol};

impl Index {
    /// What the manifest holds. The rows are the entry points, then the hubs.
    pub fn stats(&mut self, rows_of_each: usize) -> Result<Answer> {
        let graph = if rows_of_each > 0 { self.graph()? } else { Default::default() };
        let mut answer = self.report();
        let mut languages = BTreeMap::new();
        answer.totals.insert("files", self.manifest.files().len() as u64);
        let mut add =
            |total, amount: u32| *answer.totals.entry(total).or_default() += u64::from(amount);
        for entry in self.manifest.files() {
            let summary = entry.summary;
            let parsed = matches!(summary.state, State::Parsed | State::HasSyntaxErrors);
            add("symbols", summary.symbols);
            add("parsed_files", parsed.into());
            add("parsed_lines", if parsed { summary.lines } else { 0 });
            add("with_syntax_errors", (summary.state == State::HasSyntaxErrors).into());
            add("unparsed_files", matches!(summary.state, State::Unparsed(_)).into());
            add("binary_files", (summary.state == State::Binary).into());
            add("unreadable_files", (summary.state == State::Unreadable).into());
            if parsed {
                let language = Language::of(&entry.seen.path).map_or("scripts", Language::name);
                *languages.entry(language).or_default() += 1;
            }
        }
        let manifest = self.path.as_ref().map(|path| path.display().to_string());
        answer.meta.inventory = Some(Inventory { manifest, languages });

        let row = |file: &str, line, note| Row {
            note: Some(note),
            ..Row::new(file, Symbol::new(crate::tree::file_name(file), Kind::File, line))
        };
        let starts = graph.entry_points.iter().map(|e| row(&e.file, e.line, "entry point".into()));
        let hubs = graph.hubs().into_iter();
        let hubs = hubs.map(|hub| row(hub.file, 1, format!("imported by {}", hub.importers)));
        let is_there = |row: &Row| self.root().join(&row.file).is_file();
        let starts = starts.filter(is_there).take(rows_of_each);
        answer.rows = starts.chain(hubs.filter(is_there).take(rows_of_each)).collect();
        Ok(answer)
    }

    /// The pointers that no longer hold. With `fix`, the files that changed are then read again.
    pub fn stale(&mut self, fix: bool) -> Result<Answer> {
        let mut answer = despite_damage(slice::from_mut(self), |indexes| indexes[0].drifted())?;
        if fix {
            if let Err(Error::Damaged(_)) = self.refresh() {
                self.refresh()?;
            }
            answer.meta.notices.clone_from(&self.notices);
            answer.totals.insert("fixed", answer.rows.len() as u64);
        }
        Ok(answer)
    }

    fn drifted(&self) -> Result<Answer> {
        let mut answer = self.report();
        let files = self.files();
        let mut pointers = 0;
        for entry in self.manifest.files() {
            pointers += u64::from(entry.summary.symbols);
            let live = files.binary_search_by(|file| file.path.cmp(&entry.seen.path));
            if live.is_ok_and(|position| files[position].entry.is_some()) {
                continue;
            }
            let mut witness = Witness::new(self.root(), entry);
            let rows = self.manifest.outline(entry)?.symbols.into_iter().map(|s| witness.check(s));
            answer.rows.extend(rows.filter(|row| row.status != Status::Valid));
        }
        let drifted = answer.rows.len() as u64;
        let moved = answer.rows.iter().filter(|row| row.status == Status::Moved).count() as u64;
        let totals =
            [("valid", pointers - drifted), ("moved", moved), ("invalid", drifted - moved)];
        answer.totals.extend(totals);
        Ok(answer)
    }

    fn report(&self) -> Answer {
        let root = Some(self.root().display().to_string());
        Answer {
            meta: Meta { root, notices: self.notices.clone(), ..Meta::default() },
            ..Answer::default()
        }
    }
}
