//! The projects, and what a newcomer to each should know.

use std::collections::BTreeMap;

use askama::Template;
use ratchet_projections::query::brief::{self, Brief};
use ratchet_projections::query::orientation::{self, Orientation};
use ratchet_projections::query::usage::{self, Grouping, Usage};
use ratchet_projections::query::{Context, Query};

use super::controls::Pager;
use crate::web::chart::Meter;
use crate::web::layout::Page;
use crate::web::show::{Amount, Count, Words};
use crate::web::visit::Visit;
use crate::{Error, Result};

const ROWS_A_PAGE: usize = 30;

#[derive(Template)]
#[template(path = "projects.html")]
struct List<'a> {
    rows: &'a [orientation::Row],
    pager: Pager,
    costs: BTreeMap<String, f64>,
}

#[derive(Template)]
#[template(path = "brief.html")]
struct View<'a> {
    root: &'a str,
    brief: &'a brief::Summary,
}

pub fn list(visit: &Visit, context: &Context) -> Result<Page> {
    let answer = Orientation::ask(&orientation::Params::default(), context)?;
    let by_project = usage::Params { by: Some(Grouping::Project), ..Default::default() };
    let costs = Usage::answer(&by_project, context)?.rows.into_iter();
    let costs = costs.filter_map(|row| row.key.zip(row.usage.list_cost_usd)).collect();
    let (rows, pager) = Pager::cut(visit, &answer.rows, ROWS_A_PAGE)?;
    Ok(Page::new("Projects", &List { rows, pager, costs }).with_caveats(&answer.meta.caveats))
}

pub fn brief(visit: &Visit, context: &Context) -> Result<Page> {
    let given = visit.fields.get("project").ok_or_else(|| {
        Error::usage("a brief is about one project").with_hint("choose one under Projects")
    })?;
    let root = context.projects(Some(&given))?.only_root()?;
    let params = brief::Params { project: Some(root.clone()), ..Default::default() };
    let answer = Brief::ask(&params, context)?;
    let view = View { root: &root, brief: &answer.summary };
    Ok(Page::new(root.name(), &view).with_caveats(&answer.meta.caveats))
}

impl List<'_> {
    fn cost(&self, row: &orientation::Row) -> Option<f64> {
        self.costs.get(&row.project).copied()
    }
}

impl View<'_> {
    /// Against the file that most sessions read.
    fn meter(&self, sessions: &u64) -> Meter {
        let most = self.brief.working_set.first().map(|file| file.sessions as f64);
        Meter::new(Some(*sessions as f64), most)
    }
}
