//! What a store's sessions hold once they are merged, however they are cut into chapters.

use std::collections::BTreeSet;

use ratchet::store::Store;
use ratchet_events::fact::Usage;
use ratchet_projections::catalog;
use ratchet_projections::session::{Loader, Scale, Session};
use ratchet_projections::text::Excerpt;

use crate::sandbox::Sandbox;

/// Cutting every `lines` lines must change nothing.
#[track_caller]
pub fn assert_chapters_make_the_whole(sandbox: &Sandbox, lines: u64) {
    let reader = Store::locate(Some(sandbox.store())).unwrap().peek().unwrap();
    let keys = Vec::from_iter(catalog::session_ids(&reader.views).unwrap().into_keys());
    let [whole, cut] = [u64::MAX, 0].map(|long| {
        let (mut headings, mut items) = (BTreeSet::new(), Vec::new());
        let loader = Loader::new(&reader.log, &reader.views).at_scale(Scale { long, lines });
        let gather = |(heading, more): (_, Vec<_>)| {
            headings.insert(heading);
            items.extend(more);
        };
        loader.each_session(&keys, None, |it| (heading(it), contents(it)), gather).unwrap();
        items.extend(headings);
        items.sort();
        items
    });
    let difference = whole.iter().zip(&cut).find(|(whole, cut)| whole != cut);
    assert_eq!((difference, whole.len()), (None, cut.len()));
}

fn heading(session: &Session) -> String {
    let title = session.title.map(|title| Excerpt::new(title, usize::MAX));
    let urls = Vec::from_iter(session.pull_requests.iter().map(|it| &it.url));
    format!("{} {:?}", session.id, (session.cwd, &session.project, title, urls))
}

fn contents(session: &Session) -> Vec<String> {
    let mut all = Vec::new();
    for context in &session.contexts {
        // A search's fee goes to the nearest response, which may be the one across a cut.
        let searches = context.requests.iter().map(|it| it.usage().web_searches).sum();
        all.extend((0..searches).map(|_| format!("{} searched", session.id)));
        let requests = context.requests.iter().map(|it| {
            let (bill, usage) = (&it.bill, Usage { web_searches: 0, ..it.usage().clone() });
            format!(
                "{:?}",
                (bill.key, bill.moment, usage, &it.project, bill.copies.len(), it.billing)
            )
        });
        let actions = context.actions.iter().map(|it| {
            format!("{:?}", (it.call, it.moment, it.result.as_deref(), it.duration, &it.files))
        });
        let marks = context.marks.iter().map(|it| format!("{:?}", (it.moment(), &it.fact.body)));
        let items = requests.chain(actions).chain(marks);
        all.extend(items.map(|item| format!("{} {:?} {item}", session.id, context.agent)));
    }
    all
}
