//! The sample's last night, which has every state and label of Since you left.

use std::path::Path;
use std::{fs, io, process};

use ratchet_events::note::Note;
use ratchet_events::presence::{Attended, Dialog, Sign};
use ratchet_events::time::{HOUR, MINUTE, Millis, SECOND};
use ratchet_projections::since::away::Automatic;
use ratchet_projections::since::live::{Checks, Lookup, Review, ReviewState};
use serde_json::json;

use super::{Act, Dialect, LEDGER, Reply, STOREFRONT, Script, begin, session_id};
use crate::harness::Home;
use crate::live::{self, checks};
use crate::store::Store;
use crate::{Result, pipeline};

/// How long ago the last prompt was typed.
const AWAY: Millis = 8 * HOUR + 20 * MINUTE;

/// A branch, and what was asked for.
type Job = [&'static str; 2];

const SESSIONS: Job = ["sessions", "Move sessions into signed cookies"];
const SEARCH: Job = ["search", "Rebuild the product search on the new index"];
const IMAGES: Job = ["images", "Convert the catalogue's images to AVIF, batch by batch"];
const GIFT_CARDS: Job = ["gift-cards", "Sell gift cards"];
const HELP: Job = ["help-pages", "Bring the help pages up to date"];
const CURRENCIES: Job = ["currencies", "Book in foreign currencies"];
const ARCHIVE: Job = ["archive", "Plan how to archive closed years"];

const GIFT_CARDS_PULL: &str = "https://github.com/example/storefront/pull/41";
const SEARCH_PULL: &str = "https://github.com/example/storefront/pull/42";

/// The transcripts, and the files by which three agents are running. This process plays them.
pub(super) fn write(home: &Path, now: Millis) -> io::Result<()> {
    let left = now - AWAY;
    let (images, helper) = working(left, now);
    let others = [needs_a_permission(left), stuck(left), finished(left), abandoned(left)];
    let mut scripts = others.into_iter().chain([images, helper]).chain(codex_waits(left));
    scripts.try_for_each(|script| script.save(home).map(drop))?;

    let (folder, pid) = (home.join(".claude/sessions"), process::id());
    fs::create_dir_all(&folder)?;
    for (job, status) in [(SESSIONS, "waiting"), (SEARCH, "busy"), (IMAGES, "busy")] {
        let file = json!({
            "pid": pid, "procStart": live::started(pid), "sessionId": session_id(job),
            "status": status, "waitingFor": (status == "waiting").then_some("permission prompt"),
            "statusUpdatedAt": left + HOUR,
        });
        fs::write(folder.join(format!("{}.json", job[0])), file.to_string())?;
    }
    Ok(())
}

/// Gives the sample's store what no transcript holds: Away mode, an open dialog and checks.
pub fn prepare_store(store: &Store, home: &Path, now: Millis) -> Result<()> {
    let left = now - AWAY;
    store.create()?.note(&[Note::Asked {
        harness: "claude".into(),
        session: session_id(SESSIONS),
        at: left + HOUR,
        dialog: Dialog::Permission { tool: "Bash".into(), subject: Some("rm -rf dist".into()) },
    }])?;
    for (url, state, passed, failed) in
        [(GIFT_CARDS_PULL, ReviewState::Open, 4, 0), (SEARCH_PULL, ReviewState::Draft, 3, 1)]
    {
        let checks = Checks { passed, failed, ..Checks::default() };
        let review = Some(Review { at: now, state, checks });
        checks::remember(store, url, Lookup { review, problem: None })?;
    }
    store.write(|writer| {
        pipeline::watch(writer, &pipeline::roots(&Home::foreign(home.to_owned())))?;
        writer.append(Attended { at: left + 5 * MINUTE, sign: Sign::AwayModeOn }).map(drop)
    })
}

fn in_worktree(dialect: Dialect, project: &str, job: Job, left: Millis) -> Script {
    begin(dialect, &format!("{project}/.worktrees/{}", job[0]), job, left - SECOND)
}

fn needs_a_permission(left: Millis) -> Script {
    let mut script = in_worktree(Dialect::Claude, STOREFRONT, SESSIONS, left);
    script.act(Act::read("src/session.ts", 1, 320)).wait(9 * MINUTE);
    let answer = Automatic::Recommended("No, drop it").text();
    script.ask("Keep Redis for sessions?", Reply::Hook(&answer));
    script.propose("# Replace the Redis store with signed cookies", Reply::Hook("Approved"));
    script.act(Act::edit("src/session.ts")).wait(48 * MINUTE);
    let said = "Sessions now live in signed cookies. The old bundle still imports Redis, so I will clear it and build again.";
    script.respond(Some(said), &[Act::edit("package.json")]);
    script
}

fn stuck(left: Millis) -> Script {
    let mut script = in_worktree(Dialect::Claude, STOREFRONT, SEARCH, left);
    script.act(Act::read("src/search.ts", 1, 380)).act(Act::edit("src/search.ts"));
    script.pull_request(SEARCH_PULL).wait(6 * HOUR);
    let reindex = json!({ "command": "npm run reindex" });
    script.start(Some("One ranking test fails on stale data. Reindexing first."), "Bash", reindex);
    script
}

fn working(left: Millis, now: Millis) -> (Script, Script) {
    let mut script = in_worktree(Dialect::Claude, STOREFRONT, IMAGES, left);
    script.act(Act::read("scripts/images.ts", 1, 140));
    let mut helper = script.subagent("sizes");
    helper.prompt("List the image sizes in use").act(Act::search("srcset")).say("There are five.");
    script.wait(now - script.now() - MINUTE);
    let said = "11 of 14 batches are converted, 38% smaller so far.";
    script.respond(Some(said), &[Act::edit("images/manifest.json")]);
    (script, helper)
}

/// The user answered these on the way out.
fn finished(left: Millis) -> Script {
    let mut script = begin(Dialect::Claude, STOREFRONT, GIFT_CARDS, left - SECOND);
    script.ask("Should gift cards expire?", Reply::Person("After three years"));
    script.propose("# Gift cards as coupons", Reply::Refused(Some("They need a balance")));
    script.propose("# Gift cards with a balance", Reply::Person("Approved"));
    script.act(Act::read("src/payment.ts", 1, 260)).act(Act::edit("src/payment.ts"));
    script.pull_request(GIFT_CARDS_PULL);
    script
        .say("Gift cards can be bought and spent in parts. The pull request is ready for review.");
    script
}

fn abandoned(left: Millis) -> Script {
    let mut script = in_worktree(Dialect::Claude, STOREFRONT, HELP, left);
    script.ask("Translate the help pages too?", Reply::Refused(None));
    script.respond(Some("Six pages describe the old checkout."), &[Act::search("checkout")]);
    script.propose("# Rewrite six help pages", Reply::Open);
    script
}

/// Away mode does not reach Codex.
fn codex_waits(left: Millis) -> [Script; 2] {
    let mut currencies = in_worktree(Dialect::Codex, LEDGER, CURRENCIES, left);
    let said = "Amounts now carry a currency. Bookings need a rate next.";
    currencies.wait(20 * MINUTE).respond(Some(said), &[Act::edit("src/money.rs")]);
    currencies.ask("Use the rate of the booking day or of the payment day?", Reply::Open);
    let mut archive = in_worktree(Dialect::Codex, LEDGER, ARCHIVE, left);
    archive.respond(Some("Closed years make up 80% of the database."), &[Act::search("period")]);
    archive.propose("# Move closed years to read-only files", Reply::Open);
    [currencies, archive]
}
