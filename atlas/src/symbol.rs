//! What atlas knows about one file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// In the order of the file.
    pub symbols: Vec<Symbol>,
    /// As written, such as `./util` or `crate::log::Event`.
    pub imports: Vec<String>,
    /// What a package file names as its programs.
    pub launches: Vec<String>,
    /// The line at which the file starts a program.
    pub entry: Option<u32>,
    pub has_syntax_errors: bool,
}

impl Outline {
    /// Only what the import graph needs.
    pub(crate) fn into_links(mut self) -> Self {
        self.symbols.retain(|symbol| symbol.kind == Kind::Package);
        self.symbols.shrink_to_fit();
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    /// The enclosing names, joined by dots. For an endpoint, its HTTP method.
    pub parent: String,
    pub kind: Kind,
    pub line: u32,
    /// Announces what is defined elsewhere: a prototype, an overload's signature, `mod x;`.
    pub forward: bool,
}

impl Symbol {
    pub(crate) fn new(name: &str, kind: Kind, line: u32) -> Self {
        Self { name: name.to_owned(), parent: String::new(), kind, line, forward: false }
    }
}

/// In order of rank among hits that are otherwise alike. A query file names these as captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Class,
    Struct,
    Enum,
    Interface,
    Type,
    Function,
    Method,
    Macro,
    Constant,
    Variant,
    Constructor,
    Variable,
    Field,
    Endpoint,
    Route,
    Package,
    Module,
    File,
    Directory,
    Key,
    Heading,
    /// A line that the live grep found.
    Text,
}

impl Kind {
    pub fn door(self) -> Door {
        match self {
            Self::Endpoint => Door::Endpoints,
            Self::Route | Self::Directory => Door::Routes,
            Self::Package | Self::Module => Door::Modules,
            Self::File => Door::Paths,
            Self::Key => Door::Config,
            Self::Heading => Door::Headings,
            Self::Text => Door::Text,
            _ => Door::Declarations,
        }
    }

    pub(crate) fn is_type(self) -> bool {
        self <= Self::Type
    }

    pub(crate) fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Constructor)
    }

    pub(crate) fn is_url(self) -> bool {
        matches!(self, Self::Endpoint | Self::Route)
    }
}

/// One of the places that a question is routed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Door {
    Declarations,
    Endpoints,
    Routes,
    Modules,
    Paths,
    Config,
    Headings,
    /// The live grep.
    Text,
}

impl Door {
    pub(crate) const INDEXES: [Self; 7] = [
        Self::Declarations,
        Self::Endpoints,
        Self::Routes,
        Self::Modules,
        Self::Paths,
        Self::Config,
        Self::Headings,
    ];
}

/// A name without its letter case and word separators, so that `idleTimeout`, `IDLE_TIMEOUT`
/// and `idle timeout` meet.
pub(crate) fn fold(name: &str) -> String {
    let kept = name.chars().filter(|c| !matches!(c, '_' | '-' | ' ') && !c.is_control());
    kept.flat_map(char::to_lowercase).collect()
}

/// A URL path with each parameter, however its framework writes one, as `*`.
pub(crate) fn url_shape(path: &str) -> String {
    let segments = path.split('/').filter(|segment| !segment.is_empty());
    let shapes = segments.map(|segment| {
        let is_parameter = segment.starts_with([':', '{', '<', '[', '(', '*', '$']);
        if is_parameter { "*" } else { segment }
    });
    format!("/{}", shapes.collect::<Vec<_>>().join("/"))
}
