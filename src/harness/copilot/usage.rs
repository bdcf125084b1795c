//! Each process that ran a session is accounted for by the best that it wrote: a record per
//! request, else the totals at its shutdown, else its responses with their output alone.

use std::collections::BTreeMap;

use ratchet_events::Key;
use ratchet_events::fact::{Billing, Body, Request, Tokens, Usage};
use serde::{Deserialize, Serialize};

use super::Reader;
use super::record::{Counters, Data, Metrics};
use crate::harness::Verdict;
use crate::harness::counters::Inclusive;
use crate::harness::json::Field;
use crate::harness::tools::key_within;
use crate::text::excerpt;

/// From this version on, the totals of a resumed session go on from those before.
const FIRST_CUMULATIVE: [u32; 3] = [1, 0, 66];

/// Requests and tokens by model.
type Totals = BTreeMap<String, (u32, Inclusive)>;

#[derive(Default, Serialize, Deserialize)]
pub struct Account {
    /// The session was begun by a version before [`FIRST_CUMULATIVE`].
    began_per_process: bool,
    /// Of the latest shutdown.
    latest: Totals,
    /// Of the latest shutdown before this process.
    inherited: Totals,
    /// The user's own API key paid for the latest request.
    own_key: bool,
    process: Process,
}

#[derive(Default, Serialize, Deserialize)]
struct Process {
    key: Option<Key>,
    /// It names the totals, so that those written after a rewind replace the ones that it removed.
    first_response: Option<Key>,
    responses: u32,
    has_records: bool,
}

impl Reader<'_> {
    pub(super) fn process_began(&mut self, data: &Data) {
        let (key, account) = (self.key(), &mut self.state.account);
        if self.event.kind.tag() == "session.start" {
            let numbers = data.copilot_version.tag().split(['.', '-']);
            let version: Vec<u32> = numbers.map_while(|number| number.parse().ok()).collect();
            let began_per_process = !version.is_empty() && version[..] < FIRST_CUMULATIVE[..];
            *account = Account { began_per_process, ..Account::default() };
            self.agent.billing = None;
        }
        account.inherited.clone_from(&account.latest);
        account.process = Process { key: Some(key), ..Process::default() };
        self.use_model(data.selected_model);
    }

    pub(super) fn use_model(&mut self, model: Field) {
        if model.is_present() {
            self.agent.model = model.excerpt(excerpt::NAME).filter(|model| model != "auto");
        }
    }

    pub(super) fn usage_record(&mut self, data: &Data) -> Verdict {
        let Some(counters) = data.usage.as_deref() else { return Verdict::Unmeasured("no_usage") };
        let Some(usage) = self.usage(counters) else { return Verdict::INVALID_USAGE };
        let id = counters.accounting.as_ref().and_then(|accounting| {
            Some([accounting.source_session_id.id()?, accounting.sequence.id()?].map(str::as_bytes))
        });
        let key = id.map_or_else(|| self.key(), |id| Key::of_parts(&id));
        let aside = counters.interaction_type.id().is_some_and(|kind| !is_conversation(kind));
        if !aside {
            (self.agent.step, self.agent.awaits_message) = (Some(key), true);
        }
        if !std::mem::replace(&mut self.state.account.process.has_records, true) {
            self.replace_responses();
        }
        self.state.account.own_key = counters.is_byok.is_true();
        let id = counters.api_call_id.excerpt(excerpt::NAME);
        self.claim(Request { id, step: Some(key), aside, ..Request::new(key, usage) });
        Verdict::Measured
    }

    /// A response stands for its request until something better is written.
    pub(super) fn response(&mut self, key: Key, data: &Data, goes_on: bool) -> Verdict {
        let process = &mut self.state.account.process;
        if process.has_records {
            return Verdict::Measured;
        }
        let Some(output) = data.output_tokens.tokens() else { return Verdict::INVALID_USAGE };
        process.responses += u32::from(!goes_on);
        process.first_response.get_or_insert(key);
        let part_of = Some(*process.key.get_or_insert(key));
        let output = Some(output).filter(|_| data.output_tokens.is_present());
        let usage = Usage::new(self.agent.model.clone(), Tokens { output, ..Tokens::default() });
        let id = data.api_call_id.excerpt(excerpt::NAME);
        self.claim(Request { id, step: Some(key), part_of, ..Request::new(key, usage) });
        Verdict::Measured
    }

    pub(super) fn shutdown(&mut self, data: &Data) -> Verdict {
        let Some(totals) = totals(data.model_metrics) else { return Verdict::INVALID_USAGE };
        let account = &mut self.state.account;
        let own = account.own_share(&totals);
        account.latest = totals;
        if account.process.has_records {
            return Verdict::Measured;
        }
        if !data.model_metrics.is_present() {
            return Verdict::PRE_INSTRUMENTATION;
        }
        let process = account.process.first_response.unwrap_or_else(|| self.key());
        for (model, (requests, counted)) in own {
            let key = key_within(process, &model);
            let usage = Usage { requests, ..Usage::new(Some(model), counted.disjoint()) };
            if usage.tokens.total() != Some(0) {
                // A sum says nothing about the size of any one prompt.
                self.claim(Request { aside: true, ..Request::new(key, usage) });
            }
        }
        self.replace_responses();
        Verdict::Measured
    }

    /// Its request is in neither the records nor the totals.
    pub(super) fn compaction(&mut self, data: &Data) -> Verdict {
        let key = self.key();
        if data.success.is_true() {
            self.sink.push(Body::Compaction { key });
        }
        if let Some(counters) = data.compaction_tokens_used.as_deref() {
            let Some(usage) = self.usage(counters) else { return Verdict::INVALID_USAGE };
            self.claim(Request { aside: true, ..Request::new(key, usage) });
        }
        Verdict::Measured
    }

    fn replace_responses(&mut self) {
        if let Some(process) = self.state.account.process.key {
            self.sink.push(Body::Summed(process));
        }
    }

    fn usage(&self, counters: &Counters) -> Option<Usage> {
        let model = counters.model.excerpt(excerpt::NAME).or_else(|| self.agent.model.clone());
        let requests = counters.request_count.integer().unwrap_or(1);
        Some(Usage { requests, ..Usage::new(model, counted(counters)?.disjoint()) })
    }

    fn claim(&mut self, request: Request) {
        let billing =
            if self.state.account.own_key { Billing::Metered } else { Billing::Subscription };
        self.sink.push(Body::Request(request));
        if self.agent.billing.replace(billing) != Some(billing) {
            self.sink.push(Body::Billing(billing));
        }
    }
}

