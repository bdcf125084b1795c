//! Runs the detectors over the sessions that changed.

use crate::Result;
use crate::store::Writer;

/// Says whether there was anything to sweep.
pub fn sweep(writer: &mut Writer) -> Result<bool> {
    writer.catch_up()?;
    Ok(false)
}
