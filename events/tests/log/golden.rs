//! `golden/<Event>.v<N>.hex` holds the bytes of that version's samples, one a line, for good.
//! A missing file is written, and the test fails once so that it gets committed.

use std::fs;
use std::path::Path;

use ratchet_events::{Event, Log};

use crate::samples;

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn unhex(line: &str) -> Vec<u8> {
    (0..line.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&line[at..at + 2], 16).unwrap())
        .collect()
}

#[test]
fn every_event_version_has_frozen_bytes_that_still_decode() {
    let mut written = Vec::new();
    for (name, format) in Event::FORMATS {
        let samples: Vec<_> =
            samples::events().into_iter().filter(|event| event.name() == *name).collect();
        assert!(!samples.is_empty(), "{name} needs a sample");
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/golden/{name}.v{}.hex", format.version));
        let Ok(golden) = fs::read_to_string(&path) else {
            fs::write(
                &path,
                samples.iter().map(|sample| hex(&sample.encode().1) + "\n").collect::<String>(),
            )
            .unwrap();
            written.push(path);
            continue;
        };
        assert_eq!(golden.lines().count(), samples.len(), "{name}");
        for (bytes, sample) in golden.lines().map(unhex).zip(samples) {
            match (Event::decode(*format, &bytes).unwrap().unwrap(), &sample) {
                // Another release of zstd may pack the same facts into other bytes.
                (Event::Normalized(stored), Event::Normalized(sample)) => {
                    assert!(stored.says_the_same_as(sample))
                }
                (stored, _) => assert_eq!((stored, bytes), (sample.clone(), sample.encode().1)),
            }
        }
    }
    assert!(written.is_empty(), "commit {written:?}");
}

/// The link is worked out here from the layout in docs/log.md, byte by byte.
#[test]
fn the_chain_hash_is_as_documented() {
    let folder = tempfile::tempdir().unwrap();
    let mut log = Log::open(&folder.path().join("log.redb")).unwrap();
    log.append(5, ratchet_events::capture::Watched { roots: Vec::new() }).unwrap();
    let (position, previous_hash, kind, version, zigzag_time, no_attachment, payload) =
        (0, [0; 32], 5, 1, 10, 0, 0);
    let hashed =
        [&[position][..], &previous_hash, &[kind, version, zigzag_time, no_attachment, payload]]
            .concat();
    assert_eq!(log.snapshot().head().hash, *blake3::hash(&hashed).as_bytes());
}
