//! Sends each set of facts that must meet to the first of their homes.

use foldhash::{HashMap, HashMapExt};
use petgraph::unionfind::UnionFind;
use ratchet_events::{Key, Position, codec};

use super::Chapter;
use super::sketch::{Share, Sketch};
use crate::measure::Span;
use crate::session::frame::Frame;
use crate::session::members::Members;

/// A member's share of one event.
struct Site<'a> {
    share: &'a Share,
    event: Position,
    member: usize,
    agent: Option<&'a str>,
    /// The id of the chapter that it belongs to.
    chapter: Key,
}

/// What goes into a chapter.
#[derive(Default)]
struct Draft {
    /// Indexes of the sites that give it any fact, ascending.
    sources: Vec<usize>,
    /// Changes when it gains or loses a key, though its events stay the same.
    sum_of_keys: u64,
}

/// The frame, the chapter of each stray key, and the chapters, which have no `changed_at` yet.
pub(super) fn divide(
    members: &Members,
    sketches: &[(Position, &Sketch)],
) -> (Frame, HashMap<Key, Key>, Vec<Chapter>) {
    let mut sites = sites(members, sketches);
    let frame = frame(members, sketches, &sites);
    sites.sort_by_key(|site| {
        let stretch = site.share.stretch;
        (stretch.is_none(), frame.ranks[site.member], site.agent, stretch, site.event)
    });
    let (drafts, strays) = drafts(&sites);
    let shared = codec::digest(&(&**members, frame.digest()));
    let mut chapters: Vec<_> = (drafts.into_iter().zip(&sites))
        .filter(|(draft, _)| !draft.sources.is_empty())
        .map(|(draft, lead)| (lead, draft.finish(lead, &sites, (&frame, members), shared)))
        .collect();
    for context in
        chapters.chunk_by_mut(|(a, _), (b, _)| (a.member, a.agent) == (b.member, b.agent))
    {
        let mut later = Span::default();
        for (_, chapter) in context.iter_mut().rev() {
            chapter.followed_at = later.first();
            later += chapter.span;
        }
    }
    let chapters = chapters.into_iter().map(|(_, chapter)| chapter).collect();
    (frame, strays, chapters)
}

/// A draft for each site, of which only a chapter's first site, its lead, is filled. And the strays.
fn drafts(sites: &[Site]) -> (Vec<Draft>, HashMap<Key, Key>) {
    let mut leads = Vec::with_capacity(sites.len());
    for chapter in sites.chunk_by(|a, b| a.chapter == b.chapter) {
        leads.extend(std::iter::repeat_n(leads.len(), chapter.len()));
    }
    let mut drafts: Vec<_> = sites.iter().map(|_| Draft::default()).collect();
    let (mut strays, mut first_sites) = (HashMap::new(), first_sites(sites).into_iter());
    for (index, site) in sites.iter().enumerate() {
        for (&(key, _), first) in site.share.keys.iter().zip(&mut first_sites) {
            let lead = leads[first as usize];
            if lead != leads[index] {
                strays.insert(key, sites[lead].chapter);
            }
            drafts[lead].take(key, index);
        }
    }
    (drafts, strays)
}

impl Draft {
    fn take(&mut self, key: Key, site: usize) {
        self.sum_of_keys = self.sum_of_keys.wrapping_add(key.into());
        if self.sources.last() != Some(&site) {
            self.sources.push(site);
        }
    }

    /// `shared` is a digest of what every chapter depends on.
    fn finish(
        self,
        lead: &Site,
        sites: &[Site],
        (frame, members): (&Frame, &Members),
        shared: Key,
    ) -> Chapter {
        let (mut events, mut contexts, mut span) = (Vec::new(), Vec::new(), Span::default());
        for site in self.sources.into_iter().map(|index| &sites[index]) {
            events.push(site.event);
            contexts.push(frame.context(site.member, site.agent, members));
            span += site.share.span;
        }
        events.sort_unstable();
        events.dedup();
        contexts.dedup();
        let billing = contexts.into_iter().flat_map(|(member, agent)| frame.billing(member, agent));
        let inputs = (shared, lead.chapter, &events, self.sum_of_keys, Vec::from_iter(billing));
        let is_main = lead.agent.is_none() && lead.share.stretch.is_some();
        Chapter {
            id: Some(lead.chapter),
            digest: codec::digest(&inputs),
            events,
            changed_at: Position::MAX,
            span,
            followed_at: None,
            main_of: is_main.then_some(lead.member),
        }
    }
}

fn sites<'a>(members: &Members, sketches: &[(Position, &'a Sketch)]) -> Vec<Site<'a>> {
    let sites = sketches.iter().flat_map(|&(event, sketch)| {
        sketch.shares.iter().filter_map(move |share| {
            let scope = sketch.landmarks.scopes.get(share.scope as usize)?;
            let member = members.find(&sketch.harness, &scope.session)?;
            let chapter = super::id(super::context(&sketch.harness, scope), share.stretch);
            Some(Site { share, event, member, agent: scope.agent.as_deref(), chapter })
        })
    });
    sites.collect()
}

fn frame(members: &Members, sketches: &[(Position, &Sketch)], sites: &[Site]) -> Frame {
    let landmarks = (sketches.iter())
        .flat_map(|(_, sketch)| members.claims(&sketch.harness, Key::from(0), &sketch.landmarks));
    let links = (sites.iter())
        .flat_map(|site| site.share.links.iter().map(|&(key, at)| (site.member, key, at)));
    Frame::of(members, landmarks, links)
}

/// For each key of each site in turn, the first site with a key that it is tied to, however loosely.
fn first_sites(sites: &[Site]) -> Vec<u32> {
    let count = sites.iter().map(|site| site.share.keys.len()).sum();
    let (mut nodes, mut ties) = (HashMap::with_capacity(count), UnionFind::<u32>::new_empty());
    let (mut first_seen, mut nodes_in_turn) = (Vec::new(), Vec::with_capacity(count));
    for (site, index) in sites.iter().zip(0..) {
        for &(key, tie) in &site.share.keys {
            let mut node_of = |key| {
                *nodes.entry(key).or_insert_with(|| {
                    first_seen.push(index);
                    ties.new_set()
                })
            };
            let (node, tied) = (node_of(key), tie.map(node_of));
            nodes_in_turn.push(node);
            tied.into_iter().for_each(|tied| _ = ties.union(node, tied));
        }
    }
    let roots = ties.into_labeling();
    for (node, &root) in roots.iter().enumerate() {
        first_seen[root as usize] = first_seen[root as usize].min(first_seen[node]);
    }
    nodes_in_turn.into_iter().map(|node| first_seen[roots[node as usize] as usize]).collect()
}
