use serde_json::json;

use crate::project::Project;

fn shop() -> Project {
    Project::new(&[
        (
            "src/daemon.rs",
            "pub enum DaemonCommand {\n    CaptureNow,\n}\nimpl Pool {\n    pub fn drain(&self) {}\n}\n\
             fn idle_timeout_triggers() {\n    wait(idle_timeout);\n    pool.drain();\n}\n",
        ),
        ("tests/daemon.rs", "fn drain() {}\n"),
        ("include/net.h", "int net_open(void);\n"),
        ("lib/net/open.c", "int net_open(void) { return 0; }\n"),
        (
            "api/users.py",
            "@app.get('/users/{id}')\ndef show(id): ...\n@app.delete('/users/{id}')\ndef drop(id): ...\n",
        ),
        ("web/client.js", "fetch(`/users/${id}`);\nconst url = process.env.DATABASE_URL;\n"),
        ("web/style.css", "a { -webkit-mask: none }\n"),
        ("config.yaml", "server:\n  password: hunter2\n"),
        (".env", "DATABASE_URL=postgres://hunter2@db\n"),
        ("README.md", "# Shop\n## Rate limits\n"),
    ])
}

#[test]
fn one_door_reaches_every_index() {
    let shop = shop();
    for (query, first) in [
        ("CaptureNow", "src/daemon.rs:2 variant CaptureNow"),
        ("DaemonCommand::CaptureNow", "src/daemon.rs:2 variant CaptureNow"),
        ("shop::daemon::Pool::drain", "src/daemon.rs:5 method drain"),
        ("Pool.drain()", "src/daemon.rs:5 method drain"),
        ("drain", "src/daemon.rs:5 method drain"),
        ("net_open", "lib/net/open.c:1 function net_open"),
        ("capture now", "src/daemon.rs:2 variant CaptureNow"),
        ("monComm", "src/daemon.rs:1 enum DaemonCommand"),
        ("/users/:id", "api/users.py:1 endpoint /users/{id}"),
        ("DELETE https://shop.test/users/42?hard=1", "api/users.py:3 endpoint /users/{id}"),
        ("server.password", "config.yaml:2 key password"),
        ("DATABASE_URL", ".env:1 key DATABASE_URL"),
        ("api.users", "api/users.py:1 module users"),
        ("client.js", "web/client.js:1 file client.js"),
        ("web/client.js:2:7", "web/client.js:1 file client.js"),
        ("`drain()`", "src/daemon.rs:5 method drain"),
        ("lib/net", "lib/net/open.c:1 directory lib/net"),
        ("Rate limits", "README.md:2 heading Rate limits"),
        ("-webkit-mask", "web/style.css:1 text -webkit-mask"),
    ] {
        assert_eq!(shop.first(query), first, "{query}");
    }
    assert_eq!(shop.ask(&["file", "**/*.css"]).rows(), ["web/style.css:1 file style.css"]);
}

#[test]
fn an_exact_hit_has_its_signature_and_a_footer() {
    let shop = shop();
    shop.settle();
    let expected = format!(
        "src/daemon.rs:5  method Pool.drain  | pub fn drain(&self) {{}}\n\n\
         FOUND in declarations\n\
         SEARCHED declarations, modules of {}\n\
         NOT SEARCHED code bodies (`atlas refs` greps them); \
         ignored files, dependencies, agent folders, binaries, symlinks\n\
         NOT MODELLED locals, generated names, call graph, config values\n",
        shop.root.display()
    );
    assert_eq!(shop.text(&["where", "Pool::drain"]), expected);
}

#[test]
fn a_neighbour_never_stands_in_for_the_term() {
    let answer = shop().ask(&["idle_timeout"]);
    let rows =
        ["src/daemon.rs:8 text idle_timeout", "src/daemon.rs:7 function idle_timeout_triggers"];
    assert_eq!(answer.rows(), rows);
    let meta = &answer.0["meta"];
    assert_eq!((&meta["exact_indexes"], &meta["neighbours_only"]), (&json!([]), &json!(true)));
    assert!(meta["qualifier"].as_str().unwrap().contains("CONTAINS"));
}

#[test]
fn a_member_of_another_owner_is_not_exact() {
    let answer = shop().ask(&["Socket::drain"]);
    assert_eq!((answer.verdict(), &answer.0["rows"][0]["match"]), ("NEAR", &json!("similar")));
}

