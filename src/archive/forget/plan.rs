//! Works out what a `forget` would erase, and the tombstone that would keep it away.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use ratchet_events::archive::{Digests, Forgotten};
use ratchet_events::fact::{Body, Effect, Prompt};
use ratchet_events::{Key, Snapshot};
use ratchet_projections::catalog::{self, Generation, SessionId};
use ratchet_projections::query::{Caveat, Context};
use ratchet_projections::session::{Family, Loader, Passage, Session};
use ratchet_projections::text::counted;
use ratchet_projections::usage::Overview;
use ratchet_projections::{Views, archive, loops, parallel, scores, usage};

use crate::Result;
use crate::sieve::content::{self, Runs};
use crate::sieve::{Fate, Line, Sieve, record_key};
use crate::sieve::{later, strings};

/// A subagent's id of this length is unique, so it can be forgotten like a session's.
const UNIQUE_ID_CHARS: usize = 16;

pub enum Subject {
    Session(String),
    Project(String),
    Before(String),
}

#[derive(Default)]
pub struct Plan {
    pub sessions: BTreeMap<Key, SessionId>,
    /// The root of a project that goes whole.
    pub project: Option<String>,
    /// The ids of the loops that ran in it.
    pub loops: BTreeSet<String>,
    /// How often it was scanned.
    pub scans: usize,
    /// How many lines are erased or starred.
    pub lines: u64,
    /// The files that hold those lines now, or did when another machine's store was merged.
    pub files: BTreeSet<String>,
    pub caveats: Vec<Caveat>,
    /// This `forget`'s own part of the tombstone.
    pub(super) forgotten: Forgotten,
    pub(super) tombstone: Arc<Forgotten>,
    /// Those that lose anything.
    pub(super) generations: BTreeSet<Key>,
}

