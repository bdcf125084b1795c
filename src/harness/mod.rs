//! Where each coding agent keeps its transcripts, and what their records mean.
//!
//! To add a harness, implement [`Harness`] and list it in [`ALL`].

pub mod action;
mod antigravity;
pub mod atif;
pub mod bill;
mod bulk;
mod claude;
mod codex;
mod content;
mod copilot;
mod counters;
pub mod escaped;
mod gemini;
mod grok;
mod home;
pub mod json;
mod lines;
mod opencode;
mod pi;
pub mod recent;
mod sink;
#[cfg(test)]
pub mod testing;
mod tools;
mod unknown;

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use ratchet_events::capture::{Carry, Form, Root, Source};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use claude::call_key as claude_call_key;
pub use content::{Content, Lookup, Table};
pub use home::Home;
pub use lines::{MAX_LINE_BYTES, Reading};
pub use sink::{Sink, Verdict};

pub static ALL: &[Registered] = &[
    Registered::of::<claude::Claude>(),
    Registered::of::<codex::Codex>(),
    Registered::of::<grok::Grok>(),
    Registered::of::<pi::Pi>(),
    Registered::of::<copilot::Copilot>(),
    Registered::of::<gemini::Gemini>(),
    Registered::of::<opencode::OpenCode>(),
    Registered::of::<antigravity::Antigravity>(),
    Registered::of::<atif::Atif<atif::Plain>>(),
    Registered::of::<atif::Atif<atif::Rift>>(),
];

/// The rules for a harness that this build has no reader for.
pub static UNKNOWN: Registered = Registered::of::<unknown::Unknown>();

/// Stands for the home of such a harness in [`Source::home_path`], followed by its name.
pub const UNKNOWN_HOME: &str = "unknown-harness/";

pub trait Harness {
    const ID: &'static str;
    /// Raise it whenever the same bytes would give other facts, or `State` changes.
    const READER_VERSION: u32;

    /// What the reader remembers between records. It is stored with every capture: keep it small.
    type State: Default + Serialize + DeserializeOwned;

    /// The folders to walk, each with where it lies in a default home. They need not exist.
    fn roots(home: &Home) -> Vec<(std::path::PathBuf, &'static str)>;

    /// Says whether this folder below a root may hold sources. Others are not walked.
    fn enters(_relative_folder: &str) -> bool {
        true
    }

    /// Says whether the file at this path below a root is a source. Other files are never opened.
    fn identify(relative_path: &str) -> Option<Identity>;

    /// Tells a [`Content::Document`] from other JSON, where its name cannot.
    fn admits(_document: &Path) -> io::Result<bool> {
        Ok(true)
    }

    /// Looks around a source for its [`Source::context`]. After an error it is tried again later.
    fn context(_source: &Path) -> io::Result<Option<String>> {
        Ok(None)
    }

    /// Reads one record. An error means that it is not one JSON value, and must leave `state` and
    /// `sink` as they were. Records may arrive in any number of captures, so nothing may depend on
    /// where one ends.
    fn read(
        state: &mut Self::State,
        source: &Source,
        record: &str,
        sink: &mut Sink,
    ) -> serde_json::Result<Verdict>;

    /// Follows the changed records of each version of a [`Content::Document`].
    fn version_ended(_state: &mut Self::State, _sink: &mut Sink) {}
}

pub struct Identity {
    /// See [`Source::name`]. If empty, the file is known by its [`Source::home_path`].
    pub name: String,
    pub content: Content,
}

/// A [`Harness`] with its types erased.
pub struct Registered {
    pub id: &'static str,
    pub reader_version: u32,
    pub identify: fn(&str) -> Option<Identity>,
    pub enters: fn(&str) -> bool,
    pub admits: fn(&Path) -> io::Result<bool>,
    pub context: fn(&Path) -> io::Result<Option<String>>,
    roots: fn(&Home) -> Vec<(std::path::PathBuf, &'static str)>,
    read_lines: fn(&Source, &Carry, &[u8]) -> Reading,
}

impl Registered {
    pub const fn of<H: Harness>() -> Self {
        Self {
            id: H::ID,
            reader_version: H::READER_VERSION,
            identify: H::identify,
            enters: H::enters,
            admits: H::admits,
            context: H::context,
            roots: H::roots,
            read_lines: lines::read::<H>,
        }
    }

    pub fn roots(&self, home: &Home) -> impl Iterator<Item = Root> {
        (self.roots)(home).into_iter().map(|(path, home_path)| Root {
            harness: self.id.to_owned(),
            path: path.to_string_lossy().into_owned(),
            home_path: home_path.to_owned(),
        })
    }

    /// What today's rules make of a source that was captured, perhaps by another version.
    pub fn content_of(&self, source: &Source) -> Option<Content> {
        if source.form != Form::Verbatim {
            return Some(Content::Records);
        }
        if let Some(path) = source.home_path.strip_prefix(UNKNOWN_HOME) {
            // It was captured without a reader, from a folder that may lie above the real root.
            let mut tails = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
            return Some(tails.find_map(self.identify)?.content);
        }
        let below = |root: Root| source.home_path.strip_prefix(&root.home_path)?.strip_prefix('/');
        let relative = self.roots(&Home::foreign("/".into())).find_map(below)?;
        Some((self.identify)(relative)?.content)
    }

    /// Reads `bytes`, which start at `carry.offset` in a source of [`Content::Records`].
    pub fn read(&self, source: &Source, carry: &Carry, bytes: &[u8]) -> Reading {
        (self.read_lines)(source, carry, bytes)
    }
}

pub fn by_id(id: &str) -> Option<&'static Registered> {
    ALL.iter().find(|harness| harness.id == id)
}

pub fn ids() -> &'static [&'static str] {
    static IDS: LazyLock<Vec<&str>> =
        LazyLock::new(|| ALL.iter().map(|harness| harness.id).collect());
    &IDS
}
