//! `ratchet init` in a repository.

use std::fs;

use ratchet::repo_config::RepoConfig;
use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

const SCRIPT: (&str, &str) = ("package.json", r#"{"scripts": {"test": "vitest run"}}"#);
const PYTEST: (&str, &str) = ("pyproject.toml", "[tool.pytest.ini_options]");
const CASE: &str = "import unittest\nclass T(unittest.TestCase): ...";

fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app/.git/HEAD", "");
    files.iter().for_each(|(name, text)| _ = sandbox.write(format!("app/{name}"), text));
    sandbox
}

#[track_caller]
fn check(files: &[(&str, &str)], language: Option<&str>, command: Option<&str>) {
    let sandbox = repository(files);
    let config = &sandbox.json(&["init", "app"])["totals"]["config"];
    assert_eq!((&config["language"], &config["test_command"]), (&json!(language), &json!(command)));

    let written = RepoConfig::find(&sandbox.home().join("app")).unwrap();
    assert_eq!(written.language.map(|language| language.to_string()).as_deref(), language);
    assert_eq!(written.defaults.test_command.as_deref(), command);
    assert_eq!(written.caveats, []);
}

#[test]
fn node_projects_are_tested_by_their_own_package_manager() {
    let (js, ts) = (Some("javascript"), Some("typescript"));
    check(&[SCRIPT], js, Some("npm test"));
    check(&[SCRIPT, ("tsconfig.json", "{}"), ("pnpm-lock.yaml", "")], ts, Some("pnpm test"));
    check(&[SCRIPT, ("yarn.lock", "")], js, Some("yarn test"));
    check(&[SCRIPT, ("bun.lock", "")], js, Some("bun run test"));
    check(&[("package.json", "{}"), ("bun.lockb", "")], js, Some("bun test"));
    let declared =
        "\u{feff}{\"packageManager\": \"yarn@4.1.0\", \"scripts\": {\"test\": \"jest\"}}";
    check(&[("package.json", declared), ("package-lock.json", "")], js, Some("yarn test"));
    let placeholder = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    check(&[("package.json", placeholder)], js, None);
}

#[test]
fn typescript_without_a_config_is_told_by_the_projects_own_sources() {
    let is = |language, names: &[&str]| {
        let files: Vec<_> = names.iter().map(|name| (*name, "")).chain([SCRIPT]).collect();
        check(&files, Some(language), Some("npm test"));
    };
    is("typescript", &["index.ts", "eslint.config.js", "jest.config.js"]);
    is("typescript", &["packages/ui/src/a.tsx", "dist/a.js", "dist/b.js"]);
    is("javascript", &["index.js", "index.d.ts", "vite.config.ts", "node_modules/a/a.ts"]);
    is("javascript", &["src/a.js", "src/b.js", "scripts/release.ts"]);
}

#[test]
fn python_projects_are_tested_by_the_runner_that_finds_their_tests() {
    let (python, setup) = (Some("python"), ("setup.py", ""));
    check(&[PYTEST], python, Some("python3 -m pytest"));
    check(&[PYTEST, ("uv.lock", "")], python, Some("uv run python -m pytest"));
    check(&[PYTEST, ("poetry.lock", "")], python, Some("poetry run python -m pytest"));
    check(&[setup, ("test_a.py", CASE)], python, Some("python3 -m unittest"));
    let case = ("tests/test_a.py", CASE);
    check(&[setup, case], python, Some("python3 -m unittest discover -s tests"));
    check(
        &[setup, case, ("tests/test_b.py", "def test_b(): ...")],
        python,
        Some("python3 -m pytest"),
    );
    check(&[setup], python, None);
}

#[test]
fn other_projects_and_mixed_ones() {
    check(&[("go.mod", "module a")], Some("go"), Some("go test ./..."));
    check(&[("Cargo.toml", "[package]")], Some("rust"), Some("cargo test"));
    check(&[("Cargo.toml", "[workspace]\r\n")], Some("rust"), Some("cargo test --workspace"));
    check(&[("package.json", "{}"), PYTEST], Some("python"), Some("python3 -m pytest"));
    check(&[("README.md", "")], None, None);
}

#[test]
fn a_file_is_written_for_the_project_and_never_overwritten() {
    let sandbox =
        repository(&[("yarn.lock", ""), ("api/package.json", SCRIPT.1), ("api/src/a.js", "")]);
    let (inside, file) =
        (sandbox.home().join("app/api/src"), sandbox.home().join("app/api/.ratchet.yml"));
    let init = || Output::of(sandbox.command(&["init"]).current_dir(&inside)).stdout;
    assert!(init().contains("Detected javascript, tested with `yarn test`."));

    fs::write(&file, "not: [yaml").unwrap();
    assert!(init().contains("as it is"));
    assert_eq!(sandbox.json(&["init", "app/api"])["totals"]["config"]["created"], false);
    assert_eq!(fs::read_to_string(&file).unwrap(), "not: [yaml");
}

#[test]
fn outside_a_repository_only_the_store_is_created() {
    let sandbox = Sandbox::new();
    assert!(sandbox.fails(2, &["init", "missing"]).contains("missing is not a folder"));
    assert!(!sandbox.store().exists());

    sandbox.write(".git/HEAD", "a home's dotfiles");
    sandbox.write("plain/go.mod", "");
    let totals = &sandbox.json(&["init", "plain"])["totals"];
    assert_eq!((&totals["created"], &totals["config"]), (&json!(true), &Value::Null));
    assert!(sandbox.ok(&["init", "plain"]).contains("is in no repository"));
    assert!(!sandbox.home().join("plain/.ratchet.yml").exists());
}
