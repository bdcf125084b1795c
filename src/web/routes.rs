//! Every path of the dashboard. What changes anything is a POST.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, RawPathParams, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, get, on};
use axum::{Extension, Router, middleware};
use ratchet_projections::query::Context;

use super::access::{Caller, Door, PAIRING_PATH, guard};
use super::layout::{self, Page};
use super::pages::{cost, devices, gate, history, hotspots, projects, session, since, trends};
use super::site::Site;
use super::visit::{Fields, Visit};
use super::{api, assets, live};
use crate::{Result, panics};

const LARGEST_FORM_BYTES: usize = 64 << 10;

type Shared = (Arc<Site>, Door);

pub fn all(site: &Arc<Site>, door: &Door) -> Router {
    let shared = (Arc::clone(site), door.clone());
    let routes = Router::new()
        .route("/", page(since::page))
        .route("/presence", action(since::presence))
        .route("/cost", page(cost::page))
        .route("/hotspots", page(hotspots::list))
        .route("/hotspots/{id}", page(hotspots::detail))
        .route("/hotspots/{id}/contest", action(hotspots::contest))
        .route("/hotspots/{id}/fix", action(hotspots::fix))
        .route("/sweep", action(hotspots::sweep))
        .route("/trends", page(trends::page))
        .route("/projects", page(projects::list))
        .route("/brief", page(projects::brief))
        .route("/history", page(history::page))
        .route("/sessions/{id}", page(session::page))
        .route("/devices", page(devices::page).merge(action(devices::invite)))
        .route("/devices/{id}/revoke", action(devices::revoke))
        .route(PAIRING_PATH, plain(gate::offer).merge(action(gate::pair)))
        .route("/api", plain(api::index))
        .route("/api/{query}", plain(api::answer))
        .route("/assets/{file}", plain(assets::file))
        .route("/events", get(live::events))
        .fallback(page(layout::not_found))
        .layer(DefaultBodyLimit::max(LARGEST_FORM_BYTES))
        .with_state(shared.clone());
    // The guard takes the door's home off the path, so it must come before any route is chosen.
    Router::new().fallback_service(routes).layer(middleware::from_fn_with_state(shared, guard))
}

/// Drawn from one reading of the store, inside the frame that all pages share.
fn page(draw: fn(&Visit, &Context) -> Result<Page>) -> MethodRouter<Shared> {
    route(MethodFilter::GET, move |visit| layout::respond(visit, draw))
}

fn plain(handler: fn(&Visit) -> Result<Response>) -> MethodRouter<Shared> {
    route(MethodFilter::GET, handler)
}

fn action(handler: fn(&Visit) -> Result<Response>) -> MethodRouter<Shared> {
    route(MethodFilter::POST, handler)
}

/// Handlers use the disk, so they run beside the thread that serves.
fn route(
    method: MethodFilter,
    handler: impl Fn(&Visit) -> Result<Response> + Copy + Send + Sync + 'static,
) -> MethodRouter<Shared> {
    let serve = move |State((site, door)): State<Shared>,
                      Extension(caller): Extension<Caller>,
                      placeholders: RawPathParams,
                      Parts { method, uri, headers, .. }: Parts,
                      form: Bytes| async move {
        let query = uri.query().unwrap_or_default().as_bytes();
        let fields = Fields::parse(if method == Method::POST { &form } else { query });
        let subject = placeholders.iter().map(|(_, value)| value).collect();
        let visit = Visit { site, door, caller, headers, path: uri.path().into(), subject, fields };
        let answer = move || {
            panics::catch(|| handler(&visit)).unwrap_or_else(|error| layout::failure(&visit, error))
        };
        let answered = tokio::task::spawn_blocking(answer).await;
        answered.unwrap_or_else(|_| StatusCode::SERVICE_UNAVAILABLE.into_response())
    };
    on(method, serve)
}
