use atlas::{Graph, Language};

use crate::project::Project;

fn graph(files: &[(&str, &str)]) -> Graph {
    let outline = |&(path, text): &(&str, &str)| {
        (path.to_owned(), Language::of(path).unwrap().outline(path, text).unwrap())
    };
    Graph::from_outlines(files.iter().map(outline).collect())
}

#[track_caller]
fn check(files: &[(&str, &str)], imports: &[&str], entry_points: &[&str]) {
    let graph = graph(files);
    let edge =
        |&(from, to): &(usize, usize)| format!("{} > {}", graph.files[from], graph.files[to]);
    assert_eq!(graph.imports.iter().map(edge).collect::<Vec<_>>(), imports);
    assert_eq!(
        graph.entry_points.iter().map(|e| e.file.as_str()).collect::<Vec<_>>(),
        entry_points
    );
}

#[test]
fn rust_modules_and_workspace_crates() {
    check(
        &[
            ("log/Cargo.toml", "[package]\nname = 'event-log'"),
            ("log/src/lib.rs", ""),
            ("src/main.rs", "mod a; use std::fs; fn main() {}"),
            ("src/a/mod.rs", "use crate::{a::b::Thing, c as d}; mod tests { use super::*; }"),
            ("src/a/b.rs", "use super::super::c::*; use event_log::Event;"),
            ("src/c.rs", ""),
        ],
        &[
            "src/a/b.rs > log/src/lib.rs",
            "src/a/b.rs > src/c.rs",
            "src/a/mod.rs > src/a/b.rs",
            "src/a/mod.rs > src/c.rs",
            "src/main.rs > src/a/mod.rs",
        ],
        &["src/main.rs", "log/src/lib.rs"],
    );
}

#[test]
fn python_packages() {
    check(
        &[
            (
                "pyproject.toml",
                "[project]\nname = 'shop'\n[project.scripts]\nshop = 'shop.cli:main'",
            ),
            ("src/shop/__init__.py", ""),
            ("src/shop/cli.py", "import json\nfrom . import db\nfrom shop import VERSION"),
            ("src/shop/db.py", "from .json import load"),
            ("src/shop/json.py", ""),
            ("tests/test_db.py", "from shop.db import open\nif __name__ == '__main__': pass"),
        ],
        &[
            "src/shop/cli.py > src/shop/__init__.py",
            "src/shop/cli.py > src/shop/db.py",
            "src/shop/db.py > src/shop/json.py",
            "tests/test_db.py > src/shop/db.py",
        ],
        &["src/shop/cli.py"],
    );
}

#[test]
fn typescript_and_javascript() {
    check(
        &[
            ("package.json", r#"{"name": "shop", "main": "dist/index.js"}"#),
            ("src/index.ts", "import './ui'; export * from './db.service.js'; import 'react';"),
            ("src/db.service.ts", ""),
            ("src/ui/index.tsx", "const db = require('@/db.service');"),
        ],
        &[
            "src/index.ts > src/db.service.ts",
            "src/index.ts > src/ui/index.tsx",
            "src/ui/index.tsx > src/db.service.ts",
        ],
        &["src/index.ts"],
    );
}

#[test]
fn go_java_c_ruby_and_shell() {
    check(
        &[
            ("go.mod", "module example.test/shop"),
            ("main.go", "package main\nimport \"example.test/shop/db\"\nfunc main() {}"),
            ("db/conn.go", "package db"),
            ("db/db.go", "package db"),
            ("j/a/A.java", "import static b.B.LIMIT;"),
            ("j/b/B.java", ""),
            ("c/x.c", "#include \"net/x.h\"\n#include <stdio.h>\n"),
            ("include/net/x.h", ""),
            ("lib/r.rb", "require_relative 'r/s'"),
            ("lib/r/s.rb", ""),
            ("run.sh", ". \"$HERE/lib/env.sh\""),
            ("lib/env.sh", ""),
        ],
        &[
            "c/x.c > include/net/x.h",
            "j/a/A.java > j/b/B.java",
            "lib/r.rb > lib/r/s.rb",
            "main.go > db/db.go",
            "run.sh > lib/env.sh",
        ],
        &["main.go"],
    );
}

#[test]
fn stats_names_entry_points_and_hubs_as_of_the_last_edit() {
    let project =
        Project::padded(&[("db.py", ""), ("a.py", "import db"), ("b.py", "import db, a")]);
    project.settle();
    project.write("cli.py", "import db\nif __name__ == '__main__': pass");
    let text = project.text(&["stats"]);
    let expected = "cli.py:2  file cli.py  [entry point]\n\
        db.py:1  file db.py  [imported by 3]\na.py:1  file a.py  [imported by 1]\n";
    assert!(text.starts_with(expected), "{text}");
}
