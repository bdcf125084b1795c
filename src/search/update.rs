//! Makes the index hold what some sessions hold now, touching only the entries that differ.

use foldhash::HashSet;
use ratchet_events::{Key, Position, Snapshot};
use ratchet_projections::session::{Chapter, Family, Loader, Passage};
use ratchet_projections::{Views, catalog};
use tantivy::indexer::LogMergePolicy;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, Index, IndexWriter, Searcher, TERMINATED};

use super::index::{self, Folder};
use super::schema::{self, Facet, Fields, Stored};
use crate::Result;
use crate::transcript::{self, Detail, Entry, Role};

/// What the writer gathers before it writes a segment.
const BUFFER_BYTES: usize = 32 << 20;
/// A merge maps all its segments at once, so larger ones than this are left as they are.
const MERGED_DOCUMENTS: usize = 50_000;
/// Of a longer error, so much of each end is kept.
const ERROR_END_BYTES: usize = 8 << 10;

/// Takes in what changed after `indexed`. Returns the writer, for the caller to commit.
pub fn sessions(folder: &Folder, index: &Index, indexed: Position) -> Result<IndexWriter> {
    let (log, views) = (folder.context.log, folder.context.views);
    let update = Update {
        store: (log, views),
        fields: folder.fields,
        writer: index.writer_with_num_threads(1, BUFFER_BYTES)?,
        before: index::searcher(index)?,
        after: catalog::unmoved_through(views, indexed)?,
    };
    let mut merging = LogMergePolicy::default();
    merging.set_max_docs_before_merge(MERGED_DOCUMENTS);
    update.writer.set_merge_policy(Box::new(merging));
    let (changed, mut done, mut failure) = (catalog::sessions_changed(views, indexed)?, 0, None);
    let renew = |family: Family| Ok(update.family(&family).map(|()| family.members().count()));
    Loader::new(log, views).each_family(&changed, renew, |renewed| {
        match renewed {
            Ok(sessions) => done += sessions as u64,
            Err(error) => _ = failure.get_or_insert(error),
        }
        (folder.progress)(done, changed.len() as u64);
        Ok(())
    })?;
    failure.map_or(Ok(update.writer), Err)
}

struct Update<'a> {
    store: (&'a Snapshot, &'a Views),
    fields: &'a Fields,
    writer: IndexWriter,
    before: Searcher,
    after: Position,
}

impl Update<'_> {
    fn family(&self, family: &Family) -> Result<()> {
        let is_due = |chapter: &Chapter| chapter.may_have_changed(self.after);
        let standing = family.chapters().iter().filter(|chapter| !is_due(chapter));
        let standing = standing.map(|chapter| schema::chapter_number(chapter.id)).collect();
        let mut indexed = HashSet::default();
        family.members().try_for_each(|key| self.gather_ids(key, &standing, &mut indexed))?;
        let mut outdated = indexed.clone();
        let confirm = |held: HashSet<u64>| {
            held.iter().for_each(|id| _ = outdated.remove(id));
            Ok(())
        };
        family.each_chapter(is_due, |passage| self.add_missing(passage, &indexed), confirm)?;
        outdated.into_iter().for_each(|id| _ = self.writer.delete_term(self.fields.id(id)));
        Ok(())
    }

    /// Gives the ids of all that the passage holds.
    fn add_missing(&self, passage: &Passage, indexed: &HashSet<u64>) -> Result<HashSet<u64>> {
        let mut held = HashSet::default();
        for session in passage.sessions()? {
            let entries = transcript::entries(self.store, passage, &session, Detail::Searchable)?;
            for entry in entries.into_iter().filter_map(|(_, entry)| searchable(entry)) {
                let (harness, session_id) = (session.harness.into(), session.id.into());
                let stored = Stored { harness, session_id, entry };
                let (id, document) = self.fields.document(session.key, passage.chapter, &stored);
                if held.insert(id) && !indexed.contains(&id) {
                    self.writer.add_document(document)?;
                }
            }
        }
        Ok(held)
    }

    /// Of a session's documents outside the chapters that stand.
    fn gather_ids(
        &self,
        session: Key,
        standing: &HashSet<u64>,
        ids: &mut HashSet<u64>,
    ) -> Result<()> {
        let term = self.fields.facet(Facet::Session, session);
        for segment in self.before.segment_readers() {
            let postings = segment.inverted_index(term.field())?;
            let found = postings.read_postings(&term, IndexRecordOption::Basic);
            let Some(mut documents) = found.map_err(tantivy::TantivyError::from)? else { continue };
            let columns = segment.fast_fields();
            let (id, chapter) = (columns.u64(schema::ID)?, columns.u64(schema::CHAPTER)?);
            while let document @ ..TERMINATED = documents.doc() {
                let stands = chapter.first(document).is_some_and(|it| standing.contains(&it));
                ids.extend(id.first(document).filter(|_| !stands && !segment.is_deleted(document)));
                documents.advance();
            }
        }
        Ok(())
    }
}

fn searchable(mut entry: Entry) -> Option<Entry> {
    let text = &mut entry.text;
    if entry.role == Role::Error && text.len() > 2 * ERROR_END_BYTES {
        let [from, to] =
            [ERROR_END_BYTES, text.len() - ERROR_END_BYTES].map(|at| text.floor_char_boundary(at));
        text.replace_range(from..to, "\n…\n");
    }
    (!text.is_empty()).then_some(entry)
}
