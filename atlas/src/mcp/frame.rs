//! A server of read-only tools over stdio. The only module that names the MCP SDK.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};

pub trait Service: Send + Sync + 'static {
    const NAME: &'static str;
    const VERSION: &'static str;
    /// Codex shows the model only the first 250 characters.
    const INSTRUCTIONS: &'static str;

    fn tools(&self) -> Vec<Tool>;

    /// `None` for a tool that there is not.
    fn call(&self, call: Call) -> Option<Reply>;
}

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

pub struct Call<'a> {
    pub tool: &'a str,
    pub arguments: Map<String, Value>,
    /// Set once the program has been replaced on disk, with what to do about that.
    pub stale_binary: Option<String>,
}

/// Objects are sent as structured content and as text, since each client shows only one of them.
pub enum Reply {
    Answer(Value),
    Failure(Value),
    FailureText(String),
}

/// Serves until the standard input ends.
pub fn serve(service: impl Service) -> io::Result<()> {
    let server = Server { service, binary: Binary::running() };
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(session) => session.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    })
}

struct Server<S> {
    service: S,
    binary: Option<Binary>,
}

impl<S: Service> ServerHandler for Server<S> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(S::NAME, S::VERSION))
            .with_instructions(S::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let describe = |Tool { name, description, schema }| {
            model::Tool::new(name, description, model::object(schema))
                .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
        };
        Ok(ListToolsResult::with_all_items(
            self.service.tools().into_iter().map(describe).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let name = S::NAME;
        let stale_binary = self.binary.as_ref().is_some_and(Binary::was_replaced).then(|| {
            format!("{name} was replaced on disk after this server started; restart the session to use the new one")
        });
        let arguments = request.arguments.unwrap_or_default();
        let call = Call { tool: &request.name, arguments, stale_binary };
        // A request that panicked would never be answered, and the client would wait for it.
        let result = match panic::catch_unwind(AssertUnwindSafe(|| self.service.call(call))) {
            Ok(Some(Reply::Answer(answer))) => CallToolResult::structured(answer),
            Ok(Some(Reply::Failure(answer))) => CallToolResult::structured_error(answer),
            Ok(Some(Reply::FailureText(text))) => {
                CallToolResult::error(vec![ContentBlock::text(text)])
            }
            Ok(None) => {
                let names: Vec<_> = self.service.tools().iter().map(|tool| tool.name).collect();
                let message = format!("there is no such tool; {name} has {}", names.join(", "));
                return Err(ErrorData::invalid_params(message, None));
            }
            Err(_) => return Err(ErrorData::internal_error(format!("{name} has a bug"), None)),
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
