//! Generated histories, with a model of their right totals that shares no code with ratchet's counting.

use std::ops::Range;
use std::path::PathBuf;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use ratchet::demo::{Act, Billed, Dialect, Script};
use ratchet_events::time::{HOUR, MINUTE};

use crate::sandbox::at;

/// Local words that must never reach a finding.
pub const PROJECTS: [&str; 2] = ["/home/zq-user/zq-shop", "/srv/zq-ledger"];

/// Billionths of a dollar for a token of input, cache read, cache write and output, from the vendors' lists.
const MODELS: [(&str, Option<[u64; 4]>); 3] = [
    ("claude-opus-5-6", Some([4_000, 200, 5_000, 20_000])),
    ("gpt-6.2-sol", Some([2_000, 100, 2_500, 10_000])),
    ("unheard-of-1", None),
];

#[derive(Clone, Debug)]
pub struct History(Vec<Session>);

#[derive(Clone, Debug)]
struct Session {
    dialect: Dialect,
    project: &'static str,
    model: usize,
    start_hour: i64,
    responses: Vec<Response>,
    /// Claude Code only, as is a fork, which branches off before this response.
    subagent: Vec<Response>,
    fork: Option<(Index, Vec<Response>)>,
}

#[derive(Clone, Debug)]
struct Response {
    billed: Billed,
    acts: Vec<Act>,
    idle_minutes: i64,
}

#[derive(Debug, Default)]
pub struct Totals {
    pub requests: u64,
    /// Input, cache read, cache write, output.
    pub tokens: [u64; 4],
    pub nanodollars: Option<u64>,
    pub unpriced_requests: u64,
}

fn act() -> impl Strategy<Value = Act> {
    let file = || select(vec!["src/zq_big.rs", "zq_notes.md"]);
    prop_oneof![
        6 => (file(), 0..3u32).prop_map(|(file, page)| Act::read(file, page * 40 + 1, page * 40 + 40)),
        2 => select(vec!["zq_total", "zq_total|zq_sum", "other"]).prop_map(Act::search),
        1 => file().prop_map(Act::edit),
        3 => (select(vec!["cargo test", "cargo test --offline", "./zq-deploy now"]), select(vec![1, 1, 1, 2, 90]))
            .prop_map(|(command, seconds)| Act::run(command, "ok", seconds)),
        2 => select(vec!["cargo test", "./zq-deploy"]).prop_map(|command| Act::fail(command, "error: cannot reach zq-host")),
    ]
}

fn responses(most: usize) -> impl Strategy<Value = Vec<Response>> {
    let billed = (1..2_000u64, 0..90_000u64, 0..40_000u64, 0..3_000u64).prop_map(
        |(input, cache_read, cache_write, output)| Billed {
            input,
            cache_read,
            cache_write,
            output,
        },
    );
    let acts = prop_oneof![8 => vec(act(), 1), 1 => vec(act(), 0..4)];
    let response = (billed, acts, prop_oneof![9 => Just(0i64), 1 => 0..600i64]);
    vec(
        response.prop_map(|(billed, acts, idle_minutes)| Response { billed, acts, idle_minutes }),
        0..most,
    )
}

/// `models` picks from [`MODELS`], whose last has no price.
fn history_of(models: Range<usize>, sessions: Range<usize>) -> impl Strategy<Value = History> {
    let kind = (
        select(vec![Dialect::Claude, Dialect::Codex]),
        select(PROJECTS.to_vec()),
        models,
        0..40 * 24i64,
    );
    let session =
        (kind, responses(16), responses(4), proptest::option::of((any::<Index>(), responses(5))));
    let session =
        session.prop_map(|((dialect, project, model, start_hour), responses, subagent, fork)| {
            let (subagent, fork) =
                if dialect == Dialect::Claude { (subagent, fork) } else { Default::default() };
            Session { dialect, project, model, start_hour, responses, subagent, fork }
        });
    vec(session, sessions).prop_map(History)
}

pub fn history() -> impl Strategy<Value = History> {
    history_of(0..MODELS.len(), 1..7)
}

/// Enough sessions for shapes to persist.
pub fn busy_history() -> impl Strategy<Value = History> {
    history_of(0..MODELS.len(), 7..10)
}

pub fn unpriced_history() -> impl Strategy<Value = History> {
    history_of(MODELS.len() - 1..MODELS.len(), 1..7)
}

impl History {
    /// Each transcript, by its path in the home.
    pub fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let scripts = self
            .0
            .iter()
            .enumerate()
            .flat_map(|(index, session)| session.scripts(&format!("session-{index}")));
        scripts.map(|script| (script.path(), script.text().into_bytes())).collect()
    }

    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for session in &self.0 {
            let forked = session.fork.iter().flat_map(|(_, responses)| responses);
            for Response { billed, .. } in
                session.responses.iter().chain(&session.subagent).chain(forked)
            {
                let tokens = [billed.input, billed.cache_read, billed.cache_write, billed.output];
                totals.requests += 1;
                totals.tokens =
                    std::array::from_fn(|bucket| totals.tokens[bucket] + tokens[bucket]);
                match MODELS[session.model].1 {
                    Some(rates) => {
                        *totals.nanodollars.get_or_insert(0) +=
                            rates.iter().zip(tokens).map(|(rate, count)| rate * count).sum::<u64>()
                    }
                    None => totals.unpriced_requests += 1,
                }
            }
        }
        totals
    }
}

impl Session {
    fn scripts(&self, id: &str) -> Vec<Script> {
        let mut main = Script::new(
            self.dialect,
            id,
            self.project,
            at("2026-11-20T00:00:00Z") + self.start_hour * HOUR,
        );
        main.model(MODELS[self.model].0).prompt("Go on");
        let mut others = Vec::new();
        if !self.subagent.is_empty() {
            others.push(play(main.subagent("helper"), &self.subagent));
        }
        let branch_point =
            self.fork.as_ref().map_or(0, |(index, _)| index.index(self.responses.len() + 1));
        let (before, after) = self.responses.split_at(branch_point);
        let main = play(main, before);
        if let Some((_, responses)) = &self.fork {
            others.push(play(main.fork(&format!("{id}-fork")), responses));
        }
        others.push(play(main, after));
        others
    }
}

fn play(mut script: Script, responses: &[Response]) -> Script {
    for Response { billed, acts, idle_minutes } in responses {
        script
            .wait(idle_minutes * MINUTE)
            .bill(*billed)
            .respond(acts.is_empty().then_some("Done"), acts);
    }
    script
}
