//! CEREMONY: a command that fails, and is tried again with a tweak.

use ratchet_events::fact::{Effect, Outcome};
use serde::{Deserialize, Serialize};

use super::{Detector, Sighting, how_often, subject};
use crate::friction::ledger::Charge;
use crate::friction::scene::{self, Scene};
use crate::friction::signature::excerpt;
use crate::friction::{Hotspot, Unit};
use crate::session::Action;
use crate::text::Excerpt;

const MAX_RESPONSES_APART: u64 = 3;
/// Of the words of the shorter command.
const MIN_OVERLAP_PERCENT: u64 = 50;
/// How many failures may await their retry at once.
const OPEN_FAILURES: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ceremony {
    pub failed: Excerpt,
    pub error: Option<Excerpt>,
    /// The last form that was tried.
    pub retried: Excerpt,
    /// The same, if it succeeded.
    pub worked: Option<Excerpt>,
    pub attempts: u64,
}

/// A failure and its retries so far.
struct Attempts<'a> {
    first: &'a Action<'a>,
    last: &'a Action<'a>,
    steps: Vec<usize>,
}

impl Detector for Ceremony {
    const NAME: &str = "CEREMONY";
    const VERSION: u32 = 2;
    const ABOUT: &str = "A command fails and is tried again with a tweak";
    const THRESHOLDS: &[(&str, u64)] = &[("max_responses_apart", MAX_RESPONSES_APART), ("min_overlap_percent", MIN_OVERLAP_PERCENT)];
    const UNIT: Unit = Unit::Call;

    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>> {
        let (mut open, mut closed): (Vec<Attempts>, Vec<Attempts>) = Default::default();
        for (step, action) in scene.actions() {
            let apart = |attempts: &Attempts| (step.index - attempts.steps[attempts.steps.len() - 1]) as u64;
            let is_over = |attempts: &mut Attempts| {
                apart(attempts) > MAX_RESPONSES_APART || (step.opens_turn && apart(attempts) > 0)
            };
            closed.extend(open.extract_if(.., is_over));
            let failed = action.outcome() == Some(Outcome::Failed) && action.stem().is_some();
            let retried = open.iter().rposition(|attempts| apart(attempts) > 0 && is_retry(attempts.last, action));
            let attempts = match retried.map(|index| open.remove(index)) {
                Some(mut attempts) => {
                    attempts.steps.push(step.index);
                    Some(Attempts { last: action, ..attempts })
                }
                None => failed.then(|| Attempts { first: action, last: action, steps: vec![step.index] }),
            };
            // After an edit, running something again is how work gets checked.
            if scene::is_edit(action) {
                closed.append(&mut open);
            }
            if failed && open.len() < OPEN_FAILURES { &mut open } else { &mut closed }.extend(attempts);
        }
        closed.into_iter().chain(open).filter_map(sighting).collect()
    }

    fn is_telling(&self) -> bool {
        /// A longer command is too particular to be copied into instructions.
        const QUOTABLE_BYTES: usize = 120;
        self.worked.as_ref().is_some_and(|worked| worked.as_str().len() <= QUOTABLE_BYTES)
    }

    fn describe(&self, hotspot: &Hotspot) -> String {
        format!("{} failed and was tried again with a tweak, {}.", subject(hotspot), how_often(hotspot))
    }

    fn remedy(&self, hotspot: &Hotspot) -> String {
        match &self.worked {
Some(_) if !self.is_telling() => format!("Compare what failed with what worked, and add the difference to AGENTS.md as a rule for {}.", subject(hotspot)),
            Some(worked) => format!("Add the form that worked to AGENTS.md: \"Run `{worked}`, not `{}`.\"", self.failed),
            None => format!("No retry worked. Find out how {} has to be run here, and add that line to AGENTS.md.", subject(hotspot)),
        }
    }

    fn recount(&self) -> String {
        let error = self.error.as_ref().map(|error| format!(" ({error})")).unwrap_or_default();
        let outcome = if self.worked.is_some() { "worked" } else { "was tried" };
        format!("`{}` failed{error}, then `{}` {outcome}", self.failed, self.retried)
    }
}

