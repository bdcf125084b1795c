//! Tells open pages when to draw themselves again.
//!
//! The system reports changed files, so an idle server does not walk the transcripts. What was
//! gained is then taken in, and pages hear of it only if their answers may differ.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::stream;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use ratchet_events::Key;
use ratchet_events::time::MINUTE;
use ratchet_projections::catalog;
use ratchet_projections::query::Context;
use ratchet_projections::since::live::Observer;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::access::Door;
use super::site::Site;
use crate::Result;
use crate::live::{checks, session_folders};

/// Lets a burst of writes end before it is read.
const SETTLE: Duration = Duration::from_millis(100);
/// Between two looks, however busy the agents are.
const REST: Duration = Duration::from_millis(500);
/// Time passes and processes die without any file changing.
const LOOK_ANYWAY: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Pulse {
    /// Changes whenever a page might.
    version: watch::Sender<Option<Key>>,
    stirred: Arc<Notify>,
}

/// `GET /events`: the version now, and each later one. It says nothing of what changed.
pub async fn events(State((site, _)): State<(Arc<Site>, Door)>) -> impl IntoResponse {
    let mut versions = site.pulse.version.subscribe();
    versions.mark_changed();
    site.pulse.stirred.notify_one();
    let events = stream::unfold(versions, |mut versions| async {
        versions.changed().await.ok()?;
        let version = versions.borrow_and_update().map(|version| version.to_string());
        let event = Event::default().retry(POLL).data(version.unwrap_or_default());
        Some((Ok::<_, Infallible>(event), versions))
    });
    Sse::new(events).keep_alive(KeepAlive::default())
}

/// What a page drawn from this reading is a picture of. Its times are good to the minute.
pub fn version(site: &Site, context: &Context) -> Result<Key> {
    let processes = site.source.store.processes(&catalog::watched_roots(context.views)?).alive;
    let logged = (context.log.head(), context.caveats);
    let checked_at = checks::changed_at(&site.source.store);
    let beside = (processes, checked_at, site.devices.all()?, context.calendar.now / MINUTE);
    Ok(Key::of(format!("{logged:?}{beside:?}")))
}

pub async fn keep_watch(site: Arc<Site>) {
    let mut lookout = Lookout::new(Arc::clone(&site));
    loop {
        let is_stirred = timeout(POLL, site.pulse.stirred.notified()).await.is_ok();
        if site.pulse.version.receiver_count() == 0 || !(is_stirred || lookout.is_due()) {
            // The allocator would keep what the largest page took until it is next asked for memory.
            mimalloc::collect(true);
            continue;
        }
        sleep(SETTLE).await;
        let Ok(returned) = tokio::task::spawn_blocking(|| lookout.look()).await else { return };
        lookout = returned;
        sleep(REST).await;
    }
}

struct Lookout {
    site: Arc<Site>,
    watcher: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    /// Folders that cannot be watched until they exist.
    awaited: Vec<PathBuf>,
    /// The system reports no changes, as when its limit of watches is reached.
    is_blind: bool,
    last_look: Instant,
}

impl Lookout {
    fn new(site: Arc<Site>) -> Self {
        let stirred = Arc::clone(&site.pulse.stirred);
        let on_change = move |event: notify::Result<notify::Event>| {
            // Our own reading is reported too.
            if !event.is_ok_and(|event| event.kind.is_access()) {
                stirred.notify_one();
            }
        };
        let watcher = notify::recommended_watcher(on_change).ok();
        Self {
            site,
            is_blind: watcher.is_none(),
            watcher,
            watched: BTreeSet::new(),
            awaited: Vec::new(),
            last_look: Instant::now(),
        }
    }

    fn is_due(&self) -> bool {
        self.is_blind
            || self.last_look.elapsed() >= LOOK_ANYWAY
            || self.awaited.iter().any(|folder| folder.exists())
    }

    fn look(mut self) -> Self {
        let site = Arc::clone(&self.site);
        let seen = site.read(|context| Ok((version(&site, context)?, folders(&site, context)?)));
        // A store that cannot be read is news too: pages then show why.
        let (version, folders) = seen.unwrap_or_else(|error| (Key::of(error.message), Vec::new()));
        site.pulse.version.send_if_modified(|known| known.replace(version) != Some(version));
        self.watched.retain(|folder| folder.exists());
        let (present, awaited): (Vec<_>, _) = folders.into_iter().partition(|it| it.exists());
        present.iter().for_each(|folder| self.watch(folder));
        (self.awaited, self.last_look) = (awaited, Instant::now());
        self
    }

    fn watch(&mut self, folder: &Path) {
        let Some(watcher) = &mut self.watcher else { return };
        if self.watched.insert(folder.to_owned()) {
            self.is_blind |= watcher.watch(folder, RecursiveMode::Recursive).is_err();
            // It may have changed between the look and the watch.
            self.site.pulse.stirred.notify_one();
        }
    }
}

/// Where a change may change an answer.
fn folders(site: &Site, context: &Context) -> Result<Vec<PathBuf>> {
    let roots = catalog::watched_roots(context.views)?;
    let transcripts = roots.iter().map(|root| PathBuf::from(&root.path));
    let store = site.source.store.folder().to_owned();
    Ok(transcripts.chain(session_folders(&roots)).chain([store]).collect())
}
