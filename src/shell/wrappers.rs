//! Programs that only start another one.

use super::Dialect;
use super::args::{Args, Valued, Word};

/// The command inside any wrappers: `pytest -x` for `sudo timeout 5 uv run python -m pytest -x`.
pub fn unwrap<'w>(mut words: &'w [Word<'w>]) -> &'w [Word<'w>] {
    while let Some(inner) = wrapped(words).filter(|inner| !inner.is_empty()) {
        words = inner;
    }
    words
}

/// The script of `bash -lc SCRIPT` and its kin.
pub fn inline_script<'w>(words: &'w [Word<'w>]) -> Option<(&'w str, Dialect)> {
    let (program, rest) = words.split_first()?;
    match program.program() {
        "bash" | "sh" | "zsh" | "dash" | "ksh" => {
            let (options, rest) = Args::leading(rest, Valued::short("oO"));
            let script = rest.first().filter(|script| options.has(&["c"]) && script.is_literal)?;
            Some((&script.text, Dialect::Posix))
        }
        "powershell" | "pwsh" => {
            let [.., option, script] = rest else { return None };
            let is_inline = ["-c", "-command"].contains(&&*option.text.to_ascii_lowercase());
            is_inline.then_some((&script.text, Dialect::PowerShell))
        }
        _ => None,
    }
}

fn wrapped<'w>(words: &'w [Word<'w>]) -> Option<&'w [Word<'w>]> {
    #[rustfmt::skip]
    const RUNNER: Valued = Valued {
        short: "pCF",
        long: &[
            "package", "with", "from", "python", "project", "directory", "extra", "group",
            "env-file", "filter", "dir",
        ],
    };
    let (program, rest) = words.split_first()?;
    let after = |words, valued| Args::leading(words, valued).1;
    let after_subcommand = |names: &[&str]| {
        let (subcommand, rest) = after(rest, RUNNER).split_first()?;
        names.contains(&&*subcommand.text).then(|| after(rest, RUNNER))
    };
    match program.program() {
        "env" | "sudo" | "doas" | "cross-env" => {
            let rest = after(rest, Valued::short("ugC"));
            Some(&rest[rest.iter().take_while(|word| word.text.contains('=')).count()..])
        }
        "timeout" | "gtimeout" => {
            after(rest, Valued { short: "sk", long: &["signal", "kill-after"] }).get(1..)
        }
        "nice" | "nohup" | "time" | "exec" | "builtin" | "stdbuf" | "setsid" => {
            Some(after(rest, Valued::short("nfoe")))
        }
        "command" => rest.first().filter(|word| !word.text.starts_with('-')).map(|_| rest),
        "xargs" => Some(after(rest, Valued::short("IJLPndEas"))),
        "npx" | "bunx" | "pnpx" | "uvx" => Some(after(rest, RUNNER)),
        "uv" | "poetry" | "pipenv" | "pipx" | "pdm" => after_subcommand(&["run"]),
        "npm" | "pnpm" | "yarn" | "bun" | "bundle" => after_subcommand(&["exec", "dlx", "x"]),
        "mise" => {
            after_subcommand(&["exec", "x"])?;
            rest.get(rest.iter().position(|word| word.text == "--")? + 1..)
        }
        name if name == "py" || name.starts_with("python") => {
            let mut options = rest.iter().take_while(|word| word.text.starts_with('-'));
            rest.get(options.position(|word| word.text == "-m")? + 1..)
        }
        _ => None,
    }
}
