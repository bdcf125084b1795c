//! The edges of ratchet: everything that touches files, clocks, terminals and other programs.

pub mod harness;
