//! ratchet's events, their encoding, and the append-only log that holds them.
//!
//! This crate knows no harness and no view.

pub mod capture;
pub mod codec;
pub mod fact;
mod key;
mod packed;
pub mod price;
pub mod time;

pub use key::Key;
pub use packed::Packed;
