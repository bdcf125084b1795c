//! Sound inputs to start from.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use ratchet::store::Store;
use ratchet_events::Event;
use ratchet_events::capture::{Form, Source};
use ratchet_projections::catalog;
use serde_json::json;
use walkdir::WalkDir;

use super::super::*;

/// Of a longer transcript, a few runs of so many lines.
const LINES: usize = 24;

pub struct Seeds {
    /// As they were captured: documents and databases are lines too.
    pub transcripts: Vec<(Source, Vec<u8>)>,
    pub events: Vec<Event>,
}

/// From the fixtures and scripted sessions, and from the homes in `$RATCHET_CORPUS` if it is set.
pub static SEEDS: LazyLock<Seeds> = LazyLock::new(|| {
    let sandbox = home_with(0..3, 5);
    sandbox.ok(&["run"]);
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let roots = |harness: &str| {
        let cases = folders(&fixtures).filter(|case| case.parent().unwrap().ends_with(harness));
        Vec::from_iter(cases.map(|case| case.join("home")).filter(|home| home.exists()))
    };
    let corpus = std::env::var_os("RATCHET_CORPUS").map(PathBuf::from);
    let mut config = String::from("[roots]\n");
    for harness in ratchet::harness::ids() {
        let real = corpus
            .iter()
            .flat_map(|it| folders(it))
            .filter(|it| it.parent().unwrap().ends_with(harness));
        let homes = [roots(harness), real.take(4).collect()].concat();
        if !homes.is_empty() {
            config += &format!("{harness} = {}\n", json!(homes));
        }
    }
    sandbox.write(".ratchet/config.toml", config);
    sandbox.ok(&["run"]);
    sandbox.ok(&["import", text(&fixtures.join("atif"))]);

    let reader = Store::locate(Some(sandbox.store())).unwrap().peek().unwrap();
    let mut transcripts = vec![antigravity_rows()];
    for key in catalog::generation_keys(&reader.views).unwrap() {
        let known = catalog::generation(&reader.views, key).unwrap().unwrap();
        let pieces = catalog::pieces(&reader.views, key).unwrap();
        let bytes = catalog::bytes_from(&reader.log, &pieces, 0).next().unwrap().unwrap();
        let lines =
            Vec::from_iter(bytes.split_inclusive(|&it| it == b'\n').filter(|it| it.len() < 6000));
        let runs =
            lines.chunks(LINES).take(4).map(<[_]>::concat).filter(|run| run.starts_with(b"{"));
        transcripts.extend(runs.map(|run| (known.source.clone(), run)));
    }
    let events = reader.log.between(0, u64::MAX).map(|it| it.unwrap());
    let events = events.filter(|it| it.payload_bytes < 8000).map(|it| it.event).collect();
    Seeds { transcripts, events }
});

/// The cases of each harness, or its homes.
fn folders(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let found = WalkDir::new(root).min_depth(2).max_depth(2).sort_by_file_name().into_iter();
    found.flatten().map(walkdir::DirEntry::into_path).filter(|path| path.is_dir())
}

