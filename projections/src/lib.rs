//! Pure folds from events to views, the detectors, and the queries over the views.
//!
//! This crate reads no transcript, clock, environment or network, so a replay of the log alone
//! gives the same answers.

pub mod activity;
pub mod archive;
pub mod calendar;
pub mod catalog;
mod error;
pub mod findings;
pub mod fixes;
pub mod friction;
mod ids;
pub mod journal;
pub mod loops;
pub mod measure;
pub mod notes;
pub mod orientation;
pub mod parallel;
mod projection;
pub mod query;
pub mod runner;
pub mod scores;
pub mod session;
mod session_table;
pub mod since;
pub mod text;
pub mod trail;
pub mod usage;
mod views;

pub use error::{Error, Result, nearest};
pub use projection::{ALL as PROJECTIONS, Feed, Projection};
pub use session_table::{Join, Rows, SessionTable};
pub use views::{Table, Views};
