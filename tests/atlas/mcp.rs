use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::project::{ATLAS, Answer, Project};

struct Session(Child, BufReader<ChildStdout>);

impl Session {
    /// Started in the home folder, as a client's user-scope servers often are.
    fn start(project: &Project, binary: &Path) -> Self {
        let mut command = project.command(binary);
        command.arg("mcp-server").current_dir(project.home.path());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut session = Self(child, output);
        let client = json!({"name": "test", "version": "1"});
        session.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        session.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        session
    }

    fn send(&mut self, message: Value) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    fn call(&mut self, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": "atlas_lookup", "arguments": arguments}))
    }

    fn answer(&mut self, arguments: Value) -> Answer {
        Answer(self.call(arguments)["structuredContent"].take())
    }

    fn end(mut self) {
        drop(self.0.stdin.take());
        assert!(self.0.wait().unwrap().success());
    }
}

#[test]
fn one_tool_answers_for_the_project_that_path_names() {
    let project = Project::new(&[("a.py", "def one(): ...\n")]);
    let mut session = Session::start(&project, ATLAS.as_ref());
    let tools = session.request("tools/list", json!({}))["tools"].take();
    assert_eq!((tools.as_array().unwrap().len(), &tools[0]["name"]), (1, &json!("atlas_lookup")));
    assert_eq!(session.answer(json!({"query": "one"})).notices(), ["NO_ROOT"]);
    assert_eq!(session.call(json!({"query": 7}))["isError"], true);

    let question = json!({"query": "one", "path": project.root.join("a.py")});
    assert_eq!(session.answer(question.clone()).rows(), ["a.py:1 function one"]);
    project.write("a.py", "\ndef one(): ...\n");
    assert_eq!(session.answer(question).rows(), ["a.py:2 function one"]);
    session.end();
}

#[test]
fn a_server_says_when_its_binary_was_replaced() {
    let project = Project::new(&[]);
    // A link, since a program cannot start while another thread's child holds it open to write.
    let folder = tempfile::tempdir_in(Path::new(ATLAS).parent().unwrap()).unwrap();
    let binary = folder.path().join("atlas");
    fs::hard_link(ATLAS, &binary).unwrap();
    let mut session = Session::start(&project, &binary);
    let question = json!({"query": "one", "path": project.root});
    assert_eq!(session.answer(question.clone()).notices(), ["BUILT"]);
    fs::remove_file(&binary).unwrap();
    fs::write(&binary, "a newer atlas").unwrap();
    assert_eq!(session.answer(question).notices(), ["STALE_BINARY"]);
    session.end();
}
