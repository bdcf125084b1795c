//! The browsers that may see the dashboard, and the code that pairs another.

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use ratchet_projections::calendar::Calendar;
use ratchet_projections::query::Context;

use crate::web::access::{Caller, Device, Invitation, TICKET_MINUTES};
use crate::web::layout::{self, Page};
use crate::web::show::Words;
use crate::web::visit::Visit;
use crate::{Error, Result};

#[derive(Template)]
#[template(path = "devices.html")]
struct View<'a> {
    visit: &'a Visit,
    calendar: &'a Calendar,
    devices: Vec<Device>,
    invitation: Option<&'a Invitation>,
}

pub fn page(visit: &Visit, context: &Context) -> Result<Page> {
    draw(visit, context, None)
}

pub fn invite(visit: &Visit) -> Result<Response> {
    let invitation = visit.site.invite().filter(|_| !visit.door.is_lan()).ok_or_else(|| {
        Error::usage("a phone is paired on the computer that runs `ratchet serve --lan`")
    })?;
    layout::respond(visit, |visit, context| draw(visit, context, Some(&invitation)))
}

pub fn revoke(visit: &Visit) -> Result<Response> {
    if !may_revoke(visit, &visit.subject) {
        return Err(Error::usage("a paired device can revoke only itself"));
    }
    visit.site.devices.revoke(&visit.subject)?;
    Ok(Redirect::to("/devices?done=revoke").into_response())
}

fn draw(visit: &Visit, context: &Context, invitation: Option<&Invitation>) -> Result<Page> {
    let devices = visit.site.devices.all()?.into_iter().rev().collect();
    Ok(Page::new("Devices", &View { visit, calendar: &context.calendar, devices, invitation }))
}

fn is_caller(visit: &Visit, id: &str) -> bool {
    matches!(&visit.caller, Caller::Browser(device) if device.id == id)
}

/// Whoever finds a lost phone must not be able to shut its owner out.
fn may_revoke(visit: &Visit, id: &str) -> bool {
    !visit.door.is_lan() || is_caller(visit, id)
}
