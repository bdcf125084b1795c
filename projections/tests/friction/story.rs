//! Tells a session as facts, and keeps a store in memory.

use ratchet_events::capture::Normalized;
use ratchet_events::fact::*;
use ratchet_events::price::{Amounts, AppliedRate, Assignment, CardOrigin, Factor, Priced};
use ratchet_events::time::{DAY, Millis, SECOND};
use ratchet_events::{Event, Key, Log, codec};
use ratchet_projections::friction::{self, Kind, Settings, Signature};
use ratchet_projections::{Views, runner};
use redb::Database;
use redb::backends::InMemoryBackend;

pub const PROJECT: &str = "/srv/app";
pub const START: Millis = 20_000 * DAY;
/// Picodollars a token: input, cache read, 5-minute write, 1-hour write, output.
pub const RATES: [u64; 5] = [100, 10, 125, 200, 500];

/// A call and its result.
#[derive(Clone, Debug)]
pub struct Act {
    pub call: Call,
    pub result: CallResult,
    ms: Millis,
}

pub fn tool(name: &str, arguments: &str, effect: Effect) -> Act {
    let (key, arguments) = (Key::of(""), Some(Key::of(arguments)));
    Act {
        call: Call {
            key,
            step: key,
            tool: name.into(),
            arguments,
            command: None,
            effects: vec![effect],
        },
        result: CallResult {
            outcome: Some(Outcome::Succeeded),
            shown_bytes: Some(400),
            content: arguments,
            ..CallResult::new(key)
        },
        ms: 100,
    }
}

pub fn read(file: &str, first: u32, last: u32) -> Act {
    let (path, region) = (format!("{PROJECT}/{file}"), Some(Region { first, last: Some(last) }));
    tool("Read", &format!("{file} {first} {last}"), Effect::Read { path, region })
}

pub fn edit(file: &str) -> Act {
    tool("Edit", file, Effect::Edit { path: Some(format!("{PROJECT}/{file}")) })
}

pub fn search(pattern: &str) -> Act {
    tool("Grep", pattern, Effect::Search { pattern: pattern.into(), path: None })
}

/// The stem is what comes before a `|` in `command`, which is then left out.
pub fn shell(command: &str) -> Act {
    let (stem, text) = (command.split('|').next().unwrap().trim(), command.replace('|', ""));
    let mut act = tool("Bash", &text, Effect::Run);
    act.call.command = Some(Command { stem: Some(stem.into()), text });
    act
}

impl Act {
    pub fn doing(mut self, effect: Effect) -> Self {
        self.call.effects = vec![effect];
        self
    }

    pub fn ending(mut self, outcome: Outcome) -> Self {
        self.result.outcome = Some(outcome);
        self
    }

    pub fn failing(mut self, message: &str) -> Self {
        self.result.message = Some(message.into());
        self.ending(Outcome::Failed)
    }

    pub fn taking(self, seconds: Millis) -> Self {
        Self { ms: seconds * SECOND, ..self }
    }

    pub fn timed(mut self, seconds: Millis) -> Self {
        self.result.stated_ms = Some(seconds as u64 * 1000);
        self.taking(seconds)
    }

    pub fn showing(mut self, bytes: u64, content: &str) -> Self {
        (self.result.shown_bytes, self.result.content) = (Some(bytes), Some(Key::of(content)));
        self
    }

    pub fn without_arguments(mut self) -> Self {
        self.call.arguments = None;
        self
    }
}

pub struct Story {
    id: String,
    facts: Facts,
    now: Millis,
    prices: Vec<Assignment>,
    /// Every request is billed for these until they are changed.
    pub tokens: [u64; 5],
    /// Any but `known` has no price.
    pub model: &'static str,
}

impl Story {
    pub fn new(id: &str) -> Self {
        let scope = Scope { session: id.into(), cwd: Some(PROJECT.into()), ..Scope::default() };
        let facts = Facts { scopes: vec![scope], facts: Vec::new() };
        Self {
            id: id.into(),
            facts,
            now: START,
            prices: Vec::new(),
            tokens: [0, 50_000, 1_000, 0, 100],
            model: "known",
        }
    }

    /// One response for each call.
    pub fn of(acts: impl IntoIterator<Item = Act>) -> Self {
        Self::new("s").each(acts)
    }

    pub fn each(self, acts: impl IntoIterator<Item = Act>) -> Self {
        acts.into_iter().fold(self, |story, act| story.respond([act]))
    }

