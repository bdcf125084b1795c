//! The questions that can be asked. Each is defined once; the CLI, MCP and HTTP only translate.
//!
//! To add one, implement [`Query`] and list it in [`ALL`].

pub mod arguments;
pub mod background;
pub mod blocks;
pub mod brief;
mod context;
pub mod coverage;
mod envelope;
pub mod explain;
pub mod findings;
pub mod fixes;
pub mod friction;
pub mod hotspots;
pub mod intents;
mod json;
pub mod loops;
pub mod orientation;
pub mod report;
pub mod requests;
mod scope;
pub mod scores;
pub mod sessions;
pub mod signatures;
pub mod since;
pub mod skills;
pub mod timeline;
mod top;
pub mod trends;
pub mod usage;
pub mod who;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use self::context::{Context, ProjectFilter};
pub use self::envelope::{Answer, Caveat, Envelope, Floor, Meta, Severity};
pub use self::json::{Json, to_json, write_json};
pub use self::scope::{Days, Scope};
use crate::{Error, Result};

pub static ALL: &[Registered] = &[
    Registered::of::<usage::Usage>(),
    Registered::of::<sessions::Sessions>(),
    Registered::of::<requests::Requests>(),
    Registered::of::<since::Since>(),
    Registered::of::<timeline::Timeline>(),
    Registered::of::<trends::Trends>(),
    Registered::of::<fixes::Fixes>(),
    Registered::of::<report::Report>(),
    Registered::of::<blocks::Blocks>(),
    Registered::of::<intents::Intents>(),
    Registered::of::<coverage::Coverage>(),
    Registered::of::<brief::Brief>(),
    Registered::of::<orientation::Orientation>(),
    Registered::of::<who::Who>(),
    Registered::of::<skills::Skills>(),
    Registered::of::<scores::Scores>(),
    Registered::of::<background::Background>(),
    Registered::of::<hotspots::Hotspots>(),
    Registered::of::<signatures::Signatures>(),
    Registered::of::<findings::Findings>(),
    Registered::of::<explain::Explain>(),
    Registered::of::<loops::Loops>(),
    Registered::of::<loops::Clicks>(),
];

pub trait Query {
    const NAME: &'static str;
    /// One sentence, for people and agents alike.
    const ABOUT: &'static str;
    /// It has no default, because a row that quotes a transcript may only be served if it names
    /// its `project`: MCP withholds other projects' text by that.
    const TOOL: Tool;

    /// Its doc comments are the help of the flags and the descriptions in the schema.
    type Params: clap::Args + DeserializeOwned + JsonSchema;
    type Row: Serialize;
    /// A struct whose fields stand beside `rows` in the envelope, such as `totals`.
    type Summary: Serialize;

    fn answer(params: &Self::Params, context: &Context)
    -> Result<Answer<Self::Row, Self::Summary>>;

    fn ask(params: &Self::Params, context: &Context) -> Result<Envelope<Self::Row, Self::Summary>> {
        Envelope::around(Self::answer(params, context)?, context)
    }
}

/// How agents get a query over MCP. They pay for an answer in context, so it has only so many
/// `rows` unless they ask for more.
#[derive(Clone, Copy)]
pub enum Tool {
    /// `ratchet_query_NAME`
    Query { rows: usize },
    /// `ratchet_NAME`
    Verb { rows: usize },
    /// Too long for an agent, or quotes text without naming its project.
    Withheld,
}

/// A [`Query`] with its types erased. Answers are the envelope as JSON.
pub struct Registered {
    pub name: &'static str,
    pub about: &'static str,
    pub tool: Tool,
    pub add_flags: fn(clap::Command) -> clap::Command,
    pub schema: fn() -> schemars::Schema,
    pub ask_with_flags: fn(&clap::ArgMatches, &Context) -> Result<Box<dyn Json>>,
    ask_with_json: fn(Value, &Context) -> Result<String>,
}

impl Registered {
    pub const fn of<Q: Query + 'static>() -> Self {
        Self {
            name: Q::NAME,
            about: Q::ABOUT,
            tool: Q::TOOL,
            add_flags: <Q::Params as clap::Args>::augment_args,
            schema: || schemars::schema_for!(Q::Params),
            ask_with_flags: |flags, context| {
                Ok(Box::new(ask::<Q>(clap::FromArgMatches::from_arg_matches(flags), context)?))
            },
            ask_with_json: |json, context| {
                Ok(ask::<Q>(serde_json::from_value(json), context)?.to_json())
            },
        }
    }

    /// Takes parameters by name, and lists the valid names or values for one that is wrong.
    pub fn ask_with_arguments(
        &self,
        given: Map<String, Value>,
        context: &Context,
    ) -> Result<String> {
        let checked = arguments::checked(given, &arguments::plain_schema(&(self.schema)()))?;
        (self.ask_with_json)(checked.into(), context)
    }
}

fn ask<Q: Query>(
    params: Result<Q::Params, impl ToString>,
    context: &Context,
) -> Result<Envelope<Q::Row, Q::Summary>> {
    let params = params.map_err(|error| Error::bad_parameter(error.to_string(), None))?;
    Q::ask(&params, context)
}

pub fn by_name(name: &str) -> Option<&'static Registered> {
    ALL.iter().find(|query| query.name == name)
}
