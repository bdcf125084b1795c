//! Tells a project's language and test command from its manifests and file names. Runs nothing.

use std::fs;
use std::path::Path;

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::{Language, checkout_of, up_to};
use crate::text::read_text;

const PYTHON_MANIFESTS: [&str; 7] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "Pipfile",
    "pytest.ini",
    "tox.ini",
];

/// Each lock file, and how its tool runs the `test` script. `bun test` would ignore the script.
const NODE_RUNNERS: [(&str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm test"),
    ("yarn.lock", "yarn test"),
    ("bun.lock", "bun run test"),
    ("bun.lockb", "bun run test"),
    ("package-lock.json", "npm test"),
];

const NOT_SOURCES: [&str; 6] = ["node_modules", "dist", "build", "out", "coverage", "vendor"];
/// Enough to tell a language by, however large the project is.
const MOST_ENTRIES: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Detected {
    pub language: Language,
    pub test_command: Option<String>,
}

impl Detected {
    /// The project whose manifest is in `folder`. Of several, the one in the `preferred` language,
    /// else the first that has tests: a package.json often holds only a project's tooling.
    pub fn in_folder(folder: &Path, preferred: Option<Language>) -> Option<Self> {
        let folder = Folder(folder);
        let found = [folder.rust(), folder.go(), folder.node(), folder.python()];
        let rank = |found: &Self| (Some(found.language) != preferred, found.test_command.is_none());
        found.into_iter().flatten().min_by_key(rank)
    }

    /// Whether `folder` has a manifest. Hooks ask this, so it reads nothing.
    pub(super) fn is_project(folder: &Path) -> bool {
        let mut manifests =
            ["Cargo.toml", "go.mod", "package.json"].iter().chain(&PYTHON_MANIFESTS);
        manifests.any(|name| folder.join(name).is_file())
    }

    fn new(language: Language, test_command: Option<&str>) -> Self {
        Self { language, test_command: test_command.map(str::to_owned) }
    }
}

struct Folder<'a>(&'a Path);

impl Folder<'_> {
    fn rust(&self) -> Option<Detected> {
        let is_workspace =
            self.text("Cargo.toml")?.lines().any(|line| line.trim() == "[workspace]");
        let command = if is_workspace { "cargo test --workspace" } else { "cargo test" };
        Some(Detected::new(Language::Rust, Some(command)))
    }

    fn go(&self) -> Option<Detected> {
        self.has("go.mod").then(|| Detected::new(Language::Go, Some("go test ./...")))
    }

    fn node(&self) -> Option<Detected> {
        let package: Value = serde_json::from_str(&self.text("package.json")?).unwrap_or_default();
        let is_typed = self.has("tsconfig.json")
            || ["dependencies", "devDependencies"]
                .iter()
                .any(|list| package[list].get("typescript").is_some())
            || self.is_mostly_typescript();
        let declared = package["packageManager"].as_str().and_then(|tool| tool.split('@').next());
        let runs = |command: &str| command.split(' ').next() == declared;
        let runner = (NODE_RUNNERS.iter().find(|(_, command)| runs(command)))
            .or_else(|| NODE_RUNNERS.iter().find(|(lock, _)| self.inherits(lock)))
            .map_or("npm test", |(_, command)| command);
        // `npm init` writes a script that only complains.
        let script = package["scripts"]["test"].as_str().map(str::trim);
        let command = match script {
            Some(script) if !script.is_empty() && !script.contains("no test specified") => {
                Some(runner)
            }
            _ => runner.starts_with("bun").then_some("bun test"),
        };
        Some(Detected::new(
            if is_typed { Language::TypeScript } else { Language::JavaScript },
            command,
        ))
    }

    /// Bun, Deno and Node run TypeScript with no config and no compiler.
    fn is_mostly_typescript(&self) -> bool {
        let is_own = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_aside =
                name.starts_with('.') || name.contains(".config.") || name.contains(".d.");
            !is_aside && !NOT_SOURCES.contains(&&*name)
        };
        let walk = WalkDir::new(self.0).min_depth(1).sort_by_file_name().into_iter();
        let (mut typed, mut plain) = (0, 0);
        for entry in walk.filter_entry(is_own).flatten().take(MOST_ENTRIES) {
            match entry.path().extension().and_then(|ending| ending.to_str()) {
                Some("ts" | "tsx" | "mts" | "cts") => typed += 1,
                Some("js" | "jsx" | "mjs" | "cjs") => plain += 1,
                _ => {}
            }
        }
        typed > 0 && typed >= plain
    }

    fn python(&self) -> Option<Detected> {
        let manifests: Vec<String> =
            PYTHON_MANIFESTS.iter().filter_map(|name| self.text(name)).collect();
        if manifests.is_empty() {
            return None;
        }
        let mentions = |word: &str| manifests.iter().any(|manifest| manifest.contains(word));
        let launcher = if self.inherits("uv.lock") || mentions("[tool.uv") {
            "uv run python"
        } else if self.has("poetry.lock") || mentions("[tool.poetry") {
            "poetry run python"
        } else {
            "python3"
        };
        let names_pytest = mentions("pytest") || self.has("pytest.ini") || self.has("conftest.py");
        let runner = ["tests", "test", "."].into_iter().find_map(|folder| {
            let tests = self.python_tests(folder);
            // unittest finds only its own classes, and passes with plain functions unrun.
            let is_unittest = |test: &String| test.contains("unittest") && !test.contains("pytest");
            (!tests.is_empty()).then(|| match !names_pytest && tests.iter().all(is_unittest) {
                true if folder == "." || self.has(&format!("{folder}/__init__.py")) => {
                    "unittest".to_owned()
                }
                true => format!("unittest discover -s {folder}"),
                false => "pytest".to_owned(),
            })
        });
        let has_tests = names_pytest || self.has("tests") || self.has("test");
        let runner = runner.or_else(|| has_tests.then(|| "pytest".to_owned()));
        let test_command = runner.map(|runner| format!("{launcher} -m {runner}"));
        Some(Detected { language: Language::Python, test_command })
    }

    /// The texts of the test modules directly in `folder`.
    fn python_tests(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.join(folder)).into_iter().flatten().flatten();
        let is_test = |name: &str| {
            name.starts_with("test") && name.ends_with(".py") || name.ends_with("_test.py")
        };
        (entries.filter(|entry| is_test(&entry.file_name().to_string_lossy())))
            .filter_map(|entry| read_text(&entry.path()).ok())
            .collect()
    }

    fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    /// A workspace keeps one lock file, at its top.
    fn inherits(&self, name: &str) -> bool {
        let root = checkout_of(self.0).unwrap_or_else(|| self.0.to_owned());
        up_to(&root, self.0).any(|folder| folder.join(name).exists())
    }

    fn text(&self, name: &str) -> Option<String> {
        read_text(&self.0.join(name)).ok()
    }
}
