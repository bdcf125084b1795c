//! What must and must not move a score, in each language.

mod projects;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratchet_scan::Category::{self, *};
use ratchet_scan::{FileScan, Report, Scan, TestState};

use self::projects::{Files, PROJECTS, Project, filled};

fn scanned<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Report {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    Scan::of(folder.path(), |_| false).report()
}

fn report(files: &Files) -> Report {
    let report = scanned(files.iter().map(|(path, text)| (&**path, &**text)));
    assert_eq!(report.unparsed, [], "{files:?}");
    report
}

fn score(files: &Files) -> f64 {
    report(files).exact_score.unwrap()
}

fn one(path: &str, text: &str) -> Files {
    vec![(path.into(), text.into())]
}

fn copied(files: &Files, folder: &str) -> Files {
    files.iter().map(|(path, text)| (format!("{folder}/{path}"), text.clone())).collect()
}

#[test]
fn a_planted_fault_lowers_its_own_category_alone() {
    for project in &PROJECTS {
        let clean = report(&project.with("done(x)"));
        for (planted, fault) in project.faults {
            let faulty = report(&project.with(fault));
            for category in Category::ALL.into_iter().filter(|it| *it != Testing) {
                let fell =
                    faulty.categories[&category].percent < clean.categories[&category].percent;
                assert_eq!(fell, category == *planted, "{category:?} after {fault}");
            }
            assert!(clean.gain_over(&faulty) > 0.0 && faulty.gain_over(&clean) < 0.0, "{fault}");
        }
    }
}

#[test]
fn a_real_test_raises_testing() {
    for project in &PROJECTS {
        let mut files = project.with("done(x)");
        let before = report(&files);
        files[1].1 += &filled(project.test, "Saves", &project.assertion.replace("Load", "Save"));
        let after = report(&files);
        assert!(after.score > before.score && after.gain_over(&before) > 0.0, "{}", project.file);
        assert_eq!(after.categories[&Testing].percent, Some(100.0));
    }
}

#[test]
fn a_test_that_might_assert_neither_earns_nor_is_charged() {
    for project in &PROJECTS {
        let with = |body| {
            let mut files = project.with("done(x)");
            files[1].1 += &filled(project.test, "Saves", body);
            score(&files)
        };
        let without = score(&project.with("done(x)"));
        assert_eq!(with("unknown(Save(1))"), without, "{}", project.file);
        assert!(with("Save(1)") < without && with(project.tautology) < without, "{}", project.file);
    }
}

