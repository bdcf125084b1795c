//! The sample behind `ratchet demo`: two weeks of made-up work on two small projects.

mod night;
mod script;

use std::io;
use std::path::Path;

use ratchet_events::Key;
use ratchet_events::time::{DAY, HOUR, MINUTE, Millis};

pub use self::night::prepare_store;
pub use self::script::{Act, Billed, Dialect, Reply, Script};

const STOREFRONT: &str = "/demo/storefront";
const LEDGER: &str = "/demo/ledger";

/// A branch, what was asked for, the file that changed, and how the agent ended.
type Task = [&'static str; 4];

#[rustfmt::skip]
const STOREFRONT_TASKS: [Task; 8] = [
    ["coupons", "Let a coupon apply to shipping too", "src/coupons.ts", "Coupons now cover shipping, with three new tests."],
    ["coupons", "Expired coupons are still accepted at midnight", "src/coupons.ts", "The expiry is now compared in the shop's time zone."],
    ["main", "Round tax per line, not per order", "src/tax.ts", "Tax is rounded per line, and totals match the invoices."],
    ["guest-checkout", "Add guest checkout", "src/checkout.ts", "Guests can check out. Their orders join an account later by email."],
    ["guest-checkout", "Guest orders get no confirmation mail", "src/mail.ts", "The mailer skipped orders without an account. Fixed."],
    ["main", "The cart badge lags one click behind", "src/cart.ts", "The badge read stale state. It now follows the store."],
    ["saved-carts", "Keep a cart for 30 days", "src/cart.ts", "Carts are kept for 30 days and merged at sign-in."],
    ["saved-carts", "Drop sold-out items from saved carts", "src/cart.ts", "Sold-out items are dropped, with a notice."],
];

#[rustfmt::skip]
const LEDGER_TASKS: [Task; 5] = [
    ["main", "Import statements in CAMT format", "src/import.rs", "CAMT statements import, and duplicates are skipped."],
    ["refunds", "Book refunds against their charge", "src/booking.rs", "Refunds are booked against the original charge."],
    ["refunds", "Partial refunds are off by a cent", "src/booking.rs", "The remainder now goes to the last part."],
    ["main", "Speed up the month-end report", "src/report.rs", "The report takes 2 s instead of 40."],
    ["main", "Close a period against further bookings", "src/period.rs", "Closed periods refuse bookings."],
];

/// Writes the sample's transcripts into `home`, ending shortly before `now`.
pub fn write_sample(home: &Path, now: Millis) -> io::Result<()> {
    let storefront = (0..).zip(STOREFRONT_TASKS).map(|(index, task)| {
        storefront_session(index, task, now - (13 - index * 13 / 7) * DAY - 10 * HOUR)
    });
    let ledger = (0..)
        .zip(LEDGER_TASKS)
        .map(|(index, task)| ledger_session(index, task, now - (12 - index * 3) * DAY - 12 * HOUR));
    storefront.chain(ledger).try_for_each(|script| script.save(home).map(drop))?;
    night::write(home, now)
}

fn session_id([branch, request]: [&str; 2]) -> String {
    let digits = format!("{}{}", Key::of(request), Key::of(branch));
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")
}

fn begin(dialect: Dialect, project: &str, [branch, request]: [&str; 2], start: Millis) -> Script {
    let mut script = Script::new(dialect, &session_id([branch, request]), project, start);
    script.branch(branch).prompt(request);
    script
}

/// A file too long to read at once, a test command that needs a flag, and CI polled by hand.
fn storefront_session(
    index: Millis,
    [branch, request, file, outcome]: Task,
    start: Millis,
) -> Script {
    let mut script = begin(Dialect::Claude, STOREFRONT, [branch, request], start);
    script.respond(None, &[Act::read("package.json", 1, 40), Act::read(file, 1, 180)]);
    script.act(Act::search("orderTotal")).act(Act::search("orderTotal|order_total"));
    for page in 0..3 + index as u32 % 2 {
        script.act(Act::read("src/orders.ts", page * 400 + 1, page * 400 + 400));
    }
    if index % 2 == 0 {
        script.act(Act::read(file, 1, 180));
    }
    script.act(Act::edit(file)).act(Act::edit("src/orders.ts"));
    script.act(Act::fail("npm test", "Error: listen EADDRINUSE: address already in use :::4010"));
    script.act(Act::run("npm test -- --runInBand", "Tests: 212 passed", 24)).say(outcome);
    if index % 3 != 2 {
        script.wait((12 + index) * MINUTE).prompt("Push it and watch CI").act(Act::run(
            "git push",
            "Everything is pushed",
            2,
        ));
        for status in ["queued", "in_progress", "in_progress", "completed"] {
            script.act(Act::run("gh run view --json status", status, 1));
        }
        script.say("CI is green.");
    }
    script
}

/// A build that is sometimes very slow, and a schema that is read again and again.
fn ledger_session(index: Millis, [branch, request, file, outcome]: Task, start: Millis) -> Script {
    let mut script = begin(Dialect::Codex, LEDGER, [branch, request], start);
    script.act(Act::read("schema.sql", 1, 220)).act(Act::read(file, 1, 260)).act(Act::read(
        "schema.sql",
        1,
        220,
    ));
    for round in 0..3 {
        let seconds = if round == 0 && index != 2 { 140 + index as u32 * 20 } else { 6 };
        script.act(Act::edit(file)).act(Act::run(
            "cargo test",
            "test result: ok. 96 passed",
            seconds,
        ));
    }
    script.say(outcome);
    script
}
