//! What Claude Code hands its status line.

use std::path::{Path, PathBuf};

use ratchet_events::capture::Source;
use ratchet_events::fact::Limit;
use ratchet_events::time::{self, SECOND};
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use super::HARNESS;
use crate::harness::{self, Content};

const ALLOWANCES: [(&str, u32); 2] = [("five_hour", 5 * 60), ("seven_day", 7 * 24 * 60)];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Input {
    session_id: Option<String>,
    transcript_path: Option<PathBuf>,
    /// Only for subscribers, and only after the first response.
    rate_limits: Value,
}

impl Input {
    pub(super) fn session(&self) -> Option<&str> {
        self.session_id.as_deref().or_else(|| self.transcript_path.as_ref()?.file_stem()?.to_str())
    }

    pub(super) fn limits(&self) -> Vec<Limit> {
        let limit = |(name, minutes): (&str, u32)| {
            let reading = &self.rate_limits[name];
            let used = reading["used_percentage"].as_f64().filter(|used| *used >= 0.0)?;
            let resets_at = match &reading["resets_at"] {
                Value::String(text) => time::parse(text),
                epoch => epoch.as_f64().and_then(|at| time::plausible((at * SECOND as f64) as i64)),
            };
            Some(Limit {
                name: Some(name.to_owned()),
                window_minutes: Some(minutes),
                used: Some((used * 100.0).round() as u32),
                resets_at,
                reached: false,
                text: None,
            })
        };
        ALLOWANCES.into_iter().filter_map(limit).collect()
    }

    /// The transcript, and those of its subagents in the folder of the same name.
    pub(super) fn sources(&self) -> Vec<Source> {
        let Some(main) = &self.transcript_path else { return Vec::new() };
        let source = |path: &Path| {
            let name = path.strip_prefix(main.parent()?).ok()?.to_str()?;
            let relative = format!("project/{name}");
            let identity = (harness::by_id(HARNESS)?.identify)(&relative)?;
            (identity.content == Content::Records).then(|| Source {
                harness: HARNESS.to_owned(),
                name: identity.name,
                path: path.to_string_lossy().into_owned(),
                home_path: format!(".claude/projects/{relative}"),
                ..Source::default()
            })
        };
        let is_transcript = main.extension().is_some_and(|extension| extension == "jsonl");
        let folder = is_transcript.then(|| WalkDir::new(main.with_extension("")));
        let below = folder.into_iter().flatten().flatten().map(walkdir::DirEntry::into_path);
        std::iter::once(main.clone()).chain(below).filter_map(|path| source(&path)).collect()
    }
}
