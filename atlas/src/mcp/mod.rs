//! `atlas mcp-server`: one tool, so that a model has no verb to choose.

mod frame;

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::json;

pub use self::frame::{Call, Reply, Service, Tool, serve};
use crate::cli::Flags;
use crate::{Answer, Code, Error, Notice, Result, VERSION, Verb};

const TOOL: &str = "atlas_lookup";
const DESCRIPTION: &str = "Find where something is in a codebase, in one call, before any grep or \
    read. Takes a symbol (`Pool::get`), a topic, an endpoint (`GET /users/42`), a config key, a \
    path or a literal. Each file:line is verified against disk, definitions first. \
    When no index holds the term the live tree is grepped, so EMPTY means absent. \
    NOT-INDEXED means that absence here is not absence in the code.";

pub(crate) fn serve_lookups(flags: Flags) -> Result<()> {
    serve(Server { flags }).map_err(|error| Error::Mcp(error.to_string()))
}

struct Server {
    flags: Flags,
}

#[derive(Deserialize)]
struct Arguments {
    query: String,
    path: Option<PathBuf>,
}

impl Server {
    fn look_up(&self, call: Call) -> Result<Answer> {
        let Arguments { query, path } =
            serde_json::from_value(call.arguments.into()).map_err(|error| {
                Error::Query(format!(
                    "{error}; `query` is a string, and so is `path` if it is given"
                ))
            })?;
        let start =
            self.flags.start(path.as_deref().filter(|path| !path.as_os_str().is_empty()))?;
        let remedy = "call again with `path`, an absolute path inside the project that you mean";
        let mut answer = self.flags.answer(Verb::Lookup, &query, &start, remedy)?;
        answer
            .meta
            .notices
            .extend(call.stale_binary.map(|detail| Notice::new(Code::StaleBinary, detail)));
        Ok(answer)
    }
}

impl Service for Server {
    const NAME: &'static str = "atlas";
    const VERSION: &'static str = VERSION;
    const INSTRUCTIONS: &'static str = "For any \"where is X\" about code, call atlas_lookup first. Pass `path` \
    when the project may differ from the folder that this server was started in.";

    fn tools(&self) -> Vec<Tool> {
        let schema = json!({
            "type": "object",
            "properties": {
                "query": {"type": "string", "description": "What to find."},
                "path": {
                    "type": "string",
                    "description": "Any absolute path inside the project. Always pass it after NO_ROOT.",
                },
            },
            "required": ["query"],
        });
        vec![Tool { name: TOOL, description: DESCRIPTION, schema }]
    }

    fn call(&self, call: Call) -> Option<Reply> {
        (call.tool == TOOL).then(|| match self.look_up(call) {
            Ok(answer) if answer.is_error() => Reply::Failure(json!(answer)),
            Ok(answer) => Reply::Answer(json!(answer)),
            Err(error) => Reply::FailureText(error.to_string()),
        })
    }
}