    /// One response, whose calls run side by side.
    pub fn respond(mut self, acts: impl IntoIterator<Item = Act>) -> Self {
        self.now += SECOND;
        let (step, began) = (self.key(), self.now);
        let [input, cache_read, cache_write_5m, cache_write_1h, output] = self.tokens.map(Some);
        let usage = Usage::new(
            Some(self.model.into()),
            Tokens { input, cache_read, cache_write_5m, cache_write_1h, output },
        );
        if self.model == "known" {
            let buckets =
                std::array::from_fn(|bucket| u128::from(self.tokens[bucket] * RATES[bucket]));
            let usage = codec::digest(&(step, Some(began), &usage));
            self.prices.push(Assignment { usage, price: Some((0, Amounts { buckets, fees: 0 })) });
        }
        self.push(began, Body::Request(Request { step: Some(step), ..Request::new(step, usage) }));
        for Act { call, result, ms } in acts {
            let key = self.key();
            self.push(began, Body::Call(Call { key, step, ..call }));
            self.push(began + ms, Body::Result(CallResult { call: key, ..result }));
        }
        self
    }

    /// A response without calls.
    pub fn billed(self, tokens: [u64; 5]) -> Self {
        Self { tokens, ..self }.respond([])
    }

    pub fn model(self, model: &'static str) -> Self {
        Self { model, ..self }
    }

    pub fn wait(self, ms: Millis) -> Self {
        Self { now: self.now + ms, ..self }
    }

    pub fn compact(mut self) -> Self {
        self.push(self.now + 1, Body::Compaction { key: self.key() });
        self
    }

    pub fn prompt(mut self) -> Self {
        self.push(
            self.now + 1,
            Body::Prompt(Prompt { key: self.key(), typed: true, text: "Go on".into() }),
        );
        self
    }

    /// What follows happens in a subagent.
    pub fn subagent(mut self, agent: &str) -> Self {
        self.facts.scopes.push(Scope { agent: Some(agent.into()), ..self.facts.scopes[0].clone() });
        self
    }

    pub fn cost(&self) -> u128 {
        self.prices
            .iter()
            .flat_map(|assignment| assignment.price)
            .map(|(_, amounts)| amounts.total())
            .sum()
    }

    pub fn found(self, kind: Kind) -> Vec<Signature> {
        Store::of([self]).found(kind)
    }

    pub fn count(self, kind: Kind) -> usize {
        self.found(kind).len()
    }

    fn key(&self) -> Key {
        Key::of(format!("{} {}", self.id, self.facts.facts.len()))
    }

    fn push(&mut self, at: Millis, body: Body) {
        let (scope, line) = (self.facts.scopes.len() as u32 - 1, self.facts.facts.len() as u64 + 1);
        self.facts.facts.push(Fact { scope, line, at: Some(at), copied: false, body });
        self.now = self.now.max(at);
    }
}

pub struct Store {
    pub log: Log,
    pub views: Views,
    pub settings: Settings,
}

fn database() -> Database {
    Database::builder().create_with_backend(InMemoryBackend::new()).unwrap()
}

impl Store {
    pub fn of(stories: impl IntoIterator<Item = Story>) -> Self {
        let (log, views) = (Log::over(database()).unwrap(), Views::over(database()).unwrap());
        let mut store = Self { log, views, settings: Settings::default() };
        stories.into_iter().for_each(|story| store.add(story));
        store.sweep();
        store
    }

    pub fn add(&mut self, Story { id, facts, prices, .. }: Story) {
        self.append(Normalized::new(
            "claude",
            (Key::of(&id), 0),
            1,
            Default::default(),
            Default::default(),
            &facts,
        ));
        let (origin, per_token) = (CardOrigin::BuiltIn, RATES.map(Some));
        let rate = AppliedRate {
            origin,
            model: "known".into(),
            from: None,
            long: false,
            factor: Factor::ONE,
            per_token,
        };
        self.append(Priced { harness: "claude".into(), session: id, rates: vec![rate], prices });
    }

    pub fn append(&mut self, event: impl Into<Event>) {
        self.log.append(START, event).unwrap();
        runner::catch_up(self.log.snapshot(), &self.views).unwrap();
    }

    /// Whether a sweep was due. Either way the views must be those of a replay.
    pub fn sweep(&mut self) -> bool {
        let swept = friction::sweep(self.log.snapshot(), &self.views, &self.settings).unwrap();
        let was_due = swept.map(|swept| self.append(swept)).is_some();
        let replayed = Views::over(database()).unwrap();
        runner::catch_up(self.log.snapshot(), &replayed).unwrap();
        assert_eq!(runner::differences(&self.views, &replayed).unwrap(), [""; 0]);
        was_due
    }

    pub fn all(&self) -> Vec<Signature> {
        let signatures = friction::signatures(&self.views, |_| true, |_| true, |_| true).unwrap();
        signatures.into_iter().map(|(_, signature)| signature).collect()
    }

    pub fn found(&self, kind: Kind) -> Vec<Signature> {
        self.all().into_iter().filter(|signature| signature.spot.kind == kind).collect()
    }
}

/// The evidence of the only signature.
#[track_caller]
pub fn evidence(signatures: Vec<Signature>) -> serde_json::Value {
    assert_eq!(signatures.len(), 1, "{signatures:#?}");
    signatures[0].evidence.to_json()
}
