//! Sixteen processes at one store while transcripts grow: no error, no hang and exact totals.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use super::*;
use crate::hooks::{hook, repository, session_in};
use crate::mcp::Client;
use crate::sandbox::caveats;
use crate::serve::Server;

/// No call that is merely waiting for its turn takes this long.
const HANG: Duration = Duration::from_secs(180);

type Role = fn(&Crowd);

struct Crowd {
    sandbox: Sandbox,
    project: PathBuf,
    end: Instant,
    pause: Duration,
    /// The requests that have been begun in some transcript, and those that are whole.
    begun: AtomicU64,
    whole: AtomicU64,
    edits: AtomicU64,
    calls: AtomicU64,
}

#[test]
#[ignore = "takes RATCHET_CROWD_SECONDS, by default 20"]
fn a_crowd_counts_exactly() {
    let sandbox = Sandbox::new();
    let project = repository(&sandbox, "app");
    sandbox.save(session_in(&project, "first").bill(BILL).say("Done"));
    sandbox.ok(&["run"]);
    let end = Instant::now() + Duration::from_secs(amount("RATCHET_CROWD_SECONDS", 20) as u64);
    let pause = Duration::from_millis(amount("RATCHET_CROWD_PAUSE_MS", 0) as u64);
    let [begun, whole, edits, calls] = [1, 1, 0, 0].map(AtomicU64::new);
    let crowd = Arc::new(Crowd { sandbox, project, end, pause, begun, whole, edits, calls });
    let roles: [(usize, Role); 8] = [
        (1, Crowd::write_transcripts),
        (3, |it| it.repeat(|| _ = it.sandbox.ok(&["run"]))),
        (3, |it| it.repeat(|| it.check_count(|| it.sandbox.json(&["query", "usage"])))),
        (2, |it| it.repeat(|| _ = it.sandbox.ok(&["search", "build"]))),
        (1, Crowd::ask_around),
        (4, Crowd::call_hooks),
        (2, Crowd::use_mcp),
        (1, Crowd::browse),
    ];
    let (done, finished) = mpsc::channel();
    for role in roles.iter().flat_map(|&(count, role)| vec![role; count]) {
        let (crowd, done) = (crowd.clone(), done.clone());
        thread::spawn(move || {
            role(&crowd);
            done.send(())
        });
    }
    drop(done);
    for _ in 0..roles.iter().map(|(count, _)| count).sum() {
        let patience = end.saturating_duration_since(Instant::now()) + HANG;
        finished.recv_timeout(patience).expect("one of them failed or hangs");
    }

    let Crowd { sandbox, whole, edits, calls, .. } = &*crowd;
    let (totals, requests) = (sandbox.totals(), whole.load(SeqCst));
    let counted = ["requests", "input_tokens", "output_tokens"].map(|field| totals[field].as_u64());
    assert_eq!(counted, [1, BILL.input, BILL.output].map(|each| Some(each * requests)));
    let receipt = sandbox.json(&["receipt", "app"]);
    let listed = receipt["rows"].as_array().unwrap().len() as u64;
    assert_eq!(listed + receipt["totals"]["dropped"].as_u64().unwrap(), edits.load(SeqCst));
    sandbox.ok(&["verify"]);
    println!("{calls:?} rounds of calls, {requests} requests and {edits:?} edits");
}

impl Crowd {
    fn repeat(&self, mut round: impl FnMut()) {
        while Instant::now() < self.end {
            round();
            self.calls.fetch_add(1, SeqCst);
            thread::sleep(self.pause);
        }
    }

    /// Four sessions at a time, whose lines arrive in halves.
    fn write_transcripts(&self) {
        let (mut dice, mut open) = (Dice(0), BTreeMap::new());
        while Instant::now() < self.end {
            let request = self.begun.fetch_add(1, SeqCst);
            let id = format!("s{}-{}", request / 200, dice.below(4));
            let (script, written) =
                open.entry(id.clone()).or_insert_with(|| (session_in(&self.project, &id), 0));
            let text = script.bill(BILL).act(Act::read("cart.rs", 1, 20)).text().into_bytes();
            let cut = *written + dice.below(text.len() - *written);
            for part in [&text[*written..cut], &text[cut..]] {
                self.sandbox.append(script.path(), part);
                thread::sleep(Duration::from_millis(15));
            }
            *written = text.len();
            self.whole.fetch_add(1, SeqCst);
        }
    }

    /// An answer has nothing that was not written yet and, unless it says so, all that was.
    fn check_count(&self, ask: impl FnOnce() -> Value) {
        let before = self.whole.load(SeqCst);
        let answer = ask();
        let least = if caveats(&answer).contains(&"STORE_LAG") { 1 } else { before };
        let requests = answer["totals"]["requests"].as_u64().unwrap_or(0);
        assert!((least..=self.begun.load(SeqCst)).contains(&requests), "{least}: {answer}");
        // Output is not final until a response's last line is there.
        assert_eq!(answer["totals"]["input_tokens"], requests * BILL.input);
    }

    fn ask_around(&self) {
        let verbs: [&[&str]; 5] =
            [&["verify"], &["hotspots"], &["since"], &["show", "first"], &["backup", "copy"]];
        let mut verbs = verbs.iter().cycle();
        self.repeat(|| _ = self.sandbox.ok(verbs.next().unwrap()));
    }

    fn call_hooks(&self) {
        self.repeat(|| {
            let file = self.project.join(format!("{}.rs", self.edits.fetch_add(1, SeqCst)));
            let input = json!({"cwd": self.project, "tool_name": "Edit", "tool_input": {"file_path": file}});
            for name in ["post-edit", "stop-check"] {
                hook(&self.sandbox, &["hook", name, "--debug", "--timeout-ms", "60000"], &input);
            }
            hook(&self.sandbox, &["hook", "orient"], &input);
        });
    }

    fn use_mcp(&self) {
        let mut client = Client::start(&self.sandbox, &self.project);
        self.repeat(|| self.check_count(|| client.call("ratchet_query_usage", json!({}), false)));
    }

    fn browse(&self) {
        let server = Server::start(&self.sandbox, &[]);
        let browser = server.sign_in();
        let get = |path| {
            let reply = browser.get(path);
            assert_eq!(reply.status, 200, "{path}: {}", reply.body);
            reply.body
        };
        self.repeat(|| {
            self.check_count(|| serde_json::from_str(&get("/api/usage")).unwrap());
            _ = ["/", "/history"].map(get);
        });
    }
}
