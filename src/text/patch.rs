//! The `apply_patch` format, which several harnesses use for edits.

use ratchet_events::fact::Effect;

use super::path;

pub const BEGIN: &str = "*** Begin Patch";

/// An edit for each file that the patch names, or one without a path if it names none.
pub fn edits(patch: &str, folder: Option<&str>) -> Vec<Effect> {
    const HEADINGS: [&str; 4] = ["Add File: ", "Update File: ", "Delete File: ", "Move to: "];
    let files = memchr::memmem::find_iter(patch.as_bytes(), "\n*** ").filter_map(|start| {
        let line = patch[start + "\n*** ".len()..].lines().next()?;
        HEADINGS.iter().find_map(|heading| line.strip_prefix(heading))
    });
    let edits: Vec<_> =
        files.map(|file| Effect::Edit { path: Some(path::resolve(folder, file.trim())) }).collect();
    if edits.is_empty() { vec![Effect::Edit { path: None }] } else { edits }
}
