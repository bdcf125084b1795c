//! `atlas mcp-server`: one tool, so that a model has no verb to choose.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations, object,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::json;

use crate::cli::Flags;
use crate::{Answer, Code, Error, Notice, Result, VERSION, Verb};

const TOOL: &str = "atlas_lookup";
const DESCRIPTION: &str = "Find where something is in a codebase, in one call, before any grep or \
    read. Takes a symbol (`Pool::get`), a topic, an endpoint (`GET /users/42`), a config key, a \
    path or a literal. Each file:line is verified against disk, definitions first. \
    When no index holds the term the live tree is grepped, so EMPTY means absent. \
    NOT-INDEXED means that absence here is not absence in the code.";
const INSTRUCTIONS: &str = "For any \"where is X\" about code, call atlas_lookup first. Pass `path` \
    when the project may differ from the folder that this server was started in.";

pub fn serve(flags: Flags) -> Result<()> {
    let failed = |error: &dyn std::error::Error| Error::Mcp(error.to_string());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let server = Server { flags, binary: Binary::running() };
    runtime.map_err(|error| failed(&error))?.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(session) => session.waiting().await.map(drop).map_err(|error| failed(&error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(&error)),
        }
    })
}

struct Server {
    flags: Flags,
    binary: Option<Binary>,
}

#[derive(Deserialize)]
struct Arguments {
    query: String,
    path: Option<PathBuf>,
}

impl Server {
    fn look_up(&self, arguments: serde_json::Value) -> Result<Answer> {
        let Arguments { query, path } = serde_json::from_value(arguments).map_err(|error| {
            Error::Query(format!("{error}; `query` is a string, and so is `path` if it is given"))
        })?;
        let start =
            self.flags.start(path.as_deref().filter(|path| !path.as_os_str().is_empty()))?;
        let remedy = "call again with `path`, an absolute path inside the project that you mean";
        let mut answer = self.flags.answer(Verb::Lookup, &query, &start, remedy)?;
        if self.binary.as_ref().is_some_and(Binary::was_replaced) {
            let detail = "atlas was replaced on disk after this server started; restart the session to use the new one";
            answer.meta.notices.push(Notice::new(Code::StaleBinary, detail));
        }
        Ok(answer)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("atlas", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        let schema = object(json!({
            "type": "object",
            "properties": {
                "query": {"type": "string", "description": "What to find."},
                "path": {
                    "type": "string",
                    "description": "Any absolute path inside the project. Always pass it after NO_ROOT.",
                },
            },
            "required": ["query"],
        }));
        let annotations = ToolAnnotations::new().read_only(true).open_world(false);
        let tool = Tool::new(TOOL, DESCRIPTION, schema).with_annotations(annotations);
        Ok(ListToolsResult::with_all_items(vec![tool]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        if request.name != TOOL {
            return Err(ErrorData::invalid_params(format!("the only tool is {TOOL}"), None));
        }
        let arguments = request.arguments.unwrap_or_default().into();
        // A request that panicked would never be answered, and the client would wait for it.
        let outcome = std::panic::catch_unwind(|| self.look_up(arguments)).map_err(|_| {
            ErrorData::internal_error("atlas has a bug; its stderr says where", None)
        })?;
        let result = match outcome {
            Ok(answer) if answer.is_error() => CallToolResult::structured_error(json!(answer)),
            Ok(answer) => CallToolResult::structured(json!(answer)),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        };
        Ok(result.into())
    }
}

/// This program's file, as it was when the server started.
struct Binary {
    path: PathBuf,
    identity: [i64; 4],
}

impl Binary {
    fn running() -> Option<Self> {
        Self::at(std::env::current_exe().ok()?)
    }

    fn at(path: PathBuf) -> Option<Self> {
        let file = path.metadata().ok()?;
        let identity = [file.ino() as i64, file.size() as i64, file.mtime(), file.mtime_nsec()];
        Some(Self { path, identity })
    }

    fn was_replaced(&self) -> bool {
        Self::at(self.path.clone()).is_none_or(|now| now.identity != self.identity)
    }
}
