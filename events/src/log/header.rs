//! The envelope around every event, and the chain that links them.

use serde::{Deserialize, Serialize};

use super::{LogError, Position, Recorded, damaged};
use crate::time::Millis;
use crate::{Event, Format, Key, codec};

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

    /// The event, if `payload` is what this header vouches for.
    pub fn open(&self, previous: Head, payload: &[u8]) -> Result<Recorded, LogError> {
        let position = previous.position + 1;
        if self.link(previous, payload) != self.hash {
            return Err(damaged(position, "its hash does not match the chain"));
        }
        self.decode(position, payload)
    }

    pub fn decode(&self, position: Position, payload: &[u8]) -> Result<Recorded, LogError> {
        let event = Event::decode(self.format, payload).ok_or(LogError::Newer)?;
        Ok(Recorded {
            head: Head { position, hash: self.hash },
            at: self.at,
            format: self.format,
            payload_bytes: self.payload.1,
            attachment_bytes: self.attachment.map_or(0, |(_, len, _)| len),
            event: event.map_err(|error| damaged(position, error))?,
        })
    }

    /// The attachment, if `read` gives what this header vouches for at its offset and length.
    pub fn attached(
        &self,
        position: Position,
        read: impl FnOnce(u64, u32) -> Result<Vec<u8>, LogError>,
    ) -> Result<Vec<u8>, LogError> {
        let Some((offset, len, digest)) = self.attachment else { return Ok(Vec::new()) };
        let bytes = read(offset, len)?;
        if Key::of(&bytes) != digest {
            return Err(damaged(position, "its attachment does not match its hash"));
        }
        Ok(bytes)
    }
}
