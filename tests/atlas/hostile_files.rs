use std::os::unix::fs::symlink;

use crate::project::Project;

#[test]
fn binaries_and_symlink_loops_are_passed_over() {
    let project =
        Project::new(&[("src/a.py", "def one(): ...\n"), ("blob.py", "\0def one(): ...\n")]);
    symlink("..", project.root.join("src/up")).unwrap();
    symlink("self", project.root.join("self")).unwrap();
    assert_eq!(project.ask(&["refs", "one"]).rows(), ["src/a.py:1 text one"]);
}

#[test]
fn minified_and_huge_files_are_grepped_and_named() {
    let project = Project::new(&[]);
    project.write("min.js", format!("{0}function tiny(){{}}{0}", "a();".repeat(9_000)));
    project.write("huge.c", format!("{}int vast(void) {{}}\n", "//\n".repeat(2_970_000)));
    for (name, row) in [("tiny", "min.js:1 text tiny"), ("vast", "huge.c:2970001 text vast")] {
        let answer = project.ask(&[name]);
        assert_eq!((answer.verdict(), answer.rows()), ("NOT-INDEXED", vec![row.into()]));
        let signature = answer.0["rows"][0]["signature"].as_str().unwrap();
        assert!(signature.len() < 200 && signature.contains(name));
    }
}

#[test]
fn a_syntax_error_does_not_hide_the_rest_of_the_file() {
    let project = Project::new(&[
        ("a.rs", "fn before() {}\nfn broken( {{ \"\n\nstruct After;\n"),
        ("b.py", "def broken(:\n    x = [\n\nclass Later:\n    def still(self): ...\n"),
        ("c.ts", "function broken( {\n\nexport interface Last {}\n"),
    ]);
    assert_eq!(project.first("before"), "a.rs:1 function before");
    assert_eq!(project.first("Later.still"), "b.py:5 method still");
    assert_eq!(project.first("Last"), "c.ts:3 interface Last");
    assert!(project.first("After").starts_with("a.rs:4 "));
}

#[test]
fn encodings_and_line_endings_change_nothing() {
    let project = Project::new(&[("bom.py", "\u{feff}def größe():\r\n    return marker\r\n")]);
    let wide = "\u{feff}class Wide {}\r\n// marker\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    project.write("wide.cs", wide.collect::<Vec<u8>>());
    project.write("latin.py", b"# caf\xe9\ndef marker_of(): marker\n");
    assert_eq!(project.ask(&["größe"]).0["rows"][0]["signature"], "def größe():");
    assert_eq!(project.first("Wide"), "wide.cs:1 class Wide");
    assert_eq!(
        project.ask(&["refs", "marker"]).rows(),
        ["bom.py:2 text marker", "latin.py:2 text marker", "wide.cs:2 text marker"]
    );
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let project = Project::new(&[("a\u{1b}[2J\n.py", "def one(): '\u{1b}]0;title\u{7}'\n")]);
    let text = project.text(&["one"]);
    assert!(text.starts_with("a\u{fffd}[2J\u{fffd}.py:1 ") && !text.contains(['\u{1b}', '\u{7}']));
}

#[test]
fn a_stray_nul_does_not_end_the_grep() {
    let project = Project::new(&[]);
    project.write("notes.txt", format!("{}\0\nneedle\n", "text\n".repeat(2_000)));
    assert_eq!(project.first("needle"), "notes.txt:2002 text needle");
}
