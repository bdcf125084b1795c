//! Finds the test suite that a command line runs, and whether its exit code is the suite's.

use shuck_ast::{BinaryOp, Command, CompoundCommand, SimpleCommand, Stmt, StmtSeq, StmtTerminator};

use super::args::Word;
use super::{stem, walk, wrappers};

#[derive(Debug, PartialEq, Eq)]
pub struct TestRun {
    pub stem: String,
    /// If the line succeeds, so did the suite. Not so for `cargo test | tail`.
    pub decides_exit: bool,
    /// Where in the line its command ends.
    pub end: usize,
}

/// The last suite that the line runs in the foreground.
pub fn test_run(line: &str) -> Option<TestRun> {
    let script = walk::parse(line)?.file.body;
    let mut waiting: Vec<_> = statements(&script, true).collect();
    while let Some((statement, decides_exit)) = waiting.pop() {
        if matches!(statement.terminator, Some(StmtTerminator::Background(_))) {
            continue;
        }
        let decides_exit = decides_exit && !statement.negated;
        match &statement.command {
            Command::Binary(binary) => waiting.extend([
                (&*binary.left, decides_exit && binary.op == BinaryOp::And),
                (&*binary.right, decides_exit && binary.op != BinaryOp::Or),
            ]),
            Command::Compound(
                CompoundCommand::Subshell(body) | CompoundCommand::BraceGroup(body),
            ) => waiting.extend(statements(body, decides_exit)),
            Command::Compound(CompoundCommand::Time(time)) => {
                waiting.extend(time.command.as_deref().map(|timed| (timed, decides_exit)))
            }
            Command::Simple(simple) => {
                let words = std::iter::once(&simple.name).chain(&simple.args);
                let words: Vec<_> = words.map(|word| walk::word(word, line)).collect();
                if let Some(stem) = suite(wrappers::unwrap(&words)) {
                    return Some(TestRun { stem, decides_exit, end: end(statement, simple) });
                }
            }
            _ => {}
        }
    }
    None
}

/// Only the last of a sequence gives it its exit code.
fn statements(sequence: &StmtSeq, decides_exit: bool) -> impl Iterator<Item = (&Stmt, bool)> {
    let count = sequence.iter().count();
    (1..)
        .zip(sequence.iter())
        .map(move |(nth, statement)| (statement, decides_exit && nth == count))
}

/// Past its last word or redirection.
fn end(statement: &Stmt, simple: &SimpleCommand) -> usize {
    let targets = statement.redirects.iter().filter_map(|redirect| redirect.word_target());
    let words = simple.args.iter().chain(targets);
    words.map(|word| word.span.end.offset()).fold(simple.name.span.end.offset(), usize::max)
}

fn suite(words: &[Word]) -> Option<String> {
    #[rustfmt::skip]
    const RUNNERS: [&str; 17] = [
        "pytest", "py.test", "unittest", "tox", "nox", "jest", "vitest", "mocha", "ava", "rspec",
        "phpunit", "pest", "ctest", "bats", "gotestsum", "cargo nextest run", "cargo t",
    ];
    #[rustfmt::skip]
    const RUN_NOTHING: &[&str] = &[
        "--no-run", "--help", "-h", "--version", "--dry-run", "--list", "-list", "--listTests",
        "--list-tests", "--collect-only", "--co", "--show-only", "--fixtures", "-DskipTests",
    ];
    let stem = stem::of(words)?;
    let has = |option: &str| words.iter().any(|word| word.text.split('=').next() == Some(option));
    let is_task = |task: &str| matches!(task.split([':', '-', '_']).next(), Some("test" | "tests"));
    let is_suite = RUNNERS.contains(&stem.as_str())
        || stem.rsplit_once(' ').is_some_and(|(_, task)| is_task(task))
        || (stem == "node" && has("--test"));
    let runs_nothing = RUN_NOTHING.iter().copied().any(has)
        || (stem == "go test" && has("-c"))
        || (stem == "ctest" && has("-N"));
    (is_suite && !runs_nothing).then_some(stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suite_decides_the_exit_code_only_where_the_shell_passes_it_on() {
        for (line, expected) in [
            ("cargo build && FOO=1 cargo test -p y && echo done", Some(("cargo test", true))),
            ("cd web; (timeout 60 npm run test:unit)", Some(("npm run test:unit", true))),
            ("uv run python -m pytest -x", Some(("pytest", true))),
            ("cargo test 2>&1 | tail -5", Some(("cargo test", false))),
            ("go test ./... || true", Some(("go test", false))),
            ("true || make test", Some(("make test", false))),
            ("pytest; echo $?", Some(("pytest", false))),
            ("! pytest", Some(("pytest", false))),
            ("cargo test &", None),
            ("cargo test --no-run", None),
            ("go test -list=. ./...", None),
            ("go test -c", None),
            ("jest --listTests", None),
            ("mvn test -DskipTests", None),
            ("test -f x && echo cargo test", None),
        ] {
            let found = test_run(line);
            let found = found.as_ref().map(|run| (run.stem.as_str(), run.decides_exit));
            assert_eq!(found, expected, "{line}");
        }
    }
}
