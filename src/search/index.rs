//! The store's `search` folder: opened, brought up to date, or thrown away and built again.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;

use ratchet_events::Head;
use ratchet_projections::query::Context;
use ratchet_projections::session::Scale;
use ratchet_projections::{catalog, runner};
use serde::{Deserialize, Serialize};
use tantivy::{Index, ReloadPolicy, Searcher, TantivyError};

use super::checked::Checked;
use super::schema::{self, Fields};
use super::tokens::Cut;
use super::{OnProgress, update};
use crate::store::Store;
use crate::{Error, ErrorKind, Result, harness, panics};

/// Committed together with the documents.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    /// Of the schema, then of each reader.
    versions: Vec<u32>,
    scale: Scale,
    head: Head,
}

pub struct Folder<'a> {
    pub store: &'a Store,
    pub path: PathBuf,
    pub context: &'a Context<'a>,
    pub fields: &'a Fields,
    pub progress: OnProgress<'a>,
}

impl Folder<'_> {
    /// Runs `ask` on a current index. `None` while there is none and the views cannot give one.
    pub fn search<T>(&self, ask: impl Fn(&Searcher) -> Result<T>) -> Result<Option<T>> {
        let &Context { log, views, .. } = self.context;
        // Views that a writer is still working on would leave gaps behind the checkpoint.
        let may_update = log.head().position > 0 && runner::is_current(log, views)?;
        let as_it_is = panics::catch(|| {
            let (index, head) = self.open()?;
            let behind = may_update && !catalog::sessions_changed(views, head.position)?.is_empty();
            if behind { Ok(None) } else { ask(&searcher(&index)?).map(Some) }
        });
        match as_it_is {
            Ok(Some(answer)) => return Ok(Some(answer)),
            _ if !may_update => return Ok(None),
            _ => {}
        }
        match self.update_and_ask(&ask) {
            // A store that cannot be written to is searched through an index made for the occasion.
            Err(error) if error.kind == ErrorKind::Io => {
                let Ok(scratch) = tempfile::tempdir() else { return Err(error) };
                let path = scratch.path().join(super::FOLDER);
                Folder { path, ..*self }.update_and_ask(&ask).or(Err(error))
            }
            answer => answer,
        }
    }

    fn update_and_ask<T>(&self, ask: impl Fn(&Searcher) -> Result<T>) -> Result<Option<T>> {
        let _turn = self.lock()?;
        let answer = |(index, head)| ask(&self.update(&index, head)?);
        let answer = panics::catch(|| answer(self.open()?)).or_else(|_| answer(self.create()?));
        // `forget` may have replaced the log meanwhile, and what it erased must not stay here.
        if !self.is_in_log(self.context.log.head())? {
            self.discard()?;
            return Ok(None);
        }
        answer.map(Some)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    fn open(&self) -> Result<(Index, Head)> {
        let index = with_tokenizers(Index::open(Checked::open(&self.path("index"))?)?);
        let payload = index.load_metas()?.payload.unwrap_or_default();
        match serde_json::from_str::<Checkpoint>(&payload) {
            Ok(stored)
                if (&stored.versions, stored.scale) == (&versions(), Scale::STANDARD)
                    && self.is_in_log(stored.head)? =>
            {
                Ok((index, stored.head))
            }
            _ => Err(Error::new(ErrorKind::Io, "the search index is of another version or log")),
        }
    }

    /// Asks the log as it is now, since another process may have indexed a later one than ours.
    fn is_in_log(&self, head: Head) -> Result<bool> {
        let log = self.store.snapshot()?;
        Ok(head.position <= log.head().position && log.head_at(head.position)? == head)
    }

    fn create(&self) -> Result<(Index, Head)> {
        self.discard()?;
        let folder = Checked::open(&self.make("index")?)?;
        let index = Index::create(folder, self.fields.schema.clone(), Default::default())?;
        Ok((with_tokenizers(index), Head::default()))
    }

    fn update(&self, index: &Index, indexed: Head) -> Result<Searcher> {
        let head = self.context.log.head();
        if indexed.position < head.position {
            let mut writer = update::sessions(self, index, indexed.position)?;
            let mut commit = writer.prepare_commit()?;
            commit.set_payload(
                &serde_json::json!(Checkpoint {
                    versions: versions(),
                    scale: Scale::STANDARD,
                    head
                })
                .to_string(),
            );
            commit.commit()?;
            writer.wait_merging_threads()?;
        }
        let (searcher, folder) = (searcher(index)?, self.path("index"));
        // The library creates files by the umask; until now the folder kept others out.
        let protect = |file: io::Result<fs::DirEntry>| {
            fs::set_permissions(file?.path(), Permissions::from_mode(0o600))
        };
        fs::read_dir(&folder)
            .and_then(|mut files| files.try_for_each(protect))
            .map_err(Error::io("protect", &folder))?;
        Ok(searcher)
    }

    fn discard(&self) -> Result<()> {
        let folder = self.path("index");
        match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Error::io("remove", &folder)(error))
            }
            _ => Ok(()),
        }
    }

    fn make(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path(name);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        made.map_err(Error::io("create", &folder))?;
        Ok(folder)
    }

    /// Not the store's lock: indexing holds up no `run`.
    fn lock(&self) -> Result<File> {
        let path = self.make("")?.join("lock");
        let file = OpenOptions::new().append(true).create(true).mode(0o600).open(&path);
        file.and_then(|file| file.lock().map(|()| file)).map_err(Error::io("lock", &path))
    }
}

pub fn searcher(index: &Index) -> Result<Searcher> {
    Ok(index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher())
}

fn with_tokenizers(index: Index) -> Index {
    Cut::ALL.into_iter().for_each(|cut| index.tokenizers().register(cut.name(), cut));
    index
}

fn versions() -> Vec<u32> {
    let readers = harness::ALL.iter().map(|harness| harness.reader_version);
    std::iter::once(schema::VERSION).chain(readers).collect()
}

impl From<TantivyError> for Error {
    fn from(error: TantivyError) -> Self {
        Self::new(ErrorKind::Io, format!("cannot use the search index: {error}"))
            .with_hint("check the disk's free space; the store's `search` folder is safe to delete")
    }
}
