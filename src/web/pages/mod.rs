//! A file for each part of the menu. A page asks queries and arranges their answers; it sums nothing up anew.

mod controls;
pub mod cost;
pub mod devices;
pub mod gate;
pub mod history;
pub mod hotspots;
mod matches;
pub mod projects;
pub mod session;
pub mod since;
pub mod trends;
