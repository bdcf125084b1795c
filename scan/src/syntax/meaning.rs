//! What calls, bindings, literals and functions are, in any of the languages.

use std::iter::successors;

use super::{Field, Kind, Node};
use crate::source::Language;

impl<'a> Node<'a> {
    /// The last word of a name, a member or what a call calls: `c` for `a.b.c(d)` or `a["c"]`.
    pub fn word(self) -> &'a str {
        match self.kind() {
            Kind::Call | Kind::Macro | Kind::Generic => self.first().map_or("", Self::word),
            Kind::Member => self.last().map_or("", Self::word),
            Kind::Index => self.last().and_then(Self::literal).unwrap_or_default(),
            Kind::String => self.literal().unwrap_or_default(),
            _ if self.size() == 1 => self.text(),
            _ => "",
        }
    }

    /// What a member or a method call is taken from: `a.b` for `a.b.c(d)`.
    pub fn receiver(self) -> Option<Self> {
        match self.kind() {
            Kind::Call | Kind::Generic => self.first()?.receiver(),
            Kind::Member => self.first().filter(|first| first.next().is_some()),
            Kind::Index if !self.word().is_empty() => self.first(),
            _ => None,
        }
    }

    /// Itself, then each receiver in turn.
    pub fn chain(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |node| node.receiver())
    }

    /// Whether it names or calls one of `paths`, which spaces separate. `b.c` matches what ends so,
    /// `c` only a bare name, and `.c` a member of anything.
    pub fn names(self, paths: &str) -> bool {
        let word = self.word();
        !word.is_empty()
            && paths.contains(word)
            && paths.split(' ').any(|path| match path.strip_suffix(word) {
                Some("") => self.receiver().is_none(),
                Some(".") => self.receiver().is_some(),
                Some(owner) => {
                    self.receiver().is_some_and(|it| owner.strip_suffix('.') == Some(it.word()))
                }
                None => false,
            })
    }

    pub fn calls(self, paths: &str) -> bool {
        matches!(self.kind(), Kind::Call | Kind::Macro)
            && self.names(paths)
            && !self.first().is_some_and(|callee| callee.is(Kind::Call))
    }

    /// Whether its last word is one of `words`, which spaces separate.
    pub fn is_one_of(self, words: &str) -> bool {
        let word = self.word();
        !word.is_empty() && words.contains(word) && words.split(' ').any(|listed| listed == word)
    }

    pub fn arguments(self) -> impl Iterator<Item = Self> {
        let list = self.field(Field::Arguments).or_else(|| self.child(Kind::Tokens));
        list.into_iter().flat_map(Self::children)
    }

    pub fn argument(self, position: usize) -> Option<Self> {
        self.arguments().nth(position)
    }

    /// The value of a keyword argument, or of a key in an object that is an argument.
    pub fn option(self, name: &str) -> Option<Self> {
        let objects = self.arguments().filter(|it| it.is(Kind::Object)).flat_map(Self::children);
        let is_named = |pair: &Self| pair.first().is_some_and(|key| key.word() == name);
        self.arguments().chain(objects).filter(|it| it.is(Kind::Pair)).find(is_named)?.last()
    }

    /// The target and the value of an assignment, a declaration or a pair.
    pub fn binding(self) -> Option<(Self, Self)> {
        let is_modifier = |child: &Self| {
            matches!(child.kind(), Kind::Public | Kind::Decorator)
                || matches!(child.text(), "mut" | "public" | "private" | "protected" | "override")
        };
        let target = self.children().find(|child| !is_modifier(child))?;
        let value = match self.kind() {
            Kind::Pair => self.last().filter(|value| *value != target),
            Kind::Assign | Kind::Update => self.field(Field::Value),
            _ => None,
        };
        Some((target.unlisted(), value?.unlisted()))
    }

    /// Go puts even a single expression in a list.
    pub fn unlisted(self) -> Self {
        let is_list = self.is(Kind::List) && self.language() == Language::Go;
        self.only_child().filter(|_| is_list).unwrap_or(self)
    }

    pub fn operands(self) -> Option<(Self, Self)> {
        let left = self.of(Kind::Binary)?.first()?;
        Some((left, left.next()?))
    }

    /// What stands between a string's quotes.
    pub fn quoted(self) -> Option<&'a str> {
        let text = self.of(Kind::String)?.text().trim_start_matches(char::is_alphabetic);
        let text = text.trim_matches('#');
        Some(text.trim_matches(text.chars().next()?))
    }

    /// The same, for a string with nothing interpolated.
    pub fn literal(self) -> Option<&'a str> {
        self.quoted().filter(|_| self.first().is_none())
    }

    /// Whether it is made of literals alone.
    pub fn is_literal(self) -> bool {
        use Kind::*;
        self.subtree().all(|node| {
            matches!(node.kind(), String | Number | Boolean | Null | Binary | Unary | List)
                || matches!(node.kind(), Object | Pair | Tokens | Interpolation)
                || node.is(Property) && node.is_in(Pair)
        })
    }

    /// Whether it is made of literals and of names in capitals.
    pub fn is_constant(self) -> bool {
        match self.kind() {
            Kind::Name | Kind::Member => {
                self.word().len() > 1 && !self.word().contains(char::is_lowercase)
            }
            Kind::String | Kind::Interpolation | Kind::Binary | Kind::Unary => {
                self.children().all(Self::is_constant)
            }
            Kind::Ternary => self.children().filter(|it| it.is_literal()).count() >= 2,
            _ => self.is_literal(),
        }
    }

    pub fn is_true(self) -> bool {
        self.is(Kind::Boolean) && self.text().eq_ignore_ascii_case("true")
    }

    pub fn is_false(self) -> bool {
        self.is(Kind::Boolean) && !self.is_true()
    }

    pub fn mentions(self, name: &str) -> bool {
        self.subtree().any(|node| node.is(Kind::Name) && node.text() == name)
    }

    /// Whether running it has no effect.
    pub fn does_nothing(self) -> bool {
        match self.kind() {
            Kind::Block | Kind::Statement | Kind::Unary if self.operator() != "delete" => {
                self.children().all(Self::does_nothing)
            }
            Kind::Pass | Kind::Name => true,
            Kind::Assign => {
                self.binding().is_some_and(|(to, it)| to.text() == "_" && it.size() == 1)
            }
            _ => self.is_literal(),
        }
    }

    /// Whether it is a statement after which its block does not go on.
    pub fn leaves(self) -> bool {
        let statement = self.of(Kind::Statement).and_then(Self::first).unwrap_or(self);
        matches!(statement.kind(), Kind::Return | Kind::Throw | Kind::Jump)
    }

    pub fn body(self) -> Option<Self> {
        self.field(Field::Body).or_else(|| self.child(Kind::Block))
    }

    /// Whether it runs on each turn of a loop in its own function.
    pub fn is_repeated(self) -> bool {
        self.outwards().any(|node| node.role() == Field::Body && node.is_in(Kind::Loop))
    }

    /// A function's own name, or the one that it is bound to.
    pub fn function_name(self) -> Option<Self> {
        let bound = || self.parent()?.binding().filter(|(_, value)| *value == self).map(|it| it.0);
        bound().or_else(|| self.field(Field::Name)).filter(|name| !name.word().is_empty())
    }

    /// Whether it is a free function whose last result is Go's `error`, or Rust's `Result`.
    pub fn returns_error(self) -> bool {
        let is_free = self.is(Kind::Function) && self.field(Field::Receiver).is_none();
        self.field(Field::Result).filter(|_| is_free).is_some_and(|result| match self.language() {
            Language::Go => result.subtree().last().is_some_and(|it| it.text() == "error"),
            Language::Rust => result.word() == "Result",
            _ => false,
        })
    }

    pub fn parameters(self) -> impl Iterator<Item = Self> {
        self.field(Field::Parameters).into_iter().flat_map(Self::children)
    }

    /// Whether its word is a parameter of a function around it.
    pub fn is_parameter(self) -> bool {
        let lists = self.ancestors().filter_map(|it| it.field(Field::Parameters));
        lists.flat_map(Self::subtree).any(|it| it.text() == self.word())
    }

    /// Whether a keyword such as `async` stands before a function's parameters or an item's name.
    pub fn has_keyword(self, keyword: &str) -> bool {
        let head = self.text().split(['(', '=', ':', '{', '|']);
        let pieces = if self.child(Kind::Public).is_some_and(|it| it.size() > 1) { 2 } else { 1 };
        head.take(pieces).flat_map(str::split_whitespace).any(|word| word == keyword)
    }

    /// The decorators or attributes that stand before it, nearest first.
    pub fn decorators(self) -> impl Iterator<Item = Self> {
        successors(self.previous(), |node| node.previous())
            .take_while(|node| node.is(Kind::Decorator))
            .filter_map(Self::first)
    }
}
