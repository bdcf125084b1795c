//! Everything that is printed goes through here, so no text from a transcript can command a terminal.

mod document;
mod json;
mod markdown;
mod passage;
mod progress;
mod table;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use ratchet_projections::query::{Caveat, Severity};
use ratchet_projections::text::{grouped, money, visible};
use unicode_width::UnicodeWidthStr;

pub use self::document::{DocumentFlags, is_pdf, save};
pub use self::json::Streamed;
pub use self::passage::print_bytes;
pub use self::progress::Progress;
pub use self::table::{Column, Table};
use crate::{Error, ErrorKind, Result};

/// What a table shows for "not measured".
pub const NOT_MEASURED: &str = "-";

/// Prose is wrapped here even on a wider terminal.
const PROSE_WIDTH: usize = 100;

const SPILL_BYTES: usize = 256 << 10;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const WARNING: Style = AnsiColor::Yellow.on_default();

/// Text for people, gathered and then printed at once.
pub struct Screen {
    text: String,
    /// `None` when the output is no terminal and nothing says how wide it is.
    width: Option<usize>,
    color: bool,
    markdown: bool,
}

impl Screen {
    pub fn new() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let terminal =
            terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
        let color = io::stdout().is_terminal()
            && variable("NO_COLOR").is_none()
            && variable("TERM").as_deref() != Some("dumb");
        Self {
            text: String::new(),
            width: variable("COLUMNS").and_then(|columns| columns.parse().ok()).or(terminal),
            color,
            markdown: false,
        }
    }

    /// With `markdown`, the same calls write a document.
    pub fn of(markdown: bool) -> Self {
        if markdown {
            Self { text: String::new(), width: None, color: false, markdown }
        } else {
            Self::new()
        }
    }

    /// One line, as it is.
    pub fn line(&mut self, text: impl Display) -> &mut Self {
        self.styled(PLAIN, text)
    }

    pub fn styled(&mut self, style: Style, text: impl Display) -> &mut Self {
        if self.markdown {
            return self.markup("", text);
        }
        let (text, style) = (text.to_string(), if self.color { style } else { Style::new() });
        self.text += &format!("{style}{}{style:#}\n", visible(&text, |_| false).trim_end());
        self
    }

    /// A title, after a gap.
    pub fn heading(&mut self, text: impl Display) -> &mut Self {
        if self.markdown { self.markup("## ", text) } else { self.gap().styled(BOLD, text) }
    }

    pub fn subheading(&mut self, text: impl Display) -> &mut Self {
        if self.markdown { self.markup("### ", text) } else { self.gap().styled(BOLD, text) }
    }

    /// A block of Markdown: our marker, then text that stays text.
    fn markup(&mut self, marker: &str, text: impl Display) -> &mut Self {
        self.gap().text += &format!("{marker}{}\n", markdown::escape(&text.to_string()));
        self
    }

    /// An empty line, unless there is one or nothing came before.
    pub fn gap(&mut self) -> &mut Self {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
        self
    }

    /// Prose, wrapped to a terminal. Lines after the first are indented to the end of `lead`.
    pub fn paragraph(&mut self, style: Style, lead: &str, text: impl Display) -> &mut Self {
        let width = self.width.map_or(usize::MAX, |width| width.min(PROSE_WIDTH));
        let (mut line, mut words) = (lead.to_owned(), 0);
        for word in unbreakable(&text.to_string(), width.saturating_sub(lead.width())) {
            if words > 0 && line.width() + word.width() > width {
                self.styled(style, std::mem::replace(&mut line, " ".repeat(lead.width())));
            }
            (line, words) = (line + &word + " ", words + 1);
        }
        self.styled(style, line)
    }

    pub fn table(&mut self, table: &Table) -> &mut Self {
        if self.markdown {
            self.gap().text += &table.markdown();
            return self;
        }
        table
            .lines(self.width)
            .into_iter()
            .fold(self, |screen, (style, line)| screen.styled(style, line))
    }

    pub fn caveats<'a>(&mut self, caveats: impl IntoIterator<Item = &'a Caveat>) -> &mut Self {
        for (index, Caveat { code, severity, detail }) in caveats.into_iter().enumerate() {
            let (style, lead) = if *severity == Severity::Warning {
                (WARNING, "warning: ")
            } else {
                (DIM, "note: ")
            };
            if index == 0 {
                self.gap();
            }
            self.paragraph(style, lead, format_args!("{detail} ({code})"));
        }
        self
    }

    /// Opens a screen that has nothing to show with the caveat that says why, as a sentence.
    fn explain_emptiness(&mut self, caveats: &mut Vec<&Caveat>) {
        let says_why = |caveat: &&Caveat| {
            caveat.severity == Severity::Info
                && ["NOTHING_", "NO_"].iter().any(|start| caveat.code.starts_with(start))
        };
        if let Some(index) = caveats.iter().position(says_why).filter(|_| self.text.is_empty()) {
            let mut letters = caveats.remove(index).detail.chars();
            let first = letters.next().unwrap_or_default().to_uppercase();
            self.paragraph(PLAIN, "", format_args!("{first}{}.", letters.as_str()));
        }
    }

    /// Ends an answer with its caveats.
    pub fn conclude(&mut self, caveats: &[Caveat]) -> &mut Self {
        let mut caveats = Vec::from_iter(caveats);
        // Nothing mends this one, so it would end every screen for good. It stays where it may be the cause.
        if caveats.iter().all(|caveat| caveat.code != "NOTHING_RECORDED") {
            caveats.retain(|caveat| caveat.code != "PRE_INSTRUMENTATION");
        }
        self.explain_emptiness(&mut caveats);
        self.caveats(caveats)
    }

    /// Prints a long text so far, but for the end that [`Screen::gap`] looks at.
    pub fn spill(&mut self) -> Result<()> {
        if self.text.len() < SPILL_BYTES {
            return Ok(());
        }
        let printable = self.text.trim_end_matches('\n').rfind('\n').map_or(0, |end| end + 1);
        print(self.text.drain(..printable).as_str())
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn show(&self) -> Result<()> {
        print(&self.text)
    }
}

