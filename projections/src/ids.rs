//! Finds what a typed id stands for.

use std::collections::BTreeMap;

use crate::{Error, Result};

/// The one of `known` whose id starts as `given` does, in any letter case and with or without its
/// `h-` or `f-`.
pub fn pick<T>(what: &str, given: &str, mut known: BTreeMap<String, T>) -> Result<T> {
    let wanted = given.trim().to_lowercase();
    let starts =
        |id: &str| !wanted.is_empty() && (id.starts_with(&wanted) || id[2..].starts_with(&wanted));
    let mut matches: Vec<_> = known.extract_if(.., |id, _| starts(id)).collect();
    if let [(first, _), (second, _), ..] = matches.as_slice() {
        let message = format!("`{given}` is the start of {} ids", matches.len());
        return Err(Error::bad_parameter(
            message,
            format!("give more of it, as in {first} or {second}"),
        ));
    }
    matches.pop().map(|(_, found)| found).ok_or_else(|| match known.is_empty() {
        true => Error::bad_parameter(
            format!("there is no {what} `{given}`"),
            "this store has none yet; `ratchet run` looks for them".to_owned(),
        ),
        false => Error::unknown(what, given, known.keys().map(String::as_str)),
    })
}
