//! Runs the built binary with a cleared environment, a scratch home and a fixed clock.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ratchet::demo::{Dialect, Script};
use ratchet_events::time::{self, Millis};
use serde_json::Value;
use tempfile::TempDir;

pub const NOW: &str = "2027-01-02T12:00:00Z";

pub struct Sandbox {
    root: PathBuf,
    variables: Vec<(String, OsString)>,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["home", "bin", "tmp"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        let sandbox = Self { root, variables: Vec::new(), _folder: folder };
        let (home, bin, tmp) = (sandbox.home(), sandbox.path("bin"), sandbox.path("tmp"));
        sandbox
            .with("HOME", home)
            .with("PATH", bin)
            .with("TMPDIR", tmp)
            .with("TZ", "UTC")
            .with("RATCHET_NOW", NOW)
            .with("RATCHET_MANAGED_SETTINGS", "~/managed-settings.json")
    }

    /// Sets a variable for every later command.
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// A path in the sandbox. `bin` is the whole `PATH`.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    /// The default store.
    pub fn store(&self) -> PathBuf {
        self.home().join(".ratchet")
    }

    /// Writes a file below the home, or at an absolute path, with its folders.
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn append(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.home().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)
            .unwrap()
            .write_all(bytes.as_ref())
            .unwrap();
    }

    pub fn save(&self, script: &Script) -> PathBuf {
        script.save(&self.home()).unwrap()
    }

    /// Any program, in the sandbox's environment and home.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .envs(self.variables.clone())
            .current_dir(self.home())
            .stdin(Stdio::null());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_ratchet"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args))
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert_eq!(output.code, Some(0), "ratchet {args:?}: {output:#?}");
        output.stdout
    }

    /// The envelope of a command that must succeed.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    #[track_caller]
    pub fn rows(&self, args: &[&str]) -> Vec<Value> {
        serde_json::from_value(self.json(args)["rows"].take()).unwrap()
    }

    #[track_caller]
    pub fn totals(&self) -> Value {
        self.json(&["query", "usage"])["totals"].take()
    }

    /// The standard error of a command that must end with this code.
    #[track_caller]
    pub fn fails(&self, code: i32, args: &[&str]) -> String {
        let output = self.run(args);
        assert_eq!(output.code, Some(code), "ratchet {args:?}: {output:#?}");
        output.stderr
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    pub fn with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A program may end without reading.
        _ = child.stdin.take().unwrap().write_all(input.as_ref());
        child.wait_with_output().unwrap().into()
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

pub fn at(time: &str) -> Millis {
    time::parse(time).unwrap()
}

/// A Claude Code session in `/srv/app` on the day before [`NOW`], which has had its prompt.
pub fn session(id: &str) -> Script {
    let mut script = Script::new(Dialect::Claude, id, "/srv/app", at("2027-01-01T10:00:00Z"));
    script.prompt("Fix the build");
    script
}

/// The codes of an envelope's caveats.
pub fn caveats(envelope: &Value) -> Vec<&str> {
    envelope["meta"]["caveats"]
        .as_array()
        .unwrap()
        .iter()
        .map(|caveat| caveat["code"].as_str().unwrap())
        .collect()
}

/// The folder of real transcripts or reported cases that `.ci/run` names in this variable.
pub fn shared_folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable}, as .ci/run does")).into()
}