pub fn plan(subject: &Subject, context: &Context) -> Result<Plan> {
    let Context { log, views, .. } = *context;
    let mut plan = Plan::default();
    plan.select(subject, context)?;
    if plan.is_empty() {
        return Ok(plan);
    }
    plan.gather_records(log, views)?;

    // The records say which lines go, those lines say which texts go, and the texts what is starred.
    let (mut all, mut suspects, mut lineages) = (Survey::default(), Vec::new(), Vec::new());
    let chosen = plan.forgotten.sessions.clone();
    survey(
        log,
        views,
        (&plan.tombstone, &chosen),
        catalog::generation_keys(views)?,
        |key, _, mut survey| {
            let sessions = std::mem::take(&mut survey.sessions);
            lineages.push((std::mem::take(&mut survey.named_in_header), sessions.clone()));
            suspects.push((key, survey.lines > 0 || !survey.charges.is_empty(), sessions));
            all.absorb(survey);
        },
    )?;
    // A fork of a fork names only its parent.
    while let Some(index) =
        lineages.iter().position(|(origins, _)| origins.iter().any(|id| all.kin.contains(id)))
    {
        let descendants = lineages.swap_remove(index).1.into_iter();
        all.kin.extend(descendants.filter(|&key| !plan.tombstone.sessions.contains(key)));
    }
    let folders = all.erased_folders.difference(&all.kept_folders);
    plan.forgotten.statements.extend(folders.map(Key::of));
    plan.forgotten.texts.extend(all.texts);
    plan.forgotten.records.extend(all.charges);
    plan.forgotten.kin.extend(all.kin);
    Arc::make_mut(&mut plan.tombstone).absorb(&plan.forgotten);

    let tombstone = Arc::clone(&plan.tombstone);
    let suspects = suspects.into_iter().filter_map(|(key, loses, sessions)| {
        (loses || sessions.iter().any(|&key| tombstone.kin.contains(key))).then_some(key)
    });
    survey(log, views, (&tombstone, &chosen), suspects.collect(), |key, known, survey| {
        if survey.lines > 0 {
            let is_there = |path: &String| !path.starts_with('/') || Path::new(path).exists();
            plan.lines += survey.lines;
            plan.generations.insert(key);
            plan.files.extend(known.paths.into_iter().filter(is_there));
        }
    })?;
    Ok(plan)
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty() && self.loops.is_empty() && self.scans == 0
    }

    fn select(&mut self, subject: &Subject, context: &Context) -> Result<()> {
        let views = context.views;
        let those = |wanted: &dyn Fn(&Overview) -> bool| -> Result<BTreeSet<Key>> {
            let mut keys = BTreeSet::new();
            usage::each_overview(views, |key, it| keys.extend(wanted(&it).then_some(key)))?;
            Ok(keys)
        };
        let chosen: BTreeSet<Key> = match subject {
            Subject::Session(id) => [context.session(id)?].into(),
            Subject::Before(date) => {
                let bound = context.calendar.instant(date)?;
                those(&|session| session.span.last().is_some_and(|last| last < bound))?
            }
            Subject::Project(name) => {
                self.project = Some(context.recorded_project(name)?);
                let scans = scores::all(views)?.into_iter();
                self.scans = scans.filter(|it| Some(&it.project) == self.project.as_ref()).count();
                let mut runs = loops::runs(views)?;
                runs.retain(|run| Some(&run.started.origin.project) == self.project.as_ref());
                self.loops = runs.into_iter().map(|run| run.started.run).collect();
                let mut chosen = those(&|session| session.project == self.project)?;
                usage::each_session_series(views, |key, series| {
                    chosen.extend((series.labels.project == self.project).then_some(key));
                })?;
                let visitors = usage::sessions_in(views, self.project.as_deref().unwrap_or(name))?;
                let visitors = visitors.into_iter().filter(|key| !chosen.contains(key));
                self.warn_of(views, "VISITORS_KEPT", "only touched its files", visitors)?;
                chosen
            }
        };
        self.sessions = catalog::session_ids(views)?;
        self.sessions.retain(|key, _| chosen.contains(key));
        Ok(())
    }

    fn gather_records(&mut self, log: &Snapshot, views: &Views) -> Result<()> {
        let chosen: Vec<_> = self.sessions.keys().copied().collect();
        let of_chapter = |passage: &Passage| {
            let (mut sessions, mut records, mut elders) = (Vec::new(), Vec::new(), Vec::new());
            for session in passage.sessions()? {
                if self.sessions.contains_key(&session.key) {
                    sessions.extend(subagents(&session, passage.family));
                    records.extend(own_records(&session));
                } else if is_copied_by(&session, &self.sessions) {
                    elders.push(session.key);
                }
            }
            Ok((sessions, records, elders))
        };
        let (mut sessions, mut records, mut elders) = (chosen.clone(), Vec::new(), BTreeSet::new());
        let of_family = |family: Family| family.map_chapters(|_| true, of_chapter);
        Loader::new(log, views).each_family(&chosen, of_family, |chapters| {
            for found in chapters {
                sessions.extend(found.0);
                records.extend(found.1);
                elders.extend(found.2);
            }
            Ok(())
        })?;
        self.forgotten.sessions.extend(sessions);
        self.forgotten.records.extend(records);
        let mut tombstone = archive::tombstone(views)?.unwrap_or_default();
        tombstone.absorb(&self.forgotten);
        self.tombstone = Arc::new(tombstone);
        self.warn_of(views, "SHARED_HISTORY_KEPT", "had some of the same history first", elders)
    }

    /// Names sessions that stay although they may hold what the user is after.
    fn warn_of(
        &mut self,
        views: &Views,
        code: &'static str,
        why: &str,
        sessions: impl IntoIterator<Item = Key>,
    ) -> Result<()> {
        let mut ids = Vec::new();
        for key in sessions {
            ids.extend(catalog::session_id(views, key)?.map(|session| session.id));
        }
        if !ids.is_empty() {
            let (count, ids) = (counted(ids.len() as u64, "other session"), ids.join(", "));
            let detail = format!("{count} {why}, and will stay unless forgotten too: {ids}");
            self.caveats.push(Caveat::warning(code, detail));
        }
        Ok(())
    }
}

/// Some harnesses record a subagent as a session of its own.
fn subagents(session: &Session, family: &Family) -> Vec<Key> {
    session
        .subagents()
        .map(|agent| (agent, SessionId::key_of(session.harness, agent)))
        .filter(|(agent, key)| {
            agent.len() >= UNIQUE_ID_CHARS || family.members().any(|it| it == *key)
        })
        .map(|(_, key)| key)
        .collect()
}

