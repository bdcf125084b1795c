//! Where a project's orientation goes, as one of a closed set of verdicts.

use serde::Serialize;

use super::Profile;
use crate::text::counted;

/// Fewer editing sessions than this get no verdict.
pub const MIN_SESSIONS: u64 = 5;
/// Fewer read-only calls than this before a first edit are not worth saving.
const LOW_CALLS: f64 = 8.0;
/// Below this share of file reads, the calls go to looking around rather than to loading.
const PROCESS_READING_PCT: f64 = 35.0;
/// From this share on, a short list of files is worth handing to the next session.
const SHARED_CORE_PCT: f64 = 30.0;

#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    pub code: Code,
    pub detail: String,
    pub advice: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Code {
    WorkingSet,
    Smeared,
    Process,
    Low,
    Insufficient,
}

impl From<Code> for &str {
    fn from(code: Code) -> Self {
        match code {
            Code::WorkingSet => "WORKING_SET",
            Code::Smeared => "SMEARED",
            Code::Process => "PROCESS",
            Code::Low => "LOW",
            Code::Insufficient => "INSUFFICIENT",
        }
    }
}

impl Diagnosis {
    pub(super) fn of(profile: &Profile) -> Self {
        let sessions = profile.measures.editing_sessions;
        let calls = profile.measures.median_pre_edit_read_only_calls;
        let Some(calls) = calls.filter(|_| sessions >= MIN_SESSIONS) else {
            let detail = format!(
                "A diagnosis takes {}; this project has {sessions}.",
                counted(MIN_SESSIONS, "editing session")
            );
            return Self { code: Code::Insufficient, detail, advice: None };
        };
        let (code, finding, advice) = match (profile.pre_edit_reading_pct, profile.shared_core_pct)
        {
            _ if calls < LOW_CALLS => (Code::Low, "which leaves little to save".to_owned(), None),
            (Some(reading), Some(shared)) if reading >= PROCESS_READING_PCT => {
                match shared >= SHARED_CORE_PCT {
                    true => (
                        Code::WorkingSet,
                        format!("and the same few files are {shared}% of what sessions open"),
                        Some(
                            "Read the working set first, and say in AGENTS.md what each of its files holds.",
                        ),
                    ),
                    false => (
                        Code::Smeared,
                        format!(
                            "and the most shared files are only {shared}% of what sessions open"
                        ),
                        Some(
                            "No short list will do: look names up with `atlas NAME`, and map the folders in AGENTS.md.",
                        ),
                    ),
                }
            }
            _ => (
                Code::Process,
                "and few of them read the project's files: they search, list and inspect"
                    .to_owned(),
                Some("Name the files in the task, and put the usual opening checks in one script."),
            ),
        };
        let detail = format!(
            "The median session makes {calls} read-only calls before its first edit, {finding}."
        );
        Self { code, detail, advice }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::orientation::Measures;

    fn code(editing_sessions: u64, calls: f64, reading: f64, shared: f64) -> Code {
        let median_pre_edit_read_only_calls = Some(calls);
        let profile = Profile {
            measures: Measures {
                editing_sessions,
                median_pre_edit_read_only_calls,
                ..Measures::default()
            },
            pre_edit_reading_pct: Some(reading),
            shared_core_pct: Some(shared),
            ..Profile::default()
        };
        profile.diagnosis().code
    }

    #[test]
    fn each_verdict_begins_at_its_threshold() {
        assert_eq!(code(4, 50.0, 90.0, 90.0), Code::Insufficient);
        assert_eq!(code(5, 7.5, 90.0, 90.0), Code::Low);
        assert_eq!(code(5, 8.0, 34.9, 90.0), Code::Process);
        assert_eq!(code(5, 8.0, 35.0, 29.9), Code::Smeared);
        assert_eq!(code(5, 8.0, 35.0, 30.0), Code::WorkingSet);
    }
}
