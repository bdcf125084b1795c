//! The fields of Pi's entries that ratchet reads.

use serde::Deserialize;

use crate::harness::json::{Field, List, Object};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub id: Field<'a>,
    pub parent_id: Field<'a>,
    pub timestamp: Field<'a>,
    pub message: Object<Message<'a>>,

    pub cwd: Field<'a>,
    pub parent_session: Field<'a>,
    pub branched_from: Field<'a>,
    pub provider: Field<'a>,
    pub model_id: Field<'a>,
    pub model: Field<'a>,
    pub usage: Object<Box<Counters<'a>>>,
    pub tokens_before: Field<'a>,
    pub name: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message<'a> {
    #[serde(borrow)]
    pub role: Field<'a>,
    pub timestamp: Field<'a>,
    pub content: List<Block<'a>>,

    pub provider: Field<'a>,
    pub model: Field<'a>,
    pub response_model: Field<'a>,
    pub response_id: Field<'a>,
    pub stop_reason: Field<'a>,
    pub usage: Object<Box<Counters<'a>>>,

    pub tool_call_id: Field<'a>,
    pub is_error: Field<'a>,
    pub duration_ms: Field<'a>,
    pub command: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Field<'a>,
    pub text: Field<'a>,
    pub id: Field<'a>,
    pub name: Field<'a>,
    pub arguments: Field<'a>,
}

/// The buckets are disjoint, but for `cache_write_1h`, which is part of `cache_write`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Counters<'a> {
    #[serde(borrow)]
    pub input: Field<'a>,
    pub output: Field<'a>,
    pub cache_read: Field<'a>,
    pub cache_write: Field<'a>,
    #[serde(rename = "cacheWrite1h")]
    pub cache_write_1h: Field<'a>,
    pub cost: Object<Cost<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Cost<'a> {
    /// In dollars.
    #[serde(borrow)]
    pub total: Field<'a>,
}
