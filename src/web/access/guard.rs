//! Every request passes here first, whatever its path.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, AsHeaderName};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{Device, Door, Home};
use crate::Result;
use crate::web::pages::gate::{self, Gate};
use crate::web::site::Site;
use crate::web::visit::Fields;

/// The one path that a stranger on the network may ask for. It wants a ticket instead.
pub const PAIRING_PATH: &str = "/pair";

/// Set on each response that has not set its own.
const PROTECTIONS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    // No other port may learn the home. Under `no-referrer` our own forms would have `Origin: null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

#[derive(Clone)]
pub enum Caller {
    /// Only inside the door's home.
    Browser(Device),
    /// A program on this machine that sent the token.
    Program,
    /// Only on [`PAIRING_PATH`].
    Stranger,
}

impl Caller {
    /// Where its links and redirects must lead. Nobody else is told.
    pub fn home<'a>(&self, door: &'a Door) -> Option<&'a Home> {
        matches!(self, Self::Browser(_)).then_some(&door.home)
    }
}

enum Verdict {
    Pass(Caller),
    Answer(Response),
}

pub async fn guard(
    State((site, door)): State<(Arc<Site>, Door)>,
    mut request: Request,
    next: Next,
) -> Response {
    let is_inside = door.home.inner(request.uri()).map(|uri| *request.uri_mut() = uri).is_some();
    let mut response = match judge(&site, &door, &request, is_inside) {
        Ok(Verdict::Pass(caller)) => {
            let home = caller.home(&door);
            request.extensions_mut().insert(caller);
            let response = next.run(request).await;
            match home.zip(text(response.headers(), header::LOCATION)) {
                Some((home, path)) => {
                    ([(header::LOCATION, format!("{home}{path}"))], response).into_response()
                }
                None => response,
            }
        }
        Ok(Verdict::Answer(response)) => response,
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    };
    for (name, value) in PROTECTIONS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn judge(site: &Site, door: &Door, request: &Request, is_inside: bool) -> Result<Verdict> {
    let headers = request.headers();
    let refuse = |why| Ok(Verdict::Answer((StatusCode::FORBIDDEN, why).into_response()));
    let Some(host) = text(headers, header::HOST).filter(|host| door.answers_to(host)) else {
        return refuse("This server does not answer to that host name.\n");
    };
    let origin = headers.get(header::ORIGIN);
    if origin.is_some_and(|origin| *origin != door.origin_of(host)) {
        return refuse("This server does not answer other sites.\n");
    }
    let is_token = |offered: &str| !door.is_lan() && site.token.is(offered);
    let bearer =
        text(headers, header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
    if bearer.is_some_and(is_token) {
        return Ok(Verdict::Pass(Caller::Program));
    }
    let only_reads = matches!(*request.method(), Method::GET | Method::HEAD);
    if !only_reads && origin.is_none() {
        return refuse("A change must come from one of this server's pages.\n");
    }

    let cookie = cookie(headers, door.cookie_name()).filter(|_| is_inside);
    let device = cookie.map(|cookie| site.devices.recognize(cookie, door)).transpose()?.flatten();
    let mut fields = Fields::parse(request.uri().query().unwrap_or_default().as_bytes());
    if let Some(token) = fields.take("token").filter(|_| only_reads && !door.is_lan())
        && (is_token(&token) || site.sign_in_tickets.redeem(&token) || device.is_some())
    {
        let target =
            |fields: Fields| fields.link(&format!("{}{}", door.home, request.uri().path()));
        // Only inside does a browser show its cookie, and one that has a cookie needs no second.
        return Ok(Verdict::Answer(if is_inside {
            sign_in(site, door, headers, device, &target(fields))?
        } else {
            send_on(headers, &target(fields.set("token", site.sign_in_tickets.issue().reveal())))
        }));
    }
    Ok(match device {
        Some(device) => Verdict::Pass(Caller::Browser(device)),
        None if door.is_lan() && request.uri().path() == PAIRING_PATH => {
            Verdict::Pass(Caller::Stranger)
        }
        None if door.is_lan() => Verdict::Answer(Gate::Unpaired.into_response()),
        None => Verdict::Answer(Gate::SignedOut.into_response()),
    })
}

/// Trades the token for a cookie, and takes it out of the address bar.
fn sign_in(
    site: &Site,
    door: &Door,
    headers: &HeaderMap,
    known: Option<Device>,
    target: &str,
) -> Result<Response> {
    let name = gate::browser_name(headers);
    let secret = known.is_none().then(|| site.devices.admit(&name, door)).transpose()?;
    let cookie = secret.map(|secret| [(header::SET_COOKIE, door.cookie(&secret))]);
    Ok((cookie, send_on(headers, target)).into_response())
}

fn send_on(headers: &HeaderMap, target: &str) -> Response {
    // A redirect would still count as the other site's request, and a strict cookie stay behind.
    match text(headers, "sec-fetch-site") {
        Some("cross-site") => ([(header::REFRESH, format!("0; url={target}"))], "").into_response(),
        _ => (StatusCode::SEE_OTHER, [(header::LOCATION, target)]).into_response(),
    }
}

fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    // Other programs on this host set cookies too, and not always in ASCII.
    let pairs = headers.get(header::COOKIE)?.as_bytes().split(|&byte| byte == b';');
    let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
    pairs.find(|(key, _)| *key == name).map(|(_, value)| value)
}
