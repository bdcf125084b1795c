//! What every verb answers with. The terminal, `--json` and MCP all show these.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use crate::{Door, Kind, Symbol};

#[derive(Debug, Default, Serialize)]
pub struct Answer {
    pub meta: Meta,
    pub rows: Vec<Row>,
    pub totals: BTreeMap<&'static str, u64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Meta {
    pub root: Option<String>,
    /// Present when something was asked for.
    #[serde(flatten)]
    pub search: Option<Search>,
    /// Present in `stats` and `build`.
    #[serde(flatten)]
    pub inventory: Option<Inventory>,
    pub notices: Vec<Notice>,
}

#[derive(Debug, Serialize)]
pub struct Search {
    pub query: String,
    pub verdict: Verdict,
    /// The doors that held the term itself.
    pub exact_indexes: Vec<Door>,
    pub neighbours_only: bool,
    pub qualifier: Option<String>,
    pub searched: Vec<Door>,
    pub not_searched: Vec<String>,
    pub not_modelled: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Inventory {
    pub manifest: Option<String>,
    /// Parsed files, by language.
    pub languages: BTreeMap<&'static str, u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
pub enum Verdict {
    /// An index holds the term itself.
    Found,
    /// No index does, but there are neighbours or mentions.
    Near,
    /// Every file was searched, and none holds it.
    Empty,
    /// Absence here is not absence in the code.
    NotIndexed,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub name: String,
    pub kind: Kind,
    /// Relative to the root.
    pub file: String,
    pub line: u32,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub parent: String,
    /// The line as it is on disk now. Lines of settings are never quoted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    pub relation: Option<Relation>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Set on rows from another tree than the answer's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
}

impl Row {
    pub(crate) fn new(file: &str, Symbol { name, parent, kind, line, .. }: Symbol) -> Self {
        let (signature, relation, note, root) = (None, None, None, None);
        let (file, status) = (file.to_owned(), Status::Valid);
        Self { name, kind, file, line, parent, signature, relation, status, note, root }
    }
}

/// How a row relates to the term, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Exact,
    /// Another spelling, another owner, or a URL pattern that covers it.
    Similar,
    /// A line that holds it as a whole word.
    Mention,
    Contains,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    Valid,
    Moved,
    Invalid,
}

#[derive(Clone, Debug, Serialize)]
pub struct Notice {
    pub code: Code,
    pub severity: Severity,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    Built,
    Rebuilt,
    Truncated,
    PartlyParsed,
    NotIndexed,
    Stale,
    StaleButOverCeiling,
    OverCeiling,
    NoManifest,
    NotSaved,
    StaleBinary,
    NoRoot,
}

/// A warning means that something can be done; `info` only bounds the claim.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Info,
    Warning,
    Error,
}

impl Notice {
    pub(crate) fn new(code: Code, detail: impl Into<String>) -> Self {
        let severity = match code {
            Code::Built | Code::Rebuilt | Code::Truncated | Code::PartlyParsed => Severity::Info,
            Code::NoRoot => Severity::Error,
            _ => Severity::Warning,
        };
        Self { code, severity, detail: detail.into() }
    }
}

impl Answer {
    /// `remedy` names the caller's own way to say which project is meant.
    pub(crate) fn no_root(query: &str, start: &Path, remedy: &str) -> Self {
        let detail =
            format!("NOTHING was searched: {} is in no project; {remedy}", start.display());
        let search = Search {
            query: query.to_owned(),
            verdict: Verdict::NotIndexed,
            exact_indexes: Vec::new(),
            neighbours_only: false,
            qualifier: None,
            searched: Vec::new(),
            not_searched: vec!["everything".to_owned()],
            not_modelled: Vec::new(),
        };
        let notices = vec![Notice::new(Code::NoRoot, detail)];
        Self { meta: Meta { search: Some(search), notices, ..Meta::default() }, ..Self::default() }
    }

    pub fn is_error(&self) -> bool {
        self.meta.notices.iter().any(|notice| notice.severity == Severity::Error)
    }
}

/// "1 file", "2 files".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
