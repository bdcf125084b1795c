//! The parts of a call and its result that every harness works out in the same way.

use ratchet_events::Key;
use ratchet_events::fact::{Call, CallResult, Command, Effect, Outcome};

use super::escaped::Escaped;
use crate::shell::{Analysis, ExitOne};
use crate::text::{excerpt, whole};

/// What a call does, before it is known which call it is.
pub struct Action {
    pub arguments: Option<Key>,
    pub command: Option<Command>,
    pub effects: Vec<Effect>,
    pub exit_one: ExitOne,
}

impl Action {
    pub fn new(arguments: &str, effects: Vec<Effect>) -> Self {
        let digest = (!arguments.is_empty()).then(|| Key::of(arguments));
        digest.into_iter().for_each(|digest| whole::offer(digest, || arguments.into()));
        Self { arguments: digest, command: None, effects, exit_one: ExitOne::Failure }
    }

    pub fn into_call(self, key: Key, step: Key, tool: &str) -> Call {
        let Self { arguments, command, effects, .. } = self;
        Call { key, step, tool: excerpt::of(tool, excerpt::NAME), arguments, command, effects }
    }
}

impl From<Analysis> for Action {
    fn from(Analysis { command, digest, effects, exit_one }: Analysis) -> Self {
        Self { arguments: Some(digest), command: Some(command), effects, exit_one }
    }
}

/// A result that knows only what the model was shown.
pub fn shown(call: Key, texts: &[Escaped]) -> CallResult {
    let content = texts.iter().map(|text| text.digest());
    let content = content.reduce(|a, b| Key::of_parts(&[a.as_bytes(), b.as_bytes()]));
    let joined = || texts.iter().map(|text| text.decode()).collect::<Vec<_>>().join("\n").into();
    // A reader may go on to change either key.
    content.into_iter().chain([call]).for_each(|key| whole::offer(key, joined));
    CallResult {
        shown_bytes: Some(texts.iter().map(|text| text.size()).sum()),
        content,
        ..CallResult::new(call)
    }
}

/// Records how a command ended. A failure without a word of output is told by its code.
pub fn exited(result: &mut CallResult, code: i64, exit_one: ExitOne, output: Escaped) {
    const KILLED: i64 = -1;
    const SIGINT: i64 = 130;
    whole::offer(result.call, || output.decode());
    // zsh refuses a command whose glob matches no file, with the code of an empty search.
    let never_started = || output.raw().contains(": no matches found: ");
    result.outcome = Some(match (code, exit_one) {
        (0, _) => Outcome::Succeeded,
        (1, ExitOne::NoMatch) if !never_started() => Outcome::NoMatch,
        (1, ExitOne::NoMatchIfSilent) if output.is_blank() => Outcome::NoMatch,
        (KILLED | SIGINT, _) => Outcome::Interrupted,
        _ => {
            result.message = output.telling_line().or_else(|| Some(format!("Exit code {code}")));
            Outcome::Failed
        }
    });
}

/// Records an outcome other than success, with the line of `output` that explains it.
pub fn ended_badly(result: &mut CallResult, outcome: Outcome, output: Escaped) {
    whole::offer(result.call, || output.decode());
    result.outcome = Some(outcome);
    result.message = output.telling_line();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_that_the_shell_refused_to_start_has_failed() {
        for (output, outcome) in
            [("", Outcome::NoMatch), ("zsh:1: no matches found: --include=*.go", Outcome::Failed)]
        {
            let mut result = CallResult::new(Key::of("call"));
            exited(&mut result, 1, ExitOne::NoMatch, Escaped::new(output));
            assert_eq!(result.outcome, Some(outcome));
        }
    }
}
