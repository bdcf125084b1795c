//! Short quotations. They are not masked: that is the views' work.

use super::{starts_with_any, whole};

/// Lengths in characters.
pub const COMMAND: usize = 400;
pub const PROSE: usize = 280;
pub const MESSAGE: usize = 200;
pub const NAME: usize = 120;

/// The trimmed text, at most `limit` characters long. A cut one ends in `…`.
pub fn of(text: &str, limit: usize) -> String {
    let text = text.trim();
    if text.len() <= limit {
        return text.to_owned();
    }
    let mut beyond = text.char_indices().skip(limit - 1);
    match (beyond.next(), beyond.next()) {
        (Some((end, _)), Some(_)) => {
            let excerpt = [&text[..end], "…"].concat();
            whole::offer_quoted(&excerpt, text);
            excerpt
        }
        _ => text.to_owned(),
    }
}

/// The line of a failure's output that says most about its cause.
pub fn telling_line(output: &str) -> Option<String> {
    let plain = anstream::adapter::strip_str(output).to_string();
    let lines = plain.split(['\n', '\r']).map(str::trim);
    let mut best: Option<(Weight, &str)> = None;
    for line in lines.filter(|line| line.contains(char::is_alphanumeric)) {
        let weight = weigh(line);
        // The first error caused the rest; with none, programs end on their verdict.
        if best.is_none_or(|(most, _)| weight > most || (weight, most) == PLAIN_AGAIN) {
            best = Some((weight, line));
        }
        if weight == Weight::Error {
            break;
        }
    }
    best.map(|(_, line)| of(line, MESSAGE))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    /// It only says that something failed, or comments on another line.
    Noise,
    Plain,
    Trouble,
    Error,
}

const PLAIN_AGAIN: (Weight, Weight) = (Weight::Plain, Weight::Plain);

fn weigh(line: &str) -> Weight {
    #[rustfmt::skip]
    const NOISE: &[&str] = &[
        "exit code", "exit status", "traceback (", "script error:", "at ", "file \"", "raise ",
        "warning", "npm warn", "note:", "hint:", "help:", "ok ", "pass", "(pass)", "✓", "$ ",
        "error: script \"", "make: ***", "shell cwd was reset", "total output lines:",
    ];
    #[rustfmt::skip]
    const ERRORS: &[&str] = &[
        "error:", "error[", "error ts", "exception:", "fatal:", "panic:", "panicked at",
        "--- fail:", "command not found", "no such file", "permission denied", "not permitted",
        "no matches found", "undefined:", "verification failed",
    ];
    #[rustfmt::skip]
    const TROUBLE: &[&str] = &[
        "error", "fail", "cannot", "can't", "could not", "unable to", "not found", "not exist",
        "invalid", "unknown", "unexpected", "denied", "refused", "timed out", "missing",
        "are ignored",
    ];
    let line = line[..line.floor_char_boundary(MESSAGE)].to_ascii_lowercase();
    let has = |marks: &[&str]| marks.iter().any(|mark| line.contains(mark));
    if starts_with_any(&line, NOISE) {
        Weight::Noise
    } else if has(ERRORS) || is_diagnostic(&line) {
        Weight::Error
    } else if has(TROUBLE) {
        Weight::Trouble
    } else {
        Weight::Plain
    }
}

/// `file:line:column: message`, as compilers and linters write it.
fn is_diagnostic(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(place, message)| {
        let numbers = place.rsplit(':').take_while(|part| part.parse::<u32>().is_ok());
        !place.contains(' ')
            && place.contains('.')
            && numbers.count() == 2
            && !starts_with_any(message, &["warning", "note"])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn excerpts_count_characters() {
        assert_eq!(of("  äöü ", 3), "äöü");
        assert_eq!(of("äöüß", 3), "äö…");
    }

    #[test]
    fn the_telling_line_names_the_cause() {
        for (output, line) in [
            (
                "Exit code 1\n Compiling x\nerror[E0425]: no `y`\nerror: aborting",
                "error[E0425]: no `y`",
            ),
            (
                "Traceback (most recent call last):\n  raise KeyError(k)\nKeyError: 'k'",
                "KeyError: 'k'",
            ),
            ("\x1b[31mfatal:\x1b[0m bad revision\r\n", "fatal: bad revision"),
            (
                "# shop\ncart.go:3:9: x declared and not used\nFAIL",
                "cart.go:3:9: x declared and not used",
            ),
            ("The following paths are ignored:\ndocs/plans", "The following paths are ignored:"),
            ("checking\n3 files differ\nexit status 2", "3 files differ"),
        ] {
            assert_eq!(telling_line(output).as_deref(), Some(line));
        }
        assert_eq!(telling_line("\n---\n"), None);
    }
}
