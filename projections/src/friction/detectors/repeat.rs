//! REPEAT: the same region of a file read again while it is still in the context.

use foldhash::HashMap;
use ratchet_events::Key;
use ratchet_events::fact::{Effect, Region};
use serde::{Deserialize, Serialize};

use super::{Detector, Sighting, how_often, lines, subject};
use crate::friction::ledger::Charge;
use crate::friction::scene::{self, Read, Scene, does_one_thing};
use crate::friction::{Hotspot, Unit};
use crate::session::Action;
use crate::text::counted;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repeat {
    /// Null where the command does not tell, as for `tail`.
    pub region: Option<Region>,
    /// Where the transcript has the read before.
    pub earlier_line: u64,
    pub responses_apart: u64,
    /// The two results are known to be equal, and not only presumed so.
    pub same_content: bool,
}

#[derive(Clone, Copy)]
struct Earlier<'a> {
    action: &'a Action<'a>,
    step: usize,
    /// How many things had happened by then that may change any file.
    disturbances: u64,
}

#[derive(PartialEq, Eq, Hash)]
enum Part {
    Lines(Region),
    /// Whatever the call with these arguments gives.
    Unknown(Key),
}

impl Detector for Repeat {
    const NAME: &str = "REPEAT";
    const VERSION: u32 = 1;
    const ABOUT: &str = "Lines of a file are read again although they have not changed";
    const THRESHOLDS: &[(&str, u64)] = &[];
    const UNIT: Unit = Unit::Read;

    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>> {
        let mut files: HashMap<&str, HashMap<Part, Earlier>> = HashMap::default();
        let (mut sightings, mut disturbances) = (Vec::new(), 0);
        for step in &scene.steps {
            if step.after_compaction {
                files = HashMap::default();
            }
            disturbances += u64::from(step.opens_turn);
            for action in step.actions {
                disturbances += u64::from(scene::does(action, |effect| matches!(effect, Effect::Run | Effect::Delegate)));
                for read in scene::reads(action) {
                    let now = Earlier { action, step: step.index, disturbances };
                    let seen = files.entry(read.path).or_default();
                    let earlier = parts(&read).filter_map(|part| seen.insert(part, now)).max_by_key(|earlier| earlier.step);
                    sightings.extend(earlier.and_then(|earlier| sighting(&read, earlier, now)));
                }
                for edited in scene::edits(action) {
                    match edited {
                        Some(path) => _ = files.remove(path),
                        None => files = HashMap::default(),
                    }
                }
            }
        }
        sightings
    }

    fn describe(&self, hotspot: &Hotspot) -> String {
        format!("{} was read again unchanged, {}.", subject(hotspot), how_often(hotspot))
    }

    fn remedy(&self, hotspot: &Hotspot) -> String {
        format!(
            "Add to AGENTS.md: \"Read {} once, and again only after it changes.\" If agents go back to it for one fact, put that fact there too.",
            subject(hotspot)
        )
    }

    fn recount(&self) -> String {
        let part = self.region.map_or("the same part".to_owned(), |region| lines(region.first, region.last));
        format!("read {part} again after {}", counted(self.responses_apart, "response"))
    }
}

/// A read is known both by what it asked for and by what it got.
fn parts(read: &Read) -> impl Iterator<Item = Part> {
    let asked = read.asked.filter(|_| read.asked != read.region).map(Part::Lines);
    let got = read.region.map(Part::Lines).or(read.action.call.arguments.map(Part::Unknown));
    asked.into_iter().chain(got)
}

fn sighting<'a>(read: &Read<'a>, earlier: Earlier, now: Earlier) -> Option<Sighting<'a, Repeat>> {
    let (action, result) = (read.action, read.action.result.as_deref());
    let same_content = same_content(earlier.action, action);
    // A longer command may have filtered the file, or had its output cut.
let presumed = || earlier.disturbances == now.disturbances && read.region.is_some() && does_one_thing(earlier.action);
    if action.call.key == earlier.action.call.key || !same_content.unwrap_or_else(presumed) {
        return None;
    }
    let evidence = Repeat {
        region: read.region,
        earlier_line: earlier.action.moment.line,
        responses_apart: (now.step - earlier.step) as u64,
        same_content: same_content.is_some(),
    };
    // A command that does other things too was needed for those, and its output is theirs too.
    let is_all = does_one_thing(action);
    let bytes = result.and_then(|result| result.shown_bytes);
    let carry = bytes.map(|bytes| Charge::Carry { step: now.step, call: action.call.key, bytes });
    let charges = carry.into_iter().chain([Charge::Response { step: now.step }]).filter(|_| is_all);
    Some(Sighting::at_read(read, evidence).charging(charges))
}

/// `None` where the results cannot be compared, as those of two tools that print differently.
fn same_content(earlier: &Action, later: &Action) -> Option<bool> {
    let (before, after) = (earlier.result.as_deref()?, later.result.as_deref()?);
    if after.unchanged {
        return Some(true);
    }
    let (first, second) = (earlier.call, later.call);
    let read_alike = does_one_thing(earlier) && does_one_thing(later)
        && (&first.tool, earlier.stem()) == (&second.tool, later.stem());
    let comparable = read_alike || (first.arguments.is_some() && first.arguments == second.arguments);
    let equal = before.content? == after.content?;
    (equal || (comparable && !before.unchanged)).then_some(equal)
}
