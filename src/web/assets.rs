//! The stylesheet, the script and the icon, inside the binary.

use std::sync::LazyLock;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use ratchet_events::Key;

use super::visit::Visit;
use crate::Result;

pub const STYLESHEET: &str = concat!(
    include_str!("assets/base.css"),
    include_str!("assets/frame.css"),
    include_str!("assets/parts.css"),
    include_str!("assets/pages.css"),
);
const SCRIPT: &str = include_str!("assets/app.js");
const ICON: &str = include_str!("assets/icon.svg");

/// Part of each asset's address, so that browsers may keep them until ratchet is updated.
pub static VERSION: LazyLock<Key> =
    LazyLock::new(|| Key::of_parts(&[STYLESHEET, SCRIPT, ICON].map(str::as_bytes)));

pub fn file(visit: &Visit) -> Result<Response> {
    let (media_type, text) = match visit.subject.as_str() {
        "app.css" => ("text/css; charset=utf-8", STYLESHEET),
        "app.js" => ("text/javascript; charset=utf-8", SCRIPT),
        "icon.svg" => ("image/svg+xml", ICON),
        _ => return Ok(StatusCode::NOT_FOUND.into_response()),
    };
    let keep = (header::CACHE_CONTROL, "private, max-age=31536000, immutable");
    Ok(([(header::CONTENT_TYPE, media_type), keep], text).into_response())
}