fn sighting(Attempts { first, last, steps }: Attempts) -> Option<Sighting<Ceremony>> {
    let (failed, retried) = (scene::command(first)?, scene::command(last)?);
    let worked = matches!(last.outcome(), Some(Outcome::Succeeded | Outcome::NoMatch));
    // Running a failing test again to see more of it is debugging.
    if failed == retried || (!worked && scene::error(first).is_none()) {
        return None;
    }
    let evidence = Ceremony {
        failed: excerpt(failed),
        error: first.result.as_ref()?.message.as_deref().map(excerpt),
        retried: excerpt(retried),
        worked: worked.then(|| excerpt(retried)),
        attempts: steps.len() as u64,
    };
    let failures = steps[..steps.len() - 1].iter().map(|&step| Charge::Response { step });
    Some(Sighting::at(first, evidence).charging(failures))
}

fn is_retry(failure: &Action, action: &Action) -> bool {
    let Some((before, after)) = scene::command(failure).zip(scene::command(action)) else { return false };
    let names = file_name(failure).zip(file_name(action));
    // To wait and ask again is polling, and to read another file is to move on.
    if scene::does(action, |effect| *effect == Effect::Sleep) || names.is_some_and(|(before, after)| before != after) {
        return false;
    }
    let (before, after) = (words(before), words(after));
    if only_redirects(&before, &after) || (scene::failed_a_test(failure) && proves_less(&before, &after)) {
        return false;
    }
    let shared = before.iter().filter(|word| after.contains(word)).count();
    if failure.stem() == action.stem() {
        return shared as u64 * 100 >= before.len().min(after.len()) as u64 * MIN_OVERLAP_PERCENT;
    }
    // Another program does the same job: `uv run pytest` for `pytest`, `pnpm test` for `npm test`.
    let same_arguments = before.len() > 1 && before.get(1..) == after.get(1..);
    !action.is_read_only() && (shared == before.len() || same_arguments)
}

/// The same command with its output or exit code sent elsewhere: `make | tail`, `make || true`.
fn only_redirects(before: &[&str], after: &[&str]) -> bool {
    let added = after.strip_prefix(before.strip_suffix(&["2>&1"]).unwrap_or(before));
    before != after && added.and_then(<[_]>::first).is_some_and(|word| word.trim_start_matches(['2', '&']).starts_with(['|', '>']))
}

/// Whether `after` may pass with the failing test still failing: it runs other tests, or hides its exit code.
fn proves_less(before: &[&str], after: &[&str]) -> bool {
    #[rustfmt::skip]
    const SELECTORS: &[&str] = &[
        "-run", "-skip", "-k", "-m", "-t", "-g", "--grep", "--filter", "--test", "--tests", "--lib", "--package", "--skip",
        "--deselect", "--ignore", "--testNamePattern", "--testPathPattern", "|", "||",
    ];
    // What stands before the program sets its environment.
    let start = after.iter().position(|word| before.first() == Some(word)).unwrap_or(0);
    let selects = |pair: &[&str]| {
        let (previous, word) = (pair[0], pair[1]);
        let is_value = previous.starts_with('-') && previous != "--" && !word.contains(['/', ':']);
        let is_operand = !(word.starts_with('-') || word.contains('>') || is_value);
        let is_package = previous == "-p" && word.parse::<u32>().is_err();
        let flag = word.split('=').next().unwrap_or(word);
        !before.contains(&word) && (is_operand || is_package || SELECTORS.contains(&flag))
    };
    let drops = |word: &&str| !after.contains(word) && !word.contains(['=', '>']) && (!word.starts_with('-') || ["--workspace", "--all"].contains(word));
    before.iter().skip(1).any(drops) || after[start..].windows(2).any(selects)
}

/// Of the file that a call does nothing but read.
fn file_name<'a>(action: &Action<'a>) -> Option<&'a str> {
    match action.call.effects.as_slice() {
        [Effect::Read { path, .. }] => path.rsplit('/').next()?.split('.').next(),
        _ => None,
    }
}

/// Without a leading `cd`, which unrelated commands share.
fn words(command: &str) -> Vec<&str> {
    let after_cd = command.strip_prefix("cd ").and_then(|rest| rest.split_once("&&"));
    after_cd.map_or(command, |(_, rest)| rest).split_whitespace().collect()
}
