//! Who touched a path around some time. It has no view: the sessions then active are merged anew.

mod target;

use std::collections::BTreeSet;
use std::ops::Range;

use ratchet_events::Key;
use ratchet_events::fact::{Effect, Outcome};
use ratchet_events::time::{self, MINUTE, Millis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::target::Target;
use super::{Answer, Caveat, Context, Query, Tool};
use crate::calendar::parse_length;
use crate::measure::Span;
use crate::session::{Action, Loader, Session};
use crate::text::{Excerpt, counted};
use crate::{Error, Result, nearest, usage};

const DEFAULT_WINDOW: Millis = 5 * MINUTE;
const DEFAULT_LIMIT: usize = 200;
const TEXT_CHARS: usize = 240;

pub struct Who;

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
pub struct Params {
    /// A file, or a folder with everything in it
    #[arg(long)]
    pub path: String,
    /// When: 2027-01-02T15:04, a whole day, or a time ago such as 2h [default: now]
    #[arg(long, value_name = "TIME")]
    pub at: Option<String>,
    /// How far to look before and after: 90s, 5m, 2h or 1d [default: 5m]
    #[arg(long, value_name = "LENGTH")]
    pub window: Option<String>,
    /// At most this many rows, the earliest first [default: 200]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Row {
    pub at: String,
    pub session_id: String,
    pub harness: String,
    /// Set for a subagent.
    pub agent: Option<String>,
    pub project: Option<String>,
    pub access: Access,
    pub path: Excerpt,
    pub tool: Excerpt,
    pub command: Option<Excerpt>,
    /// The call failed or was refused. Null where no result was recorded.
    pub failed: Option<bool>,
}

/// What a call did with the path, the weightiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Edit,
    Database,
    Read,
    Search,
    List,
    /// It stands in a command line, to an effect that is not known.
    Named,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub path: String,
    pub from: String,
    pub until: String,
    /// All that were at work in the window, on any path.
    pub sessions_searched: u64,
}

impl Query for Who {
    const NAME: &'static str = "who";
    const ABOUT: &'static str = "Which sessions and commands touched or named a path around a time";
    const TOOL: Tool = Tool::Query { rows: 20 };
    type Params = Params;
    type Row = Row;
    type Summary = Summary;

    fn answer(params: &Params, context: &Context) -> Result<Answer<Row, Summary>> {
        let (target, window) = (Target::new(&params.path, context)?, window(params, context)?);
        let mut spans: Vec<(Key, Span)> = Vec::new();
        usage::each_overview(context.views, |key, session| spans.push((key, session.span)))?;
        let active: Vec<_> =
            spans.iter().filter(|(_, span)| span.overlaps(&window)).map(|(key, _)| *key).collect();
        let (mut rows, mut others) = (Vec::new(), BTreeSet::new());
        Loader::new(context.log, context.views).each_session(
            &active,
            Some(&window),
            |session| search(session, &target, &window),
            |(found, passed)| {
                rows.extend(found);
                others.extend(passed);
            },
        )?;
        rows.sort_unstable();

        let mut caveats = vec![Caveat::info(
            "WHO_LOWER_BOUND",
            "only paths that a tool was handed are seen; what a script, a build or a person touched is not",
        )];
        if context.caveats.iter().all(|caveat| caveat.code != "STORE_LAG") {
            let detail = "this is what transcripts had recorded when they were last read, not who is at work now";
            caveats.push(Caveat::info("STORE_LAG", detail));
        }
        if rows.is_empty() {
            let ends = spans.iter().flat_map(|(_, span)| [span.first(), span.last()]).flatten();
            let nearest_time = ends.min_by_key(|at| (at.abs_diff(window.start), *at));
            let nearest_path = nearest(target.text(), others.iter().map(String::as_str));
            let lead = match (nearest_path, nearest_time) {
                (Some(path), _) => {
                    format!("the nearest path is `{}`", Excerpt::new(path, TEXT_CHARS))
                }
                (None, Some(at)) => {
                    format!("the nearest start or end of a session is {}", time::format(at))
                }
                (None, None) => "the store has no dated session".to_owned(),
            };
            let sessions = counted(active.len() as u64, "session");
            let detail =
                format!("no call in the window names that path ({sessions} searched); {lead}");
            caveats.push(Caveat::info("WHO_NO_MATCH", detail));
        }
        let summary = Summary {
            path: target.text().to_owned(),
            from: time::format(window.start),
            until: time::format(window.end - 1),
            sessions_searched: active.len() as u64,
        };
        Ok(Answer::new(rows, summary)
            .with_caveats(caveats)
            .limited(params.limit.or(Some(DEFAULT_LIMIT))))
    }
}

fn window(params: &Params, context: &Context) -> Result<Range<Millis>> {
    let at = params.at.as_deref().or(Some("now"));
    let at = context.calendar.range(at, at)?;
    let length = |text: &str| {
        parse_length(text.trim()).ok_or_else(|| {
            let hint = "write a whole number and a unit, such as 90s, 5m, 2h or 1d".to_owned();
            Error::bad_parameter(format!("`{text}` is not a length of time"), hint)
        })
    };
    let margin = params.window.as_deref().map_or(Ok(DEFAULT_WINDOW), length)?;
    Ok((at.start - margin).max(0)..at.end + margin)
}

/// The calls in the window that concern the target, and the paths of those that do not.
fn search(
    session: &Session,
    target: &Target,
    window: &Range<Millis>,
) -> (Vec<Row>, BTreeSet<String>) {
    let (mut rows, mut others) = (Vec::new(), BTreeSet::new());
    for context in &session.contexts {
        for action in &context.actions {
            let Some(at) = action.moment.at else { continue };
            if !Span::from_iter([Some(at), action.ended_at.max(Some(at))]).overlaps(window) {
                continue;
            }
            let accesses = accesses(action, target);
            if accesses.is_empty() {
                others.extend(action.call.effects.iter().filter_map(Effect::path));
            }
            let excerpt = |text: &str| Excerpt::new(text, TEXT_CHARS);
            rows.extend(accesses.into_iter().map(|(path, access)| Row {
                at: time::format(at),
                session_id: session.id.to_owned(),
                harness: session.harness.to_owned(),
                agent: context.agent.map(str::to_owned),
                project: action.project.as_deref().map(str::to_owned),
                access,
                path: excerpt(&path),
                tool: excerpt(&action.call.tool),
                command: action.call.command.as_ref().map(|command| excerpt(&command.text)),
                failed: action.outcome().map(Outcome::came_to_nothing),
            }));
        }
    }
    (rows, others.into_iter().map(str::to_owned).collect())
}

/// The weightiest access to each path that the target covers.
fn accesses(action: &Action, target: &Target) -> Vec<(String, Access)> {
    let access = |effect: &Effect| {
        let path = effect.path().filter(|path| target.covers(path))?;
        let access = match effect {
            Effect::Edit { .. } => Access::Edit,
            Effect::Database { .. } => Access::Database,
            Effect::Search { .. } => Access::Search,
            Effect::List { .. } => Access::List,
            _ => Access::Read,
        };
        Some((path.to_owned(), access))
    };
    let mut accesses: Vec<_> = action.call.effects.iter().filter_map(access).collect();
    if accesses.is_empty()
        && let Some(command) = &action.call.command
    {
        let named = target.named_in(&command.text, action.claim.scope.cwd.as_deref());
        accesses.extend(named.map(|path| (path, Access::Named)));
    }
    accesses.sort_unstable();
    accesses.dedup_by(|later, earlier| later.0 == earlier.0);
    accesses
}
