//! Whether a process still runs, and is not another that was given the same id.

use std::fs;
use std::process::{Command, Stdio};

/// `recorded_start` is what [`started`] gave when the process was young.
pub(super) fn is_alive(pid: u32, recorded_start: Option<&str>) -> bool {
    // Older clients on Linux record a date too.
    let is_date = recorded_start.is_some_and(|start| start.contains(':'));
    let start = if is_date { start_date(pid) } else { started(pid) };
    start.is_some_and(|start| {
        recorded_start.is_none_or(|recorded| recorded.split_whitespace().eq(start.split(' ')))
    })
}

/// When a process began, as Claude Code spells it on this system. `None` if it is dead.
pub fn started(pid: u32) -> Option<String> {
    match cfg!(target_os = "linux") {
        true => start_tick(&fs::read(format!("/proc/{pid}/stat")).ok()?),
        false => start_date(pid),
    }
}

/// The state is field 3 and the start field 22. The name before them may hold any byte.
fn start_tick(stat: &[u8]) -> Option<String> {
    let stat = String::from_utf8_lossy(stat);
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| !has_exited(state))?;
    fields.nth(18).map(str::to_owned)
}

/// `Sat Jan 2 10:00:00 2027`, in UTC.
fn start_date(pid: u32) -> Option<String> {
    let mut ps = Command::new("/bin/ps");
    ps.args(["-o", "state=", "-o", "lstart=", "-p", &pid.to_string()]);
    let output = ps.env("LC_ALL", "C").env("TZ", "UTC").stdin(Stdio::null()).output().ok()?;
    let line = String::from_utf8_lossy(&output.stdout);
    let mut words = line.split_whitespace();
    words.next().filter(|state| !has_exited(state))?;
    Some(Vec::from_iter(words).join(" "))
}

/// A zombie keeps its id until its parent asks after it.
fn has_exited(state: &str) -> bool {
    state.starts_with(['Z', 'X'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_is_found_after_any_name_and_a_zombie_has_none() {
        let stat = |state| {
            let middle: Vec<_> = (4..22).map(|field| field.to_string()).collect();
            format!("7 (a) b ) c) {state} {} 71754 23 24", middle.join(" "))
        };
        assert_eq!(start_tick(stat("S").as_bytes()).as_deref(), Some("71754"));
        assert_eq!(start_tick(stat("Z").as_bytes()), None);
    }
}
