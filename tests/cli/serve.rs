//! The server over plain HTTP: who gets an answer, and that it is the command line's.
//! What pages look like and do is tested in `tests/browser`.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, session};

const SECRET_WORDS: &str = "Fix the build";
const PATHS: [&str; 8] = [
    "/",
    "/history",
    "/sessions/s1",
    "/api/sessions",
    "/events",
    "/assets/app.js",
    "/pair",
    "/nowhere",
];

pub struct Server {
    process: Child,
    host: String,
    token: String,
}

/// One that has signed in.
pub struct Browser<'a> {
    server: &'a Server,
    home: String,
    /// The whole header.
    cookie: String,
}

pub struct Reply {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Server {
    pub fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut command = sandbox.command(&[&["serve", "--port", "0", "--json"], flags].concat());
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let links: Value = serde_json::from_str(&line).unwrap();
        let url = links["url"].as_str().unwrap().strip_prefix("http://").unwrap();
        let (host, token) = url.split_once("/?token=").unwrap();
        Self { process, host: host.into(), token: token.into() }
    }

    /// Sends our own `Host` unless `headers` have one.
    fn send(&self, request: &str, headers: &[&str], body: &str) -> Reply {
        let own_host = format!("Host: {}", self.host);
        let host = headers.iter().all(|line| !line.starts_with("Host:")).then_some(&*own_host);
        let headers = Vec::from_iter(host.into_iter().chain(headers.iter().copied())).join("\r\n");
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let length = body.len();
        let message = format!(
            "{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        stream.write_all(message.as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    fn get(&self, path: &str, headers: &[&str]) -> Reply {
        self.send(&format!("GET {path}"), headers, "")
    }

    /// Follows the printed link's two redirects, and gives the second.
    fn follow(&self, link: &str, headers: &[&str]) -> Reply {
        self.get(self.get(link, &[]).header("location"), headers)
    }

    pub fn sign_in(&self) -> Browser<'_> {
        let reply = self.follow(&format!("/?token={}", self.token), &[]);
        let cookie = format!("Cookie: {}", reply.header("set-cookie").split(';').next().unwrap());
        Browser {
            server: self,
            home: reply.header("location").trim_end_matches('/').into(),
            cookie,
        }
    }
}

impl Browser<'_> {
    pub fn get(&self, path: &str) -> Reply {
        self.server.get(&format!("{}{path}", self.home), &[&self.cookie])
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl Reply {
    fn header(&self, name: &str) -> &str {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or("")
    }
}

fn with_a_session() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save(session("s1").say("Done."));
    sandbox.ok(&["run"]);
    sandbox
}

#[test]
fn without_the_token_or_from_another_site_nothing_is_given() {
    let sandbox = with_a_session();
    let server = Server::start(&sandbox, &[]);
    let Browser { home, cookie, .. } = server.sign_in();
    assert!(server.host.starts_with("127.0.0.1:"));
    assert!(server.get(&format!("{home}/history"), &[&cookie]).body.contains(SECRET_WORDS));

    let foreign_host = format!("Host: {}", server.host.replace("127.0.0.1", "rebound.example"));
    let wrong_cookie = format!("{cookie}0");
    let refused: [(&[&str], u16); 7] = [
        (&[], 401),
        (&[&wrong_cookie], 401),
        (&["Authorization: Bearer wrong"], 401),
        (&[&cookie, &foreign_host], 403),
        (&[&cookie, "Origin: https://other.example"], 403),
        (&[&cookie, "Origin: http://127.0.0.1:1"], 403),
        (&[&cookie, "Origin: null"], 403),
    ];
    let is_refused = |path: &str, headers: &[&str], status| {
        let reply = server.get(path, headers);
        assert_eq!(reply.status, status, "{path} {headers:?}");
        let said = reply.head + &reply.body;
        assert!([SECRET_WORDS, &server.token, &home].iter().all(|secret| !said.contains(secret)));
    };
    for path in PATHS {
        for (headers, status) in refused {
            is_refused(path, headers, status);
            is_refused(&format!("{home}{path}"), headers, status);
        }
        for outside in [path.to_owned(), format!("{home}0{path}"), format!("{path}?token=wrong")] {
            is_refused(&outside, &[&cookie], 401);
        }
    }
    assert_eq!(server.get("/?token=wrong", &[]).status, 401);
    assert_eq!(server.get(&format!("/?token={}", server.token), &[&foreign_host]).status, 403);
}

