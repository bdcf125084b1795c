//! The secret folder that a browser's pages lie in.
//!
//! Browsers send a cookie to every port of a host, but only below the cookie's `Path`. No other
//! server knows this one, so none is sent the cookie. Routes and templates are written as if they
//! lay at `/`, and are translated here.

use std::fmt;

use axum::http::Uri;
use serde::{Deserialize, Serialize};

use super::Secret;

/// How the attributes that hold an address begin.
const LINKS: [&str; 3] = [" href=\"", " src=\"", " action=\""];

#[derive(Clone, Serialize, Deserialize)]
pub struct Home(Secret);

impl Home {
    pub(super) fn new() -> Self {
        Self(Secret::new())
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        self.0.is(other.0.reveal())
    }

    /// `/cost?by=day` for `/SECRET/cost?by=day`, and `None` for an address outside.
    pub(super) fn inner(&self, uri: &Uri) -> Option<Uri> {
        let path = uri.path().strip_prefix('/')?;
        let (folder, rest) = path.split_once('/').unwrap_or((path, ""));
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        self.0.is(folder).then(|| format!("/{rest}{query}").parse().ok())?
    }

    /// Moves a page's links inside. Users' text cannot pass for one, since its quotes are escaped.
    pub fn relink(&self, page: String) -> String {
        LINKS
            .iter()
            .fold(page, |page, link| page.replace(&format!("{link}/"), &format!("{link}{self}/")))
    }
}

/// `/SECRET`.
impl fmt::Display for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/{}", self.0.reveal())
    }
}
