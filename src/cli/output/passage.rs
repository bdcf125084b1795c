//! A transcript's own words on a screen: whole passages, and lines with matches in them.

use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use ratchet_projections::text::visible;

use super::{PLAIN, Screen, markdown, output_error};
use crate::Result;

const MATCH: Style = AnsiColor::Red.on_default().bold();

impl Screen {
    /// One line, in which the pieces that are marked stand out.
    pub fn highlighted(&mut self, lead: &str, pieces: &[(String, bool)]) -> &mut Self {
        self.text += lead;
        for (piece, is_marked) in pieces {
            let style = if *is_marked && self.color { MATCH } else { PLAIN };
            self.text += &format!("{style}{}{style:#}", visible(piece, |_| false));
        }
        self.text.push('\n');
        self
    }

    /// Lines that keep their layout: indented, or in a fence that they cannot close.
    pub fn verbatim(&mut self, style: Style, text: &str) -> &mut Self {
        if !self.markdown {
            let indented = |line: &str| format!("  {}", line.replace('\t', "    "));
            return text.lines().fold(self, |screen, line| screen.styled(style, indented(line)));
        }
        let longest = text.split(|next| next != '`').map(str::len).max().unwrap_or_default();
        let fence = "`".repeat(longest.max(2) + 1);
        let text = visible(text, |character| matches!(character, '\n' | '\t'));
        self.gap().text += &format!("{fence}\n{text}\n{fence}\n");
        self
    }

    /// What someone wrote. In Markdown its code blocks stay code, and the rest stays text.
    pub fn prose(&mut self, text: &str) -> &mut Self {
        if !self.markdown {
            return self.verbatim(PLAIN, text);
        }
        let lines: Vec<_> = text.lines().collect();
        for (index, part) in lines.split(|line| line.trim_start().starts_with("```")).enumerate() {
            if index % 2 == 1 {
                self.verbatim(PLAIN, &part.join("\n"));
                continue;
            }
            for paragraph in part.split(|line| line.trim().is_empty()).filter(|it| !it.is_empty()) {
                let escaped: Vec<_> = paragraph.iter().map(|line| markdown::escape(line)).collect();
                self.gap().text += &(escaped.join("  \n") + "\n");
            }
        }
        self
    }
}

/// Gives a pipe or a file the bytes as they are, and a terminal only what is printable.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = match stdout.is_terminal() {
        true => write!(stdout, "{}", visible(&String::from_utf8_lossy(bytes), |it| it == '\n')),
        false => stdout.write_all(bytes),
    };
    written.and_then(|()| stdout.flush()).map_err(output_error)
}
