//! The whole texts behind facts, for whoever reads captures again to get them.
//!
//! Readers give the same facts either way. The helpers that cut or digest a text offer it here,
//! which does nothing unless the thread is inside [`Wholes::gather`].

use std::borrow::Cow;
use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use ratchet_events::Key;

/// A generation, and a line of it.
pub type Place = (Key, u64);

#[derive(Default)]
pub struct Wholes {
    wanted: HashSet<Key>,
    generation: u64,
    line: u64,
    /// By the digest of their excerpt. Texts that start alike are told apart by their place.
    quoted: HashMap<Key, Vec<(Place, String)>>,
    /// Arguments and results, by a key that their fact holds.
    keyed: HashMap<Key, String>,
    /// The quoted text that further chunks belong to.
    streaming: Option<Key>,
}

thread_local! {
    static GATHERING: RefCell<Option<Wholes>> = const { RefCell::new(None) };
}

impl Wholes {
    pub fn want(&mut self, key: Key) {
        self.wanted.insert(key);
    }

    pub fn want_quoted(&mut self, excerpt: &str) {
        self.want(Key::of(unprefixed(excerpt)));
    }

    /// Keeps the wanted texts that readers meet while `read` runs over `generation`.
    pub fn gather<T>(&mut self, generation: Key, read: impl FnOnce() -> T) -> T {
        self.generation = generation.into();
        GATHERING.set(Some(std::mem::take(self)));
        let outcome = read();
        *self = GATHERING.take().unwrap_or_default();
        outcome
    }

    pub fn keyed(&self, key: Option<Key>) -> Option<&str> {
        self.keyed.get(&key?).map(String::as_str)
    }

    /// The text that the fact at `place` quotes.
    pub fn quoted(&self, excerpt: &str, place: Place) -> String {
        let quote = unprefixed(excerpt);
        let texts = self.quoted.get(&Key::of(quote)).map_or(&[][..], Vec::as_slice);
        // Only a cut excerpt must have a longer text; its fact may be credited to a copy.
        let elsewhere = texts.last().filter(|_| quote.ends_with('…'));
        match texts.iter().rfind(|(at, _)| *at == place).or(elsewhere) {
            Some((_, text)) => [&excerpt[..excerpt.len() - quote.len()], text].concat(),
            None => excerpt.to_owned(),
        }
    }

    fn quote(&mut self, excerpt: &str, text: &str) -> Option<Key> {
        let key = Some(Key::of(unprefixed(excerpt))).filter(|key| self.wanted.contains(key))?;
        let place = (self.generation.into(), self.line);
        self.quoted.entry(key).or_default().push((place, unprefixed(text).to_owned()));
        Some(key)
    }
}

/// Readers put a `!` before the excerpt of a command that a person typed.
fn unprefixed(text: &str) -> &str {
    text.trim_start_matches('!')
}

fn if_gathering(keep: impl FnOnce(&mut Wholes)) {
    GATHERING.with_borrow_mut(|wholes| wholes.as_mut().map(keep));
}

pub fn is_gathering() -> bool {
    GATHERING.with_borrow(Option::is_some)
}

pub fn at_line(line: u64) {
    if_gathering(|wholes| wholes.line = line);
}

pub fn offer_quoted(excerpt: &str, text: &str) {
    if_gathering(|wholes| _ = wholes.quote(excerpt, text));
}

/// Of several texts for one key, the longest is kept.
pub fn offer<'a>(key: Key, text: impl FnOnce() -> Cow<'a, str>) {
    if_gathering(|wholes| {
        if wholes.wanted.contains(&key) {
            let (text, kept) = (text(), wholes.keyed.entry(key).or_default());
            if text.len() > kept.len() {
                *kept = text.into_owned();
            }
        }
    });
}

/// A piece of a streamed message. Only the first has an `excerpt`, which its fact holds.
pub fn offer_chunk<'a>(excerpt: Option<&str>, text: impl FnOnce() -> Cow<'a, str>) {
    if_gathering(|wholes| match excerpt {
        Some(excerpt) => wholes.streaming = wholes.quote(excerpt, &text()),
        None => {
            let open = wholes.streaming.and_then(|key| wholes.quoted.get_mut(&key)?.last_mut());
            if let Some((_, message)) = open {
                message.push_str(&text());
            }
        }
    });
}
