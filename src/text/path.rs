//! Paths as transcripts spell them, made comparable without asking the disk.

/// `path` with forward slashes and without `.` or `..`, below `folder` if it is relative.
/// A path under `~` stays there, since a transcript does not say whose home that is.
pub fn resolve(folder: Option<&str>, path: &str) -> String {
    match folder {
        Some(folder) if !is_rooted(path) => normalize(&[folder, "/", path].concat()),
        Some(folder) if has_drive(folder) => normalize(&from_git_bash(path)),
        _ => normalize(path),
    }
}

/// A working directory, given as a path or a `file:` URL. A relative one says nothing.
pub fn folder(text: &str) -> Option<String> {
    let path = match text.strip_prefix("file://") {
        Some(url) => {
            let path = percent_encoding::percent_decode_str(url).decode_utf8_lossy();
            normalize(path.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(&path))
        }
        None => normalize(text),
    };
    is_rooted(&path).then_some(path)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// It starts like `C:/`.
pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

pub fn is_rooted(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path == "~" || path.starts_with("~/") || has_drive(path)
}

/// Git Bash spells `C:/src` as `/c/src`.
fn from_git_bash(path: &str) -> String {
    match path.as_bytes() {
        [b'/', letter, b'/', ..] if letter.is_ascii_alphabetic() => {
            format!("{}:{}", char::from(*letter), &path[2..])
        }
        _ => path.to_owned(),
    }
}

fn normalize(path: &str) -> String {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    let mut clean = String::with_capacity(path.len());
    let mut rest = path;
    if has_drive(path) {
        clean.extend([char::from(path.as_bytes()[0].to_ascii_uppercase()), ':', '/']);
        rest = &path[2..];
    } else if path.starts_with(r"\\") {
        clean.push_str("//");
    } else if path.starts_with(['/', '\\']) {
        clean.push('/');
    }
    let root = clean.len();
    for part in rest.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && (root > 0 || !matches!(file_name(&clean), "" | ".." | "~")) {
            clean.truncate(clean.rfind('/').unwrap_or(0).max(root));
            continue;
        }
        if clean.len() > root {
            clean.push('/');
        }
        clean.push_str(part);
    }
    if clean.is_empty() { ".".to_owned() } else { clean }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_resolve_lexically() {
        for (folder, path, resolved) in [
            (Some("/a/b"), "./c//d/", "/a/b/c/d"),
            (Some("/a/b"), "../../../c", "/c"),
            (Some("/"), "c", "/c"),
            (Some("/a"), "~/c", "~/c"),
            (Some("C:/a"), r"src\main.rs", "C:/a/src/main.rs"),
            (Some("C:/a"), "/c/a/x", "C:/a/x"),
            (None, r"\\?\c:\a\..\b", "C:/b"),
            (None, r"\\host\share\x", "//host/share/x"),
            (None, "a/../../b", "../b"),
        ] {
            assert_eq!(resolve(folder, path), resolved);
        }
    }

    #[test]
    fn a_folder_may_be_a_url() {
        assert_eq!(folder("file:///srv/my%20app").as_deref(), Some("/srv/my app"));
        assert_eq!(folder("file:///C:/app").as_deref(), Some("C:/app"));
        assert_eq!(folder(""), None);
    }
}
