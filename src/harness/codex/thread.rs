//! Whose rollout this is, its current settings, and which of its lines are its own work.

use ratchet_events::capture::Source;
use ratchet_events::fact::{Body, Scope, Speed};
use ratchet_events::time::{Millis, SECOND};
use serde::{Deserialize, Serialize};

use super::record::{Payload, Spawn};
use crate::harness::{Sink, Verdict};
use crate::text::{excerpt, path};

/// A replay is written in one go: within this long of the header, or without a pause.
const BURST: Millis = SECOND;
const PAUSE: Millis = 50;

#[derive(Default, Serialize, Deserialize)]
pub struct Thread {
    id: String,
    has_header: bool,
    scope: Scope,
    is_dated: bool,
    is_placed: bool,
    history: History,
    /// The current turn was imported from another agent.
    is_imported: bool,
    /// A program started the thread, so no person types its prompts.
    pub is_headless: bool,
    pub model: Option<String>,
    pub speed: Speed,
}

/// A fork's file may open with a restamped replay of its ancestors.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
enum History {
    #[default]
    Own,
    /// No turn id has told its time yet, so the opening burst is taken for the replay.
    Burst { until: Millis },
    /// The burst is over, but a turn id may still prove that the replay is not.
    AfterBurst,
    /// The latest turn is older than the thread.
    Replay,
}

impl Thread {
    /// Only the first header describes the file; later ones are a parent's.
    pub fn header(
        &mut self,
        header: &Payload,
        source: &Source,
        at: Option<Millis>,
        sink: &mut Sink,
    ) -> Verdict {
        if std::mem::replace(&mut self.has_header, true) {
            return Verdict::excluded(&["session_meta", "repeated"]);
        }
        self.id = header.id.id().unwrap_or_else(|| id_in_name(source)).to_owned();
        let subagent = header.source.parse::<Spawn>().subagent;
        let spawn: Spawn = subagent.parse::<Spawn>().thread_spawn.parse();
        let root = header.session_id.id().filter(|root| *root != self.id);
        let parent = root.or(header.parent_thread_id.or(spawn.parent_thread_id).id());
        let parent = parent.or(header.forked_from_id.id()).filter(|_| subagent.is_present());
        self.scope = Scope {
            session: parent.unwrap_or(&self.id).to_owned(),
            agent: parent.map(|_| self.id.clone()),
            cwd: None,
            branch: header.git.as_ref().and_then(|git| git.branch.excerpt(excerpt::MESSAGE)),
        };
        self.is_headless = subagent.is_present() || matches!(header.source.tag(), "exec" | "mcp");
        if header.forked_from_id.id().is_some() && !header.history_base.is_present() {
            self.history = at.map_or(History::Replay, |at| History::Burst { until: at + BURST });
        }
        self.move_to(header.cwd.text().as_deref());
        self.enter(at, sink);
        Verdict::Measured
    }

    /// Takes in the settings that a record states, and enters its scope.
    pub fn follow(
        &mut self,
        envelope: &str,
        payload: &Payload,
        source: &Source,
        at: Option<Millis>,
        sink: &mut Sink,
    ) {
        if self.id.is_empty() {
            id_in_name(source).clone_into(&mut self.id);
            self.scope.session.clone_from(&self.id);
        }
        if let (History::Burst { until }, Some(at)) = (self.history, at) {
            let until_next = until.max(at + PAUSE);
            self.history =
                if at > until { History::AfterBurst } else { History::Burst { until: until_next } };
        }
        if envelope == "turn_context" {
            self.model = payload.model.excerpt(excerpt::NAME).or(self.model.take());
            self.move_to(payload.cwd.text().as_deref());
        }
        if envelope == "turn_context"
            || matches!(payload.kind.tag(), "task_started" | "turn_started")
        {
            self.begin_turn(payload.turn_id.tag());
        }
        if let Some(settings) = payload.thread_settings.as_deref() {
            self.model = self.model.take().or_else(|| settings.model.excerpt(excerpt::NAME));
            self.speed = match settings.service_tier.tag() {
                "priority" | "fast" => Speed::Fast,
                "flex" => Speed::Flex,
                "ultrafast" => Speed::Ultrafast,
                _ => Speed::Standard,
            };
        }
        self.enter(at, sink);
    }

    pub fn enter(&mut self, at: Option<Millis>, sink: &mut Sink) {
        sink.enter(&self.scope, at);
        let is_placed = self.scope.cwd.is_some();
        if (at.is_some() && !self.is_dated) || (is_placed && !self.is_placed) {
            sink.push(Body::Opened);
            self.is_dated |= at.is_some();
            self.is_placed |= is_placed;
        }
    }

    pub fn move_to(&mut self, cwd: Option<&str>) {
        self.scope.cwd = cwd.and_then(path::folder).or(self.scope.cwd.take());
    }

    /// The shape to exclude the current line under, unless it is this thread's own work.
    pub fn foreign_shape(&self) -> Option<&'static str> {
        match self.history {
            History::Replay => Some("replayed_history"),
            History::Burst { .. } => Some("replayed_history/inferred"),
            History::Own | History::AfterBurst => self.is_imported.then_some("imported_turn"),
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn cwd(&self) -> Option<&str> {
        self.scope.cwd.as_deref()
    }

    pub fn is_subagent(&self) -> bool {
        self.scope.agent.is_some()
    }

    fn begin_turn(&mut self, turn: &str) {
        self.is_imported = turn.starts_with("external-import-turn-");
        if !matches!(self.history, History::Own)
            && let Some((turn, thread)) = uuid_time(turn).zip(uuid_time(&self.id))
        {
            self.history = if turn >= thread { History::Own } else { History::Replay };
        }
    }
}

/// The thread id in `rollout-<19 characters of time>-<thread id>[_<rollout id>].jsonl`.
fn id_in_name(source: &Source) -> &str {
    let ids = source.name.get("rollout-2027-01-02T03-04-05-".len()..);
    ids.and_then(|ids| ids.split(['_', '.']).next())
        .filter(|id| !id.is_empty())
        .unwrap_or(&source.name)
}

/// The milliseconds that a version 7 UUID starts with.
fn uuid_time(uuid: &str) -> Option<u64> {
    let mut groups = uuid.split('-');
    let (high, low, version) = (groups.next()?, groups.next()?, groups.next()?);
    let is_dated = high.len() == 8 && low.len() == 4 && version.starts_with('7');
    u64::from_str_radix(&[high, low].concat(), 16).ok().filter(|_| is_dated)
}