/// The words of `text`, where a command in backticks is one word if it fits: it is there to be copied.
fn unbreakable(text: &str, width: usize) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        let is_open = |code: &&mut String| code.matches('`').count() % 2 == 1;
        match words.last_mut().filter(is_open).filter(|code| code.width() + word.width() < width) {
            Some(code) => *code += &format!(" {word}"),
            None => words.push(word.into()),
        }
    }
    words
}

impl Default for Screen {
    fn default() -> Self {
        Self::new()
    }
}

/// Prints text that is known to be safe, such as `to_json` gives.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let newline = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    write!(stdout, "{text}{newline}").and_then(|()| stdout.flush()).map_err(output_error)
}

pub fn output_error(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Error::new(ErrorKind::ClosedPipe, "the output was closed"),
        _ => Error::new(ErrorKind::Io, format!("cannot write the output: {error}")),
    }
}

/// A line on standard error, which nothing depends on reaching anyone.
pub fn remark(text: impl Display) {
    _ = writeln!(io::stderr(), "{}", visible(&text.to_string(), |_| false));
}

pub fn count_cell(count: Option<u64>) -> String {
    count.map_or_else(|| NOT_MEASURED.into(), grouped)
}

pub fn money_cell(dollars: Option<f64>) -> String {
    dollars.map_or_else(|| NOT_MEASURED.into(), money)
}

/// `1.2 GB`
pub fn size(bytes: u64) -> String {
    match [("GB", 1e9), ("MB", 1e6), ("kB", 1e3)]
        .into_iter()
        .find(|(_, unit)| bytes as f64 >= *unit)
    {
        Some((name, unit)) => format!("{:.1} {name}", bytes as f64 / unit),
        None => format!("{bytes} B"),
    }
}
