//! `config.toml` in the store: everything that a user can set.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ratchet_projections::friction;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::pricing::RateEntry;
use crate::{Error, ErrorKind, Result};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub rates: Vec<RateEntry>,
    /// A model's name in transcripts, and the model to price it as.
    pub aliases: BTreeMap<String, String>,
    /// More folders to read, by harness.
    pub roots: BTreeMap<String, Vec<PathBuf>>,
    /// What this store's own work is listed under.
    pub machine: Option<String>,
    pub bypass: friction::Settings,
    pub checks: crate::live::checks::Settings,
    /// The URL or folder that `update` reads.
    pub releases: Option<String>,
    pub mcp: crate::mcp::Settings,
}

impl Config {
    /// A file that is not there sets nothing.
    pub fn load(path: &Path) -> Result<Self> {
        match read_text(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            text => parse_toml(&text.map_err(Error::io("read", path))?, path),
        }
    }
}

/// A text file in whatever encoding its byte order mark names, else UTF-8.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&fs::read(path)?).0.into_owned())
}

pub fn parse_toml<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = error
            .span()
            .map(|span| format!(", line {}", text[..span.start].matches('\n').count() + 1));
        Error::new(
            ErrorKind::Config,
            format!("{}{}: {}", path.display(), line.unwrap_or_default(), error.message()),
        )
    })
}
