use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is not a folder; name the root of a source tree", .0.display())]
    NotAFolder(PathBuf),
    #[error("there is no manifest at {0}; `atlas build ROOT --db {0}` makes one")]
    NoManifest(PathBuf),
    #[error("{0} is damaged or from another version of atlas; `atlas build` replaces it")]
    Damaged(PathBuf),
    #[error("{0} is not an atlas manifest, so it was left alone; remove it or name another file")]
    Foreign(PathBuf),
    #[error("there is no cache folder for the manifest; set HOME, or name a file with --db")]
    NoCache,
    #[error("the query cannot be searched for: {0}")]
    Query(String),
    #[error("the MCP session failed: {0}")]
    Mcp(String),
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    /// Stable: scripts and agents match on it.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Io { .. } => "io",
            Self::NotAFolder(_) => "not_a_folder",
            Self::NoManifest(_) => "no_manifest",
            Self::Damaged(_) => "damaged_manifest",
            Self::Foreign(_) => "not_a_manifest",
            Self::NoCache => "no_cache",
            Self::Query(_) => "bad_query",
            Self::Mcp(_) => "mcp",
        }
    }
}
