//! The two MCP servers' entries in each client's config.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::document::{object_at, remove_nested};
use super::machine::STORE_VARIABLE;
use super::{Change, Client, Editor, Machine, Outcome, Part, Tool};
use crate::Result;

const VERB: &str = "mcp-server";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "state")]
pub enum Registration {
    Registered,
    Unregistered,
    /// It names another binary or another store.
    Stale {
        command: String,
    },
    /// Someone else's server has the name. There are other products called atlas.
    Taken,
    Unreadable {
        cause: String,
    },
}

pub fn registration(machine: &Machine, client: Client, tool: Tool) -> Registration {
    let config = match client.mcp_config(machine).load() {
        Ok(config) => config,
        Err(error) => return Registration::Unreadable { cause: error.message },
    };
    let Some(entry) = config[client.mcp_key()].get(tool.name()) else {
        return Registration::Unregistered;
    };
    if !is_ours(entry, tool) {
        return Registration::Taken;
    }
    let mut wanted = entry.clone();
    match point(&mut wanted, machine, tool) {
        Ok(()) if wanted == *entry => Registration::Registered,
        _ => Registration::Stale { command: entry["command"].as_str().unwrap_or("").to_owned() },
    }
}

pub fn register_everywhere(machine: &Machine, editor: &mut Editor) -> Vec<Change> {
    let clients = Client::present(machine);
    if clients.is_empty() {
        let why = "no config of Claude Code, Codex or Gemini CLI was found; start one, then run `ratchet wire`";
        return vec![Change::new(Part::McpServer, Outcome::Absent).because(why)];
    }
    let pairs = clients.into_iter().flat_map(|client| Tool::ALL.map(|tool| (client, tool)));
    pairs
        .map(|(client, tool)| label(register(machine, client, tool, editor), machine, client, tool))
        .collect()
}

fn register(machine: &Machine, client: Client, tool: Tool, editor: &mut Editor) -> Change {
    if !machine.binary(tool).is_file() {
        let why = format!("there is no {}", machine.program(tool));
        return Change::new(Part::McpServer, Outcome::Absent).because(why);
    }
    if registration(machine, client, tool) == Registration::Taken {
        let outcome = if tool == Tool::Atlas { Outcome::Skipped } else { Outcome::Refused };
        let why = format!("another server is called `{}`; rename it to make room", tool.name());
        return Change::new(Part::McpServer, outcome).because(why);
    }
    let edit = editor.edit_config(&client.mcp_config(machine), |config| {
        let entry = object_at(object_at(config, client.mcp_key())?, tool.name())?;
        if client == Client::Claude && entry.get("command").is_none() {
            entry["type"] = json!("stdio");
        }
        point(entry, machine, tool)
    });
    Change::written(Part::McpServer, edit)
}

pub fn unregister_everywhere(machine: &Machine, editor: &mut Editor) -> Vec<Change> {
    let mut unregister = |client: Client, tool: Tool| {
        let edit = editor.edit_config(&client.mcp_config(machine), |config| {
            if is_ours(&config[client.mcp_key()][tool.name()], tool) {
                remove_nested(config, client.mcp_key(), tool.name());
            }
            Ok(())
        });
        label(Change::removed(Part::McpServer, edit), machine, client, tool)
    };
    Client::ALL
        .into_iter()
        .flat_map(|client| Tool::ALL.map(|tool| unregister(client, tool)))
        .collect()
}

/// Sets what ratchet needs of an entry, and keeps whatever the user added to it.
fn point(entry: &mut Value, machine: &Machine, tool: Tool) -> Result<(), String> {
    entry["command"] = json!(machine.program(tool));
    let arguments = entry["args"].as_array().map_or(&[][..], Vec::as_slice);
    let names_a_store =
        |word: &Value| word.as_str().is_some_and(|word| word.starts_with("--data-dir"));
    if !arguments.contains(&json!(VERB)) || arguments.iter().any(names_a_store) {
        entry["args"] = json!([VERB]);
    }
    // The value is literal, because Codex hands a server almost none of its own environment.
    match machine.relocated_store().filter(|_| tool == Tool::Ratchet) {
        Some(store) => object_at(entry, "env")?[STORE_VARIABLE] = json!(store),
        None => remove_nested(entry, "env", STORE_VARIABLE),
    }
    Ok(())
}

fn is_ours(entry: &Value, tool: Tool) -> bool {
    let command = Path::new(entry["command"].as_str().unwrap_or(""));
    match entry["args"].as_array().filter(|arguments| !arguments.is_empty()) {
        Some(arguments) => {
            arguments[0] == VERB
                || command.ends_with(tool.name()) && arguments.contains(&json!(VERB))
        }
        None => command.ends_with(tool.name()),
    }
}

fn label(change: Change, machine: &Machine, client: Client, tool: Tool) -> Change {
    change.of_client(client).of_tool(tool).at(&client.mcp_config(machine).path)
}
