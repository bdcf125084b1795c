//! The honest end of an answer: its verdict, what was searched, and what was not.

use std::collections::BTreeSet;

use super::{Inquiry, Verb};
use crate::answer::count;
use crate::manifest::State;
use crate::tree::extension;
use crate::{Answer, Code, Door, Meta, Notice, Search, Unparsed, Verdict};

const NAMED_FILES: usize = 3;
const NAMED_EXTENSIONS: usize = 6;
const ALWAYS_LEFT_OUT: &str = "ignored files, dependencies, agent folders, binaries, symlinks";
const NEVER_MODELLED: &str = "locals, generated names, call graph, config values";

impl Inquiry<'_> {
    pub(super) fn conclude(mut self) -> Answer {
        let found = !self.exact_indexes.is_empty();
        let mut notices: Vec<Notice> =
            self.trees.iter().flat_map(|(index, _)| index.notices.iter().cloned()).collect();
        notices.extend(self.blind_spots(found));
        if self.matches > self.rows.len() {
            let detail = format!("showing {} of {} matches", self.rows.len(), self.matches);
            notices.push(Notice::new(Code::Truncated, detail));
        }
        // With an old manifest or none, the grep vouches for absence but not for what is declared.
        let is_blind = notices.iter().any(|notice| match notice.code {
            Code::NotIndexed | Code::NoManifest | Code::OverCeiling => true,
            Code::Stale | Code::StaleButOverCeiling => !self.rows.is_empty(),
            _ => false,
        });
        let verdict = match (found, is_blind, self.rows.is_empty()) {
            (true, ..) => Verdict::Found,
            (_, true, _) => Verdict::NotIndexed,
            (.., true) => Verdict::Empty,
            _ => Verdict::Near,
        };

        let qualifier = (!found).then(|| match self.rows.len() {
            0 => format!(
                "No index holds `{}`, and no file that was searched CONTAINS it.",
                self.term.text
            ),
            _ => format!(
                "No index holds `{}` itself: each row merely CONTAINS or resembles it.",
                self.term.text
            ),
        });
        let mut searched = self.question.verb.doors().to_vec();
        searched.extend(self.grepped.then_some(Door::Text));
        let bodies = (!self.grepped).then(|| "code bodies (`atlas refs` greps them)".to_owned());
        self.exact_indexes.sort();
        let search = Search {
            query: self.question.query.clone(),
            verdict,
            neighbours_only: !found,
            qualifier,
            searched,
            not_searched: bodies.into_iter().chain([ALWAYS_LEFT_OUT.to_owned()]).collect(),
            not_modelled: self.not_modelled(),
            exact_indexes: self.exact_indexes,
        };
        let root = self.trees.first().map(|(index, _)| index.root().display().to_string());
        let files: usize = self.trees.iter().map(|(_, files)| files.len()).sum();
        let totals = [("files", files), ("matches", self.matches), ("shown", self.rows.len())];
        Answer {
            meta: Meta { root, search: Some(search), notices, inventory: None },
            rows: self.rows,
            totals: totals.into_iter().map(|(name, total)| (name, total as u64)).collect(),
        }
    }

    /// The reasons why this answer may lack what the code has.
    fn blind_spots(&self, found: bool) -> Vec<Notice> {
        let mut notices = Vec::new();
        let mut report = |code, files: Vec<String>, what: &str| {
            let named = files.iter().take(NAMED_FILES).cloned().collect::<Vec<_>>().join(", ");
            let more = files.len().saturating_sub(NAMED_FILES);
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            notices.extend(
                (!files.is_empty()).then(|| Notice::new(code, format!("{what}: {named}{more}"))),
            );
        };

        // The files that would declare it: those that mention it, or the one asked for.
        let suspects = match self.question.verb {
            Verb::File { .. } => {
                self.rows.iter().take(1).map(|row| (0, row.file.as_str())).collect()
            }
            Verb::Refs => Vec::new(),
            _ if found => Vec::new(),
            _ => self.mentioning.clone(),
        };
        let (mut unparsed, mut flawed) = (Vec::new(), Vec::new());
        for (tree, path) in suspects {
            match self.trees[tree].0.manifest.entry(path).map(|entry| entry.summary.state) {
                Some(State::Unparsed(reason)) => unparsed.push(format!("{path} ({reason})")),
                Some(State::HasSyntaxErrors) => flawed.push(path.to_owned()),
                _ => {}
            }
        }
        report(Code::NotIndexed, unparsed, "the declarations of these are unknown, so read them");
        report(Code::PartlyParsed, flawed, "syntax that the parser rejects may hide a declaration");

        if self.grepped {
            let folders = self.trees.iter().flat_map(|(index, _)| &index.listing().unreadable);
            let unread = self.failed.iter().map(|path| (*path).to_owned()).chain(folders.cloned());
            report(Code::NotIndexed, unread.collect(), "these could not be read to their end");
        }
        if let Some((index, _)) = self.trees.first().filter(|_| !found) {
            let path = self.term.path(index.root());
            let is_path = matches!(self.question.verb, Verb::File { .. } | Verb::Lookup);
            let exists = is_path && is_below(&path) && index.root().join(&path).exists();
            let is_listed = || index.listing().folders.iter().any(|folder| folder.path == path);
            let left_out = if exists && !is_listed() { vec![path] } else { Vec::new() };
            report(
                Code::NotIndexed,
                left_out,
                "on disk but left out of the tree (`--also` searches a folder)",
            );
        }
        notices
    }

    fn not_modelled(&self) -> Vec<String> {
        let (mut extensions, mut skipped) = (BTreeSet::new(), 0);
        for entry in self.trees.iter().flat_map(|(index, _)| index.manifest.files()) {
            match entry.summary.state {
                State::Unparsed(Unparsed::NoGrammar) => {
                    _ = extensions.insert(extension(&entry.seen.path))
                }
                State::Unparsed(_) => skipped += 1,
                _ => {}
            }
        }
        let mut gaps = vec![NEVER_MODELLED.to_owned()];
        if !extensions.is_empty() {
            let more = if extensions.len() > NAMED_EXTENSIONS { " and other" } else { "" };
            let named: Vec<_> = extensions.into_iter().take(NAMED_EXTENSIONS).collect();
            gaps.push(format!("declarations in .{}{more} files", named.join(" .")));
        }
        if skipped > 0 {
            gaps.push(format!("declarations in {}", count(skipped, "huge or minified file")));
        }
        gaps
    }
}

fn is_below(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}
