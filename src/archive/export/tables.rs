//! The columns of each export, each with how it is filled.

use ratchet_events::Key;
use ratchet_events::fact::Effect;
use ratchet_projections::archive::Machines;
use ratchet_projections::query::requests::speed_name;
use ratchet_projections::query::signatures;
use ratchet_projections::session::{Action, Loader, Request, Session, outcome_name};
use ratchet_projections::text::{Excerpt, is_unprintable};
use ratchet_projections::usage::{UsageFields, UsageSum};
use ratchet_projections::{catalog, friction};
use serde::Serialize;

use super::{Cell, Column, Kind};
use crate::Result;
use crate::store::Reader;

const TEXT_CHARS: usize = 1_000;
/// Sessions are merged this many at a time, so that a failed write ends the work soon.
const SESSIONS_AT_ONCE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Table {
    Requests,
    Actions,
    Signatures,
}

/// Defines a table's columns and the function that fills them, from one list.
macro_rules! columns {
    ($columns:ident, fn $row:ident($($parameter:ident: $type:ty),*) {
        $($name:ident: $kind:ident = $value:expr,)*
    }) => {
        const $columns: &[Column] = &[$((stringify!($name), Kind::$kind),)*];

        fn $row($($parameter: $type),*) -> Vec<Cell> {
            vec![$(Option::from($value).map_or(Cell::Null, Cell::$kind),)*]
        }
    };
}

columns!(WHOSE, fn whose(machine: Option<&str>, harness: &str, id: &str, agent: Option<&str>) {
    machine: Text = name(machine),
    harness: Text = name(harness),
    session_id: Text = name(id),
    agent: Text = name(agent),
});

columns!(REQUESTS, fn request_row(request: &Request, sum: &UsageFields) {
    key: Text = request.bill.key.to_string(),
    response_id: Text = name(request.bill.stated.id.as_deref()),
    at: Time = request.bill.moment.at,
    project: Text = name(request.project.as_deref()),
    branch: Text = name(request.bill.credited.scope.branch.as_deref()),
    model: Text = name(request.usage().model.as_deref()),
    speed: Text = name(speed_name(request.usage().speed)),
    complete: Flag = request.bill.stated.complete,
    requests: Count = sum.requests,
    input_tokens: Count = sum.input_tokens,
    cache_read_tokens: Count = sum.cache_read_tokens,
    cache_write_tokens: Count = sum.cache_write_tokens,
    cache_write_1h_tokens: Count = sum.cache_write_1h_tokens,
    output_tokens: Count = sum.output_tokens,
    web_searches: Count = u64::from(request.usage().web_searches),
    cost_usd: Real = sum.cost_usd,
    list_cost_usd: Real = sum.list_cost_usd,
    cost_basis: Text = label(sum.cost_basis),
    unpriced_requests: Count = sum.unpriced_requests,
});

columns!(ACTIONS, fn action_row(action: &Action) {
    key: Text = action.call.key.to_string(),
    at: Time = action.moment.at,
    line: Count = action.moment.line,
    project: Text = name(action.project.as_deref()),
    tool: Text = name(action.call.tool.as_str()),
    stem: Text = words(action.stem()),
    command: Text = words(action.call.command.as_ref().map(|command| command.text.as_str())),
    file: Text = words(first_file(action)),
    read_only: Flag = action.is_read_only(),
    outcome: Text = name(action.outcome().map(outcome_name)),
    message: Text = words(action.result.as_ref().and_then(|result| result.message.as_deref())),
    seconds: Real = action.duration.map(|duration| duration.ms as f64 / 1000.0),
    duration_provenance: Text = label(action.duration.map(|duration| duration.provenance)),
    result_bytes: Count = action.result.as_ref().and_then(|result| result.shown_bytes),
});

