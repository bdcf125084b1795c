//! The list of tools. To serve another query, add a row.

use ratchet_projections::query::{self, Registered};
use serde_json::{Map, Value};

use super::{Server, arguments, composed};
use crate::Result;

/// Each with the rows that it gives unless asked for more: an answer is paid for in context.
pub static ALL: &[Tool] = &[
    Tool { name: "ratchet_context", source: composed::CONTEXT, default_limit: 3 },
    Tool { name: "ratchet_orient", source: composed::ORIENT, default_limit: 0 },
    Tool { name: "ratchet_status", source: composed::STATUS, default_limit: 0 },
    Tool { name: "ratchet_search", source: composed::SEARCH, default_limit: 10 },
    Tool::query("ratchet_brief", "brief", 0),
    Tool::query("ratchet_explain", "explain", 0),
    Tool::query("ratchet_findings", "findings", 10),
    Tool::query("ratchet_fixes", "fixes", 10),
    Tool::query("ratchet_since", "since", 10),
    Tool::query("ratchet_query_background", "background", 10),
    Tool::query("ratchet_query_coverage", "coverage", 0),
    Tool::query("ratchet_query_hotspots", "hotspots", 10),
    Tool::query("ratchet_query_intents", "intents", 10),
    Tool::query("ratchet_query_orientation", "orientation", 5),
    Tool::query("ratchet_query_sessions", "sessions", 10),
    Tool::query("ratchet_query_signatures", "signatures", 10),
    Tool::query("ratchet_query_skills", "skills", 20),
    Tool::query("ratchet_query_trends", "trends", 15),
    Tool::query("ratchet_query_usage", "usage", 14),
    Tool::query("ratchet_query_who", "who", 20),
];

pub struct Tool {
    pub name: &'static str,
    source: Source,
    default_limit: usize,
}

pub enum Source {
    /// The name of a query.
    Query(&'static str),
    Composed {
        about: &'static str,
        schema: fn() -> schemars::Schema,
        ask: fn(&Server, Value) -> Result<Value>,
    },
}

impl Tool {
    const fn query(name: &'static str, query: &'static str, default_limit: usize) -> Self {
        Self { name, source: Source::Query(query), default_limit }
    }

    pub fn description(&self) -> &'static str {
        match self.source {
            Source::Query(name) => registered(name).about,
            Source::Composed { about, .. } => about,
        }
    }

    pub fn schema(&self) -> Value {
        let schema = match self.source {
            Source::Query(name) => registered(name).schema,
            Source::Composed { schema, .. } => schema,
        };
        arguments::plain_schema(schema().as_value(), self.default_limit)
    }

    pub fn ask(&self, server: &Server, arguments: &Map<String, Value>) -> Result<Value> {
        match self.source {
            Source::Composed { ask, .. } => ask(server, arguments.clone().into()),
            Source::Query(name) => {
                let ask = registered(name).ask_with_json;
                let envelope = server.read(|context| ask(arguments.clone().into(), context))?;
                Ok(serde_json::from_str(&envelope).expect("an envelope is JSON"))
            }
        }
    }
}

fn registered(name: &str) -> &'static Registered {
    query::by_name(name).expect("a test calls every tool")
}
