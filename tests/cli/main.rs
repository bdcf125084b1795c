//! Tests through the built binary. They link as one program, which matters on a small machine.

pub mod sandbox;

mod attribution;
mod bad_input;
mod capture;
mod counting;
mod fixes;
mod friction;
mod install;
mod pricing;
mod store;
mod trends;
mod usage;
