//! The fields of Grok's records that ratchet reads.

use serde::Deserialize;

use crate::harness::json::{Field, Object};

/// A line of `updates.jsonl`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Line<'a> {
    #[serde(borrow)]
    pub timestamp: Field<'a>,
    pub method: Field<'a>,
    pub params: Object<Params<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Params<'a> {
    #[serde(borrow)]
    pub session_id: Field<'a>,
    pub update: Object<Update<'a>>,
    #[serde(rename = "_meta")]
    pub meta: Object<Meta<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta<'a> {
    #[serde(borrow)]
    pub event_id: Field<'a>,
    pub agent_timestamp_ms: Field<'a>,
    pub stream_start_ms: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Update<'a> {
    #[serde(borrow, rename = "sessionUpdate")]
    pub session_update: Field<'a>,
    /// One [`Text`] in a chunk, a list of [`Part`] in a result.
    pub content: Field<'a>,
    #[serde(rename = "_meta")]
    pub meta: Object<UpdateMeta<'a>>,

    #[serde(rename = "toolCallId")]
    pub tool_call_id: Field<'a>,
    pub title: Field<'a>,
    pub kind: Field<'a>,
    pub status: Field<'a>,
    #[serde(rename = "rawInput")]
    pub raw_input: Field<'a>,
    #[serde(rename = "rawOutput")]
    pub raw_output: Object<Box<Output<'a>>>,

    pub prompt_id: Field<'a>,
    pub stop_reason: Field<'a>,
    pub usage: Field<'a>,
    pub parent_prompt_id: Field<'a>,
    pub child_session_id: Field<'a>,
    pub duration_ms: Field<'a>,
    pub task_snapshot: Object<Box<Output<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct UpdateMeta<'a> {
    #[serde(borrow)]
    pub model_id: Field<'a>,
    pub prompt_index: Field<'a>,
    pub hide_from_scrollback: Field<'a>,
    #[serde(rename = "x.ai/tool")]
    pub tool: Object<ToolMeta<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ToolMeta<'a> {
    #[serde(borrow)]
    pub name: Field<'a>,
    pub kind: Field<'a>,
    pub read_only: Field<'a>,
}

/// The arguments of `use_tool`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Indirect<'a> {
    #[serde(borrow)]
    pub tool_name: Field<'a>,
    pub tool_input: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Text<'a> {
    #[serde(borrow)]
    pub text: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Part<'a> {
    #[serde(borrow)]
    pub content: Object<Text<'a>>,
}

/// A typed result, or the last state of a background task.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Output<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub exit_code: Field<'a>,
    pub signal: Field<'a>,
    pub timed_out: Field<'a>,
    pub current_dir: Field<'a>,
    pub output_for_prompt: Field<'a>,
    /// A list of byte values.
    pub stdout: Field<'a>,
    pub task_id: Field<'a>,
    pub duration_ms: Field<'a>,
    #[serde(rename = "FileContent", alias = "Content", alias = "EditsApplied")]
    pub detail: Object<Detail<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Detail<'a> {
    #[serde(borrow)]
    pub content: Field<'a>,
    pub tool_output_for_prompt: Field<'a>,
    pub total_lines: Field<'a>,
}

/// A prompt's usage, or one model's share of it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Counters<'a> {
    #[serde(borrow)]
    pub input_tokens: Field<'a>,
    pub cached_read_tokens: Field<'a>,
    pub cache_creation_tokens: Field<'a>,
    pub output_tokens: Field<'a>,
    pub model_calls: Field<'a>,
    pub cost_usd_ticks: Field<'a>,
    pub cost_is_partial: Field<'a>,
    pub usage_is_incomplete: Field<'a>,
    pub model_usage: Field<'a>,
}

/// A line of `events.jsonl`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub ts: Field<'a>,
    pub tool_call_id: Field<'a>,
    pub duration_ms: Field<'a>,
}
