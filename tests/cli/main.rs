//! Tests through the built binary. They link as one program, which matters on a small machine.

pub mod sandbox;

mod activity;
mod attribution;
mod bad_input;
mod blocks;
mod brief;
mod capture;
mod conformance;
mod counting;
mod fixes;
mod friction;
mod harnesses;
mod install;
mod intents;
mod pricing;
mod store;
mod trends;
mod usage;
