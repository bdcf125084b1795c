//! The fields of Codex's records that ratchet reads.

use serde::Deserialize;

use crate::harness::bulk::Bulk;
use crate::harness::json::{Field, List, Object};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Record<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub timestamp: Field<'a>,
    pub payload: Object<Box<Payload<'a>>>,
    /// Only in the oldest shape, which has no envelope.
    pub record_type: Field<'a>,
}

impl<'a> Record<'a> {
    pub fn parse(text: &'a str, scratch: &'a mut String) -> serde_json::Result<Self> {
        const BULK: Bulk = Bulk { opening: r#"output":""#, copy: None };
        BULK.parse(text, scratch, |record: &mut Self| record.payload.as_mut()?.output_mut())
    }
}

impl<'a> Payload<'a> {
    fn output_mut(&mut self) -> Option<&mut Field<'a>> {
        match &mut *self.item {
            Some(item) => item.output_mut(),
            None => [&mut self.output, &mut self.aggregated_output]
                .into_iter()
                .find(|it| it.is_present()),
        }
    }
}

/// Any payload, or the item of an `item_completed`: items share their fields with older events.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub id: Field<'a>,
    pub item: Object<Box<Payload<'a>>>,

    pub session_id: Field<'a>,
    pub parent_thread_id: Field<'a>,
    pub forked_from_id: Field<'a>,
    pub history_base: Field<'a>,
    pub source: Field<'a>,
    pub git: Object<Git<'a>>,
    pub thread_name: Field<'a>,

    pub turn_id: Field<'a>,
    pub cwd: Field<'a>,
    pub model: Field<'a>,
    pub service_tier: Field<'a>,
    pub thread_settings: Object<Box<Payload<'a>>>,
    pub error: Object<Failure<'a>>,

    pub thread_id: Field<'a>,
    pub response_id: Field<'a>,
    pub usage: Object<Counters<'a>>,
    pub info: Object<Info<'a>>,
    pub rate_limits: Object<Box<RateLimits<'a>>>,

    pub role: Field<'a>,
    pub author: Field<'a>,
    pub content: List<Part<'a>>,
    pub message: Field<'a>,
    pub text: Field<'a>,

    pub call_id: Field<'a>,
    pub name: Field<'a>,
    pub namespace: Field<'a>,
    pub arguments: Field<'a>,
    pub input: Field<'a>,
    pub action: Field<'a>,
    pub output: Field<'a>,

    pub status: Field<'a>,
    pub duration: Object<Duration<'a>>,
    pub command: Field<'a>,
    pub exit_code: Field<'a>,
    pub aggregated_output: Field<'a>,
    pub changes: Field<'a>,
    pub success: Field<'a>,
    pub stderr: Field<'a>,
    pub server: Field<'a>,
    pub tool: Field<'a>,
    pub invocation: Object<Box<Payload<'a>>>,
    pub result: Object<McpResult<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Git<'a> {
    #[serde(borrow)]
    pub branch: Field<'a>,
}

/// A header's `source`, where it is no plain string, and the objects nested in it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Spawn<'a> {
    #[serde(borrow)]
    pub subagent: Field<'a>,
    pub thread_spawn: Field<'a>,
    pub parent_thread_id: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Failure<'a> {
    #[serde(borrow)]
    pub message: Field<'a>,
    pub codex_error_info: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Info<'a> {
    #[serde(borrow)]
    pub total_token_usage: Object<Counters<'a>>,
    pub last_token_usage: Object<Counters<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Counters<'a> {
    #[serde(borrow)]
    pub input_tokens: Field<'a>,
    pub cached_input_tokens: Field<'a>,
    pub cache_write_input_tokens: Field<'a>,
    pub output_tokens: Field<'a>,
    pub total_tokens: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RateLimits<'a> {
    #[serde(borrow)]
    pub limit_id: Field<'a>,
    pub primary: Object<Window<'a>>,
    pub secondary: Object<Window<'a>>,
    pub credits: Field<'a>,
    pub plan_type: Field<'a>,
    pub rate_limit_reached_type: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Window<'a> {
    #[serde(borrow)]
    pub used_percent: Field<'a>,
    pub window_minutes: Field<'a>,
    pub resets_at: Field<'a>,
    pub resets_in_seconds: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Part<'a> {
    #[serde(borrow)]
    pub text: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Duration<'a> {
    #[serde(borrow)]
    pub secs: Field<'a>,
    pub nanos: Field<'a>,
}

/// An MCP result, which older events wrap in `Ok` or replace with `Err`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct McpResult<'a> {
    #[serde(borrow, rename = "isError")]
    pub is_error: Field<'a>,
    pub content: List<Part<'a>>,
    #[serde(rename = "Ok")]
    pub ok: Object<Box<McpResult<'a>>>,
    #[serde(rename = "Err")]
    pub err: Field<'a>,
}
