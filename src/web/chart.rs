//! Stacked columns as SVG. All positions are per cents, so a chart fits any width and its text keeps its size.

use askama::Template;
use askama::filters::HtmlSafe;

/// The stylesheet has this many colours, and a grey for the rest.
pub const COLOURS: usize = 5;
/// Between the lines of the grid.
const MOST_STEPS: f64 = 5.0;
const MOST_AXIS_LABELS: usize = 8;
/// A few columns keep the width that this many would have.
const FEWEST_SLOTS: usize = 12;

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    /// What a screen reader calls it.
    pub title: String,
    /// The names of the stacked parts, from the bottom. One alone needs no legend.
    pub series: Vec<String>,
    pub columns: Vec<Column>,
    pub spell: fn(f64) -> String,
}

#[derive(Default)]
pub struct Column {
    /// On the axis.
    pub label: String,
    /// In the tooltip.
    pub heading: String,
    /// One for each series; `None` where nothing was measured.
    pub parts: Vec<Option<f64>>,
    /// What the tooltip says first, usually the total.
    pub summary: String,
    pub link: Option<String>,
    /// Drawn with a dot above it.
    pub marked: bool,
}

struct Block {
    series: usize,
    top: f64,
    height: f64,
}

impl HtmlSafe for Chart {}

impl Chart {
    /// Its first and last column in full, since the axis has no room for years.
    pub fn extent(&self) -> String {
        let ends = [self.columns.first(), self.columns.get(1..).and_then(<[_]>::last)];
        Vec::from_iter(ends.into_iter().flatten().map(|end| end.heading.as_str())).join(" – ")
    }

    /// The values of the grid lines: round figures from zero to the tallest column or above.
    fn grid(&self) -> Vec<f64> {
        let tallest = self.columns.iter().map(Column::total).fold(0.0, f64::max).max(0.05);
        let magnitude = 10_f64.powf((tallest / MOST_STEPS).log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|step| step * magnitude);
        let step =
            steps.into_iter().find(|step| step * MOST_STEPS >= tallest).unwrap_or(10.0 * magnitude);
        (0..=(tallest / step).ceil() as u32).map(|line| f64::from(line) * step).collect()
    }

    /// Each line's height from the top, and its label.
    fn lines(&self) -> Vec<(f64, String)> {
        let (grid, ceiling) = (self.grid(), self.ceiling());
        let label = |value| (self.spell)(value).trim_end_matches(".00").to_owned();
        grid.iter().map(|&value| (rounded(100.0 - value / ceiling * 100.0), label(value))).collect()
    }

    fn ceiling(&self) -> f64 {
        self.grid().pop().unwrap_or(1.0)
    }

    fn slot(&self) -> f64 {
        rounded(100.0 / self.columns.len() as f64)
    }

    fn bar(&self) -> f64 {
        rounded(72.0 / self.columns.len().max(FEWEST_SLOTS) as f64)
    }

    /// Each column with its centre and its blocks.
    fn placed(&self) -> impl Iterator<Item = (&Column, f64, Vec<Block>)> {
        let (scale, slots) = (100.0 / self.ceiling(), self.columns.len() as f64);
        self.columns.iter().enumerate().map(move |(index, column)| {
            let mut top = 100.0;
            let blocks = column.parts.iter().enumerate().filter_map(|(series, part)| {
                let height = part.filter(|&part| part > 0.0)? * scale;
                top -= height;
                Some(Block { series, top: rounded(top), height: rounded(height) })
            });
            (column, rounded((index as f64 + 0.5) * 100.0 / slots), blocks.collect())
        })
    }

    /// The labels that fit, each with its centre.
    fn axis(&self) -> impl Iterator<Item = (f64, &str)> {
        let every = self.columns.len().div_ceil(MOST_AXIS_LABELS).max(1);
        self.placed().step_by(every).map(|(column, centre, _)| (centre, column.label.as_str()))
    }

    /// A line for the heading, the summary and each part.
    fn tooltip(&self, column: &Column) -> String {
        let parts = self.series.iter().zip(&column.parts).filter(|_| self.series.len() > 1);
        let parts = parts.filter_map(|(name, part)| {
            part.filter(|&part| part > 0.0).map(|part| format!("{name}: {}", (self.spell)(part)))
        });
        let lines = [column.heading.clone(), column.summary.clone()].into_iter().chain(parts);
        lines.collect::<Vec<_>>().join("\n")
    }
}

impl Column {
    fn total(&self) -> f64 {
        self.parts.iter().flatten().sum()
    }
}

/// A part of a whole as a short horizontal bar. The figure beside it says the same in words.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<svg class="meter" aria-hidden="true"><rect class="track" width="100%" height="100%" rx="2"/><rect width="{{ self.0 }}%" height="100%" rx="2"/></svg>"#
)]
pub struct Meter(f64);

impl HtmlSafe for Meter {}

impl Meter {
    pub fn new(part: Option<f64>, whole: Option<f64>) -> Self {
        let share = part.zip(whole.filter(|&whole| whole > 0.0)).map(|(part, whole)| part / whole);
        Self(rounded(share.unwrap_or(0.0).min(1.0) * 100.0))
    }
}

fn rounded(per_cent: f64) -> f64 {
    (per_cent * 1000.0).round() / 1000.0
}
