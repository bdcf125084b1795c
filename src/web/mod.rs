//! The dashboard: pages and a JSON API over the same queries as the command line.
//!
//! Each request opens the store and closes it again, so an idle server holds no lock and no file of it.

pub mod access;
mod api;
mod assets;
mod chart;
mod layout;
mod live;
mod pages;
mod routes;
mod show;
mod site;
mod visit;

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use tokio::signal::unix::{SignalKind, signal};

use self::access::{Devices, Door, Tls};
use self::site::Site;
pub use self::site::Source;
use crate::{Error, ErrorKind, Result};

pub const DEFAULT_PORT: u16 = 7282;
/// How many ports after the default are tried, when the user chose none.
const SPARE_PORTS: u16 = 20;

/// A dashboard that has its ports, and answers once it is [run](Server::run).
pub struct Server {
    site: Arc<Site>,
    local: TcpListener,
    lan: Option<(TcpListener, Tls)>,
}

impl Server {
    /// Listens on loopback, and with `lan` also on that address, over TLS on the port after.
    pub fn bind(source: Source, port: Option<u16>, lan: Option<IpAddr>) -> Result<Self> {
        let (local, address) = listen(Ipv4Addr::LOCALHOST.into(), port, DEFAULT_PORT)?;
        let devices = Devices::of(&source.store);
        let (lan, lan_door) = match lan {
            Some(ip) => {
                let next = address.port().saturating_add(1);
                let chosen = port.map(|port| if port == 0 { 0 } else { next });
                let (listener, address) = listen(ip, chosen, next)?;
                let tls = Tls::load_or_create(&source.store, ip)?;
                let door = Door::new(address, Some(tls.fingerprint()), &devices);
                (Some((listener, tls)), Some(door))
            }
            None => (None, None),
        };
        let local_door = Door::new(address, None, &devices);
        Ok(Self { site: Arc::new(Site::new(source, local_door, lan_door)), local, lan })
    }

    /// Signs in whoever opens it on this machine, until the server stops.
    pub fn url(&self) -> String {
        self.site.sign_in_url(self.site.token.reveal())
    }

    /// Signs in once, so it may stand in a command line that other users can read.
    pub fn single_use_url(&self) -> String {
        self.site.sign_in_url(self.site.sign_in_tickets.issue().reveal())
    }

    /// A fresh invitation for a phone, if the server is on the network.
    pub fn invite(&self) -> Option<access::Invitation> {
        self.site.invite()
    }

    /// Serves until Ctrl-C or a request to terminate. `ready` runs once either ends it cleanly.
    pub fn run(self, ready: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let fault = |error| Error::new(ErrorKind::Io, format!("cannot serve: {error}"));
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(fault)?;
        let _inside = runtime.enter();
        let stops = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        let stops: io::Result<Vec<_>> = stops.into_iter().map(signal).collect();
        let mut stops = stops.map_err(fault)?;
        ready(&self)?;

        let Self { site, local, lan } = self;
        let adopt = |listener: TcpListener| {
            listener.set_nonblocking(true)?;
            tokio::net::TcpListener::from_std(listener)
        };
        let router = |door: &Door| routes::all(&site, door);
        runtime.spawn(axum::serve(adopt(local).map_err(fault)?, router(&site.local)).into_future());
        if let Some(((listener, tls), door)) = lan.zip(site.lan.as_ref()) {
            let listener = tls.listen(adopt(listener).map_err(fault)?);
            runtime.spawn(axum::serve(listener, router(door)).into_future());
        }
        runtime.spawn(live::keep_watch(Arc::clone(&site)));
        let stops = stops.iter_mut().map(|stop| Box::pin(stop.recv()));
        runtime.block_on(futures_util::future::select_all(stops));
        // Dropping the runtime waits for work on the store, which is then closed cleanly.
        Ok(())
    }
}

/// On the chosen port, else on the first free one from `usual`.
fn listen(ip: IpAddr, chosen: Option<u16>, usual: u16) -> Result<(TcpListener, SocketAddr)> {
    let ports = chosen.map_or(usual..=usual.saturating_add(SPARE_PORTS), |port| port..=port);
    let addresses: Vec<_> = ports.map(|port| SocketAddr::new(ip, port)).collect();
    let bound = TcpListener::bind(addresses.as_slice())
        .and_then(|listener| listener.local_addr().map(|address| (listener, address)));
    bound.map_err(|error| {
        let hint = match error.kind() {
            io::ErrorKind::AddrNotAvailable => "give --lan-address one of this machine's addresses",
            _ => "choose another --port; 0 takes any free one",
        };
        Error::new(ErrorKind::Io, format!("cannot listen on {}: {error}", addresses[0]))
            .with_hint(hint)
    })
}
