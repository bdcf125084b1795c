//! Makes the index hold what some sessions hold now, touching only the entries that differ.

use foldhash::HashSet;
use ratchet_events::Key;
use ratchet_projections::session::{self, Family};
use tantivy::collector::DocSetCollector;
use tantivy::query::TermQuery;
use tantivy::schema::IndexRecordOption;
use tantivy::{Index, IndexWriter, Searcher};

use super::index::{self, Folder};
use super::schema::{self, Facet, Fields, Stored};
use crate::Result;
use crate::transcript::{self, Detail, Entry, Role};

/// What the writer gathers before it writes a segment.
const BUFFER_BYTES: usize = 32 << 20;
/// Of a longer error, so much of each end is kept.
const ERROR_END_BYTES: usize = 8 << 10;

/// Returns the writer with the changes, for the caller to commit.
pub fn sessions(folder: &Folder, index: &Index, changed: &[Key]) -> Result<IndexWriter> {
    let (log, views, fields) = (folder.context.log, folder.context.views, folder.fields);
    let writer: IndexWriter = index.writer_with_num_threads(1, BUFFER_BYTES)?;
    let before = index::searcher(index)?;
    let renew = |family: &Family| -> Result<u64> {
        let sessions = family.sessions(views)?;
        for key in family.members() {
            let (indexed, mut held) = (ids_of(&before, fields, key)?, HashSet::default());
            // A session whose entries all turned out to be copies has none left.
            if let Some(session) = sessions.iter().find(|session| session.key == key) {
                let entries =
                    transcript::entries((log, views), family, session, Detail::Searchable)?;
                for entry in entries.into_iter().filter_map(searchable) {
                    let (harness, session_id) = (session.harness.into(), session.id.into());
                    let (id, document) =
                        fields.document(key, &Stored { harness, session_id, entry });
                    if held.insert(id) && !indexed.contains(&id) {
                        writer.add_document(document)?;
                    }
                }
            }
            indexed.difference(&held).for_each(|id| _ = writer.delete_term(fields.id(*id)));
        }
        Ok(family.members().count() as u64)
    };
    let (mut done, mut failure) = (0, None);
    let count = |renewed: Result<u64>| {
        match renewed {
            Ok(sessions) => done += sessions,
            Err(error) => _ = failure.get_or_insert(error),
        }
        (folder.progress)(done, changed.len() as u64);
        Ok(())
    };
    let through = log.head().position;
    session::for_each_family(log, views, changed, through, |family| Ok(renew(family)), count)?;
    failure.map_or(Ok(writer), Err)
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

fn ids_of(searcher: &Searcher, fields: &Fields, session: Key) -> Result<HashSet<u64>> {
    let query = TermQuery::new(fields.facet(Facet::Session, session), IndexRecordOption::Basic);
    let columns = searcher.segment_readers().iter().map(|it| it.fast_fields().u64(schema::ID));
    let columns = columns.collect::<Result<Vec<_>, _>>()?;
    let documents = searcher.search(&query, &DocSetCollector)?.into_iter();
    Ok(documents.filter_map(|it| columns[it.segment_ord as usize].first(it.doc_id)).collect())
}
