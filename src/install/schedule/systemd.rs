//! A systemd user timer and the service that it starts.

use std::path::PathBuf;

use super::{Exit, Job, Scheduler, call};
use crate::Result;
use crate::install::editor::{self, Edit, MARKER};
use crate::install::{Editor, Machine};

const SERVICE: &str = "ratchet.service";
const TIMER: &str = "ratchet.timer";

pub struct Systemd;

impl Scheduler for Systemd {
    fn name(&self) -> &'static str {
        "systemd"
    }

    /// A container has the program but no user session.
    fn is_available(&self) -> bool {
        systemctl(&["show-environment"]).is_ok()
    }

    fn path(&self, machine: &Machine) -> Option<PathBuf> {
        Some(unit(machine, TIMER))
    }

    fn definition(&self, machine: &Machine) -> Result<Option<String>> {
        let ours =
            |name| Ok(editor::read(&unit(machine, name))?.filter(|text| text.contains(MARKER)));
        let units: Result<Vec<_>> = [SERVICE, TIMER].into_iter().map(ours).collect();
        Ok(units?.into_iter().flatten().reduce(|service, timer| service + &timer))
    }

    fn invocation(&self, job: &Job) -> String {
        // systemd takes these characters in an argument, but not in the name of a program.
        match job.program.contains(['\'', '"', '\\']) {
            true => {
                format!("ExecStart=/usr/bin/env {} run\n", word(&job.program.replace('$', "$$")))
            }
            false => format!("ExecStart={} run\n", word(&job.program)),
        }
    }

    fn assignment(&self, name: &str, value: &str) -> String {
        format!("Environment={}\n", word(&format!("{name}={value}")))
    }

    fn is_loaded(&self) -> bool {
        ["is-enabled", "is-active"].iter().all(|question| systemctl(&[question, TIMER]).is_ok())
    }

    fn last_exit(&self) -> Option<Exit> {
        let arguments = [
            "show",
            SERVICE,
            "-p",
            "Result",
            "-p",
            "ExecMainStatus",
            "-p",
            "ExecMainExitTimestamp",
        ];
        let shown = systemctl(&arguments).ok()?;
        let property =
            |name| shown.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        // A service that never ran also shows success.
        property("ExecMainExitTimestamp").filter(|time| !time.is_empty() && *time != "n/a")?;
        match property("Result")? {
            "success" | "exit-code" => property("ExecMainStatus")?.parse().ok().map(Exit::Code),
            other => Some(Exit::Killed(other.to_owned())),
        }
    }

    fn install(&self, machine: &Machine, job: &Job, editor: &mut Editor) -> Result<Option<Edit>> {
        let header =
            format!("# {MARKER}: `ratchet wire` rewrites this file.\n[Unit]\nDescription=");
        let variables: String =
            job.variables.iter().map(|(name, value)| self.assignment(name, value)).collect();
        let service = format!(
            "{header}Read new coding-agent transcripts\n\n[Service]\nType=oneshot\n{}{variables}Nice=10\nTimeoutStartSec=25min\n",
            self.invocation(job)
        );
        let timer = format!(
            "{header}Run ratchet every 30 minutes\n\n[Timer]\nOnCalendar=*:0/30\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
        );
        let edit = set_units(machine, Some(&service), Some(&timer), editor)?;
        if edit.is_none() && self.is_loaded() {
            return Ok(None);
        }
        if !editor.dry_run {
            systemctl(&["daemon-reload"])?;
            systemctl(&["enable", "--now", TIMER])?;
        }
        Ok(Some(edit.unwrap_or_default()))
    }

    fn uninstall(&self, machine: &Machine, editor: &mut Editor) -> Result<Option<Edit>> {
        let live = !editor.dry_run && self.is_available();
        if live && unit(machine, TIMER).exists() {
            systemctl(&["disable", "--now", TIMER])?;
        }
        let edit = set_units(machine, None, None, editor)?;
        if live {
            systemctl(&["daemon-reload"])?;
        }
        Ok(edit)
    }
}

fn set_units(
    machine: &Machine,
    service: Option<&str>,
    timer: Option<&str>,
    editor: &mut Editor,
) -> Result<Option<Edit>> {
    let edits =
        [editor.own(&unit(machine, SERVICE), service)?, editor.own(&unit(machine, TIMER), timer)?];
    Ok(edits.into_iter().flatten().reduce(|a, b| Edit {
        diff: [a.diff, b.diff].concat(),
        freed_bytes: a.freed_bytes + b.freed_bytes,
    }))
}

fn unit(machine: &Machine, name: &str) -> PathBuf {
    machine.folder("XDG_CONFIG_HOME", ".config").join("systemd/user").join(name)
}

fn systemctl(arguments: &[&str]) -> Result<String> {
    call("systemctl", &[&["--user"], arguments].concat())
}

fn word(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
}
