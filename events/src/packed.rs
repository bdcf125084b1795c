//! zstd frames, optionally compressed against the bytes that came before them.

use std::cell::RefCell;

use zstd::bulk::Compressor;
use zstd::zstd_safe::{self, CParameter, DCtx};

use crate::codec::DecodeError;

/// For what a live session adds, where size matters and time does not.
const CHAINED_LEVEL: i32 = 3;
/// For short runs on their own.
const LEVEL: i32 = 1;
/// For long ones, whose compression is the largest part of a first run.
const BULK: [CParameter; 4] = [
    CParameter::CompressionLevel(-5),
    CParameter::WindowLog(21),
    CParameter::HashLog(14),
    CParameter::MinMatch(7),
];
const BULK_BYTES: usize = 96 << 10;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(LEVEL).expect("the level is valid"));
    static QUICK_COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(-1).expect("the level is valid"));
    static BULK_COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(bulk_compressor());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::default();
}

fn bulk_compressor() -> Compressor<'static> {
    let mut compressor = Compressor::default();
    BULK.into_iter()
        .try_for_each(|parameter| compressor.set_parameter(parameter))
        .expect("the parameters are valid");
    compressor
}

pub fn pack(bytes: &[u8], context: &[u8]) -> Vec<u8> {
    let frame = match context {
        [] if bytes.len() > BULK_BYTES => {
            BULK_COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes))
        }
        [] => COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes)),
        _ => Compressor::new(CHAINED_LEVEL)
            .and_then(|mut compressor| compressor.compress_with_prefix(bytes, context)),
    };
    trimmed(frame)
}

/// For facts. Most of their bytes are digests, on which entropy coding spends time for nothing.
pub fn pack_digests(bytes: &[u8]) -> Vec<u8> {
    let frame = QUICK_COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes));
    trimmed(frame)
}

/// Frames wait in queues, and were given room for the worst case.
fn trimmed(frame: std::io::Result<Vec<u8>>) -> Vec<u8> {
    let mut frame = frame.expect("compressing into memory cannot fail");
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
