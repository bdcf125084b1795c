//! zstd-compressed bytes inside an event.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use zstd::zstd_safe::{self, CCtx, CParameter, DCtx};

use crate::codec::DecodeError;

/// Higher levels gain a tenth in size and would double the time of a first run.
const LEVEL: i32 = 1;

thread_local! {
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Packed {
    len: u32,
    #[serde(with = "serde_bytes")]
    frame: Vec<u8>,
}

impl Packed {
    pub fn new(bytes: &[u8]) -> Self {
        COMPRESSOR.with_borrow_mut(|compressor| Self::compress(compressor, bytes))
    }

    /// Packs `bytes` as what follows `context`, which makes a short run of a transcript several
    /// times smaller. [`Packed::unpack_after`] needs the same context.
    pub fn after(context: &[u8], bytes: &[u8]) -> Self {
        if context.is_empty() {
            return Self::new(bytes);
        }
        let mut compressor = CCtx::create();
        compressor.ref_prefix(context).expect("a new compressor takes a prefix");
        Self::compress(&mut compressor, bytes)
    }

    fn compress(compressor: &mut CCtx<'_>, bytes: &[u8]) -> Self {
        let mut frame = Vec::with_capacity(zstd_safe::compress_bound(bytes.len()));
        compressor.set_parameter(CParameter::CompressionLevel(LEVEL)).expect("the level is valid");
        compressor.compress2(&mut frame, bytes).expect("the frame has room for the worst case");
        Self { len: u32::try_from(bytes.len()).expect("events are cut far below 4 GiB"), frame }
    }

    pub fn unpack(&self) -> Result<Vec<u8>, DecodeError> {
        DECOMPRESSOR.with_borrow_mut(|decompressor| self.decompress(decompressor))
    }

    pub fn unpack_after(&self, context: &[u8]) -> Result<Vec<u8>, DecodeError> {
        if context.is_empty() {
            return self.unpack();
        }
        let mut decompressor = DCtx::create();
        decompressor.ref_prefix(context).map_err(zstd_error)?;
        self.decompress(&mut decompressor)
    }

    fn decompress(&self, decompressor: &mut DCtx<'_>) -> Result<Vec<u8>, DecodeError> {
        let mut bytes = Vec::with_capacity(self.len as usize);
        decompressor.decompress(&mut bytes, &self.frame).map_err(zstd_error)?;
        Ok(bytes)
    }

    pub fn unpacked_len(&self) -> u32 {
        self.len
    }

    pub fn packed_len(&self) -> usize {
        self.frame.len()
    }
}

fn zstd_error(code: usize) -> DecodeError {
    DecodeError(format!("zstd: {}", zstd_safe::get_error_name(code)))
}
