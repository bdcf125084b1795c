//! Asks every query that there is, so that a new one comes under the laws by being listed.

use std::collections::BTreeMap;

use ratchet_projections::query;
use serde_json::Value;

use crate::history::PROJECTS;
use crate::sandbox::Sandbox;

/// What a query cannot be asked without. `None` where the store has nothing to ask it about.
fn required_flags(sandbox: &Sandbox, name: &str) -> Option<Vec<String>> {
    let first = |query: &str, field: &str| {
        Some(sandbox.rows(&["query", query]).first()?[field].as_str()?.to_owned())
    };
    Some(match name {
        "requests" | "timeline" => vec!["--session".into(), first("sessions", "session_id")?],
        "explain" => vec![first("hotspots", "id")?],
        "brief" => vec![PROJECTS[0].into()],
        "who" => vec![
            format!("--path={}/src/zq_big.rs", PROJECTS[0]),
            format!("--at={}", first("sessions", "last_activity")?),
        ],
        _ => Vec::new(),
    })
}

/// Each query's envelope, by its name.
pub fn all(sandbox: &Sandbox) -> BTreeMap<&'static str, Value> {
    let ask = |name| {
        let flags = required_flags(sandbox, name)?;
        Some((
            name,
            sandbox.json(
                &["query", name]
                    .into_iter()
                    .chain(flags.iter().map(String::as_str))
                    .collect::<Vec<_>>(),
            ),
        ))
    };
    query::ALL.iter().filter_map(|query| ask(query.name)).collect()
}

/// Every field of `value`, at any depth, with its name.
pub fn fields(value: &Value) -> Vec<(&str, &Value)> {
    match value {
        Value::Object(object) => object
            .iter()
            .flat_map(|(name, inner)| [(name.as_str(), inner)].into_iter().chain(fields(inner)))
            .collect(),
        Value::Array(items) => items.iter().flat_map(fields).collect(),
        _ => Vec::new(),
    }
}
