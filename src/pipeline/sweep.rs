//! Runs the detectors over the sessions that changed.

use ratchet_projections::friction;

use crate::Result;
use crate::store::Writer;

/// Says whether there was anything to sweep.
pub fn sweep(writer: &mut Writer) -> Result<bool> {
    let settings = writer.store.config()?.bypass;
    let swept = friction::sweep(writer.snapshot(), &writer.views, &settings)?;
    let appended = swept.map(|swept| writer.append(swept)).transpose()?;
    writer.catch_up()?;
    Ok(appended.is_some())
}
