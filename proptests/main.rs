//! The laws in docs/architecture.md, over generated histories and through the built binary.

#[path = "../tests/cli/in_place.rs"]
pub mod in_place;
#[path = "../tests/cli/merged.rs"]
pub mod merged;
#[path = "../tests/cli/sandbox.rs"]
pub mod sandbox;

mod answers;
mod history;
mod laws;
mod merging;
mod rewritten;
