//! Stands in for a harness that the config names and this build has no reader for. Its
//! transcripts are kept, so that a later build can read them.

use std::path::PathBuf;

use ratchet_events::capture::{Coverage, Source};

use super::{Content, Harness, Home, Identity, Sink, Verdict};

pub struct Unknown;

impl Harness for Unknown {
    const ID: &'static str = "unknown";
    const READER_VERSION: u32 = 0;

    type State = ();

    fn roots(_: &Home) -> Vec<(PathBuf, &'static str)> {
        Vec::new()
    }

    /// Only JSON Lines: any other file of an unknown program may be its settings or its keys.
    fn identify(relative_path: &str) -> Option<Identity> {
        let content = Content::SideFile(Coverage::NO_READER);
        (relative_path.ends_with(".jsonl") || relative_path.ends_with(".ndjson"))
            .then(|| Identity { name: relative_path.to_owned(), content })
    }

    fn read(_: &mut (), _: &Source, _: &str, _: &mut Sink) -> serde_json::Result<Verdict> {
        Ok(Verdict::Excluded(Coverage::NO_READER.into()))
    }
}
