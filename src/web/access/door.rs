//! An address that the dashboard listens on, and the names by which a browser may call it.

use std::net::{IpAddr, SocketAddr};

use super::{Devices, Home, Secret};
use crate::{Error, ErrorKind, Result};

/// The longest that browsers keep a cookie.
const COOKIE_SECONDS: u32 = 400 * 24 * 3600;
/// Interfaces that lead to containers and virtual machines, where no phone is.
const VIRTUAL_INTERFACES: [&str; 6] = ["br-", "bridge", "docker", "veth", "virbr", "vmnet"];

#[derive(Clone)]
pub struct Door {
    pub(super) address: SocketAddr,
    /// Of the certificate. Only the door to the network has one.
    pub fingerprint: Option<String>,
    pub(in crate::web) home: Home,
}

impl Door {
    /// Keeps the home that `devices` were given at this address, so that their bookmarks last.
    pub fn new(address: SocketAddr, fingerprint: Option<String>, devices: &Devices) -> Self {
        Self { address, fingerprint, home: devices.home_at(address).unwrap_or_else(Home::new) }
    }

    pub fn is_lan(&self) -> bool {
        self.fingerprint.is_some()
    }

    pub fn origin(&self) -> String {
        self.origin_of(&self.address.to_string())
    }

    pub(super) fn origin_of(&self, host: &str) -> String {
        format!("{}://{host}", if self.is_lan() { "https" } else { "http" })
    }

    /// Any other name may belong to a site that has pointed its DNS here.
    pub(super) fn answers_to(&self, host: &str) -> bool {
        let usual_port = if self.is_lan() { ":443" } else { ":80" };
        let is = |name: String| {
            name.strip_suffix(usual_port).unwrap_or(&name).eq_ignore_ascii_case(host)
        };
        is(self.address.to_string())
            || (!self.is_lan() && is(format!("localhost:{}", self.address.port())))
    }

    /// Not `__Host-`, which browsers take only with `Path=/`.
    pub(super) fn cookie_name(&self) -> &'static str {
        if self.is_lan() { "__Secure-ratchet" } else { "ratchet" }
    }

    pub(in crate::web) fn cookie(&self, secret: &Secret) -> String {
        let (name, secure) = (self.cookie_name(), if self.is_lan() { "; Secure" } else { "" });
        let (value, home) = (secret.reveal(), &self.home);
        format!(
            "{name}={value}; Path={home}; Max-Age={COOKIE_SECONDS}; HttpOnly; SameSite=Strict{secure}"
        )
    }
}

/// This machine's address on a private network. A public one is never chosen unasked.
pub fn lan_address() -> Result<IpAddr> {
    let is_lan = |interface: &if_addrs::Interface| {
        matches!(interface.ip(), IpAddr::V4(ip) if ip.is_private())
            && !VIRTUAL_INTERFACES.iter().any(|name| interface.name.starts_with(name))
    };
    let found = if_addrs::get_if_addrs().unwrap_or_default().into_iter().find(is_lan);
    found.map(|interface| interface.ip()).ok_or_else(|| {
        Error::new(ErrorKind::Io, "this machine has no address on a private network")
            .with_hint("join one, or name an address with --lan-address")
    })
}
