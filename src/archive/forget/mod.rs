//! The one exception to append-only: a new log without some sessions takes the old one's place.

mod plan;

use std::path::Path;

use ratchet_events::note::Note;
use ratchet_events::{Event, Key, Recorded, codec};
use ratchet_projections::calendar::Calendar;
use ratchet_projections::catalog::{self, SessionId};
use ratchet_projections::{journal, usage};

pub use self::plan::{Plan, Subject, plan};
use crate::pipeline::{self, Scope};
use crate::sieve::content;
use crate::sieve::sifted;
use crate::store::{Freshness, Reader, Store, Writer};
use crate::{Error, ErrorKind, Result, environment};

/// Erases the subject, and says what that was. `stage` is told of each long step.
pub fn forget(
    store: &Store,
    subject: &Subject,
    calendar: &Calendar,
    freshness: Freshness,
    stage: &dyn Fn(&'static str),
) -> Result<Plan> {
    store.require()?;
    let turn = store.lock()?;
    let take_in = |writer: &mut Writer| {
        if freshness == Freshness::Refreshed {
            pipeline::refresh(writer, None)?;
        }
        pipeline::normalize(writer, Scope::Unread)?;
        pipeline::price(writer)
    };
    stage("Looking for copies");
    store.write_under(&turn, take_in)?;
    let plan = plan(subject, &store.peek()?.context(calendar.clone()))?;
    if plan.is_empty() {
        return Ok(plan);
    }
    stage("Writing a new log");
    let draft = store.empty_draft(&turn)?;
    draft.store.write(|writer| {
        let old = store.peek()?;
        rewrite(&old, &plan, writer)?;
        pipeline::copy_stamps(&old.views, &writer.views)?;
        let was_swept = journal::last_sweep(&old.views)?.is_some();
        // Its caches would add to the peak of what follows.
        drop(old);
        take_in(writer)?;
        if was_swept {
            pipeline::sweep(writer)?;
        }
        Ok(())
    })?;
    stage("Verifying");
    check(&draft.store, &plan)?;
    draft.swap_in_and_purge()?;
    Ok(plan)
}

fn rewrite(old: &Reader, plan: &Plan, writer: &mut Writer) -> Result<()> {
    if writer.snapshot().head().position > 0 {
        return Err(Error::new(ErrorKind::Internal, "the new log could not be written in one go"));
    }
    let mut dropped = Vec::new();
    for recorded in old.log.between(0, u64::MAX) {
        let Recorded { head, at, mut event, .. } = recorded?;
        if let Event::Captured(captured) = &event
            && captured.offset == 0
            && plan.generations.contains(&captured.generation)
        {
            recapture(old, plan, captured.generation, writer)?;
        }
        if plan.spares(&mut event, &mut dropped) {
            writer.log.append_with(at, event, old.log.attachment(head.position)?)?;
        }
    }
    let mut forgotten = plan.forgotten.clone();
    forgotten.statements.extend(dropped);
    writer.log.append_tombstone(environment::now(), &forgotten)?;
    writer.fold()
}

/// Captures are compressed against each other, so what stays of a generation is packed anew.
fn recapture(old: &Reader, plan: &Plan, key: Key, writer: &mut Writer) -> Result<()> {
    let Some(known) = catalog::generation(&old.views, key)? else { return Ok(()) };
    let pieces = catalog::pieces(&old.views, key)?;
    let at = content::captured_at(&old.log, &pieces)?;
    let mut sightings = content::sightings(&known);
    let first = sightings.next().unwrap_or_else(|| known.source.clone());
    let input = sifted(Some(&plan.tombstone), &known.source, content::stream(&old.log, &pieces));
    let len = content::pack((key, &first), 0, input, |captured, packed| {
        Ok(writer.log.append_with(at, captured, packed).map(drop)?)
    })?;
    for moved in content::moves(key, sightings).filter(|_| len > 0) {
        writer.log.append(at, moved)?;
    }
    Ok(())
}

impl Plan {
    /// Takes out of an event what is forgotten, and says whether the rest goes into the new log.
    /// `dropped` gets the digests of statements that another store could bring back.
    fn spares(&self, event: &mut Event, dropped: &mut Vec<Key>) -> bool {
        let sessions = &self.tombstone.sessions;
        let is_forgotten = |harness, id| sessions.contains(SessionId::key_of(harness, id));
        let in_project = |path: &str| {
            self.project.as_ref().is_some_and(|root| Path::new(path).starts_with(root))
        };
        let mut spares_statement = |project: &String, encoded: Vec<u8>| {
            let spared = self.project.as_ref() != Some(project);
            dropped.extend((!spared).then(|| Key::of(encoded)));
            spared
        };
        match event {
            Event::Captured(captured) => !self.generations.contains(&captured.generation),
            Event::Moved(moved) => !self.generations.contains(&moved.generation),
            Event::Normalized(normalized) => !self.generations.contains(&normalized.generation),
            Event::Priced(priced) => !is_forgotten(&priced.harness, &priced.session),
            Event::Located(located) => {
                // A folder that an earlier `forget` erased may have had new work since.
                let erased = &self.forgotten.statements;
                located.folders.retain(|(folder, _)| !erased.contains(Key::of(folder)));
                !located.folders.is_empty()
            }
            // It stays even when it is empty, since the spool goes on from its number.
            Event::Noted(noted) => {
                noted.notes.retain(|note| match note {
                    Note::Trail { checkout, .. } => !in_project(checkout),
                    Note::Typed { .. } => true,
                    Note::Asked { harness, session, .. }
                    | Note::Timed { harness, session, .. }
                    | Note::Limits { harness, session, .. } => {
                        !sessions.contains(SessionId::key_of(harness, session))
                    }
                });
                true
            }
            Event::FixDeclared(fix) => spares_statement(&fix.project, codec::encode(fix)),
            Event::Scanned(scan) => spares_statement(&scan.project, codec::encode(scan)),
            Event::IntentNamed(named) => spares_statement(&named.project, codec::encode(named)),
            Event::LoopStarted(_)
            | Event::AttemptBegan(_)
            | Event::Attempted(_)
            | Event::LoopStopped(_)
            | Event::Delivered(_) => !event.loop_run().is_some_and(|run| self.loops.contains(run)),
            Event::AddressConfirmed(confirmed) => !in_project(&confirmed.project),
            // It names positions of the old log.
            Event::Swept(_) => false,
            Event::Watched(_)
            | Event::RatesAdopted(_)
            | Event::Ran(_)
            | Event::Attended(_)
            | Event::Contested(_)
            | Event::MachineNamed(_)
            | Event::Merged(_)
            | Event::FindingsImported(_)
            | Event::Forgotten(_) => true,
        }
    }
}

fn check(draft: &Store, plan: &Plan) -> Result<()> {
    let (verdict, views) = (draft.verify()?, draft.peek()?.views);
    let mut sound = verdict.differing_views.is_some_and(|tables| tables.is_empty());
    for &session in plan.sessions.keys() {
        sound &= usage::overview_of(&views, session)?.is_none();
    }
    sound.then_some(()).ok_or_else(|| {
        Error::new(ErrorKind::Failed, "the new log does not pass its check, so nothing was erased")
            .with_hint("`ratchet verify` checks the store as it is")
    })
}
