//! A home folder, and the variables that move harnesses out of it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub struct Home {
    folder: PathBuf,
    variables: BTreeMap<OsString, OsString>,
}

impl Home {
    /// The user's own home, where each harness's variables apply.
    pub fn own(folder: PathBuf, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self { folder, variables: variables.into_iter().collect() }
    }

    /// Somebody else's home, where the variables of this process mean nothing.
    pub fn foreign(folder: PathBuf) -> Self {
        Self::own(folder, [])
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder that a variable names, unless it is unset or empty.
    pub fn variable(&self, name: &str) -> Option<PathBuf> {
        self.variable_below(name, Path::new(""))
    }

    /// The same, where a relative path is meant to be below `base`.
    pub fn variable_below(&self, name: &str, base: &Path) -> Option<PathBuf> {
        let value =
            self.variables.get(std::ffi::OsStr::new(name)).filter(|value| !value.is_empty());
        let value = Path::new(value?);
        match value.strip_prefix("~") {
            Ok(rest) => Some(self.folder.join(rest)),
            Err(_) => std::path::absolute(base.join(value)).ok(),
        }
    }
}
