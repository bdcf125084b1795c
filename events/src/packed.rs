//! zstd frames, optionally compressed against the bytes that came before them.

use std::cell::RefCell;

use zstd::bulk::Compressor;
use zstd::zstd_safe::{self, DCtx};

use crate::codec::DecodeError;

/// Higher levels gain a tenth in size and would double the time of a first run.
const LEVEL: i32 = 1;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(LEVEL).expect("the level is valid"));
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::default();
}

pub fn pack(bytes: &[u8], context: &[u8]) -> Vec<u8> {
    let frame = match context {
        [] => COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes)),
        _ => Compressor::new(LEVEL)
            .and_then(|mut compressor| compressor.compress_with_prefix(bytes, context)),
    };
    let mut frame = frame.expect("compressing into memory cannot fail");
    // Frames wait in queues, and were given room for the worst case.
    frame.shrink_to_fit();
    frame
}

pub fn unpack(frame: &[u8], context: &[u8], len: u32) -> Result<Vec<u8>, DecodeError> {
    let mut bytes = Vec::with_capacity(len as usize);
    let outcome = match context {
        [] => {
            DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(&mut bytes, frame))
        }
        _ => {
            let mut decompressor = DCtx::create();
            decompressor
                .ref_prefix(context)
                .and_then(|_| decompressor.decompress(&mut bytes, frame))
        }
    };
    outcome
        .map(|_| bytes)
        .map_err(|code| DecodeError(format!("zstd: {}", zstd_safe::get_error_name(code))))
}

pub fn len(bytes: &[u8]) -> u32 {
    u32::try_from(bytes.len()).expect("events are cut far below 4 GiB")
}
