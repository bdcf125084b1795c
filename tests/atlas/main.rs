//! atlas through its built binary, each test in a scratch home with a scratch project.

mod freshness;
mod graph;
mod hostile_files;
mod lookup;
mod mcp;
mod project;
mod upkeep;
