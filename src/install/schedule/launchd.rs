//! A launchd agent.

use std::fs::File;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use super::{Exit, Job, Scheduler, call, command};
use crate::Result;
use crate::install::editor::{self, Edit, MARKER};
use crate::install::{Editor, Machine};

const LABEL: &str = "local.ratchet.run";
/// Bootstrapping fails for a moment after a bootout.
const ATTEMPTS: u32 = 5;
const PAUSE: Duration = Duration::from_millis(300);

pub struct Launchd;

impl Scheduler for Launchd {
    fn name(&self) -> &'static str {
        "launchd"
    }

    fn is_available(&self) -> bool {
        command("launchctl", &["version"]).output().is_ok()
    }

    fn path(&self, machine: &Machine) -> Option<PathBuf> {
        Some(plist_path(machine))
    }

    fn definition(&self, machine: &Machine) -> Result<Option<String>> {
        Ok(editor::read(&plist_path(machine))?.filter(|text| text.contains(MARKER)))
    }

    /// launchd kills a binary that changed since it was loaded. With the hash in the file, a new
    /// binary makes a new definition, which is loaded afresh.
    fn invocation(&self, job: &Job) -> String {
        let mut hasher = blake3::Hasher::new();
        _ = File::open(&job.program).and_then(|binary| hasher.update_reader(binary).map(drop));
        format!(
            "\t<!-- binary {} -->\n\t<key>ProgramArguments</key>\n\t<array>{}<string>run</string></array>\n",
            hasher.finalize(),
            string(&job.program)
        )
    }

    fn assignment(&self, name: &str, value: &str) -> String {
        format!("\t\t<key>{name}</key>{}\n", string(value))
    }

    fn is_loaded(&self) -> bool {
        call("launchctl", &["print", &service()]).is_ok()
    }

    fn last_exit(&self) -> Option<Exit> {
        let printed = call("launchctl", &["print", &service()]).ok()?;
        // Lines that are indented further belong to other things.
        let field =
            |name| printed.lines().find_map(|line| line.strip_prefix('\t')?.strip_prefix(name));
        let code = field("last exit code = ").and_then(|text| text.split(':').next()?.parse().ok());
        let signal = || field("last terminating signal = ").map(|text| Exit::Killed(text.into()));
        code.map(Exit::Code).or_else(signal)
    }

    fn install(&self, machine: &Machine, job: &Job, editor: &mut Editor) -> Result<Option<Edit>> {
        let path = plist_path(machine);
        let edit = editor.own(&path, Some(&self.plist(job)))?;
        let loaded = self.is_loaded();
        if edit.is_none() && loaded {
            return Ok(None);
        }
        if !editor.dry_run {
            job.prepare_log(editor)?;
            if loaded {
                self.boot_out()?;
            }
            self.bootstrap(&path.to_string_lossy())?;
        }
        Ok(Some(edit.unwrap_or_default()))
    }

    fn uninstall(&self, machine: &Machine, editor: &mut Editor) -> Result<Option<Edit>> {
        if !editor.dry_run && self.is_loaded() {
            self.boot_out()?;
        }
        editor.own(&plist_path(machine), None)
    }
}

impl Launchd {
    /// A calendar interval, unlike a plain one, catches up after sleep.
    fn plist(&self, job: &Job) -> String {
        let variables: String =
            job.variables.iter().map(|(name, value)| self.assignment(name, value)).collect();
        let (invocation, log) = (self.invocation(job), string(&job.log.to_string_lossy()));
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- {MARKER}: `ratchet wire` rewrites this file. -->
<plist version="1.0">
<dict>
	<key>Label</key><string>{LABEL}</string>
{invocation}	<key>EnvironmentVariables</key>
	<dict>
{variables}	</dict>
	<key>StartCalendarInterval</key>
	<array>
		<dict><key>Minute</key><integer>0</integer></dict>
		<dict><key>Minute</key><integer>30</integer></dict>
	</array>
	<key>RunAtLoad</key><true/>
	<key>ProcessType</key><string>Background</string>
	<key>StandardErrorPath</key>{log}
</dict>
</plist>
"#
        )
    }

    /// It can report a failure and still succeed, so what counts is whether the job is gone.
    fn boot_out(&self) -> Result<()> {
        match call("launchctl", &["bootout", &service()]) {
            Err(error) if self.is_loaded() => Err(error),
            _ => Ok(()),
        }
    }

    fn bootstrap(&self, plist: &str) -> Result<()> {
        let attempt = || call("launchctl", &["bootstrap", &domain(), plist]);
        let mut outcome = attempt();
        for _ in 1..ATTEMPTS {
            if outcome.is_ok() {
                break;
            }
            thread::sleep(PAUSE);
            outcome = attempt();
        }
        if self.is_loaded() { Ok(()) } else { outcome.map(drop) }
    }
}

fn plist_path(machine: &Machine) -> PathBuf {
    machine.home.folder().join(format!("Library/LaunchAgents/{LABEL}.plist"))
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn service() -> String {
    format!("{}/{LABEL}", domain())
}

fn string(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<string>{text}</string>")
}