#[test]
fn empty_means_that_the_text_was_searched_too() {
    let answer = shop().ask(&["flux_capacitor"]);
    assert_eq!((answer.verdict(), answer.rows().len()), ("EMPTY", 0));
    assert!(answer.0["meta"]["searched"].as_array().unwrap().contains(&json!("text")));
}

#[test]
fn a_name_in_a_language_without_a_grammar_is_not_indexed() {
    let answer = Project::new(&[("a.lua", "function greet() end\n")]).ask(&["where", "greet"]);
    assert_eq!(
        (answer.verdict(), answer.rows()),
        ("NOT-INDEXED", vec!["a.lua:1 text greet".into()])
    );
}

#[test]
fn each_verb_answers_its_own_question() {
    let shop = shop();
    let uses = [
        "src/daemon.rs:9 text drain",
        "src/daemon.rs:5 text drain",
        "tests/daemon.rs:1 text drain",
    ];
    assert_eq!(shop.ask(&["refs", "drain"]).rows(), uses);
    assert_eq!(
        shop.ask(&["file", "open.c"]).rows(),
        ["lib/net/open.c:1 file open.c", "lib/net/open.c:1 function net_open"]
    );
    assert_eq!(
        shop.ask(&["config", "DATABASE_URL"]).rows(),
        [".env:1 key DATABASE_URL", "web/client.js:2 text DATABASE_URL"]
    );
    let endpoints = ["api/users.py:1 endpoint /users/{id}", "api/users.py:3 endpoint /users/{id}"];
    assert_eq!(shop.ask(&["wire"]).rows(), endpoints);
    assert_eq!(
        shop.ask(&["wire", "/users/:id"]).rows(),
        [endpoints[0], endpoints[1], "web/client.js:1 text /users"]
    );
}

#[test]
fn the_values_of_settings_reach_no_answer_and_no_manifest() {
    let shop = shop();
    for verb in ["lookup", "refs", "config"] {
        for query in ["password", "DATABASE_URL", "DATABASE", "hunter", "postgres"] {
            assert!(!shop.text(&[verb, query]).contains("hunter2"), "{verb} {query}");
        }
    }
    assert!(!shop.text(&["file", "--outline"]).contains("hunter2"));
    assert!(shop.ask(&["postgres"]).rows().is_empty());
    assert!(!String::from_utf8_lossy(&std::fs::read(shop.manifest()).unwrap()).contains("hunter2"));
}

#[test]
fn the_index_and_the_grep_leave_out_the_same_files() {
    let hidden = ["node_modules/a/i.js", ".claude/x.js", "out/y.js", "venv/z.js", "vendor/w.js"];
    let project = Project::new(&[
        (".gitignore", "out/\n"),
        ("venv/pyvenv.cfg", ""),
        ("go.mod", ""),
        ("src/vendor/ours.js", "function ours() {}"),
    ]);
    hidden.iter().for_each(|path| project.write(path, "function theirs() {}"));
    assert_eq!(project.ask(&["theirs"]).verdict(), "EMPTY");
    assert_eq!(project.ask(&["refs", "theirs"]).verdict(), "EMPTY");
    assert_eq!(project.ask(&["file", hidden[0]]).verdict(), "NOT-INDEXED");
    assert_eq!(project.ask(&["ours"]).verdict(), "FOUND");

    let answer = project.ask(&["theirs", "--also", "node_modules/a"]);
    assert_eq!(answer.rows(), ["i.js:1 function theirs"]);
    assert_eq!(answer.0["rows"][0]["root"], json!(project.root.join("node_modules/a")));
}

#[test]
fn a_long_answer_is_cut_and_says_so() {
    let project = Project::padded(&[]);
    let answer = project.ask(&["def"]);
    assert_eq!((answer.rows().len(), &answer.0["totals"]["matches"]), (20, &json!(80)));
    assert!(answer.notices().contains(&"TRUNCATED"));
    assert_eq!(project.ask(&["def", "--limit", "0"]).rows().len(), 80);
}

#[test]
fn a_slash_is_the_root_endpoint_and_not_every_file() {
    let project = Project::new(&[("a.js", "app.get('/', home)"), ("b.js", "")]);
    assert_eq!(project.ask(&["/"]).rows(), ["a.js:1 endpoint /"]);
}

#[test]
fn an_empty_query_is_wrong_usage() {
    let output = shop().run(&[" "]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("it is empty"));
}
