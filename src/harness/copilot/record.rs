//! The fields of Copilot CLI's events that ratchet reads.

use serde::Deserialize;

use crate::harness::json::{Field, Object};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub id: Field<'a>,
    pub timestamp: Field<'a>,
    pub agent_id: Field<'a>,
    pub data: Object<Data<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Data<'a> {
    #[serde(borrow)]
    pub session_id: Field<'a>,
    pub copilot_version: Field<'a>,
    pub context: Object<Box<Data<'a>>>,
    pub cwd: Field<'a>,
    pub branch: Field<'a>,
    pub title: Field<'a>,
    pub info_type: Field<'a>,
    pub parent_tool_call_id: Field<'a>,

    pub model: Field<'a>,
    pub selected_model: Field<'a>,
    pub new_model: Field<'a>,
    pub chosen_model: Field<'a>,
    pub output_tokens: Field<'a>,
    pub api_call_id: Field<'a>,
    pub usage: Object<Box<Counters<'a>>>,
    pub compaction_tokens_used: Object<Box<Counters<'a>>>,
    /// A [`Metrics`] for each model.
    pub model_metrics: Field<'a>,

    pub content: Field<'a>,
    pub source: Field<'a>,
    pub is_autopilot_continuation: Field<'a>,
    pub chunk_index: Field<'a>,
    pub chunk_count: Field<'a>,
    pub tool_requests: Field<'a>,
    pub name: Field<'a>,
    pub trigger: Field<'a>,
    pub error_type: Field<'a>,
    pub error_code: Field<'a>,
    pub message: Field<'a>,

    pub tool_call_id: Field<'a>,
    pub tool_name: Field<'a>,
    pub mcp_server_name: Field<'a>,
    pub mcp_tool_name: Field<'a>,
    pub arguments: Field<'a>,
    pub command: Field<'a>,
    pub success: Field<'a>,
    pub result: Object<Box<Ending<'a>>>,
    pub error: Object<Box<Ending<'a>>>,
    pub shell_execution: Object<Box<Ending<'a>>>,
    pub decision_source: Field<'a>,
    /// What a notification is about.
    pub kind: Object<Box<Ending<'a>>>,
}

/// How a call, a request for permission or some background work ended.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ending<'a> {
    #[serde(borrow)]
    pub content: Field<'a>,
    pub message: Field<'a>,
    pub code: Field<'a>,
    pub exit_code: Field<'a>,
    pub kind: Field<'a>,
    pub feedback: Field<'a>,
    pub shell_id: Field<'a>,
    pub agent_id: Field<'a>,
    pub status: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Counters<'a> {
    #[serde(borrow)]
    pub input_tokens: Field<'a>,
    pub cache_read_tokens: Field<'a>,
    pub cache_write_tokens: Field<'a>,
    pub output_tokens: Field<'a>,
    /// The names that early versions give a compaction's counters.
    pub input: Field<'a>,
    pub cached_input: Field<'a>,
    pub output: Field<'a>,

    pub model: Field<'a>,
    pub request_count: Field<'a>,
    pub api_call_id: Field<'a>,
    pub is_byok: Field<'a>,
    pub interaction_type: Field<'a>,
    pub accounting: Object<Accounting<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Accounting<'a> {
    #[serde(borrow)]
    pub source_session_id: Field<'a>,
    pub sequence: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Metrics<'a> {
    #[serde(borrow)]
    pub requests: Object<Requests<'a>>,
    pub usage: Object<Counters<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Requests<'a> {
    #[serde(borrow)]
    pub count: Field<'a>,
}
