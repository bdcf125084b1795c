//! `ratchet show`: one session, to be read.

use std::cell::{Cell, RefCell};

use ratchet_events::{Key, time};
use ratchet_projections::calendar::Calendar;
use ratchet_projections::query::{Answer, Caveat, Context, Envelope, Meta};
use ratchet_projections::session::{Family, Loader};
use ratchet_projections::text::{Excerpt, counted};
use ratchet_projections::{catalog, usage};
use serde::Serialize;

use super::App;
use super::output::{self, BOLD, DIM, PLAIN, Screen, Streamed, WARNING};
use crate::transcript::{self, Entry, Role};
use crate::{Error, Result};

/// How much of a tool's arguments or output is shown without `--full`.
const SHOWN_LINES: usize = 8;
const SHOWN_CHARS: usize = 200;

#[derive(clap::Args)]
pub struct Show {
    /// Its id, or the start of it
    #[arg(value_name = "SESSION")]
    session: String,
    /// Write Markdown
    #[arg(long, conflicts_with = "raw")]
    markdown: bool,
    /// Print the records as they were captured, secrets included
    #[arg(long)]
    raw: bool,
    /// Give every tool's arguments and all of its output
    #[arg(long, conflicts_with = "raw")]
    full: bool,
}

#[derive(Serialize)]
struct Row {
    role: Role,
    at: Option<String>,
    line: u64,
    agent: Option<String>,
    tool: Option<String>,
    text: String,
    arguments: Option<String>,
}

#[derive(Serialize)]
struct Heading {
    session_id: String,
    harness: String,
    project: Option<String>,
    title: Option<Excerpt>,
}

enum Printer {
    Json(Streamed),
    /// With the subagent whose rows are being drawn.
    Text {
        screen: Screen,
        speaker: Option<String>,
    },
}

impl Show {
    pub fn run(self, app: &App) -> Result<()> {
        if app.json && (self.raw || self.markdown) {
            return Err(Error::usage("give only one of --json, --markdown and --raw"));
        }
        let calendar = app.calendar()?;
        // The read starts over if the views must be mended, and what is printed cannot be taken back.
        let (printed, printer) = (Cell::new(0), RefCell::new(None));
        app.store.read(app.freshness, |reader| {
            let (context, store) = (reader.context(calendar.clone()), (&reader.log, &reader.views));
            let (key, mut passed) = (context.session(&self.session)?, 0);
            let mut is_new = || {
                passed += 1;
                printed.replace(printed.get().max(passed)) < passed
            };
            if self.raw {
                let print =
                    |bytes: &[u8]| if is_new() { output::print_bytes(bytes) } else { Ok(()) };
                return transcript::raw(&reader.log, &reader.views, key, print);
            }
            let loader = Loader::new(&reader.log, &reader.views);
            let family = loader.family(&[key])?;
            let Envelope { meta, summary: heading, .. } = heading(key, &family, &context)?;
            let mut slot = printer.borrow_mut();
            let printer = match &mut *slot {
                Some(begun) => begun,
                slot => slot.insert(self.begin(app, &meta, &heading)?),
            };
            transcript::each_entry(store, &family, key, |entry| match is_new() {
                true => self.print(printer, entry.into(), &calendar),
                false => Ok(()),
            })?;
            match printer {
                Printer::Json(json) => json.end(&heading),
                Printer::Text { screen, .. } => screen.conclude(&meta.caveats).show(),
            }
        })
    }

    fn begin(&self, app: &App, meta: &Meta, heading: &Heading) -> Result<Printer> {
        if app.json {
            return Ok(Printer::Json(Streamed::begin(meta)?));
        }
        let (Heading { session_id, harness, project, title }, mut screen) =
            (heading, Screen::of(self.markdown));
        let place = project.as_ref().map(|root| format!(" in {root}")).unwrap_or_default();
        screen.heading(title.as_ref().map_or(session_id.as_str(), Excerpt::as_str));
        screen.styled(DIM, format_args!("{harness} session {session_id}{place}"));
        Ok(Printer::Text { screen, speaker: None })
    }

    fn print(&self, printer: &mut Printer, row: Row, calendar: &Calendar) -> Result<()> {
        match printer {
            Printer::Json(json) => json.row(&row),
            Printer::Text { screen, speaker } => {
                if let Some(agent) = row.agent.as_ref().filter(|_| row.agent != *speaker) {
                    screen.heading(format_args!("Subagent {agent}"));
                }
                self.draw(screen, &row, calendar);
                *speaker = row.agent;
                screen.spill()
            }
        }
    }

    fn draw(&self, screen: &mut Screen, row: &Row, calendar: &Calendar) {
        let when = row.at.as_deref().and_then(time::parse).map(|at| calendar.clock(at));
        let when = when.map(|when| format!(", {when}")).unwrap_or_default();
        let tool = row.tool.as_deref().unwrap_or_default();
        match row.role {
            Role::Prompt => screen.subheading(format_args!("Prompt{when}")).prose(&row.text),
            Role::Reply => screen.subheading(format_args!("Reply{when}")).prose(&row.text),
            Role::Command => screen.gap().verbatim(BOLD, &format!("$ {}", row.text)),
            Role::Tool => {
                let arguments = row.arguments.as_ref().filter(|_| self.full || row.text.is_empty());
                match arguments {
                    Some(arguments) => {
                        screen.gap().verbatim(PLAIN, &format!("{tool}\n{}", self.cut(arguments)))
                    }
                    None => screen.gap().verbatim(PLAIN, &format!("{tool} {}", row.text)),
                }
            }
            Role::Output => screen.verbatim(DIM, &self.cut(&row.text)),
            Role::Error => screen.verbatim(WARNING, &format!("Failed:\n{}", self.cut(&row.text))),
            Role::Permission => screen.verbatim(WARNING, &row.text),
            Role::Notice => screen.gap().styled(DIM, &row.text),
        };
    }

    fn cut(&self, text: &str) -> String {
        if self.full {
            return text.to_owned();
        }
        let short = |line: &str| match line.char_indices().nth(SHOWN_CHARS) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line.to_owned(),
        };
        let mut lines: Vec<_> = text.lines().take(SHOWN_LINES).map(short).collect();
        let left = text.lines().skip(SHOWN_LINES).count() as u64;
        lines.extend((left > 0).then(|| format!("… {} (--full)", counted(left, "more line"))));
        lines.join("\n")
    }
}

fn heading(key: Key, family: &Family, context: &Context) -> Result<Envelope<(), Heading>> {
    let views = context.views;
    let id = catalog::session_id(views, key)?.expect("it was just found");
    let (project, title) =
        usage::overview_of(views, key)?.map(|it| (it.project, it.title)).unwrap_or_default();
    let mut others = Vec::new();
    for other in family.members().filter(|other| *other != key) {
        others.extend(usage::overview_of(views, other)?.map(|overview| overview.id));
    }
    let shared = (!others.is_empty()).then(|| {
        let others = others.join(", ");
        let rule = "what was copied is shown only in the session that it came from";
        Caveat::info("SHARED_HISTORY", format!("it shares history with {others}; {rule}"))
    });
    let heading = Heading { session_id: id.id, harness: id.harness, project, title };
    Ok(Envelope::around(Answer::new(Vec::new(), heading).with_caveats(shared), context)?)
}

impl From<Entry> for Row {
    fn from(Entry { role, at, line, agent, tool, text, arguments, .. }: Entry) -> Self {
        Self { role, at: at.map(time::format), line, agent, tool, text, arguments }
    }
}
