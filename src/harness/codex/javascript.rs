//! Lifts the tool calls that a code-mode script spells out. Nothing is evaluated.

use std::borrow::Cow;

use crate::harness::escaped::Escaped;
use crate::text::patch;

#[derive(Debug, PartialEq)]
pub enum Lifted<'a> {
    Command {
        line: Cow<'a, str>,
        workdir: Option<Cow<'a, str>>,
    },
    Input {
        process: &'a str,
        chars: Cow<'a, str>,
    },
    Patch(Cow<'a, str>),
    /// Any other built-in tool, by name.
    Tool(&'a str),
}

pub fn lift(script: &str) -> Vec<Lifted<'_>> {
    let tokens: Vec<_> = Tokens(script).collect();
    let calls = |tool| tokens.contains(&Token::Word(tool));
    let (runs, patches) = (calls("exec_command") || calls("shell_command"), calls("apply_patch"));
    let mut lifted = Vec::new();
    // The properties of the objects that are open, the innermost last.
    let mut objects: Vec<Properties> = Vec::new();
    for index in 0..tokens.len() {
        use Token::{Mark, Text, Word};
        match tokens[index..] {
            [Mark('{'), ..] => objects.push(Properties::default()),
            [Mark('}'), ..] => lifted.extend(objects.pop().and_then(|object| object.call(runs))),
            [Word(name) | Text(name), Mark(':'), value, Mark(',' | '}'), ..] => {
                objects.last_mut().into_iter().for_each(|object| object.set(name, value));
            }
            [Text(text), ..]
                if patches
                    && text.trim_start_matches(r"\n").trim_start().starts_with(patch::BEGIN) =>
            {
                lifted.push(Lifted::Patch(Escaped::new(text).decode()));
            }
            [Word("tools"), Mark('.'), Word(tool), Mark('('), ..] if !is_told_elsewhere(tool) => {
                lifted.push(Lifted::Tool(tool));
            }
            _ => {}
        }
    }
    lifted
}

/// Known by its arguments, or by an event of its own.
fn is_told_elsewhere(tool: &str) -> bool {
    matches!(tool, "exec_command" | "shell_command" | "write_stdin" | "apply_patch")
        || tool.starts_with("mcp__")
}

#[derive(Default)]
struct Properties<'a> {
    cmd: Option<&'a str>,
    workdir: Option<&'a str>,
    session_id: Option<&'a str>,
    chars: &'a str,
}

impl<'a> Properties<'a> {
    fn set(&mut self, name: &str, value: Token<'a>) {
        match (name, value) {
            ("cmd" | "command", Token::Text(text)) => self.cmd = Some(text),
            ("workdir", Token::Text(text)) => self.workdir = Some(text),
            ("chars", Token::Text(text)) => self.chars = text,
            ("session_id", Token::Word(id)) if id.parse::<u64>().is_ok() => {
                self.session_id = Some(id)
            }
            _ => {}
        }
    }

    fn call(self, script_runs_commands: bool) -> Option<Lifted<'a>> {
        let decode = |text| Escaped::new(text).decode();
        match (self.cmd.filter(|_| script_runs_commands), self.session_id) {
            (Some(line), _) => {
                Some(Lifted::Command { line: decode(line), workdir: self.workdir.map(decode) })
            }
            (None, Some(process)) => Some(Lifted::Input { process, chars: decode(self.chars) }),
            (None, None) => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    /// A name or a number.
    Word(&'a str),
    /// A string's inside, still escaped. A template that substitutes is a `Mark`.
    Text(&'a str),
    Mark(char),
}

struct Tokens<'a>(&'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let is_word =
            |character: char| character.is_alphanumeric() || matches!(character, '_' | '$');
        let first = self.0.chars().next()?;
        let (token, length) = match first {
            '"' | '\'' | '`' => self.string(first),
            _ if is_word(first) => {
                let length = self.0.find(|next| !is_word(next)).unwrap_or(self.0.len());
                (Token::Word(&self.0[..length]), length)
            }
            _ => (Token::Mark(first), first.len_utf8()),
        };
        self.0 = &self.0[length..];
        Some(token)
    }
}

impl<'a> Tokens<'a> {
    fn skip_blanks(&mut self) {
        loop {
            self.0 = self.0.trim_start();
            let end = match self.0.as_bytes() {
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => return,
            };
            self.0 = self.0.split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    /// A quote that does not close on its line, as in a regular expression, costs that line only.
    fn string(&self, quote: char) -> (Token<'a>, usize) {
        let mut escaped_until = 1;
        for index in memchr::memchr3_iter(quote as u8, b'\\', b'\n', self.0.as_bytes()) {
            match self.0.as_bytes()[index] {
                _ if index < escaped_until => {}
                b'\\' => escaped_until = index + 2,
                b'\n' if quote == '`' => {}
                b'\n' => return (Token::Mark(quote), index),
                _ if quote == '`' && self.0[..index].contains("${") => {
                    return (Token::Mark(quote), index + 1);
                }
                _ => return (Token::Text(&self.0[1..index]), index + 1),
            }
        }
        (Token::Mark(quote), self.0.len())
    }
}
