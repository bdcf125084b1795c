//! The fields that are read, under their names in every layout.

use ratchet_events::time::Millis;
use serde::Deserialize;

use super::calls::ToolState;
use super::usage::Counts;
use crate::harness::json::{Field, List, Object};

/// A database row, with what [`TABLES`](super::layouts::TABLES) looks up for it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Row<'a> {
    #[serde(borrow)]
    pub table: Field<'a>,
    pub row: Object<Session<'a>>,
    pub session: Object<Session<'a>>,
    pub message: Object<Item<'a>>,
    pub upgraded: Field<'a>,
}

/// The same for a JSON file.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Surroundings<'a> {
    #[serde(borrow)]
    pub session: Object<Session<'a>>,
    pub message: Object<Item<'a>>,
}

/// A session, or the columns of any other row.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Session<'a> {
    #[serde(borrow)]
    pub id: Field<'a>,
    #[serde(alias = "parentID")]
    pub parent_id: Field<'a>,
    pub directory: Field<'a>,
    pub title: Field<'a>,
    pub version: Field<'a>,
    time: Object<Times<'a>>,
    time_created: Field<'a>,
    time_updated: Field<'a>,
    pub session_id: Field<'a>,
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub data: Object<Box<Item<'a>>>,
}

/// A message, or a part of one.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Item<'a> {
    #[serde(borrow)]
    pub id: Field<'a>,
    #[serde(rename = "sessionID")]
    pub session_id: Field<'a>,
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub role: Field<'a>,
    time: Object<Times<'a>>,
    pub path: Object<Folders<'a>>,
    #[serde(rename = "modelID")]
    pub model_id: Field<'a>,
    pub model: Object<Model<'a>>,
    pub tokens: Object<Counts<'a>>,
    pub cost: Field<'a>,
    pub finish: Field<'a>,
    pub error: Field<'a>,
    pub summary: Field<'a>,
    pub status: Field<'a>,
    pub outcome: Field<'a>,
    pub content: List<Item<'a>>,
    pub text: Field<'a>,
    pub synthetic: Field<'a>,
    pub skill: Field<'a>,
    pub tool: Field<'a>,
    pub name: Field<'a>,
    #[serde(rename = "callID")]
    pub call_id: Field<'a>,
    pub state: Object<Box<ToolState<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Times<'a> {
    #[serde(borrow)]
    pub created: Field<'a>,
    pub updated: Field<'a>,
    pub streamed: Field<'a>,
    pub ran: Field<'a>,
    pub completed: Field<'a>,
    pub start: Field<'a>,
    pub end: Field<'a>,
    pub compacted: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Folders<'a> {
    #[serde(borrow)]
    pub cwd: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Model<'a> {
    #[serde(borrow)]
    pub id: Field<'a>,
}

impl Session<'_> {
    pub fn created(&self) -> Option<Millis> {
        self.time.as_ref().map_or(self.time_created, |time| time.created).epoch_millis()
    }

    pub fn updated(&self) -> Option<Millis> {
        self.time.as_ref().map_or(self.time_updated, |time| time.updated).epoch_millis()
    }
}

impl<'a> Item<'a> {
    pub fn time(&self, which: impl Fn(&Times<'a>) -> Field<'a>) -> Option<Millis> {
        which(self.time.as_ref()?).epoch_millis()
    }
}
