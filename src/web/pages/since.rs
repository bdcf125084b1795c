//! Since you left, and what screens tell about the user being there.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use ratchet_projections::calendar::Calendar;
use ratchet_projections::query::since::{Basis, Params, Question, Row, Since, Summary};
use ratchet_projections::query::{Context, Query};
use ratchet_projections::since::State;
use ratchet_projections::since::live::ChecksStatus;
use ratchet_projections::since::questions::Outcome;

use crate::live::presence;
use crate::web::layout::Page;
use crate::web::show::{Amount, Count, Words};
use crate::web::visit::{Visit, session_link};
use crate::{Error, Result, environment};

/// Older questions of a task fold away.
const LISTED_QUESTIONS: usize = 4;

/// What every page shows of the report.
#[derive(Clone, Default)]
pub struct News {
    pub banner: Option<String>,
    /// The count in the menu.
    pub new: u64,
}

#[derive(Template)]
#[template(path = "since.html")]
struct View<'a> {
    calendar: &'a Calendar,
    rows: &'a [Row],
    summary: &'a Summary,
    /// Why some open dialog has no words.
    lacks_hooks: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Sign {
    Seen,
    Opened,
    Left,
    Dismissed,
}

pub fn page(visit: &Visit, context: &Context) -> Result<Page> {
    let params = Params { from: visit.fields.get("from"), limit: None };
    let answer = Since::ask(&params, context)?;
    let caveats = &answer.meta.caveats;
    let view = View {
        calendar: &context.calendar,
        rows: &answer.rows,
        summary: &answer.summary,
        lacks_hooks: caveats.iter().any(|caveat| caveat.code == "DIALOG_TEXT_UNKNOWN"),
    };
    let title = match answer.summary.totals.needs_you {
        0 => "Since you left".to_owned(),
        waiting => format!("({waiting}) Since you left"),
    };
    // The banner only leads here.
    let news = params.from.is_none().then_some(News { banner: None, new: answer.summary.new });
    Ok(Page::new(title, &view).with_caveats(caveats).with_news(news))
}

/// `POST /presence`
pub fn presence(Visit { site, fields, .. }: &Visit) -> Result<Response> {
    let record = match fields.choice("sign")?.ok_or_else(|| Error::usage("there is no sign"))? {
        Sign::Seen => presence::seen,
        Sign::Opened => presence::opened_page,
        Sign::Left => presence::left_page,
        Sign::Dismissed => presence::dismissed_banner,
    };
    site.change(|store| record(store, environment::now()))?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

impl News {
    pub fn ask(context: &Context) -> Result<Self> {
        let summary = Since::answer(&Params::default(), context)?.summary;
        Ok(Self { banner: summary.banner.map(|banner| banner.text), new: summary.new })
    }
}

impl View<'_> {
    fn period(&self) -> String {
        let period = &self.summary.period;
        let from = period.from.when(self.calendar);
        match (period.basis, period.time_away()) {
            (Basis::Absence, Some(length)) => format!("You left on {from} and were away {length}."),
            (Basis::LastWeek, Some(length)) => format!("The last 7 days. You were away {length}."),
            (Basis::LastDay, _) => {
                "The last 24 hours, since ratchet has not seen you away yet.".into()
            }
            _ => format!("Since {from}."),
        }
    }

    /// Each state's count, name and tone.
    fn tally(&self) -> impl Iterator<Item = (u64, &'static str, &'static str)> {
        let totals = &self.summary.totals;
        let counts = [
            (totals.needs_you, State::NeedsYou),
            (totals.stuck, State::Stuck),
            (totals.working, State::Working),
            (totals.finished, State::Finished),
        ];
        counts.into_iter().map(|(count, state)| (count, state.label(), tone(&state)))
    }
}

fn tone(state: &State) -> &'static str {
    match state {
        State::NeedsYou => "warn",
        State::Stuck => "bad",
        State::Working => "good",
        State::Finished => "quiet",
    }
}

fn checks_tone(status: &ChecksStatus) -> &'static str {
    match status {
        ChecksStatus::Failing => "bad",
        ChecksStatus::Passing => "good",
        ChecksStatus::Pending | ChecksStatus::Cancelled | ChecksStatus::None => "quiet",
    }
}

/// The questions that fold away, and those that show. An open one always shows.
fn halves(questions: &[Question]) -> (&[Question], &[Question]) {
    let settled = questions.iter().take_while(|asked| asked.outcome != Outcome::Waiting).count();
    questions.split_at(settled.min(questions.len().saturating_sub(LISTED_QUESTIONS)))
}

/// Where the agent is now.
fn agent_link(session: &str) -> String {
    session_link(session) + "?page=last"
}