fn own_records(session: &Session) -> impl Iterator<Item = Key> {
    let requests = session.requests().flat_map(|request| &request.bill.copies);
    let claims = requests.chain(session.actions().map(|action| &action.claim));
    let stated = claims.chain(session.marks()).filter_map(|claim| record_key(&claim.fact.body));
    // A later copy may lack the variant. A bill's key has none, unless its id was reused.
    stated.chain(session.requests().map(|request| request.bill.key))
}

fn is_copied_by(session: &Session, others: &BTreeMap<Key, SessionId>) -> bool {
    let mut copies = session.requests().flat_map(|request| &request.bill.copies);
    copies.any(|copy| others.contains_key(&SessionId::key_of(session.harness, &copy.scope.session)))
}

/// What the sieve does to some generations.
#[derive(Default)]
struct Survey {
    lines: u64,
    sessions: HashSet<Key>,
    kin: HashSet<Key>,
    named_in_header: Vec<Key>,
    texts: Vec<Key>,
    /// Of the sessions that are forgotten now.
    charges: Vec<Key>,
    erased_folders: HashSet<String>,
    kept_folders: HashSet<String>,
}

fn survey(
    log: &Snapshot,
    views: &Views,
    (tombstone, chosen): (&Arc<Forgotten>, &Digests),
    generations: Vec<Key>,
    mut consume: impl FnMut(Key, Generation, Survey),
) -> Result<()> {
    let work = |key| {
        let Some(known) = catalog::generation(views, key)? else { return Ok(None) };
        let pieces = catalog::pieces(views, key)?;
        let mut runs = Runs::new(content::stream(log, &pieces));
        let (mut sieve, mut survey) = (Sieve::new(tombstone, &known.source), Survey::default());
        while let run @ [_, ..] = runs.next_run().map_err(content::unreadable)?.as_slice() {
            sieve.sift(run, |line| survey.observe(&line, &known.source.harness, chosen));
        }
        (survey.kin, survey.sessions) = (sieve.kin, sieve.sessions);
        survey.named_in_header = sieve.named_in_header;
        Ok(Some((key, known, survey)))
    };
    parallel::map(generations, work, |surveyed| {
        surveyed.into_iter().for_each(|(key, known, survey)| consume(key, known, survey));
        Ok(())
    })
}

impl Survey {
    fn observe(&mut self, &Line { bytes, facts, fate }: &Line, harness: &str, chosen: &Digests) {
        let known = self.charges.len();
        let own = facts
            .iter()
            .filter(|(scope, _)| chosen.contains(SessionId::key_of(harness, &scope.session)));
        self.charges
            .extend(own.filter_map(|(scope, fact)| later::charge_key(harness, scope, fact)));
        // Until the tombstone has its charges, such a line passes for later work.
        let erased = fate == Fate::Erased || self.charges.len() > known;
        self.lines += u64::from(fate != Fate::Kept);
        if erased {
            // What is pasted is passed on inside longer texts, so its lines count one by one.
            let by_line = facts.iter().any(|(_, fact)| matches!(fact.body, Body::Prompt(_)));
            let texts = strings::texts(bytes, by_line);
            self.texts.extend(texts.map(|span| strings::digest(&bytes[span])));
        }
        let folders = if erased { &mut self.erased_folders } else { &mut self.kept_folders };
        for (scope, fact) in facts {
            if let Body::Title { text, .. } | Body::Prompt(Prompt { text, .. }) = &fact.body
                && erased
            {
                self.texts.push(strings::opening(text));
            }
            let effects = if let Body::Call(call) = &fact.body { &call.effects[..] } else { &[] };
            for folder in effects.iter().filter_map(Effect::folder).chain(scope.cwd.as_deref()) {
                if !folders.contains(folder) {
                    folders.insert(folder.to_owned());
                }
            }
        }
    }

    fn absorb(&mut self, other: Self) {
        self.kin.extend(other.kin);
        self.texts.extend(other.texts);
        self.charges.extend(other.charges);
        self.erased_folders.extend(other.erased_folders);
        self.kept_folders.extend(other.kept_folders);
    }
}
