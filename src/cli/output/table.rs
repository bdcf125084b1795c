//! Tables that fit the terminal by shortening text and dropping columns, never by cutting a number.

use anstyle::Style;
use ratchet_projections::text::visible;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{BOLD, DIM, markdown};

const GAP: &str = "  ";
/// Text is not shortened below this; a column is dropped instead.
const MIN_TEXT_WIDTH: usize = 16;
const MAX_TEXT_WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub struct Column {
    title: &'static str,
    kind: Kind,
    /// On a narrow terminal the highest goes first; 0 always stays.
    dispensability: u8,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Label,
    Number,
}

impl Column {
    /// Left-aligned, and shortened if need be.
    pub const fn text(title: &'static str) -> Self {
        Self { title, kind: Kind::Text, dispensability: 0 }
    }

    /// Left-aligned and always whole, as a date or an id must be.
    pub const fn label(title: &'static str) -> Self {
        Self { kind: Kind::Label, ..Self::text(title) }
    }

    pub const fn number(title: &'static str) -> Self {
        Self { kind: Kind::Number, ..Self::text(title) }
    }

    /// Lets the column be dropped; the highest rank goes first, and equal ranks go together.
    pub const fn optional(self, rank: u8) -> Self {
        Self { dispensability: rank, ..self }
    }
}

pub struct Table {
    columns: Vec<Column>,
    rows: Vec<(Style, Vec<String>)>,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        let columns: Vec<_> = columns.into_iter().collect();
        Self {
            rows: vec![(BOLD, columns.iter().map(|column| column.title.to_owned()).collect())],
            columns,
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.styled_row(Style::new(), cells);
    }

    /// A part of the row before it.
    pub fn detail(&mut self, cells: impl IntoIterator<Item = String>) {
        self.styled_row(DIM, cells);
    }

    pub fn total(&mut self, cells: impl IntoIterator<Item = String>) {
        self.styled_row(BOLD, cells);
    }

    fn styled_row(&mut self, style: Style, cells: impl IntoIterator<Item = String>) {
        let cells = cells
            .into_iter()
            .map(|cell| visible(&cell, |_| false).into_owned())
            .chain(std::iter::repeat(String::new()));
        self.rows.push((style, cells.take(self.columns.len()).collect()));
    }

    pub(super) fn lines(&self, width: Option<usize>) -> Vec<(Style, String)> {
        let widths = self.fit(width.unwrap_or(usize::MAX));
        let line = |cells: &[String]| {
            let cells = widths
                .iter()
                .map(|&(index, width)| pad(&cells[index], width, self.columns[index].kind));
            cells.collect::<Vec<_>>().join(GAP)
        };
        self.rows.iter().map(|(style, cells)| (*style, line(cells))).collect()
    }

    pub(super) fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let mut lines: Vec<_> = self
            .rows
            .iter()
            .map(|(_, cells)| line(cells.iter().map(|cell| markdown::escape(cell)).collect()))
            .collect();
        let alignment =
            |column: &Column| if column.kind == Kind::Number { "--:" } else { "---" }.to_owned();
        lines.insert(1, line(self.columns.iter().map(alignment).collect()));
        lines.concat()
    }

    /// The columns that stay, with their widths.
    fn fit(&self, available: usize) -> Vec<(usize, usize)> {
        let is_text = |index: usize| self.columns[index].kind == Kind::Text;
        let natural = |index: usize| {
            let widest = self.rows.iter().map(|(_, cells)| cells[index].width()).max().unwrap_or(0);
            if is_text(index) { widest.min(MAX_TEXT_WIDTH) } else { widest }
        };
        let mut widths: Vec<_> =
            (0..self.columns.len()).map(|index| (index, natural(index))).collect();
        let total = |widths: &[(usize, usize)], text_cap: usize| {
            let capped = widths.iter().map(|&(index, width)| {
                GAP.len() + if is_text(index) { width.min(text_cap) } else { width }
            });
            capped.sum::<usize>().saturating_sub(GAP.len())
        };
        while total(&widths, MIN_TEXT_WIDTH) > available
            && let Some(rank @ 1..) =
                widths.iter().map(|&(index, _)| self.columns[index].dispensability).max()
        {
            widths.retain(|&(index, _)| self.columns[index].dispensability < rank);
        }
        let cap = (MIN_TEXT_WIDTH / 2..=MAX_TEXT_WIDTH)
            .rev()
            .find(|&cap| total(&widths, cap) <= available)
            .unwrap_or(MIN_TEXT_WIDTH / 2);
        widths
            .into_iter()
            .map(|(index, width)| (index, if is_text(index) { width.min(cap) } else { width }))
            .collect()
    }
}

fn pad(cell: &str, width: usize, kind: Kind) -> String {
    let mut cell = cell.to_owned();
    if cell.width() > width {
        let mut used = 0;
        let fitting = cell.chars().take_while(|character| {
            used += character.width().unwrap_or(0);
            used < width
        });
        cell = fitting.chain(['…']).collect();
    }
    let padding = " ".repeat(width.saturating_sub(cell.width()));
    if kind == Kind::Number { padding + &cell } else { cell + &padding }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(width: usize) -> Vec<String> {
        let mut table = Table::new([
            Column::text("Title"),
            Column::number("Tokens").optional(1),
            Column::number("Cost"),
        ]);
        table.row(["設定ファイルの読み込みを直す\u{1b}", "1,234,567", "$12.00"].map(String::from));
        table.lines(Some(width)).into_iter().map(|(_, line)| line).collect()
    }

    #[test]
    fn text_is_shortened_first_and_then_columns_go() {
        assert_eq!(lines(80)[1], "設定ファイルの読み込みを直す  1,234,567  $12.00");
        assert_eq!(lines(36)[1], "設定ファイルの読…  1,234,567  $12.00");
        assert_eq!(lines(27), ["Title                  Cost", "設定ファイルの読み…  $12.00"]);
    }
}