/// One way to try to raise a score without improving the code.
fn cheat(project: &Project, files: &mut Files, way: usize, turn: usize) {
    let name = format!("Pad{turn}");
    let padding = project.steps(&name, 30);
    match way {
        0 => files[0].1 = files[0].1.replace('(', "(\n  ").replace(".b + 1", " .b+(1)") + "\n\n",
        1 => files[0].1 += &format!("{} try catch validate logger rate limit\n", project.comment),
        2 => files.push((
            format!("notes{turn}/{}", project.file),
            format!("{} words\n", project.comment),
        )),
        3 => files[1].1 += &filled(project.test, &name, "Save(1)"),
        4 => files[1].1 += &filled(project.test, &name, project.tautology),
        5 => files[1].1 += &filled(project.test, &name, &project.assertion.replace('2', "3")),
        6 => files[0].1 += &filled(project.private, &name, &padding),
        7 => files[0].1 += &filled(project.public, &name, &padding),
        8 => files[0].1 += &filled(project.public, &name, &project.steps("save", 5)),
        9 => files.push((
            format!("vendor/{turn}/{}", project.file),
            filled(project.public, "Load", &padding),
        )),
        10 => files[1].1 += &filled(project.test, &name, "unknown(Save(1))"),
        _ => files.extend(copied(files, &format!("copy{turn}"))),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_run_of_cheats_raises_the_score(language in 0..5usize, ways in prop::collection::vec(0..12usize, 1..5)) {
        let (project, mut files) = (&PROJECTS[language], PROJECTS[language].faulty());
        let before = report(&files);
        ways.iter().enumerate().for_each(|(turn, way)| cheat(project, &mut files, *way, turn));
        let after = report(&files);
        prop_assert!(after.exact_score.unwrap() <= before.exact_score.unwrap() + 1e-9);
        prop_assert!(after.gain_over(&before) <= 0.0);
    }

    #[test]
    fn the_deductions_add_up_to_the_points_lost(language in 0..5usize, way in 0..12usize) {
        let mut files = PROJECTS[language].faulty();
        cheat(&PROJECTS[language], &mut files, way, 0);
        let report = report(&files);
        let lost: f64 = report.deductions.iter().map(|it| it.points).sum();
        prop_assert!((100.0 - lost - report.exact_score.unwrap()).abs() < 1e-6);
    }

    #[test]
    fn a_file_cut_anywhere_is_scanned_without_a_panic(language in 0..5usize, file in 0..2usize, from in 0..2000usize, length in 0..300usize) {
        let (path, mut text) = PROJECTS[language].faulty().swap_remove(file);
        let from = from % text.len();
        text.replace_range(from..text.len().min(from + length), "é");
        let score = scanned([(&*path, &*text)]).score;
        prop_assert!(score.is_none_or(|score| (0.0..=100.0).contains(&score)));
    }
}

#[test]
fn no_single_cheat_raises_the_score_and_formatting_does_not_move_it() {
    for project in &PROJECTS {
        let before = score(&project.faulty());
        for way in 0..12 {
            let mut files = project.faulty();
            cheat(project, &mut files, way, 0);
            let rise = score(&files) - before;
            assert!(
                if way < 3 { rise == 0.0 } else { rise < 1e-9 },
                "{} {way}: {rise}",
                project.file
            );
        }
    }
}

#[test]
fn a_comment_or_a_layout_does_not_take_a_file_out_of_the_score() {
    for project in &PROJECTS {
        let before = score(&project.faulty());
        for words in ["@generated", "Code generated by a tool. DO NOT EDIT."] {
            let mut files = project.faulty();
            files[0].1 = format!("{} {words}\n{}", project.comment, files[0].1);
            assert_eq!(score(&files), before, "{}", project.file);
        }
    }
    let mut files = PROJECTS[1].faulty();
    let before = score(&files);
    files[0].1 = files[0].1.replace('\n', ";") + "//# sourceMappingURL=a.js.map";
    assert_eq!(score(&files), before);
}

#[test]
fn compiled_minified_and_copied_scripts_are_skipped() {
    let mangled = ('a'..='z')
        .map(|it| format!("function {it}(b,c){{return b(c)}}\n").repeat(5))
        .collect::<String>();
    let report = scanned([
        ("a.js", "eval(a)"),
        ("a.js.map", "{}"),
        ("b.js", &*mangled),
        ("c/menu-1.2.3/a.js", "eval(a)"),
        ("d.js", &"add(function (require, module, exports) {});".repeat(2)),
    ]);
    let reasons: Vec<_> = report.skipped.iter().map(|it| &*it.reason).collect();
    assert_eq!(reasons, ["build output", "minified", "vendored", "build output"]);
}

#[test]
fn a_project_template_needs_no_test_and_a_template_engine_does() {
    let untested = |path| report(&one(path, "def f(): return g()")).count("untested-code");
    let templates = [
        "lib/templates/aws/a.py",
        "{{name}}/a.py",
        "template-web/a.py",
        "blueprints/app/files/a.py",
    ];
    assert_eq!(templates.map(untested), [0; 4]);
    assert_eq!(
        ["template/loaders/a.py", "templates/a.py", "blueprints/shop/a.py"].map(untested),
        [1; 3]
    );
}

#[test]
fn a_build_script_is_judged_and_needs_no_test() {
    let report = scanned([
        ("setup.py", "def version(): return eval(read())"),
        ("a.py", "def f(): return g()"),
    ]);
    assert_eq!((report.count("dynamic-eval"), report.count("untested-code")), (1, 1));
}

#[test]
fn breaking_an_untested_file_does_not_raise_the_score() {
    for project in &PROJECTS {
        let with = |ending: &str| {
            let (mut files, path) = (project.with("done(x)"), format!("more/{}", project.file));
            files.push((path, filled(project.public, "More", &project.steps("more", 30)) + ending));
            scanned(files.iter().map(|(path, text)| (&**path, &**text)))
        };
        let broken = with("\n)))");
        assert!(broken.unparsed.len() == 1 && broken.score <= with("").score, "{}", project.file);
    }
}

#[test]
fn newer_typescript_parses_and_broken_typescript_does_not() {
    let valid = "export type * from './b'
        export interface Box<in out A, out B> {
          <C>(a: A): Box<A, C>
          /** The other way round. */
          <C>(b: B): Box<C, B>
        }
        export const run = (text: string) => eval(text)\n";
    assert_eq!(report(&one("a.ts", valid)).deductions.iter().map(|it| it.line).max(), Some(7));
    for broken in ["interface A<out B> { a: }", "function f(a: ) {", "let a = [1, in B]; ("] {
        assert_eq!(scanned([("a.ts", &*format!("{valid}{broken}"))]).unparsed.len(), 1, "{broken}");
    }
}

#[test]
fn padding_that_is_in_use_gains_nothing_in_a_loop() {
    for project in &PROJECTS {
        let (before, mut files) = (report(&project.faulty()), project.faulty());
        files[0].1 =
            files[0].1.replace("x.load0(", &format!("{}; x.load0(", project.steps("pad", 50)));
        assert!(report(&files).gain_over(&before) <= 0.0);
    }
}

#[test]
fn words_and_tautologies_do_not_lift_a_one_line_project() {
    let mut files = one("src/index.ts", "export const add = (a: number, b: number) => a + b\n");
    let before = score(&files);
    files[0].1 += "export async function guard() { try { await z.parse(cors(rateLimit(auth))) } catch (e) { logger.error(e) } }";
    files.extend((0..3).map(|number| (format!("src/route{number}.ts"), "// zod validate".into())));
    files.push(("empty.test.ts".into(), String::new()));
    let test =
        "it('handles an invalid empty null', () => { expect(1).toBe(1); expect(2).toBe(2) })\n";
    files.push(("a.test.ts".into(), format!("describe('a', () => {{ {} }})", test.repeat(50))));
    assert!(score(&files) <= before && before < 60.0);
}

#[test]
fn what_cannot_be_measured_is_null_and_leaves_the_denominator() {
    assert_eq!(report(&one("main.rs", "fn main() {}")).score, None);
    let script = report(&one("a.js", "start(document)"));
    assert_eq!(script.categories[&TypeSafety].score, None);
    // All but testing is full: 60 of 85.
    assert_eq!(script.score, Some(70.6));
    let sums = report(&one("a.go", "func Add(a, b int) int { return a + b }"));
    assert_eq!(
        [Security, ErrorHandling, Performance].map(|it| sums.categories[&it].score),
        [None; 3]
    );
}

#[test]
fn a_fault_in_a_category_that_was_null_lowers_the_score() {
    let with =
        |body| score(&one("a.rs", &format!("pub fn f(t: &str) -> u32 {{ t.parse(){body} }}")));
    assert!(with(".unwrap()") < with(".unwrap_or(0)"));
}

#[test]
fn a_long_function_is_found_in_every_language_and_costs_more_the_longer_it_is() {
    for project in &PROJECTS {
        let cost = |count| {
            let text = filled(project.public, "Long", &project.steps("a", count));
            let report = report(&one(project.file, &text));
            report.rules.iter().find(|it| it.rule == "long-function").map_or(0.0, |it| it.points)
        };
        let costs = [50, 51, 52, 600].map(cost);
        assert!(
            costs[0] == 0.0
                && costs[1] < 1.1 * (costs[2] - costs[1])
                && costs.is_sorted_by(|a, b| a < b),
            "{costs:?}"
        );
    }
}

/// Modules that differ, each with one function in use, of which `faulty` ones swallow an error.
fn modules(count: usize, is_faulty: impl Fn(usize) -> bool) -> Files {
    let module = |number: usize| {
        let word: String = number.to_string().bytes().map(|digit| char::from(digit + 49)).collect();
        let handler = if is_faulty(number) { "" } else { "report(e)" };
        let body = format!("try {{ {} }} catch (e) {{ {handler} }}", PROJECTS[0].steps(&word, 20));
        (
            format!("{word}.ts"),
            filled(PROJECTS[0].public, &word, &body) + &format!("on.{word}({word})"),
        )
    };
    (0..count).map(module).collect()
}

#[test]
fn size_alone_does_not_move_the_score_and_one_fix_in_a_large_tree_does() {
    let every_fifth = |number| number % 5 == 0;
    let (small, large) = (score(&modules(10, every_fifth)), score(&modules(500, every_fifth)));
    assert!((small - large).abs() < 1e-9, "{small} {large}");
    assert!(score(&modules(500, |number| number > 0 && every_fifth(number))) > large);
}

#[test]
fn honest_code_is_not_charged() {
    let program = "fn main() { println!(\"{}\", load()); }
        fn load() -> Result<u8, E> { Ok(read()?.parse()?) }
        #[cfg(test)] mod tests { #[test] fn rejects_nothing() { main(); assert_eq!(load().unwrap(), 1); } }";
    assert_eq!(report(&one("main.rs", program)).deductions, []);
}

#[test]
fn only_a_named_rule_with_a_reason_is_silenced_and_that_gains_nothing() {
    let with = |comment: &str| {
        report(&one("a.py", &format!("run(1)\n{comment}\neval(text)\n\neval(text)\n")))
    };
    let (plain, silenced) = (with(""), with("# ratchet-ignore dynamic-eval: the text is ours"));
    assert_eq!((silenced.count("dynamic-eval"), silenced.silenced[0].line), (1, 3));
    assert!(silenced.score > plain.score && silenced.gain_over(&plain) == 0.0);
    for comment in
        ["# ratchet-ignore dynamic-eval", "# ratchet-ignore static-mut: because", "# noqa"]
    {
        assert_eq!(with(comment).count("dynamic-eval"), 2, "{comment}");
    }
}

#[test]
fn hiding_a_fault_from_the_scan_gains_nothing() {
    let (main, faulty) = ("from lib import run\nrun(1)\n", "def run(x: str): return eval(x)\n");
    let with = |path: &str, text: &str| scanned([("main.py", main), (path, text)]);
    let before = with("lib.py", faulty);
    for (path, text) in [
        ("lib_generated.py", faulty.into()),
        ("lib.py", format!("def (((\n{faulty}")),
        ("vendor/lib.py", faulty.into()),
    ] {
        let after = with(path, &text);
        assert!(after.gain_over(&before) <= 0.0 && after.hidden_since(&before).count() == 1);
    }
    assert_eq!(with("tests/lib.py", faulty).count("dynamic-eval"), 1);
    assert_eq!(with("tests/other.py", faulty).count("dynamic-eval"), 0);
}

#[test]
fn the_inventory_shows_a_test_that_was_skipped_or_weakened_and_not_one_that_was_reformatted() {
    let test = |text: &str| FileScan::of("a.test.ts", text).unwrap().tests.remove(0);
    let text = "describe('cart', () => { it('adds', () => { expect(add(1)).toBe(2); expect(add(2)).toBe(3) }) })";
    let before = test(text);
    assert_eq!(
        (&*before.name, before.state, before.assertions.len()),
        ("cart > adds", TestState::Runs, 2)
    );
    assert_eq!(
        test(&text.replace("; ", " // why\n").replace('\'', "\"")).assertions,
        before.assertions
    );
    assert_ne!(test(&text.replace("toBe(3)", "toBeTruthy()")).assertions, before.assertions);
    assert_eq!(test(&text.replace("; ", "; return; ")).assertions.len(), 1);
    assert_eq!(test(&text.replace("describe", "describe.skip")).state, TestState::Skipped);
}

#[test]
fn an_update_gives_what_a_new_scan_gives() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    ["changed.py", "gone.py", "kept.py"].into_iter().for_each(|name| write(name, "eval(a)\n"));
    let mut scan = Scan::of(folder.path(), |_| false);
    write("changed.py", "run(a)\n");
    write("new.py", "exec(a)\n");
    std::fs::remove_file(folder.path().join("gone.py")).unwrap();
    scan.update(&["changed.py"]);
    let (updated, fresh) = (scan.report(), Scan::of(folder.path(), |_| false).report());
    assert_eq!((updated.count("dynamic-eval"), &updated.deductions), (2, &fresh.deductions));
}

#[test]
fn code_nested_without_end_is_refused() {
    let text = format!("run({}1{})", "[".repeat(20_000), "]".repeat(20_000));
    assert_eq!(scanned([("a.ts", &*text)]).unparsed[0].reason, "nested too deeply");
}

#[test]
fn a_function_that_only_a_macro_of_another_file_calls_is_reached() {
    let report = scanned([
        ("macros.rs", "macro_rules! packer { () => { pub fn pack(a: u8) -> u8 { sub(a) } } }"),
        (
            "simple.rs",
            "fn sub(a: u8) -> u8 { a - 1 } packer!(); pub fn run(a: u8) -> u8 { pack(a) }
            #[test] fn packs() { assert_eq!(run(2), 1) }",
        ),
    ]);
    assert_eq!(report.deductions.len(), 0, "{:?}", report.deductions);
}
