//! What the process is told by its surroundings: the home, the time and the time zone.

use std::env;
use std::path::PathBuf;
use std::time::SystemTime;

use jiff::tz::{self, TimeZone};
use ratchet_events::time::{self, Millis};
use ratchet_projections::calendar::Calendar;

use crate::harness::Home;
use crate::{Error, Result};

/// The user's own home, with the variables that move each harness.
pub fn home() -> Result<Home> {
    let folder = env::home_dir().filter(|folder| folder.is_absolute());
    let folder = folder.ok_or_else(|| {
        Error::usage("there is no home folder").with_hint("set HOME to an absolute path")
    })?;
    Ok(Home::own(folder, env::vars_os()))
}

/// Makes a path that the user typed absolute. A `~` reaches us from config files and quoted words.
pub fn absolute(path: PathBuf) -> Result<PathBuf> {
    match path.strip_prefix("~") {
        Ok(rest) => Ok(home()?.folder().join(rest)),
        Err(_) => std::path::absolute(&path).map_err(Error::io("resolve", &path)),
    }
}

/// The time, or `RATCHET_NOW` where that pins it.
pub fn now() -> Millis {
    let system =
        || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as Millis);
    env::var("RATCHET_NOW").ok().and_then(|pinned| time::parse(&pinned)).unwrap_or_else(system)
}

/// Today, in the named IANA zone or else the machine's.
pub fn calendar(zone: Option<&str>) -> Result<Calendar> {
    let zone = match zone.map(str::trim) {
        None => TimeZone::system(),
        Some(name) => TimeZone::get(name).map_err(|_| {
            let known: Vec<_> = tz::db().available().map(|zone| zone.to_string()).collect();
            ratchet_projections::Error::unknown("time zone", name, known.iter().map(String::as_str))
        })?,
    };
    Ok(Calendar::new(now(), zone))
}
