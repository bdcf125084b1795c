//! What a browser sees before it is let in. These pages hold nothing of the store and load nothing.

use askama::Template;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};

use crate::Result;
use crate::web::access::{Caller, Secret, TICKET_MINUTES};
use crate::web::assets::STYLESHEET;
use crate::web::visit::Visit;

pub enum Gate {
    SignedOut,
    Unpaired,
    Expired,
    /// Opening the link changes nothing, so a scanner's preview cannot use the ticket up.
    Offer {
        code: String,
        name: String,
    },
}

#[derive(Template)]
#[template(path = "gate.html")]
struct View<'a> {
    gate: &'a Gate,
    nonce: &'a str,
}

impl IntoResponse for Gate {
    fn into_response(self) -> Response {
        let status = match self {
            Self::Offer { .. } => StatusCode::OK,
            _ => StatusCode::UNAUTHORIZED,
        };
        let nonce = Secret::new();
        let nonce = nonce.reveal();
        let policy = format!(
            "default-src 'none'; style-src 'nonce-{nonce}'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
        );
        let page = Html(View { gate: &self, nonce }.to_string());
        (status, [(header::CONTENT_SECURITY_POLICY, policy)], page).into_response()
    }
}

pub fn offer(visit: &Visit) -> Result<Response> {
    let code = visit.fields.text("code");
    Ok(match visit.caller {
        Caller::Stranger if visit.site.pairing_tickets.is_open(code) => {
            Gate::Offer { code: code.to_owned(), name: browser_name(&visit.headers) }
                .into_response()
        }
        Caller::Stranger => Gate::Expired.into_response(),
        _ => Redirect::to("/").into_response(),
    })
}

pub fn pair(Visit { site, door, caller, fields, headers, .. }: &Visit) -> Result<Response> {
    if !(matches!(caller, Caller::Stranger) && site.pairing_tickets.redeem(fields.text("code"))) {
        return Ok(Gate::Expired.into_response());
    }
    let name = fields.get("name").unwrap_or_else(|| browser_name(headers));
    let cookie = door.cookie(&site.devices.admit(&name, door)?);
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(&format!("{}/", door.home))).into_response())
}

/// `Safari on iPhone`: enough to tell one's own devices apart.
pub fn browser_name(headers: &HeaderMap) -> String {
    // Browsers also name those that they descend from, so the order matters.
    const BROWSERS: [(&str, &str); 6] = [
        ("Edg", "Edge"),
        ("Firefox", "Firefox"),
        ("FxiOS", "Firefox"),
        ("Chrome", "Chrome"),
        ("CriOS", "Chrome"),
        ("Safari", "Safari"),
    ];
    const SYSTEMS: [&str; 6] = ["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"];
    let agent = headers.get(header::USER_AGENT).and_then(|agent| agent.to_str().ok()).unwrap_or("");
    let browser = BROWSERS.iter().find(|(mark, _)| agent.contains(mark));
    match browser.zip(SYSTEMS.iter().find(|system| agent.contains(**system))) {
        Some(((_, browser), system)) => format!("{browser} on {system}"),
        None => "Another program".to_owned(),
    }
}
