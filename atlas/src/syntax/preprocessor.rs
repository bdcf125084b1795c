//! Blanks the parts of C and C++ that only a preprocessor could make sense of, and that would
//! otherwise cost the declarations around them. Every other byte keeps its place.

use std::ops::Range;

/// Words after which a name in capitals is a type, not a decoration.
const BEFORE_TYPE: [&str; 14] = [
    "static",
    "inline",
    "extern",
    "const",
    "constexpr",
    "virtual",
    "friend",
    "typedef",
    "struct",
    "enum",
    "union",
    "return",
    "else",
    "new",
];

pub fn blank_obstacles(text: &str) -> String {
    let (directives, code): (Vec<_>, Vec<_>) = tokens(text).partition(|t| t.text.starts_with('#'));
    let decorations = (0..code.len()).filter_map(|at| decoration(text, &code, at));
    let mut bytes = text.as_bytes().to_vec();
    let mut blanked = 0;
    let mut obstacles: Vec<_> = decorations.chain(split_statements(&directives, &code)).collect();
    obstacles.sort_by_key(|range| range.start);
    for Range { start, end } in obstacles {
        let rest = bytes.get_mut(start.max(blanked)..end).unwrap_or_default();
        rest.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        blanked = blanked.max(end);
    }
    String::from_utf8(bytes).expect("only whole tokens were blanked")
}

/// A word, a literal, a whole directive, or one other character.
struct Token<'a> {
    start: usize,
    text: &'a str,
}

impl Token<'_> {
    fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// A macro such as `API` in `class API Pool {`, with its arguments, if the token `at` is one.
fn decoration(text: &str, code: &[Token], at: usize) -> Option<Range<usize>> {
    const MAX_ARGUMENT_TOKENS: usize = 24;
    let name = code[at].text;
    if name.len() < 3 || !is_word(name) || name.contains(char::is_lowercase) {
        return None;
    }
    let token = |at: usize| code.get(at).map_or("", |token| token.text);
    let before = at.checked_sub(1).map_or(";", token);
    let arguments_end = (at + 2..at + MAX_ARGUMENT_TOKENS)
        .take_while(|&end| token(at + 1) == "(" && token(end) != "(")
        .find(|&end| token(end) == ")");
    let last = arguments_end.unwrap_or(at);
    let alone = code[at].range();
    let whole = alone.start..code[last].range().end;

    let is_decoration = match (before, [1, 2, 3, 4].map(|ahead| token(last + ahead))) {
        // class API Pool {
        ("class" | "struct", [name, "{" | ":" | "final", ..]) => is_word(name) && name != "final",
        // typedef int CALLBACK(on_close)(int);
        (_, ["(", ..]) if last == at + 3 => return Some(alone),
        // void (WINAPI *on_close)(int)
        ("(", ["*", _, ")", "("]) => true,
        // int get() LOCKS(mutex) {
        (")" | "const", ["{" | ";", ..]) => name.contains('_'),
        // int idle GUARDED_BY(mutex);
        _ if name.ends_with("GUARDED_BY") => true,
        // BEGIN_DECLS, as a paragraph of its own
        (";" | "}", _) if last == at && ends_paragraph(&text[alone.end..]) => true,
        // int ZEXPORT deflate(
        (_, [function, "(", ..]) => {
            is_word(function)
                && (before == "*" || is_word(before) && !BEFORE_TYPE.contains(&before))
        }
        _ => false,
    };
    is_decoration.then_some(whole)
}

/// The directives and later branches of each `#if` whose first branch is part of a statement,
/// as when two branches open one function.
fn split_statements(directives: &[Token], code: &[Token]) -> Vec<Range<usize>> {
    // Before each token: how deep the brackets are, and how many statements have ended.
    let mut tallies = vec![(0, 0)];
    for token in code {
        let (depth, ends): (i32, u32) = tallies[tallies.len() - 1];
        let step =
            i32::from(matches!(token.text, "{" | "(")) - i32::from(matches!(token.text, "}" | ")"));
        tallies.push((depth + step, ends + u32::from(matches!(token.text, ";" | "}"))));
    }
    let next_token =
        |directive: &Token| code.partition_point(|token| token.start < directive.start);

    let mut obstacles = Vec::new();
    // Each open `#if` and its second branch, with the depth of brackets that was blanked by then.
    let mut open = Vec::new();
    let mut blanked = 0;
    for directive in directives {
        let word = directive.text[1..].trim_start();
        let here = (directive, blanked);
        if word.starts_with("if") {
            open.push((here, None));
        } else if let Some((_, second)) = open.last_mut().filter(|_| word.starts_with("el")) {
            second.get_or_insert(here);
        } else if let Some((first, second)) = open.pop_if(|_| word.starts_with("endif")) {
            let ((opening, at_opening), (rest, at_rest)) = (first, second.unwrap_or(here));
            let [from, to, end] = [opening, rest, directive].map(next_token);
            let is_fragment = from < to && tallies[from].1 == tallies[to].1;
            let is_unbalanced = tallies[from].0 - at_opening != tallies[to].0 - at_rest;
            if is_fragment || is_unbalanced {
                obstacles.extend([opening.range(), rest.start..directive.range().end]);
                blanked = at_rest + tallies[end].0 - tallies[to].0;
            }
        }
    }
    obstacles
}

fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = text[start..].trim_ascii_start();
            start = text.len() - rest.len();
            let length = match rest.as_bytes() {
                [] => return None,
                [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
                [b'/', b'/', ..] | [b'#', ..] => length_through(rest, b'\n'),
                [quote @ (b'"' | b'\''), ..] => length_through(rest, *quote),
                _ => match rest.find(|c: char| !c.is_alphanumeric() && c != '_') {
                    Some(0) => rest.ceil_char_boundary(1),
                    end => end.unwrap_or(rest.len()),
                },
            };
            let token = Token { start, text: &rest[..length] };
            start += length;
            if !matches!(rest.as_bytes(), [b'/', b'*' | b'/', ..]) {
                return Some(token);
            }
        }
    })
}

/// The length up to and with the next `closing` byte or line end that is not escaped.
fn length_through(text: &str, closing: u8) -> usize {
    let mut escaped = false;
    let end = text.bytes().skip(1).position(|byte| {
        let closes = !escaped && (byte == closing || byte == b'\n');
        escaped = if byte == b'\r' { escaped } else { byte == b'\\' && !escaped };
        closes
    });
    end.map_or(text.len(), |end| end + 2)
}

fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

fn ends_paragraph(rest: &str) -> bool {
    rest.chars().take_while(|c| c.is_whitespace()).filter(|&c| c == '\n').count() >= 2
}
