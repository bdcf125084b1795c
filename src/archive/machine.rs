//! The name that a store's own work is listed under.

use ratchet_events::archive::MachineNamed;
use ratchet_projections::archive;
use ratchet_projections::text::Excerpt;

use crate::store::Writer;
use crate::{Error, Result};

const NAME_CHARS: usize = 64;

/// Records the config's name, or the first time the host's. A host's name changes with its network.
pub fn name_this_machine(writer: &mut Writer) -> Result<String> {
    let recorded = archive::own_name(&writer.views)?;
    let name = match writer.store.config()?.machine {
        Some(configured) => checked(&configured)?,
        None => recorded.clone().unwrap_or_else(host_name),
    };
    if recorded.as_ref() != Some(&name) {
        writer.append(MachineNamed { name: name.clone() })?;
    }
    Ok(name)
}

/// A name that the user gave to a machine or a store.
pub fn checked(name: &str) -> Result<String> {
    match Excerpt::new(name, NAME_CHARS).as_str() {
        "" => Err(Error::usage("the name is empty").with_hint("give one such as `laptop`")),
        name => Ok(name.to_owned()),
    }
}

fn host_name() -> String {
    let host = hostname::get().unwrap_or_default();
    let host = host.to_string_lossy();
    checked(host.split('.').next().unwrap_or_default()).unwrap_or_else(|_| "localhost".into())
}
