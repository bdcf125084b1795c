//! One marked line in the user's crontab.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use super::{Exit, Job, Scheduler, call, command, finish};
use crate::install::editor::{Edit, MARKER, diff};
use crate::install::machine::quoted;
use crate::install::{Editor, Machine};
use crate::{Error, Result};

pub struct Cron;

impl Scheduler for Cron {
    fn name(&self) -> &'static str {
        "cron"
    }

    fn is_available(&self) -> bool {
        command("crontab", &["-l"]).output().is_ok()
    }

    fn path(&self, _: &Machine) -> Option<PathBuf> {
        None
    }

    fn definition(&self, _: &Machine) -> Result<Option<String>> {
        Ok(table()?.lines().find(|line| is_ours(line)).map(str::to_owned))
    }

    fn invocation(&self, job: &Job) -> String {
        format!(" {} run ", word(&job.program))
    }

    fn assignment(&self, name: &str, value: &str) -> String {
        format!(" {name}={} ", word(value))
    }

    fn is_loaded(&self) -> bool {
        table().is_ok_and(|table| table.lines().any(|line| is_ours(line) && !line.starts_with('#')))
    }

    fn last_exit(&self) -> Option<Exit> {
        None
    }

    fn install(&self, _: &Machine, job: &Job, editor: &mut Editor) -> Result<Option<Edit>> {
        if !editor.dry_run {
            job.prepare_log(editor)?;
        }
        let variables = job.variables.iter().map(|(name, value)| format!("{name}={}", word(value)));
        let line = format!(
            "*/30 * * * * {}{}>{} 2>&1 # {MARKER}\n",
            variables.collect::<Vec<_>>().join(" "),
            self.invocation(job),
            word(&job.log.to_string_lossy())
        );
        set_line(&line, editor)
    }

    fn uninstall(&self, _: &Machine, editor: &mut Editor) -> Result<Option<Edit>> {
        set_line("", editor)
    }
}

/// Any failure but "no crontab" must stop us: writing would then wipe the user's jobs.
fn table() -> Result<String> {
    match call("crontab", &["-l"]) {
        Err(error) if error.message.contains("no crontab") => Ok(String::new()),
        // BusyBox says so in other words.
        Err(error) if error.message.contains("can't open") && error.message.contains("No such") => {
            Ok(String::new())
        }
        table => table,
    }
}

fn set_line(line: &str, editor: &Editor) -> Result<Option<Edit>> {
    let before = table()?;
    let mut lines: Vec<_> = before.split_inclusive('\n').collect();
    // A last line without its newline stays last, and stays as it is.
    let end = lines.iter().filter(|line| line.ends_with('\n')).count();
    let place = lines.iter().position(|line| is_ours(line)).unwrap_or(end);
    lines.retain(|line| !is_ours(line));
    lines.insert(place, line);
    let after = lines.concat();
    if after == before {
        return Ok(None);
    }
    let freed_bytes = before.len().saturating_sub(after.len()) as u64;
    if editor.dry_run {
        return Ok(Some(Edit { diff: diff(&before, &after), freed_bytes }));
    }
    let input = tempfile::tempfile().and_then(|mut file| {
        file.write_all(after.as_bytes())?;
        file.rewind().map(|()| file)
    });
    finish(
        command("crontab", &["-"])
            .stdin(input.map_err(Error::io("draft", Path::new("a crontab")))?),
    )?;
    Ok(Some(Edit { diff: Vec::new(), freed_bytes }))
}

fn is_ours(line: &str) -> bool {
    line.trim_end().ends_with(MARKER)
}

/// To cron a bare `%` is a line break. Its escape goes outside the quotes, where the shell would
/// drop a backslash that cron let through.
fn word(text: &str) -> String {
    text.split('%').map(quoted).collect::<Vec<_>>().join("\\%")
}
