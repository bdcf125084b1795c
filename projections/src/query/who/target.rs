//! Whether a path or a command line means the path that was asked about.

use std::path::{Component, Path};

use crate::query::Context;
use crate::{Error, Result};

/// A file, or a folder with everything in it.
pub enum Target {
    /// Each absolute spelling.
    Absolute(Vec<String>),
    /// A relative path given outside every project, between slashes. It matches at any depth.
    Anywhere(String),
}

impl Target {
    pub fn new(given: &str, context: &Context) -> Result<Self> {
        let path = given.trim().replace('\\', "/");
        if path.is_empty() {
            let hint = "name a file or a folder, such as src/main.rs".to_owned();
            return Err(Error::bad_parameter("the path is empty", hint));
        }
        if path.contains(":/") {
            return Ok(Self::Absolute(vec![tidy(&path)]));
        }
        let anchored =
            path == "." || ["/", "~", "./", ".."].iter().any(|start| path.starts_with(start));
        if !anchored && context.projects(Some(".")).is_err() {
            return Ok(Self::Anywhere(format!("/{}/", tidy(&path))));
        }
        // The repository's root comes first; the path as typed and with links resolved come last.
        let spellings = (context.locate)(&path);
        Ok(Self::Absolute(spellings.iter().rev().take(2).map(|path| tidy(path)).collect()))
    }

    pub fn covers(&self, path: &str) -> bool {
        match self {
            Self::Absolute(spellings) => {
                spellings.iter().any(|top| Path::new(path).starts_with(top))
            }
            Self::Anywhere(parts) => format!("{path}/").contains(parts),
        }
    }

    /// The first word of a command that is the path, taken from the command's directory.
    pub fn named_in(&self, command: &str, cwd: Option<&str>) -> Option<String> {
        let words =
            command.split(|next: char| next.is_whitespace() || "\"'`=,;|&<>()".contains(next));
        let name = self.file_name();
        // Any word resolves to something in the directory, so a bare one must be the very name.
        (words.filter(|word| word.split('/').any(|part| part == name) || is_relative_path(word)))
            .map(|word| tidy(&Path::new(cwd.unwrap_or_default()).join(word).to_string_lossy()))
            .find(|path| self.covers(path))
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Absolute(spellings) => spellings.last().map_or("", String::as_str),
            Self::Anywhere(parts) => parts.trim_matches('/'),
        }
    }

    fn file_name(&self) -> &str {
        self.text().rsplit('/').next().unwrap_or_default()
    }
}

/// `src/a.rs` or `./run`, as opposed to `origin/main` or an address.
fn is_relative_path(word: &str) -> bool {
    let has_extension = || word.rsplit_once('/').is_some_and(|(_, name)| name.contains('.'));
    !word.contains("://") && (word.starts_with("./") || has_extension())
}

/// Without `.`, `..` and a trailing slash.
fn tidy(path: &str) -> String {
    let mut tidy = std::path::PathBuf::new();
    for part in Path::new(path).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = tidy.pop(),
            part => tidy.push(part),
        }
    }
    tidy.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_matched_by_whole_parts() {
        let folder = Target::Absolute(vec!["/app/src".into()]);
        assert!(folder.covers("/app/src") && folder.covers("/app/src/a.rs"));
        assert!(!folder.covers("/app/src-old/a.rs") && !folder.covers("/app"));
        let anywhere = Target::Anywhere("/src/a.rs/".into());
        assert!(anywhere.covers("/app/src/a.rs") && !anywhere.covers("/app/mysrc/a.rs"));
    }

    #[test]
    fn a_command_names_a_path_from_its_own_directory() {
        let file = Target::Absolute(vec!["/app/src/a.rs".into()]);
        let names = |command, cwd| file.named_in(command, Some(cwd)).is_some();
        assert!(names("rustfmt --file='src/a.rs';", "/app"));
        assert!(names("git add ../src/a.rs", "/app/tests"));
        assert!(!names("git add src/a.rs", "/other"));
        assert!(!names("git add src/a.rs.bak", "/app"));
        let project = Target::Absolute(vec!["/app".into()]);
        assert_eq!(project.named_in("git diff origin/main", Some("/app")), None);
    }
}
