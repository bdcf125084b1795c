//! A scan, for people.

use ratchet_events::time;
use ratchet_projections::calendar::Calendar;
use ratchet_projections::query::Envelope;
use ratchet_projections::text::{counted, grouped};
use ratchet_scan::{Category, Deduction, Listed, Report};

use super::output::{BOLD, Column, DIM, NOT_MEASURED, PLAIN, Screen, Table};
use crate::scan::{Row, Summary};

const BAR_CELLS: usize = 20;
/// The length of each list, without `--explain`.
const SHOWN: usize = 8;

pub fn draw(
    screen: &mut Screen,
    answer: &Envelope<Row, Summary>,
    calendar: &Calendar,
    explain: bool,
) {
    let Summary { report, score_history } = &answer.summary;
    let (Some(score), Some(grade)) = (report.score, report.grade) else { return };
    let (files, tests) =
        (counted(report.files.len() as u64, "source file"), counted(report.tests as u64, "test"));
    screen.styled(BOLD, format_args!("Score {score:.1} of 100, grade {grade}"));
    let change = score_history.iter().nth_back(1).and_then(|last| {
        Some(format!(
            "; {:+.1} since {}",
            score - last.score,
            calendar.clock(time::parse(&last.at)?)
        ))
    });
    screen.styled(DIM, format_args!("{files}, {tests}{}", change.unwrap_or_default()));
    categories(screen, report);
    if explain {
        every_deduction(screen, report, &answer.rows);
    } else {
        first_deductions(screen, &answer.rows);
    }
    files_left_out(
        screen,
        "Not scored",
        &report.unparsed,
        if explain { usize::MAX } else { SHOWN },
    );
    if explain {
        files_left_out(screen, "Skipped", &report.skipped, usize::MAX);
        silenced(screen, &report.silenced);
    } else {
        footer(screen, report, answer.rows.len());
    }
}

fn title(category: Category) -> String {
    let name = category.name().replace('_', " ");
    name[..1].to_uppercase() + &name[1..]
}

fn categories(screen: &mut Screen, report: &Report) {
    let mut table = Table::new([
        Column::label("Category"),
        Column::number("Points"),
        Column::number("%"),
        Column::label("").optional(1),
        Column::number("Deductions"),
    ]);
    for (category, it) in &report.categories {
        let (Some(score), Some(percent)) = (it.score, it.percent) else {
            table.detail([title(*category), NOT_MEASURED.into(), NOT_MEASURED.into()]);
            continue;
        };
        let filled = (percent / 100.0 * BAR_CELLS as f64) as usize;
        let bar = "█".repeat(filled) + &"░".repeat(BAR_CELLS - filled);
        let (points, deductions) =
            (format!("{score:.1}/{}", it.max), grouped(it.deductions as u64));
        table.row([title(*category), points, format!("{percent:.1}"), bar, deductions]);
    }
    screen.gap().table(&table);
    for (category, it) in &report.categories {
        if let Some(why) = it.not_measured {
            screen.paragraph(
                DIM,
                "",
                format_args!("{} is left out of the score: {why}.", title(*category)),
            );
        }
    }
}

/// One entry for each rule in each file, so that one file's many like faults do not fill the list.
fn first_deductions(screen: &mut Screen, rows: &[Row]) {
    let is_alike = |a: &Row, b: &Row| {
        (a.deduction.rule, &a.deduction.file) == (b.deduction.rule, &b.deduction.file)
    };
    let mut firsts: Vec<&Row> = Vec::new();
    for row in rows {
        if firsts.len() < SHOWN && !firsts.iter().any(|first| is_alike(first, row)) {
            firsts.push(row);
        }
    }
    let Some(first) = firsts.first() else { return };
    let is_hot = first.heat.is_some_and(|heat| heat.total() > 0);
    screen.heading(if is_hot { "Fix first, where agents work hardest" } else { "Fix first" });
    for (index, row) in firsts.iter().enumerate() {
        let Deduction { rule, message, remedy, .. } = row.deduction;
        let more = match rows.iter().filter(|other| is_alike(row, other)).count() - 1 {
            0 => String::new(),
            more => format!(", and {} more in this file", grouped(more as u64)),
        };
        screen.line(format_args!("{}  {rule}{more}{}", place(&row.deduction), heat(row)));
        if firsts[..index].iter().all(|earlier| earlier.deduction.rule != rule) {
            screen.paragraph(DIM, "    ", format_args!("{message} {remedy}"));
        }
    }
}

fn every_deduction(screen: &mut Screen, report: &Report, rows: &[Row]) {
    for sum in &report.rules {
        let mut own = rows.iter().filter(|row| row.deduction.rule == sum.rule).peekable();
        let Some(&&Row { deduction: Deduction { message, remedy, .. }, .. }) = own.peek() else {
            continue;
        };
        let (category, count) =
            (title(sum.category).to_lowercase(), counted(sum.count as u64, "deduction"));
        let points = match sum.points {
            ..0.005 => "under 0.01".to_owned(),
            points => format!("-{points:.2}"),
        };
        screen.heading(format_args!("{} ({category}): {count}, {points} points", sum.rule));
        screen.paragraph(PLAIN, "", format_args!("{message} {remedy}"));
        own.for_each(|row| {
            _ = screen.line(format_args!("  {}{}", place(&row.deduction), heat(row)))
        });
    }
}

fn place(Deduction { file, line, function, .. }: &Deduction) -> String {
    format!(
        "{file}:{line}{}",
        function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default()
    )
}

fn heat(row: &Row) -> String {
    let Some(heat) = row.heat.filter(|heat| heat.total() > 0) else { return String::new() };
    let counts =
        [(heat.reads, "read"), (heat.extra_pages, "extra page"), (heat.failures, "failure")];
    let counts: Vec<_> = counts
        .into_iter()
        .filter(|it| it.0 > 0)
        .map(|(count, noun)| counted(count, noun))
        .collect();
    format!("  ({})", counts.join(", "))
}

fn files_left_out(screen: &mut Screen, heading: &str, files: &[Listed], most: usize) {
    if !files.is_empty() {
        screen.heading(heading);
    }
    for Listed { file, reason } in files.iter().take(most) {
        screen.line(format_args!("{file}  {reason}"));
    }
    if files.len() > most {
        screen.styled(DIM, format_args!("and {} more", grouped((files.len() - most) as u64)));
    }
}

fn silenced(screen: &mut Screen, deductions: &[Deduction]) {
    if !deductions.is_empty() {
        screen.heading("Silenced");
    }
    for it in deductions {
        screen.line(format_args!(
            "{}  {}: {}",
            place(it),
            it.rule,
            it.reason.as_deref().unwrap_or_default()
        ));
    }
}

fn footer(screen: &mut Screen, report: &Report, deductions: usize) {
    let counts = [
        (deductions, "deduction"),
        (report.silenced.len(), "silenced deduction"),
        (report.skipped.len(), "skipped file"),
    ];
    let counts: Vec<_> = counts
        .into_iter()
        .filter(|it| it.0 > 0)
        .map(|(count, noun)| counted(count as u64, noun))
        .collect();
    if !counts.is_empty() {
        screen.gap().paragraph(
            DIM,
            "",
            format_args!("`ratchet scan --explain` lists {}.", counts.join(", ")),
        );
    }
}
