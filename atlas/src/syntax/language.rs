//! The table of languages. A new one is a row here and a file in `queries/`.

use std::sync::OnceLock;

use tree_sitter_language::LanguageFn;

use super::lines;
use super::query::Query;
use crate::Symbol;
use crate::tree::{extension, file_name};

pub(super) struct Row {
    name: &'static str,
    /// Extensions, and whole file names.
    files: &'static str,
    pub reader: Reader,
}

pub(super) enum Reader {
    Grammar(LanguageFn, &'static [&'static str]),
    Lines(fn(&str) -> Vec<Symbol>),
}

macro_rules! grammar {
    ($grammar:expr, $($query:literal),+) => {
        Reader::Grammar($grammar, &[$(include_str!(concat!("../../queries/", $query, ".scm"))),+])
    };
}

macro_rules! languages {
    ($($language:ident, $name:literal, $files:literal, $reader:expr;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Language { $($language),+ }

        impl Language {
            pub const ALL: &[Self] = &[$(Self::$language),+];
        }

        static ROWS: &[Row] = &[$(Row { name: $name, files: $files, reader: $reader }),+];
    };
}

languages! {
    Rust, "Rust", "rs", grammar!(tree_sitter_rust::LANGUAGE, "rust");
    Python, "Python", "py pyi pyw", grammar!(tree_sitter_python::LANGUAGE, "python");
    TypeScript, "TypeScript", "ts mts cts",
        grammar!(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, "typescript", "javascript");
    Tsx, "TSX", "tsx",
        grammar!(tree_sitter_typescript::LANGUAGE_TSX, "typescript", "javascript", "jsx");
    JavaScript, "JavaScript", "js jsx mjs cjs",
        grammar!(tree_sitter_javascript::LANGUAGE, "javascript-only", "javascript", "jsx");
    Go, "Go", "go", grammar!(tree_sitter_go::LANGUAGE, "go");
    Java, "Java", "java", grammar!(tree_sitter_java::LANGUAGE, "java");
    C, "C", "c", grammar!(tree_sitter_c::LANGUAGE, "c");
    Cpp, "C++", "h cc cpp cxx c++ hh hpp hxx h++ inl ipp",
        grammar!(tree_sitter_cpp::LANGUAGE, "c", "cpp");
    CSharp, "C#", "cs", grammar!(tree_sitter_c_sharp::LANGUAGE, "csharp");
    Ruby, "Ruby", "rb rake ru gemspec Rakefile Gemfile",
        grammar!(tree_sitter_ruby::LANGUAGE, "ruby");
    Swift, "Swift", "swift", grammar!(tree_sitter_swift::LANGUAGE, "swift");
    Shell, "shell", "sh bash zsh", grammar!(tree_sitter_bash::LANGUAGE, "shell");
    Markdown, "Markdown", "md markdown mdx", Reader::Lines(lines::headings);
    GoMod, "go.mod", "go.mod", Reader::Lines(lines::go_module);
    PackageJson, "JSON", "package.json",
        grammar!(tree_sitter_json::LANGUAGE, "json", "package-json");
    PackageToml, "TOML", "Cargo.toml pyproject.toml",
        grammar!(tree_sitter_toml_ng::LANGUAGE, "toml", "package-toml");
    Json, "JSON", "json jsonc", grammar!(tree_sitter_json::LANGUAGE, "json");
    Yaml, "YAML", "yaml yml", grammar!(tree_sitter_yaml::LANGUAGE, "yaml");
    Toml, "TOML", "toml", grammar!(tree_sitter_toml_ng::LANGUAGE, "toml");
    Env, ".env", "env envrc", Reader::Lines(lines::env_keys);
}

const LOCK_FILES: &str = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml";
const OTHER_SETTINGS: &str = "ini cfg conf properties json5 tfvars npmrc netrc pypirc pem key";
const OTHER_SOURCE: &str = "kt kts scala php lua dart ex exs erl hs ml mli fs clj cljs zig nim \
    jl r pl pm m mm groovy gradle vue svelte astro sql proto graphql tf sol v sv vhd f90 cu pyx \
    ps1 fish el lisp scm elm cr d pas vb tcl asm s";

impl Language {
    /// The language that a file's name implies.
    pub fn of(path: &str) -> Option<Self> {
        let name = file_name(path);
        let listing = |file: &str| Self::ALL.iter().copied().find(|l| lists(l.row().files, file));
        if name.starts_with(".env.") && listing(extension(name)).is_none() {
            return Some(Self::Env);
        }
        if lists(LOCK_FILES, name) {
            return None;
        }
        let is_whole_name = name.contains('.') || name.ends_with("file");
        is_whole_name.then(|| listing(name)).flatten().or_else(|| listing(extension(name)))
    }

    /// As [`Language::of`], but a script without an extension is known by its `#!` line.
    pub fn detect(path: &str, text: &str) -> Option<Self> {
        Self::of(path).or_else(|| {
            let mut words = text.strip_prefix("#!")?.lines().next()?.split(['/', ' ']);
            words.find_map(|word| match word.trim_end_matches(|c: char| !c.is_alphabetic()) {
                "sh" | "bash" | "zsh" | "dash" => Some(Self::Shell),
                "python" => Some(Self::Python),
                "node" => Some(Self::JavaScript),
                "ruby" => Some(Self::Ruby),
                _ => None,
            })
        })
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// A programming language, as opposed to prose or settings.
    pub fn is_code(self) -> bool {
        self <= Self::Shell
    }

    pub fn is_config(self) -> bool {
        self >= Self::PackageJson
    }

    pub fn grammar(self) -> Option<tree_sitter::Language> {
        match self.row().reader {
            Reader::Grammar(grammar, _) => Some(grammar.into()),
            Reader::Lines(_) => None,
        }
    }

    pub(super) fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Compiled on first use, so a process pays only for the languages that it parses.
    pub(super) fn query(self) -> Option<&'static Query> {
        static QUERIES: [OnceLock<Query>; Language::ALL.len()] =
            [const { OnceLock::new() }; Language::ALL.len()];
        let Reader::Grammar(grammar, sources) = self.row().reader else { return None };
        Some(QUERIES[self as usize].get_or_init(|| Query::compile(&grammar.into(), sources)))
    }
}

/// Whether a file is settings or keys, whose lines are never quoted.
pub fn holds_values(path: &str) -> bool {
    Language::of(path).is_some_and(Language::is_config) || lists(OTHER_SETTINGS, extension(path))
}

/// Whether a file is source code in a language that has no row.
pub fn is_unmodelled_source(path: &str) -> bool {
    lists(OTHER_SOURCE, extension(path))
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}
