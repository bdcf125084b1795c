//! The browsers that were let in. `devices.json` holds the hashes of their cookies, never one itself.
//!
//! They are no events: a log is merged and copied, and access to this machine must not travel with it.

use std::fs::{self, File};
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use ratchet_events::time;
use ratchet_projections::text::Excerpt;
use serde::{Deserialize, Serialize};

use super::{Door, Home, Secret};
use crate::live::save;
use crate::store::Store;
use crate::{Error, ErrorKind, Result, environment};

const NAME_CHARS: usize = 60;
const ID_CHARS: usize = 8;
/// Each private window and each script signs in anew, so only the latest are kept.
const LOCAL_BROWSERS: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Device {
    pub id: String,
    pub name: Excerpt,
    /// It came over the network, and not from this machine.
    pub paired: bool,
    pub added_at: String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    device: Device,
    cookie_hash: String,
    /// A cookie without one was sent to every port of its host, and lets nobody in.
    scope: Option<Scope>,
}

/// Where a cookie was given out, and what it is confined to.
#[derive(Serialize, Deserialize)]
struct Scope {
    address: SocketAddr,
    home: Home,
}

pub struct Devices {
    folder: PathBuf,
}

impl Devices {
    pub fn of(store: &Store) -> Self {
        Self { folder: store.folder().to_owned() }
    }

    /// The earliest first.
    pub fn all(&self) -> Result<Vec<Device>> {
        Ok(self.entries()?.into_iter().map(|entry| entry.device).collect())
    }

    /// Shuts a device out from its next request on.
    pub fn revoke(&self, id: &str) -> Result<Device> {
        self.change(|entries| {
            match entries.iter().position(|entry| entry.device.id.eq_ignore_ascii_case(id.trim())) {
                Some(index) => Ok(entries.remove(index).device),
                None => Err(Error::usage(format!("there is no device `{id}`"))
                    .with_hint("`ratchet devices` lists them")),
            }
        })
    }

    /// Gives the value of the new device's cookie.
    pub(in crate::web) fn admit(&self, name: &str, door: &Door) -> Result<Secret> {
        let cookie = Secret::new();
        let device = Device {
            id: Secret::new().reveal()[..ID_CHARS].to_owned(),
            name: Excerpt::new(name, NAME_CHARS),
            paired: door.is_lan(),
            added_at: time::format(environment::now()),
        };
        let scope = Some(Scope { address: door.address, home: door.home.clone() });
        self.change(|entries| {
            entries.push(Entry { device, cookie_hash: hash(cookie.reveal()), scope });
            let is_local = |entry: &Entry| !entry.device.paired;
            if entries.iter().filter(|entry| is_local(entry)).count() > LOCAL_BROWSERS {
                entries.extract_if(.., |entry| is_local(entry)).next();
            }
            Ok(())
        })?;
        Ok(cookie)
    }

    /// A cookie opens only the door that gave it out.
    pub(super) fn recognize(&self, cookie: &str, door: &Door) -> Result<Option<Device>> {
        let (hash, entries) = (hash(cookie), self.entries()?);
        let known = entries.into_iter().find(|entry| entry.cookie_hash == hash);
        let is_ours = |entry: &Entry| entry.scope.as_ref().is_some_and(|it| it.home.is(&door.home));
        Ok(known.filter(is_ours).map(|entry| entry.device))
    }

    /// A damaged file is reported to the browser that next signs in. Programs do not need it.
    pub(super) fn home_at(&self, address: SocketAddr) -> Option<Home> {
        let mut scopes = self.entries().ok()?.into_iter().filter_map(|entry| entry.scope);
        scopes.rfind(|scope| scope.address == address).map(|scope| scope.home)
    }

    fn path(&self) -> PathBuf {
        self.folder.join("devices.json")
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        let path = self.path();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            bytes => bytes.map_err(Error::io("read", &path))?,
        };
        serde_json::from_slice(&bytes).map_err(|error| {
            Error::new(ErrorKind::Config, format!("devices.json in the store is damaged: {error}"))
                .with_hint("delete it, then sign in and pair again")
        })
    }

    fn change<T>(&self, edit: impl FnOnce(&mut Vec<Entry>) -> Result<T>) -> Result<T> {
        // Not the store's own lock: revoking a lost phone must not wait for a long `run`.
        let _lock = File::open(&self.folder)
            .and_then(|folder| folder.lock().map(|()| folder))
            .map_err(Error::io("lock", &self.folder))?;
        let mut entries = self.entries()?;
        let outcome = edit(&mut entries)?;
        save(&self.path(), &entries)?;
        Ok(outcome)
    }
}

fn hash(cookie: &str) -> String {
    blake3::hash(cookie.as_bytes()).to_string()
}
