//! A flipped byte in anything that is derived from the log is noticed, and changes no answer.

use ratchet::store::Store;
use ratchet_projections::{Error, Views, runner};

use super::*;

fn flips(default: usize) -> usize {
    default * amount("RATCHET_FLIPS", 1)
}

fn indexed() -> (Sandbox, Vec<Vec<Value>>, Files) {
    let sandbox = home_with(0..8, 5);
    // So that files of the search index have several blocks.
    sandbox.save(busy_session(9, 5).say(&format!("build {}", Dice(0).noise(1200))));
    sandbox.ok(&["run"]);
    let expected = answers(&sandbox);
    let sound = files(&sandbox.store());
    (sandbox, expected, sound)
}

#[test]
fn views_with_a_flipped_byte_give_every_row_right_or_say_that_they_are_damaged() {
    let ((sandbox, _, saved), mut dice) = (indexed(), Dice(0));
    let sound = Store::locate(Some(sandbox.store())).unwrap().peek().unwrap();
    let (file, path, mut noticed) = (&saved[Path::new("views.redb")], sandbox.path("copy"), 0);
    for _ in 0..flips(300) {
        let offset = telling_offset(file, &mut dice);
        fs::write(&path, flipped(file, offset, &mut dice)).unwrap();
        let compare = |views| {
            Ok((
                runner::is_current(&sound.log, &views)?,
                runner::differences(&views, &sound.views)?,
            ))
        };
        match Views::open_read_only(&path).and_then(compare) {
            Ok(found) => assert_eq!(found, (true, Vec::new()), "byte {offset}"),
            Err(Error::DamagedViews(_)) => noticed += 1,
            Err(other) => panic!("byte {offset}: {other}"),
        }
    }
    println!("{noticed} of {} flips were in bytes that are read", flips(300));
    assert!(noticed > flips(40));
}

#[test]
fn views_with_a_flipped_byte_heal_under_readers_and_writers() {
    let ((sandbox, before, sound), mut dice) = (indexed(), Dice(1 << 32));
    let late = sandbox.save(&busy_session(8, 5));
    sandbox.ok(&["run"]);
    let (after, file) = (answers(&sandbox), &sound[Path::new("views.redb")]);
    fs::remove_file(late).unwrap();
    for round in 0..flips(10) {
        let offset = telling_offset(file, &mut dice);
        put_back(&sandbox.store(), &sound);
        sandbox.write(".ratchet/views.redb", flipped(file, offset, &mut dice));
        if round % 2 == 0 {
            assert_eq!(answers(&sandbox), before, "byte {offset}");
        } else {
            let late = sandbox.save(&busy_session(8, 5));
            sandbox.ok(&["run"]);
            assert_eq!(answers(&sandbox), after, "byte {offset}");
            fs::remove_file(late).unwrap();
        }
        sandbox.ok(&["verify"]);
    }
}

#[test]
fn a_session_is_printed_once_though_the_views_are_mended_meanwhile() {
    const PAGE: usize = 4096;
    let sandbox = home_with(0..1, 5);
    sandbox.ok(&["run"]);
    let id = sandbox.rows(&["query", "sessions"])[0]["session_id"].take();
    let (show, sound) = (["show", id.as_str().unwrap()], files(&sandbox.store()));
    let (expected, file) = (sandbox.json(&show), &sound[Path::new("views.redb")]);
    for page in (PAGE..file.len()).step_by(PAGE).filter(|&page| file[page] != 0) {
        put_back(&sandbox.store(), &sound);
        sandbox.write(".ratchet/views.redb", flipped(file, page + 2, &mut Dice(0)));
        assert_eq!(sandbox.json(&show), expected, "page {page}");
    }
}

#[test]
fn a_search_index_with_a_flipped_byte_in_any_file_gives_the_same_rows() {
    let ((sandbox, expected, sound), mut dice) = (indexed(), Dice(0));
    let index =
        sound.iter().filter(|(name, bytes)| name.starts_with("search") && !bytes.is_empty());
    assert!(index.clone().count() >= 8);
    for (name, file) in index.cycle().take(flips(16)) {
        let offset = dice.below(file.len());
        put_back(&sandbox.store(), &sound);
        fs::write(sandbox.store().join(name), flipped(file, offset, &mut dice)).unwrap();
        assert_eq!(sandbox.rows(QUESTIONS[2]), expected[2], "byte {offset} of {name:?}");
    }
}

#[test]
fn a_note_with_a_flipped_byte_is_left_out_and_never_misread() {
    let (sandbox, mut dice) = (Sandbox::new(), Dice(0));
    crate::hooks::repository(&sandbox, "app");
    sandbox.ok(&["init"]);
    let store = Store::locate(Some(sandbox.store())).unwrap();
    let checkout = sandbox.home().join("app");
    for file in ["first.rs", "second.rs", "third.rs"] {
        crate::trail::edit(&sandbox, &checkout, file);
    }
    let pending = || store.spool().pending(&Views::empty(), text(&checkout)).unwrap();
    let (file, sound) = (fs::read(sandbox.store().join("spool/open.jsonl")).unwrap(), pending());
    assert_eq!(sound.len(), 3);
    for offset in 0..file.len() {
        sandbox.write(".ratchet/spool/open.jsonl", flipped(&file, offset, &mut dice));
        let notes = pending();
        // The newline between two notes takes both along.
        let least = if file[offset] == b'\n' { 1 } else { 2 };
        assert!(notes.len() >= least && notes.iter().all(|it| sound.contains(it)), "{offset}");
    }
    let receipt = sandbox.rows(&["receipt", "app"]);
    assert_eq!(Vec::from_iter(receipt.iter().map(|row| &row["path"])), ["first.rs", "second.rs"]);
}