impl Account {
    /// What this process added to a shutdown's totals.
    fn own_share(&self, totals: &Totals) -> Totals {
        let Some(gained) = gain(totals, &self.inherited) else { return totals.clone() };
        // An old session may have been resumed by a newer version, which only the count gives away.
        let requests: u64 = gained.values().map(|(requests, _)| u64::from(*requests)).sum();
        let is_cumulative =
            !self.began_per_process || requests == u64::from(self.process.responses);
        if is_cumulative { gained } else { totals.clone() }
    }
}

/// `None` if a figure fell or a model vanished, which means that the counters started over.
fn gain(totals: &Totals, before: &Totals) -> Option<Totals> {
    let mut gained = totals.clone();
    for (model, (requests, counted)) in before {
        let now = gained.get_mut(model)?;
        *now = (now.0.checked_sub(*requests)?, now.1.since(*counted)?);
    }
    Some(gained)
}

/// `None` if any counter is absurd.
fn totals(metrics: Field) -> Option<Totals> {
    let metrics: BTreeMap<String, Metrics> = metrics.parse();
    let measured = metrics.iter().filter_map(|(model, it)| Some((model, it, it.usage.as_ref()?)));
    measured
        .map(|(model, metrics, counters)| {
            let requests = metrics.requests.as_ref().and_then(|it| it.count.integer());
            Some((excerpt::of(model, excerpt::NAME), (requests.unwrap_or(1), counted(counters)?)))
        })
        .collect()
}

fn counted(counters: &Counters) -> Option<Inclusive> {
    Inclusive::read([
        counters.input_tokens.or(counters.input),
        counters.cache_read_tokens.or(counters.cached_input),
        counters.cache_write_tokens,
        counters.output_tokens.or(counters.output),
    ])
}

fn is_conversation(interaction: &str) -> bool {
    matches!(interaction, "conversation-agent" | "conversation-subagent" | "conversation-user")
}
