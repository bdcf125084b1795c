//! `ratchet show`: one session, to be read.

use ratchet_events::{Key, time};
use ratchet_projections::calendar::Calendar;
use ratchet_projections::query::{Answer, Caveat, Context, Envelope};
use ratchet_projections::session::{Family, Loader, Passage};
use ratchet_projections::text::{Excerpt, counted};
use ratchet_projections::{catalog, usage};
use serde::Serialize;

use super::App;
use super::output::{self, BOLD, DIM, PLAIN, Screen, WARNING};
use crate::store::Reader;
use crate::transcript::{self, Detail, Entry, Role};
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

impl Show {
    pub fn run(self, app: &App) -> Result<()> {
        if app.json && (self.raw || self.markdown) {
            return Err(Error::usage("give only one of --json, --markdown and --raw"));
        }
        let calendar = app.calendar()?;
        if self.raw {
            return app.store.read(app.freshness, |reader| {
                let key = reader.context(calendar.clone()).session(&self.session)?;
                transcript::raw(&reader.log, &reader.views, key, output::print_bytes)
            });
        }
        app.store.read(app.freshness, |reader| {
            let context = reader.context(calendar.clone());
            let (loader, key) =
                (Loader::new(&reader.log, &reader.views), context.session(&self.session)?);
            let rows = Rows { reader, key, family: loader.family(&[key])? };
            let Envelope { meta, summary: heading, .. } = rows.heading(&context)?;
            if app.json {
                let mut json = output::Streamed::begin(&meta)?;
                rows.each(|row| json.row(&row))?;
                return json.end(&heading);
            }
            let mut screen = Screen::of(self.markdown);
            self.tell(&mut screen, &heading, &rows, &calendar)?;
            screen.conclude(&meta.caveats).show()
        })
    }

    fn tell(
        &self,
        screen: &mut Screen,
        heading: &Heading,
        rows: &Rows,
        calendar: &Calendar,
    ) -> Result<()> {
        let Heading { session_id, harness, project, title } = heading;
        let place = project.as_ref().map(|root| format!(" in {root}")).unwrap_or_default();
        screen.heading(title.as_ref().map_or(session_id.as_str(), Excerpt::as_str));
        screen.styled(DIM, format_args!("{harness} session {session_id}{place}"));
        let mut speaker = None;
        rows.each(|row| {
            if let Some(agent) = row.agent.as_ref().filter(|_| row.agent != speaker) {
                screen.heading(format_args!("Subagent {agent}"));
            }
            self.draw(screen, &row, calendar);
            speaker = row.agent;
            screen.spill()
        })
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

/// One session's rows, which are read a few chapters at a time as they are printed.
struct Rows<'a> {
    reader: &'a Reader,
    key: Key,
    family: Family<'a>,
}

impl Rows<'_> {
    fn heading(&self, context: &Context) -> Result<Envelope<(), Heading>> {
        let views = context.views;
        let id = catalog::session_id(views, self.key)?.expect("it was just found");
        let (project, title) = usage::overview_of(views, self.key)?
            .map(|it| (it.project, it.title))
            .unwrap_or_default();
        let mut others = Vec::new();
        for other in self.family.members().filter(|other| *other != self.key) {
            others.extend(usage::overview_of(views, other)?.map(|overview| overview.id));
        }
        let shared = (!others.is_empty()).then(|| {
            let detail = format!(
                "it shares history with {}; what was copied is shown only in the session that it came from",
                others.join(", ")
            );
            Caveat::info("SHARED_HISTORY", detail)
        });
        let heading = Heading { session_id: id.id, harness: id.harness, project, title };
        Ok(Envelope::around(Answer::new(Vec::new(), heading).with_caveats(shared), context)?)
    }

    fn each(&self, mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let (store, key) = ((&self.reader.log, &self.reader.views), self.key);
        let entries = |passage: &Passage| {
            let own = passage.sessions()?.into_iter().find(|session| session.key == key);
            let entries =
                own.map(|own| transcript::entries(store, passage, &own, Detail::Everything));
            Ok(entries.transpose()?.unwrap_or_default())
        };
        self.family.each_chapter(
            |_| true,
            entries,
            |entries: Vec<Entry>| entries.into_iter().try_for_each(|entry| visit(entry.into())),
        )
    }
}

impl From<Entry> for Row {
    fn from(Entry { role, at, line, agent, tool, text, arguments, .. }: Entry) -> Self {
        Self { role, at: at.map(time::format), line, agent, tool, text, arguments }
    }
}
