//! The frame around every page, and the page that says what went wrong.

use askama::Template;
use askama::filters::HtmlSafe;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use ratchet_events::Key;
use ratchet_projections::query::{Caveat, Context, Severity};

use super::access::{Caller, Home};
use super::pages::since::News;
use super::show::Words;
use super::visit::Visit;
use super::{assets, live};
use crate::live::presence::BEAT;
use crate::{Error, ErrorKind, Result};

/// These stand above a page, since they may be why it looks wrong. The rest go below it.
const URGENT_CAVEATS: [&str; 2] = ["STORE_LAG", "UNREADABLE_SOURCE"];

/// A row of the menu.
pub struct Section {
    pub name: &'static str,
    path: &'static str,
    icon: &'static str,
    /// Pressed after `g`.
    key: char,
    /// The paths below these belong to it too.
    also: &'static [&'static str],
}

#[rustfmt::skip]
const SECTIONS: [Section; 7] = [
    Section { name: "Since you left", path: "/", icon: "inbox", key: 's', also: &[] },
    Section { name: "Cost", path: "/cost", icon: "bars", key: 'c', also: &[] },
    Section { name: "Hotspots", path: "/hotspots", icon: "flame", key: 'o', also: &["/hotspots/"] },
    Section { name: "Trends", path: "/trends", icon: "trend", key: 't', also: &[] },
    Section { name: "Projects", path: "/projects", icon: "folder", key: 'p', also: &["/brief"] },
    Section { name: "History", path: "/history", icon: "clock", key: 'h', also: &["/sessions/"] },
    Section { name: "Devices", path: "/devices", icon: "phone", key: 'd', also: &[] },
];

pub struct Page {
    title: String,
    body: Markup,
    caveats: Vec<Caveat>,
    status: StatusCode,
    /// Set by a page that has worked it out anyway.
    news: Option<News>,
}

/// What a template made, and so has escaped.
struct Markup(String);

#[derive(Template)]
#[template(path = "layout.html")]
struct Frame<'a> {
    page: &'a Page,
    path: &'a str,
    home: Option<&'a Home>,
    /// Of the reading that the page shows.
    version: Option<Key>,
    asset_version: Key,
    news: News,
}

#[derive(Template)]
#[template(path = "error.html")]
struct Trouble<'a> {
    heading: &'a str,
    message: &'a str,
    hint: Option<&'a str>,
}

impl Page {
    pub fn new(title: impl ToString, body: &impl Template) -> Self {
        let body = Markup(body.render().expect("templates only write to memory"));
        Self {
            title: title.to_string(),
            body,
            caveats: Vec::new(),
            status: StatusCode::OK,
            news: None,
        }
    }

    /// Answers about one store repeat each other's caveats, so each code is kept from one of them.
    pub fn with_caveats(mut self, caveats: &[Caveat]) -> Self {
        let known: Vec<_> = self.caveats.iter().map(|caveat| caveat.code).collect();
        // Pages have their own ways to say that there is more.
        let is_news =
            |caveat: &&Caveat| !known.contains(&caveat.code) && caveat.code != "TRUNCATED";
        self.caveats.extend(caveats.iter().filter(is_news).cloned());
        self
    }

    pub fn with_news(self, news: Option<News>) -> Self {
        Self { news, ..self }
    }

    fn trouble(status: StatusCode, trouble: &Trouble) -> Self {
        Self { status, ..Self::new(trouble.heading, trouble) }
    }

    fn caveats(&self, urgent: bool) -> Vec<&Caveat> {
        self.caveats
            .iter()
            .filter(|caveat| URGENT_CAVEATS.contains(&caveat.code) == urgent)
            .collect()
    }

    fn warnings(&self) -> usize {
        self.caveats(false).iter().filter(|caveat| caveat.severity == Severity::Warning).count()
    }
}

impl Frame<'_> {
    fn is_in(&self, section: &Section) -> bool {
        self.path == section.path || section.also.iter().any(|path| self.path.starts_with(path))
    }

    fn respond(&self) -> Response {
        let page = self.home.into_iter().fold(self.to_string(), |page, home| home.relink(page));
        (self.page.status, Html(page)).into_response()
    }
}

pub fn respond(visit: &Visit, draw: impl Fn(&Visit, &Context) -> Result<Page>) -> Result<Response> {
    visit.site.read(|context| {
        let page = draw(visit, context)?.with_caveats(context.caveats);
        let version = live::version(&visit.site, context)?;
        let news = page.news.clone().map_or_else(|| visit.site.news(version, context), Ok)?;
        Ok(Frame { version: Some(version), news, ..frame(visit, &page) }.respond())
    })
}

/// Needs nothing of the store, which may be what failed.
pub fn failure(visit: &Visit, error: Error) -> Response {
    let status = status_of(&error);
    if matches!(visit.caller, Caller::Stranger) {
        return status.into_response();
    }
    let heading = match error.kind {
        ErrorKind::Usage => "That did not work",
        ErrorKind::NoStore => "The store is gone",
        _ => "Something went wrong",
    };
    let trouble = Trouble { heading, message: &error.message, hint: error.hint.as_deref() };
    frame(visit, &Page::trouble(status, &trouble)).respond()
}

pub fn not_found(_: &Visit, _: &Context) -> Result<Page> {
    let message = "the address may be mistyped, or from another version of ratchet";
    let trouble = Trouble { heading: "There is no such page", message, hint: None };
    Ok(Page::trouble(StatusCode::NOT_FOUND, &trouble))
}

pub fn status_of(error: &Error) -> StatusCode {
    match error.kind {
        ErrorKind::Usage => StatusCode::BAD_REQUEST,
        ErrorKind::NoStore => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

fn frame<'a>(visit: &'a Visit, page: &'a Page) -> Frame<'a> {
    Frame {
        page,
        path: &visit.path,
        home: visit.caller.home(&visit.door),
        version: None,
        asset_version: *assets::VERSION,
        news: News::default(),
    }
}

impl std::fmt::Display for Markup {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl HtmlSafe for Markup {}
