//! What is worth noting of a tool call that has just ended: its edits, a passing test, its duration.

use ratchet_events::fact::Effect;
use ratchet_events::note::{Note, Step};
use serde_json::Value;

use super::Input;
use super::trail::Checkout;
use crate::shell::{self, Dialect, TestRun};
use crate::text::{patch, path};
use crate::{Result, environment, harness};

/// Of Claude Code, then of Gemini CLI. Codex has `apply_patch`.
const EDIT_TOOLS: [&str; 6] =
    ["Edit", "MultiEdit", "Write", "NotebookEdit", "write_file", "replace"];
const SHELL_TOOLS: [&str; 2] = ["Bash", "run_shell_command"];

/// What one call did, in order.
enum Deed {
    Edited(String),
    Passed(String),
}

pub fn notes(input: &Input, harness: &str) -> Result<Vec<Note>> {
    let (cwd, now) = (input.cwd()?, environment::now());
    let mut notes = Vec::from_iter(timing(input, harness));
    for deed in deeds(input, harness, &cwd.to_string_lossy()) {
        let here = Checkout::of(&cwd);
        notes.extend(match deed {
            Deed::Passed(stem) => Some(here.note(now, Step::TestPassed { stem })),
            // A scratch file that belongs to no project is on no one's receipt.
            Deed::Edited(file) => here.touch(now, &environment::absolute(file.into())?),
        });
    }
    Ok(notes)
}

/// Only Claude Code tells its hooks how long a call ran.
fn timing(input: &Input, harness: &str) -> Option<Note> {
    let ms = input.duration_ms.filter(|ms| harness == "claude" && (0.0..1e12).contains(ms))?;
    let calls = vec![(harness::claude_call_key(input.tool_use_id.as_ref()?), ms.round() as u64)];
    Some(Note::Timed { harness: harness.to_owned(), session: input.session_id.clone()?, calls })
}

fn deeds(input: &Input, harness: &str, cwd: &str) -> Vec<Deed> {
    let argument = |name: &str| input.tool_input[name].as_str().filter(|text| !text.is_empty());
    let (tool, failed) = (input.tool_name.as_deref(), has_failed(input));
    match argument("command") {
        Some(line) if tool.is_none_or(|tool| SHELL_TOOLS.contains(&tool)) => {
            shell_deeds(line, cwd, |run| !failed && has_passed(run, input, harness))
        }
        _ if failed => Vec::new(),
        Some(text) if tool == Some("apply_patch") => {
            edited(patch::edits(text, Some(cwd))).map(Deed::Edited).collect()
        }
        _ if tool.is_none_or(|tool| EDIT_TOOLS.contains(&tool)) => {
            let file = argument("file_path").or(argument("notebook_path"));
            Vec::from_iter(file.map(|file| Deed::Edited(path::resolve(Some(cwd), file))))
        }
        _ => Vec::new(),
    }
}

/// A line that failed may have made its edits first, so they count either way.
fn shell_deeds(line: &str, cwd: &str, passed: impl Fn(&TestRun) -> bool) -> Vec<Deed> {
    let edits = |line| edited(shell::analyze(line, Dialect::Posix, Some(cwd)).effects);
    let Some(run) = shell::test_run(line).filter(passed) else {
        return edits(line).map(Deed::Edited).collect();
    };
    let before: Vec<_> = edits(line.get(..run.end).unwrap_or(line)).collect();
    let after: Vec<_> = edits(line).filter(|file| !before.contains(file)).collect();
    let deeds = before.into_iter().map(Deed::Edited).chain([Deed::Passed(run.stem)]);
    deeds.chain(after.into_iter().map(Deed::Edited)).collect()
}

fn edited(effects: Vec<Effect>) -> impl Iterator<Item = String> {
    effects.into_iter().filter_map(|effect| match effect {
        Effect::Edit { path } => path,
        _ => None,
    })
}

fn has_failed(input: &Input) -> bool {
    input.hook_event_name.as_deref() == Some("PostToolUseFailure")
        || !input.tool_response["error"].is_null()
}

/// By the exit code where the harness tells it and it is the suite's, else by the suite's own words.
fn has_passed(run: &TestRun, input: &Input, harness: &str) -> bool {
    let (response, arguments) = (&input.tool_response, &input.tool_input);
    let unfinished = [&arguments["run_in_background"], &arguments["is_background"]]
        .into_iter()
        .chain([&response["backgroundTaskId"], &response["interrupted"]])
        .any(|mark| !matches!(mark, Value::Null | Value::Bool(false)));
    let outputs = [response, &response["stdout"], &response["stderr"], &response["llmContent"]];
    let output = outputs.map(|output| output.as_str().unwrap_or_default()).join("\n");
    let by_exit_code = exited_well(&output, harness).filter(|_| run.decides_exit);
    !unfinished && by_exit_code.unwrap_or_else(|| reports_a_pass(&output))
}

/// Claude Code sends a failure to another event, Gemini CLI names any code but 0, and Codex none.
fn exited_well(output: &str, harness: &str) -> Option<bool> {
    let code = |line: &str| line.strip_prefix("Exit Code: ")?.trim().parse::<i64>().ok();
    match harness {
        "claude" => Some(true),
        "gemini" => Some(output.lines().filter_map(code).all(|code| code == 0)),
        _ => None,
    }
}

/// Some line says that tests passed, and none that any failed.
fn reports_a_pass(output: &str) -> bool {
    const BAD_STARTS: [&str; 6] = ["FAIL", "--- FAIL", "error:", "error[", "ERROR", "not ok"];
    const GOOD_STARTS: [&str; 3] = ["PASS", "ok  \t", "OK"];
    let counts = |line: &str, nouns: &[&str]| {
        let words: Vec<_> = line.split([' ', ',', ';', '|']).collect();
        words.windows(2).any(|pair| {
            pair[0].parse::<u64>().is_ok_and(|count| count > 0)
                && nouns.iter().any(|noun| pair[1].starts_with(noun))
        })
    };
    let any_line = |starts: &[&str], nouns: &[&str]| {
        let mut lines = output.lines().map(str::trim_start);
        lines.any(|line| crate::text::starts_with_any(line, starts) || counts(line, nouns))
    };
    any_line(&GOOD_STARTS, &["pass", "examples"]) && !any_line(&BAD_STARTS, &["fail", "error"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_a_pass_only_if_it_says_so_and_names_no_failure() {
        for (output, passed) in [
            ("test result: ok. 12 passed; 0 failed; 0 ignored", true),
            ("===== 3 passed, 1 skipped in 0.1s =====", true),
            ("ok  \texample.org/app\t0.01s", true),
            ("Ran 4 tests in 0.002s\n\nOK", true),
            ("test result: ok. 0 passed; 0 failed", false),
            ("test result: ok. 2 passed; 0 failed\ntest result: FAILED. 1 passed; 1 failed", false),
            ("Tests:       1 failed, 9 passed, 10 total", false),
            ("2 passed, 1 error in 0.3s", false),
            ("error: could not compile `app`", false),
            ("", false),
        ] {
            assert_eq!(reports_a_pass(output), passed, "{output}");
        }
    }
}
