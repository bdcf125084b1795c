//! What is switched on, machine-wide. Nothing here is a fault: health is `doctor`'s job.

use semver::Version;
use serde::Serialize;

use super::mcp::{self, Registration};
use super::{Client, Machine, Tool, blocks, hooks, skills};

#[derive(Debug, Serialize)]
pub struct Enablement {
    pub store: String,
    pub store_exists: bool,
    pub binaries: PerTool<Binary>,
    pub harnesses: Vec<Harness>,
}

#[derive(Debug, Serialize)]
pub struct PerTool<T> {
    pub ratchet: T,
    pub atlas: T,
}

#[derive(Debug, Serialize)]
pub struct Binary {
    pub path: String,
    /// Null if it is absent.
    pub version: Option<Version>,
}

#[derive(Debug, Serialize)]
pub struct Harness {
    pub harness: Client,
    pub mcp: PerTool<Registration>,
    pub hooks: hooks::State,
    /// Null where the client has none.
    pub status_line: Option<hooks::State>,
    pub skills: PerTool<blocks::State>,
}

impl<T> PerTool<T> {
    pub(super) fn of(value: impl Fn(Tool) -> T) -> Self {
        Self { ratchet: value(Tool::Ratchet), atlas: value(Tool::Atlas) }
    }
}

pub fn survey(machine: &Machine) -> Enablement {
    let harness = |client: Client| Harness {
        harness: client,
        mcp: PerTool::of(|tool| mcp::registration(machine, client, tool)),
        hooks: hooks::state(machine, client),
        status_line: (client == Client::Claude)
            .then(|| hooks::status_line(machine, &client.hook_config(machine))),
        skills: PerTool::of(|tool| skills::state(&client.skills_folder(machine), tool)),
    };
    Enablement {
        store: machine.store.folder().display().to_string(),
        store_exists: machine.store.exists(),
        binaries: PerTool::of(|tool| Binary {
            path: machine.program(tool),
            version: machine.version(tool),
        }),
        harnesses: Client::present_or_claude(machine).into_iter().map(harness).collect(),
    }
}
