//! The detectors and what is built on them, over sessions told as facts.

mod calls;
mod cost;
mod reads;
mod story;
mod summaries;
