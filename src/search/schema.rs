//! What the index holds about each entry of a transcript.

use std::fmt::Display;

use ratchet_events::{Key, codec};
use serde::{Deserialize, Serialize};
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions, Value,
};
use tantivy::{TantivyDocument, TantivyError, Term};

use super::tokens::Cut;
use crate::transcript::Entry;

/// Raise it when the same log would give other documents or terms.
pub const VERSION: u32 = 3;

pub const ID: &str = "id";
pub const CHAPTER: &str = "chapter";
pub const AT: &str = "at";

#[derive(Serialize, Deserialize)]
pub struct Stored {
    pub harness: String,
    pub session_id: String,
    pub entry: Entry,
}

/// What documents are filtered by.
#[derive(Clone, Copy, Debug)]
pub enum Facet {
    Session,
    Project,
    Harness,
    Role,
}

pub struct Fields {
    pub schema: Schema,
    /// A digest of its chapter and all that is stored, so that an entry which changes is another document.
    id: Field,
    chapter: Field,
    at: Field,
    facets: Field,
    stored: Field,
    /// By [`Cut`].
    texts: [Field; 2],
}

impl Fields {
    pub fn new() -> Self {
        let mut schema = Schema::builder();
        let indexed = |tokenizer, record| {
            let indexing = TextFieldIndexing::default().set_tokenizer(tokenizer);
            TextOptions::default().set_indexing_options(indexing.set_index_option(record))
        };
        Self {
            id: schema.add_u64_field(ID, INDEXED | FAST),
            chapter: schema.add_u64_field(CHAPTER, FAST),
            at: schema.add_i64_field(AT, FAST),
            facets: schema.add_text_field("facets", indexed("raw", IndexRecordOption::Basic)),
            stored: schema.add_bytes_field("stored", STORED),
            texts: Cut::ALL.map(Cut::name).map(|name| {
                schema.add_text_field(name, indexed(name, IndexRecordOption::WithFreqsAndPositions))
            }),
            schema: schema.build(),
        }
    }

    pub fn id(&self, id: u64) -> Term {
        Term::from_field_u64(self.id, id)
    }

    pub fn at(&self, at: i64) -> Term {
        Term::from_field_i64(self.at, at)
    }

    pub fn facet(&self, facet: Facet, value: impl Display) -> Term {
        Term::from_field_text(self.facets, &facet.of(value))
    }

    pub fn text(&self, cut: Cut, term: &str) -> Term {
        Term::from_field_text(self.texts[cut as usize], term)
    }

    /// With its id.
    pub fn document(
        &self,
        session: Key,
        chapter: Option<Key>,
        stored: &Stored,
    ) -> (u64, TantivyDocument) {
        let (bytes, entry) = (codec::encode(stored), &stored.entry);
        let chapter = chapter_number(chapter);
        let (id, mut document) = (u64::from(Key::of(&bytes)) ^ chapter, TantivyDocument::new());
        document.add_u64(self.chapter, chapter);
        document.add_u64(self.id, id);
        document.add_bytes(self.stored, &bytes);
        entry.at.into_iter().for_each(|at| document.add_i64(self.at, at));
        let always = [
            Facet::Session.of(session),
            Facet::Harness.of(&stored.harness),
            Facet::Role.of(entry.role),
        ];
        for facet in always.into_iter().chain(entry.project.iter().map(|it| Facet::Project.of(it)))
        {
            document.add_text(self.facets, facet);
        }
        self.texts.iter().for_each(|field| document.add_text(*field, &entry.text));
        (id, document)
    }

    pub fn stored(&self, document: &TantivyDocument) -> tantivy::Result<Stored> {
        let bytes = document.get_first(self.stored).and_then(|value| value.as_bytes());
        codec::decode(bytes.unwrap_or_default())
            .map_err(|error| TantivyError::InternalError(error.to_string()))
    }
}

impl Facet {
    fn of(self, value: impl Display) -> String {
        format!("{self:?}:{value}")
    }
}

pub fn chapter_number(chapter: Option<Key>) -> u64 {
    chapter.map_or(0, u64::from)
}
