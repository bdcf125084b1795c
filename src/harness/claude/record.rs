//! The fields of Claude Code's records that ratchet reads.

use serde::Deserialize;

use crate::harness::bulk::Bulk;
use crate::harness::json::{Field, List, Object};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub subtype: Field<'a>,
    pub uuid: Field<'a>,
    pub parent_uuid: Field<'a>,
    pub timestamp: Field<'a>,
    pub session_id: Field<'a>,
    pub agent_id: Field<'a>,
    pub is_sidechain: Field<'a>,
    pub cwd: Field<'a>,
    pub git_branch: Field<'a>,
    pub forked_from: Object<Origin<'a>>,
    pub message: Object<Message<'a>>,

    pub request_id: Field<'a>,
    pub request_ref: Field<'a>,
    pub error: Field<'a>,
    pub quota_limits: Field<'a>,

    pub is_meta: Field<'a>,
    pub is_compact_summary: Field<'a>,
    pub origin: Object<Origin<'a>>,
    pub prompt_source: Field<'a>,
    #[serde(rename = "sourceToolUseID")]
    pub source_tool_use_id: Field<'a>,
    pub tool_use_result: Object<Box<Details<'a>>>,
    pub permission_decision: Object<Decision<'a>>,
    pub tool_denial_kind: Field<'a>,
    pub tool_call_ended: Field<'a>,
    pub user_feedback: Field<'a>,

    pub data: Object<Progress<'a>>,
    #[serde(rename = "parentToolUseID")]
    pub parent_tool_use_id: Field<'a>,
    pub attachment: Object<Box<Attachment<'a>>>,
    pub id: Field<'a>,
    pub tool_use_id: Field<'a>,
    pub content: Field<'a>,
    pub operation: Field<'a>,
    pub pr_url: Field<'a>,
    pub custom_title: Field<'a>,
    pub ai_title: Field<'a>,
    pub summary: Field<'a>,
    pub leaf_uuid: Field<'a>,
}

impl<'a> Record<'a> {
    pub fn parse(text: &'a str, scratch: &'a mut String) -> serde_json::Result<Self> {
        const BULK: Bulk = Bulk {
            opening: r#""type":"tool_result","content":""#,
            copy: Some((
                r#""toolUseResult":"#,
                &[r#""stdout":""#, r#""originalFile":""#, r#""content":""#],
            )),
        };
        BULK.parse(text, scratch, Self::output)
    }

    /// Of its first block, or that of the line which it relays.
    fn output(&mut self) -> Option<&mut Field<'a>> {
        match &mut *self.message {
            Some(message) => Some(&mut message.content.first_mut()?.content),
            None => self.data.as_mut()?.message.as_mut()?.output(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Origin<'a> {
    #[serde(borrow)]
    pub kind: Field<'a>,
    pub message_uuid: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message<'a> {
    #[serde(borrow)]
    pub id: Field<'a>,
    pub model: Field<'a>,
    pub content: List<Block<'a>>,
    pub stop_reason: Field<'a>,
    pub usage: Object<Box<Counters<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub text: Field<'a>,
    pub id: Field<'a>,
    pub name: Field<'a>,
    pub input: Field<'a>,
    pub tool_use_id: Field<'a>,
    pub content: Field<'a>,
    pub is_error: Field<'a>,
}

/// A `usage` object, or one of its `iterations`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Counters<'a> {
    #[serde(borrow)]
    pub input_tokens: Field<'a>,
    pub cache_read_input_tokens: Field<'a>,
    pub cache_creation_input_tokens: Field<'a>,
    pub output_tokens: Field<'a>,
    pub cache_creation: Object<CacheCreation<'a>>,
    pub server_tool_use: Object<ServerToolUse<'a>>,
    pub speed: Field<'a>,
    pub inference_geo: Field<'a>,
    pub iterations: List<Counters<'a>>,
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub model: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CacheCreation<'a> {
    #[serde(borrow)]
    pub ephemeral_1h_input_tokens: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ServerToolUse<'a> {
    #[serde(borrow)]
    pub web_search_requests: Field<'a>,
}

/// A `toolUseResult`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Details<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub file: Object<FileLines<'a>>,
    pub duration_ms: Field<'a>,
    pub duration_seconds: Field<'a>,
    pub total_duration_ms: Field<'a>,
    pub interrupted: Field<'a>,
    pub return_code_interpretation: Field<'a>,
    pub background_task_id: Field<'a>,
    pub status: Field<'a>,
    pub agent_id: Field<'a>,
    pub query: Field<'a>,
    pub search_count: Field<'a>,
    pub results: Field<'a>,
    pub answers: Field<'a>,
    pub afk_timeout_ms: Field<'a>,
    pub git_operation: Object<GitOperation<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FileLines<'a> {
    #[serde(borrow)]
    pub start_line: Field<'a>,
    pub num_lines: Field<'a>,
    pub total_lines: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GitOperation<'a> {
    #[serde(borrow)]
    pub pr: Object<PullRequest<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PullRequest<'a> {
    #[serde(borrow)]
    pub url: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Decision<'a> {
    #[serde(borrow)]
    pub decision: Field<'a>,
    pub source: Field<'a>,
    pub reason_type: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub agent_id: Field<'a>,
    pub message: Object<Box<Record<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attachment<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub prompt: Field<'a>,
    pub command_mode: Field<'a>,
    pub origin: Object<Origin<'a>>,
    pub sent: Object<ModelCall<'a>>,
    pub came: Object<ModelCall<'a>>,
}

/// Either half of a request that was made beside the conversation.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ModelCall<'a> {
    #[serde(borrow)]
    pub model: Field<'a>,
    #[serde(rename = "requestId")]
    pub request_id: Field<'a>,
    pub stop_reason: Field<'a>,
    pub usage: Object<Counters<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Quota<'a> {
    #[serde(borrow)]
    pub status: Field<'a>,
    pub resets_at: Field<'a>,
    pub rate_limit_type: Field<'a>,
}
