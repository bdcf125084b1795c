//! The shell command that continues a session.

use crate::text::is_unprintable;

/// It is meant to be pasted, so a session whose id or folder no quoting makes safe gets none.
pub(super) fn command(harness: &str, id: &str, cwd: Option<&str>) -> Option<String> {
    let client = match harness {
        "claude" => "claude --resume",
        "codex" => "codex resume",
        "copilot" => "copilot --resume",
        "gemini" => "gemini --resume",
        "opencode" => "opencode --session",
        "pi" => "pi --session",
        _ => return None,
    };
    let word = |text: &str| {
        let is_inert = !text.starts_with('-') && !text.contains(is_unprintable);
        shlex::try_quote(text).ok().filter(|_| is_inert).map(String::from)
    };
    Some(match cwd {
        Some(cwd) => format!("cd {} && {client} {}", word(cwd)?, word(id)?),
        None => format!("{client} {}", word(id)?),
    })
}

#[cfg(test)]
mod tests {
    use super::command;

    #[test]
    fn a_transcript_cannot_add_to_the_command() {
        assert_eq!(
            command("codex", "a;b", Some("/srv/$(my app)")).as_deref(),
            Some("cd '/srv/$(my app)' && codex resume 'a;b'")
        );
        assert_eq!(command("claude", "--help", None), None);
        assert_eq!(command("claude", "s1", Some("/srv/a\nb")), None);
    }
}
