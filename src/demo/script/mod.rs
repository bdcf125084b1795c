//! Writes a made-up session the way a harness would. The demo and the tests tell their stories with it.

mod claude;
mod codex;
mod dialog;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use ratchet_events::time::{self, MINUTE, Millis, SECOND};
use serde_json::Value;

pub use self::dialog::Reply;

const SYSTEM_PROMPT_TOKENS: u64 = 14_000;
const CACHE_LIFETIME: Millis = 5 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Claude,
    Codex,
}

/// What one response is billed for, in disjoint buckets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Billed {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

/// A tool call. Paths are relative to the session's working directory.
#[derive(Clone, Debug)]
pub enum Act {
    Read { file: String, first: u32, last: u32 },
    Search { pattern: String },
    Edit { file: String },
    Shell { command: String, output: String, exit_code: i32, seconds: u32 },
}

#[derive(Clone)]
pub struct Script {
    dialect: Dialect,
    session: String,
    /// Keeps the ids of a subagent or a fork apart from those of its origin.
    author: String,
    agent: Option<String>,
    cwd: String,
    branch: String,
    model: String,
    now: Millis,
    records: Vec<Value>,
    responses: u32,
    edits: u32,
    /// Tokens in the prompt cache, when it was last used, and tokens that are not in it yet.
    cache: (u64, Millis, u64),
    next_bill: Option<Billed>,
    /// A tool and its input, which the next response calls without getting a result.
    open_call: Option<(&'static str, Value)>,
    running_total: Billed,
}

impl Act {
    pub fn read(file: &str, first: u32, last: u32) -> Self {
        Self::Read { file: file.into(), first, last }
    }

    pub fn search(pattern: &str) -> Self {
        Self::Search { pattern: pattern.into() }
    }

    pub fn edit(file: &str) -> Self {
        Self::Edit { file: file.into() }
    }

    pub fn run(command: &str, output: &str, seconds: u32) -> Self {
        Self::Shell { command: command.into(), output: output.into(), exit_code: 0, seconds }
    }

    pub fn fail(command: &str, output: &str) -> Self {
        Self::Shell { command: command.into(), output: output.into(), exit_code: 1, seconds: 2 }
    }

    fn duration(&self) -> Millis {
        match self {
            Self::Shell { seconds, .. } => Millis::from(*seconds) * SECOND,
            _ => 50,
        }
    }
}

impl Script {
    pub fn new(dialect: Dialect, session: &str, cwd: &str, start: Millis) -> Self {
        let model = if dialect == Dialect::Claude { "claude-opus-5-6" } else { "gpt-6.2-sol" };
        let mut script = Self {
            dialect,
            session: session.into(),
            author: session.into(),
            agent: None,
            cwd: cwd.into(),
            branch: "main".into(),
            model: model.into(),
            now: start,
            records: Vec::new(),
            responses: 0,
            edits: 0,
            cache: (0, start, SYSTEM_PROMPT_TOKENS),
            next_bill: None,
            open_call: None,
            running_total: Billed::default(),
        };
        if dialect == Dialect::Codex {
            codex::header(&mut script);
        }
        script
    }

    /// A Claude Code subagent of this session, which starts now and has a file of its own.
    pub fn subagent(&self, id: &str) -> Self {
        let fresh = Self::new(self.dialect, &self.session, &self.cwd, self.now);
        Self {
            author: format!("{}-{id}", self.session),
            agent: Some(id.into()),
            model: self.model.clone(),
            ..fresh
        }
    }

    /// A Claude Code fork: a new session that opens with a copy of this one's records.
    pub fn fork(&self, session: &str) -> Self {
        let mut fork = Self { session: session.into(), author: session.into(), ..self.clone() };
        fork.records.iter_mut().for_each(|record| record["sessionId"] = session.into());
        fork
    }

    /// Takes effect from the next prompt.
    pub fn model(&mut self, model: &str) -> &mut Self {
        self.model = model.into();
        self
    }

    pub fn cd(&mut self, cwd: &str) -> &mut Self {
        self.cwd = cwd.into();
        self
    }

    pub fn branch(&mut self, branch: &str) -> &mut Self {
        self.branch = branch.into();
        if self.dialect == Dialect::Codex {
            self.records[0]["payload"]["git"]["branch"] = branch.into();
        }
        self
    }

