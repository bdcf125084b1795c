//! The JSON object that a harness writes to a hook's standard input.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::harness::MAX_LINE_BYTES;
use crate::harness::escaped::mend_surrogates;
use crate::{Error, Result, environment};

/// The fields that Claude Code, Codex and Gemini CLI share, and those that only one sends.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Input {
    pub session_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub hook_event_name: Option<String>,
    pub prompt: Option<String>,
    /// Who submitted the prompt, or why the session starts.
    pub source: Option<String>,
    pub tool_name: Option<String>,
    pub tool_use_id: Option<String>,
    pub tool_input: Value,
    pub tool_response: Value,
    /// It leaves out any wait for permission.
    pub duration_ms: Option<f64>,
    /// The turn goes on only because a hook asked for that.
    pub stop_hook_active: Option<bool>,
}

impl Input {
    pub fn cwd(&self) -> Result<PathBuf> {
        let given = self.cwd.clone().filter(|cwd| !cwd.as_os_str().is_empty());
        environment::absolute(given.unwrap_or_else(|| ".".into()))
    }
}

/// A terminal, or no input at all, is a person trying the hook out.
pub fn read_input<T: Default + DeserializeOwned>() -> Result<T> {
    let mut bytes = Vec::new();
    if !io::stdin().is_terminal() {
        let read = io::stdin().take(MAX_LINE_BYTES as u64).read_to_end(&mut bytes);
        read.map_err(Error::io("read", "the standard input".as_ref()))?;
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.trim().is_empty() {
        return Ok(T::default());
    }
    // A client that shortens a tool's output may cut a surrogate pair in two.
    serde_json::from_str(&text)
        .or_else(|error| serde_json::from_str(&mend_surrogates(&text).ok_or(error)?))
        .map_err(|error| Error::usage(format!("the input is not what a harness sends: {error}")))
}
