//! How fast each reader turns its transcripts into facts, on one core and from memory.
//!
//!     cargo bench --bench readers -- CORPUS
//!
//! `CORPUS/<harness>/<name>/` are home folders. The exit code is 1 if a reader is below its floor.

use std::hint::black_box;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, fs, io};

use ratchet::harness::{self, Content, Home, Registered};
use ratchet_events::capture::{Carry, Source};
use walkdir::WalkDir;

/// The same as the program's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FLOOR_MB_PER_SECOND: f64 = 200.0;
const MIN_PASSES: usize = 5;
const MIN_TIME: Duration = Duration::from_millis(500);

fn main() -> io::Result<ExitCode> {
    let Some(corpus) = env::args().skip(1).find(|argument| !argument.starts_with('-')) else {
        eprintln!("usage: cargo bench --bench readers -- CORPUS");
        return Ok(ExitCode::SUCCESS);
    };
    let mut all_fast = true;
    println!("{:<12} {:>6} {:>9} {:>7}", "harness", "files", "MB", "MB/s");
    for harness in harness::ALL {
        let sources = sources(harness, &Path::new(&corpus).join(harness.id))?;
        if sources.is_empty() {
            continue;
        }
        let megabytes = sources.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() as f64 / 1e6;
        let speed = megabytes / median_pass(harness, &sources).as_secs_f64();
        println!("{:<12} {:>6} {megabytes:>9.2} {speed:>7.0}", harness.id, sources.len());
        all_fast &= speed >= FLOOR_MB_PER_SECOND;
    }
    Ok(if all_fast { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The transcripts of every home in `folder`.
fn sources(harness: &Registered, folder: &Path) -> io::Result<Vec<(Source, Vec<u8>)>> {
    let mut sources = Vec::new();
    for home in fs::read_dir(folder).into_iter().flatten() {
        for root in harness.roots(&Home::foreign(home?.path())) {
            for file in WalkDir::new(&root.path).min_depth(1).into_iter().flatten() {
                let path = file.path().to_string_lossy().into_owned();
                let relative = &path[root.path.len() + 1..];
                let identity = (harness.identify)(relative).filter(|_| file.file_type().is_file());
                let Some(identity) = identity.filter(|it| it.content == Content::Records) else {
                    continue;
                };
                let mut bytes = fs::read(&path)?;
                if path.ends_with(".zst") {
                    bytes = zstd::decode_all(&*bytes)?;
                }
                let home_path = format!("{}/{relative}", root.home_path);
                let (harness, name) = (root.harness.clone(), identity.name);
                sources.push((Source { harness, name, path, home_path }, bytes));
            }
        }
    }
    Ok(sources)
}

fn median_pass(harness: &Registered, sources: &[(Source, Vec<u8>)]) -> Duration {
    let (began, mut passes) = (Instant::now(), Vec::new());
    while passes.len() < MIN_PASSES || began.elapsed() < MIN_TIME {
        let pass = Instant::now();
        for (source, bytes) in sources {
            black_box(harness.read(source, &Carry::default(), bytes));
        }
        passes.push(pass.elapsed());
    }
    passes.sort_unstable();
    passes[passes.len() / 2]
}
