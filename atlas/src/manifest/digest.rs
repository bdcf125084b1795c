//! Reads one file into what the manifest keeps of it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::layer::{checksum, encode};
use super::{names, trigrams};
use crate::syntax::is_unmodelled_source;
use crate::tree::{self, Content};
use crate::{Language, Outline, Unparsed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    Parsed,
    HasSyntaxErrors,
    /// Source whose declarations are unknown.
    Unparsed(Unparsed),
    /// Prose or data, with nothing to declare.
    Text,
    Binary,
    Unreadable,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Summary {
    pub state: State,
    /// Of the text, where it was read.
    pub hash: Option<u64>,
    pub lines: u32,
    pub symbols: u32,
}

/// A file's share of each section of a layer.
pub struct Parts {
    pub names: Vec<u8>,
    pub filter: Vec<u8>,
    pub outline: Vec<u8>,
}

pub struct Source {
    content: Option<Content>,
    pub hash: Option<u64>,
}

impl Source {
    pub fn read(root: &Path, path: &str) -> Self {
        let mut source = Self { content: tree::read(&root.join(path)).ok(), hash: None };
        source.hash = source.text().map(|text| checksum(text.as_bytes()));
        source
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Some(Content::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// Whether `summary` is what [`Source::digest`] would make of this.
    pub fn is_as(&self, summary: &Summary) -> bool {
        self.hash == summary.hash && (self.hash.is_some() || self.outline("").0 == summary.state)
    }

    pub fn outline(&self, path: &str) -> (State, Outline) {
        let state = match &self.content {
            None => State::Unreadable,
            Some(Content::Binary) => State::Binary,
            Some(Content::TooLarge) => State::Unparsed(Unparsed::TooLarge),
            Some(Content::Text(text)) => {
                match Language::detect(path, text).map(|language| language.outline(path, text)) {
                    Some(Ok(found)) if found.has_syntax_errors => {
                        return (State::HasSyntaxErrors, found);
                    }
                    Some(Ok(found)) => return (State::Parsed, found),
                    Some(Err(reason)) => State::Unparsed(reason),
                    None if is_unmodelled_source(path) => State::Unparsed(Unparsed::NoGrammar),
                    None => State::Text,
                }
            }
        };
        (state, Outline::default())
    }

    pub fn digest(&self, path: &str) -> (Summary, Parts) {
        let (state, outline) = self.outline(path);
        let lines = self.text().map_or(0, |text| text.lines().count() as u32);
        let parts = Parts {
            names: names::encode(&outline.symbols),
            filter: self.text().map(trigrams::filter_of).unwrap_or_default(),
            outline: encode(&outline),
        };
        (Summary { state, hash: self.hash, lines, symbols: outline.symbols.len() as u32 }, parts)
    }
}
