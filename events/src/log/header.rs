//! The envelope around every event, and the chain that links them.

use serde::{Deserialize, Serialize};

use super::Position;
use crate::time::Millis;
use crate::{Format, Key, codec};

pub type ChainHash = [u8; 32];

/// A position with the hash that vouches for everything up to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub position: Position,
    pub hash: ChainHash,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Header {
    pub format: Format,
    pub at: Millis,
    /// Offset and length in the stream of payloads.
    pub payload: (u64, u32),
    /// Offset, length and digest in the stream of attachments.
    pub attachment: Option<(u64, u32, Key)>,
    pub hash: ChainHash,
}

impl Header {
    /// The hash of this event when it follows `previous`.
    pub fn link(&self, previous: Head, payload: &[u8]) -> ChainHash {
        let attachment = self.attachment.map(|(_, len, digest)| (len, digest));
        let envelope = codec::encode(&(previous, self.format, self.at, attachment));
        blake3::Hasher::new().update(&envelope).update(payload).finalize().into()
    }
}