#[test]
fn the_search_box_finds_words_inside_sessions_and_keeps_them_text() {
    let sandbox = with_a_session();
    sandbox.save(session("s2").say("A <b>walrus</b> did it."));
    let server = Server::start(&sandbox, &[]);
    let browser = server.sign_in();
    let page = browser.get("/history?q=walrus").body;
    assert!(page.contains("<mark>walrus</mark>") && page.contains("/sessions/s2?line="), "{page}");
    assert!(!page.contains("<b>"), "{page}");
    let page = browser.get("/history?q=walrus&role=permission").body;
    assert!(page.contains("Nothing matches"), "{page}");
}

#[test]
fn the_token_becomes_a_strict_cookie_and_leaves_the_address() {
    let sandbox = with_a_session();
    let server = Server::start(&sandbox, &[]);
    let link = format!("/cost?since=all&token={}", server.token);
    let reply = server.follow(&link, &[]);
    let home = reply.header("location").strip_suffix("/cost?since=all").unwrap();
    assert_eq!((reply.status, home.len()), (303, 33));
    let cookie = reply.header("set-cookie");
    assert!(cookie.contains("HttpOnly; SameSite=Strict") && !cookie.contains(&server.token));
    assert!(cookie.contains(&format!("; Path={home};")), "{cookie}");
    assert!(reply.header("content-security-policy").starts_with("default-src 'none'"));
    let again = server.follow(&link, &[&format!("Cookie: {}", cookie.split(';').next().unwrap())]);
    assert_eq!((again.status, again.header("set-cookie")), (303, ""));
    let elsewhere = server.follow(&format!("//other.example?token={}", server.token), &[]);
    assert_eq!(elsewhere.header("location"), format!("{home}//other.example"));
    let mode = sandbox.store().join("devices.json").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn a_cookie_that_every_port_was_sent_lets_nobody_in() {
    let sandbox = with_a_session();
    let entry = json!({
        "id": "0a1b2c3d", "name": "Firefox on Linux", "paired": false,
        "added_at": "2027-01-01T08:00:00Z", "cookie_hash": blake3::hash(b"seen").to_string(),
    });
    sandbox.write(".ratchet/devices.json", json!([entry]).to_string());
    let server = Server::start(&sandbox, &[]);
    let browser = server.sign_in();
    assert_eq!(browser.get("/history").status, 200);
    assert_eq!(Browser { cookie: "Cookie: ratchet=seen".into(), ..browser }.get("/").status, 401);
    assert_eq!(sandbox.rows(&["devices", "revoke", "0a1b2c3d"])[0]["name"], "Firefox on Linux");
}

#[test]
fn links_lead_into_a_browsers_home_and_words_that_look_like_one_stay() {
    let sandbox = with_a_session();
    sandbox.save(session("s2").say("Use <a href=\"/walrus\">."));
    let server = Server::start(&sandbox, &[]);
    let browser = server.sign_in();
    let (page, home) = (browser.get("/sessions/s2").body, &browser.home);
    assert!(page.contains(&format!("href=\"{home}/history\"")), "{page}");
    assert!(page.contains(";/walrus"), "{page}");
    let page =
        server.get("/sessions/s2", &[&format!("Authorization: Bearer {}", server.token)]).body;
    assert!(page.contains("href=\"/history\"") && !page.contains(home), "{page}");
}

#[test]
fn only_a_post_from_our_own_page_changes_anything() {
    let sandbox = with_a_session();
    let server = Server::start(&sandbox, &[]);
    let (browser, origin) = (server.sign_in(), format!("Origin: http://{}", server.host));
    let visits = || sandbox.rows(&["events", "--kind", "Attended"]).len();
    let post = |headers: &[&str]| {
        server.send(&format!("POST {}/presence", browser.home), headers, "sign=seen").status
    };
    browser.get("/");
    assert_eq!(browser.get("/presence?sign=seen").status, 405);
    assert_eq!((post(&[&browser.cookie]), post(&[&origin]), visits()), (403, 401, 0));
    assert_eq!((post(&[&browser.cookie, &origin]), visits()), (204, 1));
}

#[test]
fn the_api_answers_as_the_command_line_does_and_follows_new_lines() {
    let sandbox = with_a_session();
    let server = Server::start(&sandbox, &[]);
    let bearer = format!("Authorization: Bearer {}", server.token);
    let api = |path| serde_json::from_str::<Value>(&server.get(path, &[&bearer]).body).unwrap();
    sandbox.save(session("s2").say("Done too."));
    assert_eq!(api("/api/sessions")["rows"].as_array().unwrap().len(), 2);
    assert_eq!(
        api("/api/usage?by=model&breakdown=true&limit=1&since=20270101"),
        sandbox.json(&["query", "usage", "--by=model", "--breakdown", "--limit=1", "-s20270101"])
    );
    let refusal = api("/api/usage?colour=red");
    assert_eq!(refusal["error"], "usage");
    assert!(
        refusal["hint"].as_str().unwrap().contains("limit, project, since, until"),
        "{refusal}"
    );
    assert!(api("/api/usages")["hint"].as_str().unwrap().contains("`usage`"));
}

#[test]
fn the_browser_is_opened_with_a_link_that_works_once() {
    let sandbox = with_a_session();
    let (script, fifo) =
        ("#!/bin/sh\nprintf %s \"$1\" > \"$HOME/link\"\n", sandbox.home().join("link"));
    assert!(sandbox.program("/usr/bin/mkfifo").arg(&fifo).status().unwrap().success());
    for opener in ["bin/open", "bin/xdg-open"] {
        let path = sandbox.write(sandbox.path(opener), script);
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let server = Server::start(&sandbox, &["--open"]);
    let link = fs::read_to_string(fifo).unwrap();
    let path = link.split_once(&server.host).unwrap().1;
    assert!(!path.contains(&server.token));
    assert_eq!([0, 1].map(|_| server.get(path, &[]).status), [303, 401]);
}

#[test]
fn a_server_that_cannot_start_says_why() {
    Sandbox::new().fails(3, &["serve", "--port", "0"]);
    let sandbox = with_a_session();
    let server = Server::start(&sandbox, &[]);
    let port = server.host.split_once(':').unwrap().1;
    assert!(sandbox.fails(1, &["serve", "--port", port]).contains("another --port"));
    assert!(sandbox.fails(2, &["demo", "--port", "0"]).contains("--serve"));
}

#[test]
fn a_running_server_moves_to_the_log_that_forget_writes() {
    let sandbox = with_a_session();
    let server = Server::start(&sandbox, &[]);
    let browser = server.sign_in();
    assert!(browser.get("/history").body.contains(SECRET_WORDS));
    sandbox.ok(&["forget", "--session", "s1", "--yes"]);
    let reply = browser.get("/history");
    assert!(reply.status == 200 && !reply.body.contains(SECRET_WORDS));
}

#[test]
fn a_search_that_waits_for_the_index_holds_up_no_other_page() {
    let sandbox = Sandbox::new();
    sandbox.save(session("s1").say("Done"));
    sandbox.ok(&["run"]);
    let indexing = fs::File::open(sandbox.write(".ratchet/search/lock", "")).unwrap();
    indexing.lock().unwrap();
    let server = Server::start(&sandbox, &[]);
    let (browser, (sender, answers)) = (server.sign_in(), mpsc::channel());
    std::thread::scope(|scope| {
        for path in ["/history?q=build", "/cost"] {
            let (browser, sender) = (&browser, &sender);
            scope.spawn(move || sender.send((path, browser.get(path).status)));
            std::thread::sleep(Duration::from_millis(300));
        }
        let first = answers.recv_timeout(Duration::from_secs(60));
        drop(indexing);
        assert_eq!(
            [first.ok(), answers.recv().ok()],
            [Some(("/cost", 200)), Some(("/history?q=build", 200))]
        );
    });
}