columns!(SIGNATURES, fn signature_row(row: &signatures::Row, at: Option<i64>) {
    at: Time = at,
    line: Count = row.line,
    project: Text = name(row.project.as_deref()),
    kind: Text = name(row.kind),
    tool: Text = name(row.tool.as_ref().map(Excerpt::as_str)),
    target: Text = name(row.target.as_ref().map(Excerpt::as_str)),
    hotspot_id: Text = name(row.hotspot_id.as_str()),
    seconds: Real = row.seconds,
    duration_provenance: Text = label(row.duration_provenance),
    wasted_tokens: Count = row.wasted_tokens,
    wasted_usd: Real = row.wasted_usd,
    description: Text = name(row.description.as_str()),
    evidence: Text = row.evidence.to_string(),
});

impl Table {
    pub fn name(self) -> &'static str {
        match self {
            Self::Requests => "requests",
            Self::Actions => "actions",
            Self::Signatures => "signatures",
        }
    }

    pub(super) fn columns(self) -> Vec<Column> {
        let own = match self {
            Self::Requests => REQUESTS,
            Self::Actions => ACTIONS,
            Self::Signatures => SIGNATURES,
        };
        [WHOSE, own].concat()
    }

    /// Gives the number of rows. Sessions come in no particular order.
    pub(super) fn each_row(
        self,
        Reader { log, views, .. }: &Reader,
        mut write: impl FnMut(Vec<Cell>) -> Result<()>,
    ) -> Result<u64> {
        let machines = Machines::load(views)?;
        let mut outcome = Ok(0);
        let mut take = |outcome: &mut Result<u64>, row| {
            if let Ok(rows) = *outcome {
                *outcome = write(row).map(|()| rows + 1);
            }
        };
        if self == Self::Signatures {
            let visit = |origin: &std::rc::Rc<friction::Origin>, signature| {
                let row = signatures::Row::new(origin, &signature);
                let machine = machines.of(origin.session);
                let mut cells = whose(machine, &row.harness, &row.session_id, row.agent.as_deref());
                cells.extend(signature_row(&row, signature.at));
                take(&mut outcome, cells);
            };
            friction::each_signature(views, |_| true, visit)?;
            return outcome;
        }
        let sessions: Vec<Key> = catalog::session_ids(views)?.into_keys().collect();
        for sessions in sessions.chunks(SESSIONS_AT_ONCE) {
            let rows_of = |session: &Session| self.rows_of(session, machines.of(session.key));
            Loader::new(log, views).each_session(sessions, None, rows_of, |rows| {
                rows.into_iter().for_each(|row| take(&mut outcome, row));
            })?;
            outcome = Ok(outcome?);
        }
        outcome
    }

    fn rows_of(self, session: &Session, machine: Option<&str>) -> Vec<Vec<Cell>> {
        let mut rows = Vec::new();
        for context in &session.contexts {
            let row = |own| {
                let whose = whose(machine, session.harness, session.id, context.agent);
                [whose, own].into_iter().flatten().collect()
            };
            let request = |request| request_row(request, &UsageSum::from_iter([request]).fields());
            match self {
                Self::Requests => rows.extend(context.requests.iter().map(request).map(row)),
                _ => rows.extend(context.actions.iter().map(action_row).map(row)),
            }
        }
        rows
    }
}

/// An id or a name, without what a terminal would obey.
fn name<'a>(text: impl Into<Option<&'a str>>) -> Option<String> {
    Some(text.into()?.replace(is_unprintable, "")).filter(|text| !text.is_empty())
}

/// A transcript's own words, with their secrets masked.
fn words(text: Option<&str>) -> Option<String> {
    name(Excerpt::new(text?, TEXT_CHARS).as_str())
}

/// The name that answers give to a variant.
fn label(variant: Option<impl Serialize>) -> Option<String> {
    name(serde_json::to_value(variant).ok()?.as_str())
}

/// Relative to its project where it is in one.
fn first_file<'a>(action: &'a Action) -> Option<&'a str> {
    action.effects().find_map(|(effect, file)| match file {
        Some(file) if file.file.is_empty() => Some("."),
        Some(file) => Some(&*file.file),
        None => Effect::path(effect),
    })
}
