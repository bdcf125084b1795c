//! The ways in which a query can be read: as a name, a qualified name, a path or a URL.

use std::path::Path;

use super::Verb;
use crate::Language;
use crate::symbol::{fold, url_shape};
use crate::syntax::HTTP_METHODS;

pub struct Term {
    /// As typed, but [`undecorated`].
    pub text: String,
    pub folded: String,
    /// Folded. A name that holds them all, in any order, is a neighbour.
    pub words: Vec<String>,
    /// `a::b::name`, `a.b.name` or `A#name`, as its owners and its name.
    pub qualified: Option<(Vec<String>, String)>,
    pub url: Option<Url>,
}

pub struct Url {
    pub method: Option<String>,
    pub shape: String,
}

impl Term {
    pub fn new(query: &str, verb: Verb) -> Self {
        let text = undecorated(query.trim(), verb);
        let dotted = text.replace("::", ".").replace("->", ".").replace('#', ".");
        let qualified = dotted.rsplit_once('.').and_then(|(owners, name)| {
            let is_owner = |part: &&str| !matches!(*part, "" | "crate" | "self" | "prototype");
            let owners = owners.split('.').filter(is_owner).map(str::to_owned).collect();
            let is_name =
                !name.is_empty() && !text.starts_with(['.', '#']) && !text.contains([' ', '/']);
            is_name.then(|| (owners, name.to_owned()))
        });
        Self {
            text: text.to_owned(),
            folded: fold(text),
            words: text.split_whitespace().map(fold).collect(),
            qualified,
            url: (text.contains('/') || verb == Verb::Wire).then(|| Url::new(text)),
        }
    }

    /// The name without its owners.
    pub fn bare(&self) -> &str {
        self.qualified.as_ref().map_or(&self.text, |(_, name)| name)
    }

    /// Read as a path relative to `root`.
    pub fn path(&self, root: &Path) -> String {
        let typed = Path::new(&self.text);
        let resolved = typed.is_absolute().then(|| typed.canonicalize().ok()).flatten();
        let inside = resolved.as_deref().and_then(|path| path.strip_prefix(root).ok()?.to_str());
        let path = inside.unwrap_or(&self.text).trim_start_matches("./").trim_end_matches('/');
        if path.is_empty() { &self.text } else { path }.to_owned()
    }
}

/// Without what prose, a compiler or a shell adds: `` `name` ``, `name()`, `a.rs:4:9`, `**/*.rs`.
fn undecorated(query: &str, verb: Verb) -> &str {
    let quoted = query.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    let mut text = quoted.unwrap_or(query);
    text = text.strip_suffix("()").unwrap_or(text);
    if let Some((file, place)) = text.split_once(':')
        && place.split([':', '-']).all(|number| number.parse::<u32>().is_ok())
        && Language::of(file).is_some()
    {
        text = file;
    }
    if matches!(verb, Verb::File { .. }) {
        text = text.trim_start_matches("**/").trim_start_matches('*');
    }
    if text.is_empty() { query } else { text }
}

impl Url {
    fn new(text: &str) -> Self {
        let (method, url) = text
            .split_once(' ')
            .map(|(method, url)| (method.to_uppercase(), url.trim()))
            .filter(|(method, _)| HTTP_METHODS.contains(&method.as_str()))
            .map_or((None, text), |(method, url)| (Some(method), url));
        let path = match url.split_once("://") {
            Some((_, located)) => located.split_once('/').map_or("", |(_host, path)| path),
            None => url,
        };
        Self { method, shape: url_shape(path.split_once('?').map_or(path, |(path, _)| path)) }
    }

    /// Whether a route of this folded shape would serve the URL, perhaps mounted under a prefix.
    pub fn is_served_by(&self, route: &str) -> bool {
        let url = fold(&self.shape);
        let mut asked = url.rsplit('/');
        let mut segments = route.rsplit('/').filter(|segment| !segment.is_empty());
        segments.clone().any(|segment| segment != "*")
            && segments.all(|segment| {
                asked
                    .next()
                    .is_some_and(|part| part == segment || segment == "*" && !part.is_empty())
            })
    }

    /// The longest stretch without a parameter, which is what a caller's text must hold.
    pub fn literal(&self) -> &str {
        let stretches = self.shape.split('*').map(|stretch| stretch.trim_end_matches('/'));
        stretches.max_by_key(|stretch| stretch.len()).unwrap_or_default()
    }
}
