//! The files touched in each checkout since its last checkpoint.

use std::collections::VecDeque;

use ratchet_events::note::{Note, Step};
use ratchet_events::time::Millis;
use ratchet_events::{Event, Key, Recorded};
use serde::{Deserialize, Serialize};

use crate::text::Excerpt;
use crate::{Feed, Projection, Result, Table, Views};

pub const MAX_PATHS: usize = 500;
const PATH_CHARS: usize = 1_024;

/// By checkout and not by project: a test that passes in one worktree says nothing of another.
const TRAILS: Table<String, Trail> = Table::new("trail/trails");

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trail {
    /// Each path's newest touch, the newest last.
    pub touches: VecDeque<Touch>,
    /// How many touches gave way to newer ones since the checkpoint.
    pub dropped: u64,
    pub checkpoint: Option<Millis>,
    /// The time and the command of the last test that passed.
    pub last_pass: Option<(Millis, Excerpt)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Touch {
    /// Tells apart two paths that are masked alike.
    key: Key,
    pub path: Excerpt,
    pub at: Millis,
    /// A test has passed since.
    pub tested: bool,
}

impl Trail {
    /// Order decides, never the times, which a clock that is set back would upset.
    pub fn follow(&mut self, steps: &[(Millis, Step)]) {
        for &(at, ref step) in steps {
            match step {
                Step::Touched { path } => self.touch(path, at),
                Step::TestPassed { stem } => {
                    self.touches.iter_mut().for_each(|touch| touch.tested = true);
                    self.last_pass = Some((at, Excerpt::new(stem, PATH_CHARS)));
                }
                Step::Checkpoint => {
                    let last_pass = self.last_pass.take();
                    *self = Self { checkpoint: Some(at), last_pass, ..Self::default() };
                }
            }
        }
    }

    pub fn untested(&self) -> impl DoubleEndedIterator<Item = &Touch> {
        self.touches.iter().filter(|touch| !touch.tested)
    }

    fn touch(&mut self, path: &str, at: Millis) {
        let key = Key::of(path);
        self.touches.retain(|touch| touch.key != key);
        if self.touches.len() == MAX_PATHS {
            self.touches.pop_front();
            self.dropped += 1;
        }
        let path = Excerpt::new(path, PATH_CHARS);
        self.touches.push_back(Touch { key, path, at, tested: false });
    }
}

pub struct Trails;

impl Projection for Trails {
    fn name(&self) -> &'static str {
        "trail"
    }

    fn version(&self) -> u32 {
        1
    }

    fn feed(&self) -> Feed {
        Feed::Events
    }

    fn apply(&self, events: &[Recorded], views: &Views) -> Result<()> {
        for recorded in events {
            let Event::Noted(noted) = &recorded.event else { continue };
            for note in &noted.notes {
                if let Note::Trail { checkout, steps } = note {
                    views.update(&TRAILS, checkout, |trail| trail.follow(steps))?;
                }
            }
        }
        Ok(())
    }
}

pub fn of(views: &Views, checkout: &str) -> Result<Trail> {
    Ok(views.get(&TRAILS, &checkout.to_owned())?.unwrap_or_default())
}
