//! Values to bytes and back. The only module that names bincode.
//!
//! The bytes carry no field names: adding, removing or reordering a field changes the format.

use bincode::config::{self, Config};
use serde::{Deserialize, Serialize};

use crate::Key;

/// Most values are keys and short rows, which then never move as they grow.
const USUAL_BYTES: usize = 64;
/// Bounds what a damaged length prefix can make the decoder allocate.
const MAX_VALUE_BYTES: usize = 1 << 30;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(pub(crate) String);

fn format() -> impl Config {
    config::standard().with_limit::<MAX_VALUE_BYTES>()
}

pub fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(USUAL_BYTES);
    bincode::serde::encode_into_std_write(value, &mut bytes, format())
        .expect("stored types have only sized sequences");
    bytes
}

/// The key of a value's bytes.
pub fn digest<T: Serialize + ?Sized>(value: &T) -> Key {
    Key::of(encode(value))
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, DecodeError> {
    match bincode::serde::borrow_decode_from_slice(bytes, format()) {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        Ok((_, used)) => Err(DecodeError(format!("{} bytes are left over", bytes.len() - used))),
        Err(error) => Err(DecodeError(error.to_string())),
    }
}