    pub fn wait(&mut self, ms: Millis) -> &mut Self {
        self.now += ms;
        self
    }

    pub fn now(&self) -> Millis {
        self.now
    }

    /// Sets the next response's usage, which otherwise follows the size of the conversation.
    pub fn bill(&mut self, billed: Billed) -> &mut Self {
        self.next_bill = Some(billed);
        self
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        match self.wait(SECOND).dialect {
            Dialect::Claude => claude::prompt(self, text),
            Dialect::Codex => codex::prompt(self, text),
        }
        self
    }

    /// A response that makes one call.
    pub fn act(&mut self, act: Act) -> &mut Self {
        self.respond(None, &[act])
    }

    /// A response that ends the turn.
    pub fn say(&mut self, text: &str) -> &mut Self {
        self.respond(Some(text), &[])
    }

    /// A response whose calls are parallel.
    pub fn respond(&mut self, text: Option<&str>, acts: &[Act]) -> &mut Self {
        let billed = self.wait(4 * SECOND).charge();
        self.responses += 1;
        let calls: Vec<_> = (0..)
            .zip(acts)
            .map(|(index, act)| (format!("{}-{index}", self.response_id()), act, self.output(act)))
            .collect();
        self.cache.2 +=
            billed.output + calls.iter().map(|(.., output)| output.len() as u64 / 4).sum::<u64>();
        match self.dialect {
            Dialect::Claude => claude::response(self, text, &calls, billed),
            Dialect::Codex => codex::response(self, text, &calls, billed),
        }
        self
    }

    /// Any other record, as it is.
    pub fn record(&mut self, record: Value) -> &mut Self {
        self.records.push(record);
        self
    }

    /// Where the harness would keep it, relative to the home folder.
    pub fn path(&self) -> PathBuf {
        let (session, project) = (
            &self.session,
            self.records.iter().find_map(|record| record["cwd"].as_str()).unwrap_or(&self.cwd),
        );
        let project = project.replace(|character: char| !character.is_ascii_alphanumeric(), "-");
        PathBuf::from(match (self.dialect, &self.agent) {
            (Dialect::Claude, None) => format!(".claude/projects/{project}/{session}.jsonl"),
            (Dialect::Claude, Some(agent)) => {
                format!(".claude/projects/{project}/{session}/subagents/agent-{agent}.jsonl")
            }
            (Dialect::Codex, _) => {
                format!(".codex/sessions/2027/01/01/rollout-2027-01-01T00-00-00-{session}.jsonl")
            }
        })
    }

    pub fn text(&self) -> String {
        self.records.iter().map(|record| format!("{record}\n")).collect()
    }

    pub fn save(&self, home: &Path) -> io::Result<PathBuf> {
        let path = home.join(self.path());
        fs::create_dir_all(path.parent().unwrap_or(home))?;
        fs::write(&path, self.text()).map(|()| path)
    }

    fn charge(&mut self) -> Billed {
        let (cached, used_at, new) = std::mem::replace(&mut self.cache, (0, self.now, 0));
        let cache_read = if self.now - used_at > CACHE_LIFETIME { 0 } else { cached };
        self.cache.0 = cached + new;
        let output = 180 + u64::from(self.responses % 7) * 60;
        self.next_bill.take().unwrap_or(Billed {
            input: 4,
            cache_read,
            cache_write: cached + new - cache_read,
            output,
        })
    }

    fn output(&mut self, act: &Act) -> String {
        match act {
            Act::Read { file, first, last } => {
                let code = |line| {
                    format!(
                        "export const value{line} = derive(\"{file}\", {line}, {});\n",
                        self.edits
                    )
                };
                (*first..=*last).map(code).collect()
            }
            Act::Search { pattern } => format!("src/index.ts:12: // {pattern}"),
            Act::Edit { file } => {
                self.edits += 1;
                format!("Updated {file}")
            }
            Act::Shell { output, .. } => output.clone(),
        }
    }

    fn response_id(&self) -> String {
        format!("{}-{}", self.author, self.responses)
    }

    fn absolute(&self, file: &str) -> String {
        Path::new(&self.cwd).join(file).to_string_lossy().into_owned()
    }

    fn timestamp(&self) -> String {
        time::format(self.now)
    }
}

/// A call's id, what it does, and what it returns.
type Call<'a> = (String, &'a Act, String);