/// Its database holds protobuf: a prompt, a response with a call, the result, and the model.
fn antigravity_rows() -> (Source, Vec<u8>) {
    let field = |number: u8, parts: &[&[u8]]| {
        let tag = u16::from(number) << 3 | 2;
        [&[tag as u8 | 0x80, (tag >> 7) as u8, parts.concat().len() as u8][..], &parts.concat()]
            .concat()
    };
    let time = |number| field(number, &[b"\x08\x80\xf0\xd0\xd4\x06\x10\x01"]);
    let usage = |number| field(number, &[b"\x10\x64\x18\x07\x28\x03", &field(11, &[b"r1"])]);
    let arguments = field(3, &[br#"{"CommandLine":"cat a","Cwd":"/srv"}"#]);
    let call =
        |number| field(number, &[&field(1, &[b"c1"]), &field(2, &[b"run_command"]), &arguments]);
    let blob = |parts: &[Vec<u8>]| json!({ "base64": BASE64_STANDARD.encode(parts.concat()) });
    let step = |idx: u8, kind: u8, metadata: Value, payload: Value| {
        let row = json!({"idx": idx, "step_type": kind, "status": 3, "metadata": metadata, "step_payload": payload});
        json!({"table": "steps", "row": row})
    };
    let chat = field(1, &[&usage(4), &field(21, &[b"Gemini 3 Pro"])]);
    let rows = [
        step(0, 14, blob(&[time(1)]), blob(&[field(19, &[&field(2, &[b"Fix the build"])])])),
        step(
            1,
            15,
            blob(&[time(1), usage(9)]),
            blob(&[field(20, &[&field(1, &[b"Yes"]), &call(7)])]),
        ),
        step(2, 21, blob(&[time(1), call(4), time(8)]), Value::Null),
        json!({"table": "gen_metadata", "row": {"data": blob(&[chat])}}),
    ];
    let mut lines = Vec::new();
    for (number, row) in (1..).zip(rows) {
        ratchet::rewritten::push_line(&mut lines, number, |line| {
            line.extend(row.to_string().bytes())
        });
    }
    let (harness, name) = ("antigravity".into(), "conversations/c.db".into());
    (Source { harness, name, form: Form::Rows, ..Source::default() }, lines)
}

pub const COMMANDS: &[&str] = &[
    "cd /srv/app && FOO=1 cargo test -p cart -- --nocapture 2>&1 | tail -n 20",
    "sed -n '1,80p;100,+5p' src/a.rs; head -n 40 b.rs | tail -n +10; nl -ba c.rs | sed -n 5,9p",
    "rg -n --glob '*.rs' -A3 \"total|sum\" src || grep -rn -e x . ; awk 'NR>=3 && NR<=9' f",
    "bash -lc 'for f in $(ls *.py); do python3 -m pytest \"${f%.py}\" & done; wait'",
    "apply_patch <<'E'\n*** Begin Patch\n*** Update File: a.rs\n@@\n-a\n+b\n*** End Patch\nE",
    "sudo -u me timeout 5s env A=b xargs -n1 git -C ../x log --oneline > out.txt",
    "if [[ -f a ]]; then case $x in a|b) echo $((1+2));; esac; else sqlite3 ~/a.db 'select 1'; fi",
    "pwsh -Command \"Get-Content C:\\a\\b.cs | Select-Object -Skip 10 -First 20\"",
];

pub const SCRIPTS: &[&str] = &[
    r#"const r = await tools.exec_command({cmd: "sed -n 1,9p a\n", workdir: '/srv'}); text(r.output);"#,
    "/* x */ await tools.write_stdin({session_id: 12, chars: `a${b}`}); // y\ntools.view_image({})",
    r#"await tools.apply_patch("*** Begin Patch\n*** Add File: a\n+\u00e9\n*** End Patch"); /"/.test(x)"#,
];

pub const PROSE: &[&str] = &[
    "export API_TOKEN=abcd1234efgh5678 && curl -H 'Authorization: Bearer abcdef0123456789abcdef'",
    r#"{"password": "hunter2hunter2", "url": "postgres://me:s3cretpass@db/app"} --token xyz12345"#,
    "-----BEGIN PRIVATE KEY-----\nTUFERSBVUA==\n-----END PRIVATE KEY----- eyJhbGciOi.eyJzdWIi.c2ln",
    "\u{1b}[31merror[E0308]\u{1b}[0m: mismatched types\n --> src/é.rs:10:5\nExit code 1",
];

pub const DATES: &[&str] =
    &["2027-01-02", "20270102", "7d", "12h", "2027-01-02T15:04", "2027-01-02T10:00:00.123+05:30"];

pub const CONFIG: &str = r#"machine = "laptop"
aliases = { mine = "acme-1" }
roots = { claude = ["~/box"] }
[[rates]]
model = "acme-1"
from = 2026-01-02
input = 3
output = 15.5
cache_read = 0.3
fast = 6
regional = 1.1
long = { above = 200000, input = 2, output = 1.5 }
"#;

pub const RATES: &str = r#"{"acme-1": {"input_cost_per_token": 3e-6, "output_cost_per_token": 1.5e-5,
"input_cost_per_token_above_200k_tokens": 6e-6, "input_cost_per_token_priority": 7.5e-6,
"search_context_cost_per_query": {"search_context_size_medium": 0.01}}}"#;

pub const REPOSITORY_CONFIG: &str = r#"language: rust
agent: {provider: claude, base_url: "http://localhost:1"}
defaults:
  clicks: 7
  test_command: cargo test -- --quiet
  scope: "file:src/a.rs,src/b.rs"
  timeout: 10m
  budget: $2.50
targets:
  - {name: core, path: src/, guard_profile: tight}
guards: {inline: {max_files_per_click: 3, allow_delete: no}}
thresholds: {target_score: 85%}
advanced:
  extensions: [.rs]
  exclude: ["**/*.{gen,min}.rs", "vendor/[a-z]*"]
"#;
