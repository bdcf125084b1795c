//! The controls that several pages have: a choice of project, harness and period, and paging.

use std::num::NonZeroUsize;

use askama::Template;
use askama::filters::HtmlSafe;
use ratchet_projections::catalog;
use ratchet_projections::query::Context;

use crate::Result;
use crate::web::show::Words;
use crate::web::visit::Visit;

/// A drop-down that narrows a page.
#[derive(Template)]
#[template(path = "select.html")]
pub struct Select {
    name: &'static str,
    /// What choosing nothing is called.
    any: &'static str,
    /// Values with their labels.
    options: Vec<(String, String)>,
    chosen: String,
}

impl HtmlSafe for Select {}

impl Select {
    pub fn new(
        visit: &Visit,
        name: &'static str,
        any: &'static str,
        options: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        let (mut options, chosen) = (Vec::from_iter(options), visit.fields.text(name).to_owned());
        // A link may spell the choice in a way of its own.
        if !chosen.is_empty() && options.iter().all(|(value, _)| *value != chosen) {
            options.push((chosen.clone(), chosen.plain()));
        }
        Self { name, any, options, chosen }
    }

    /// Projects go by their names, and by their paths where names are shared.
    pub fn project(visit: &Visit, context: &Context) -> Result<Self> {
        let projects = context.projects(None)?;
        let mut named: Vec<_> = projects.roots().map(|root| (root.name(), root)).collect();
        named.sort_by_cached_key(|(name, _)| (name.to_lowercase(), name.clone()));
        let options = named.chunk_by(|a, b| a.0 == b.0).flat_map(|alike| {
            alike.iter().map(|(name, root)| match alike.len() {
                1 => (root.to_string(), name.clone()),
                _ => (root.to_string(), format!("{name} ({})", root.plain())),
            })
        });
        Ok(Self::new(visit, "project", "All projects", options))
    }

    pub fn harness(visit: &Visit, context: &Context) -> Result<Self> {
        let options = catalog::coverage(context.views)?.into_keys().map(|id| (id.clone(), id));
        Ok(Self::new(visit, "harness", "All harnesses", options))
    }
}

/// Links side by side, of which one is the current choice.
#[derive(Template)]
#[template(path = "tabs.html")]
pub struct Tabs {
    label: &'static str,
    /// Each with its link, and whether it is the one.
    tabs: Vec<(&'static str, String, bool)>,
}

impl HtmlSafe for Tabs {}

impl Tabs {
    /// `options` are values of the field `name`, with their labels.
    pub fn new(
        visit: &Visit,
        label: &'static str,
        name: &str,
        usual: &str,
        options: &[(&str, &'static str)],
    ) -> Self {
        let chosen = visit.fields.get(name).unwrap_or_else(|| usual.to_owned());
        let tab = |&(value, label): &(&str, &'static str)| {
            (label, visit.with(name, value), value.eq_ignore_ascii_case(&chosen))
        };
        Self { label, tabs: options.iter().map(tab).collect() }
    }
}

#[derive(Template)]
#[template(path = "pager.html")]
pub struct Pager {
    page: usize,
    pages: usize,
    /// The first page, the one before, the one after and the last.
    links: [String; 4],
}

impl HtmlSafe for Pager {}

impl Pager {
    pub fn new(page: usize, pages: usize, link: impl Fn(usize) -> String) -> Self {
        Self { page, pages, links: [1, page - 1, page + 1, pages].map(link) }
    }

    /// Cuts the page that the visit asks for out of `rows`.
    pub fn cut<'a, T>(visit: &Visit, rows: &'a [T], length: usize) -> Result<(&'a [T], Self)> {
        let pages = rows.len().div_ceil(length).max(1);
        let page = visit.fields.number("page")?.map_or(1, NonZeroUsize::get).min(pages);
        let pager = Self::new(page, pages, |page| visit.with("page", page));
        Ok((rows.chunks(length).nth(page - 1).unwrap_or_default(), pager))
    }
}
