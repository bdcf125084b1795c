use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const ATLAS: &str = env!("CARGO_BIN_EXE_atlas");

pub struct Project {
    pub home: TempDir,
    pub root: PathBuf,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let home = TempDir::new().unwrap();
        let root = home.path().canonicalize().unwrap().join("shop");
        fs::create_dir_all(root.join(".git")).unwrap();
        let project = Self { home, root };
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// With enough other files that an edit is stored as a patch.
    pub fn padded(files: &[(&str, &str)]) -> Self {
        let project = Self::new(files);
        for n in 0..80 {
            project.write(&format!("pad/{}/p{n}.py", n % 4), format!("def pad_{n}(): ...\n"));
        }
        project
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Waits until stamps vouch for the files, so that the next lookup must rely on them.
    pub fn settle(&self) {
        std::thread::sleep(std::time::Duration::from_millis(30));
        self.ask(&["stats"]);
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("HOME", self.home.path()).current_dir(&self.root);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(ATLAS).args(arguments).output().unwrap()
    }

    pub fn text(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.run(arguments).stdout).unwrap()
    }

    pub fn ask(&self, arguments: &[&str]) -> Answer {
        let output = self.run(&[&["--json"], arguments].concat());
        Answer(serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}")))
    }

    pub fn first(&self, query: &str) -> String {
        self.ask(&["lookup", "--", query]).rows().first().cloned().unwrap_or_default()
    }

    pub fn manifest(&self) -> PathBuf {
        self.ask(&["stats", "--no-build"]).0["meta"]["manifest"].as_str().unwrap().into()
    }
}

pub struct Answer(pub Value);

impl Answer {
    /// Each as `file:line kind name`.
    pub fn rows(&self) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let rows = self.0["rows"].as_array().unwrap_or_else(|| panic!("{}", self.0)).iter();
        rows.map(|r| {
            format!("{}:{} {} {}", text(&r["file"]), r["line"], text(&r["kind"]), text(&r["name"]))
        })
        .collect()
    }

    pub fn verdict(&self) -> &str {
        self.0["meta"]["verdict"].as_str().unwrap()
    }

    pub fn notices(&self) -> Vec<&str> {
        let notices = self.0["meta"]["notices"].as_array().unwrap().iter();
        notices.map(|notice| notice["code"].as_str().unwrap()).collect()
    }
}
