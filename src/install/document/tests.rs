use proptest::prelude::*;
use serde_json::json;

use super::*;

fn file(format: Format) -> ConfigFile {
    ConfigFile { path: "config".into(), format }
}

fn with_server(format: Format, text: &str) -> String {
    let before = file(format).parse(Some(text)).unwrap();
    let mut after = before.clone();
    object_at(&mut after, "servers").unwrap()["new"] =
        json!({ "command": "/a \"b\"\\c", "args": ["x"] });
    file(format).rewrite(Some(text), &before, &after).unwrap()
}

fn only_adds_to(before: &str, after: &str) -> bool {
    let mut rest = after.chars();
    before.chars().all(|wanted| rest.any(|found| found == wanted))
}

#[test]
fn an_entry_goes_into_json_and_out_again_without_a_trace() {
    for text in [
        r#"{"a":1.50,"b":[1, 2],"c":"\u00e9\/"}"#,
        r#"{ "big": 123456789012345678901234567890, "servers": { "old": {} } }"#,
        r#"{"cut": "\ud83d", "a": 1, "a": 2}"#,
        "\u{feff}{\r\n\t\"servers\": {\r\n\t\t\"old\": 1e3\r\n\t}\r\n}\r\n",
        "// top\n{\n  /* why */ \"a\": 1 // because\n}\n",
        "{ \"a\": 1 // because\n}",
        "{\n  // nothing yet\n}",
    ] {
        let written = with_server(Format::JsonWithComments, text);
        assert!(only_adds_to(text, &written), "{text:?} became {written:?}");
        assert!(!text.contains('\r') || !written.replace("\r\n", "").contains('\n'), "{written:?}");
        let file = file(Format::JsonWithComments);
        let [with, without] = [&written, text].map(|text| file.parse(Some(text)).unwrap());
        assert_eq!(file.rewrite(Some(&written), &with, &without).unwrap(), text);
    }
}

#[test]
fn adding_an_entry_keeps_every_character_of_toml() {
    for text in [
        "model = 'x'   # mine",
        "# top\r\nwhen = 2027-01-02\r\n\r\n[servers.old]\r\ncommand = \"a\"\n\r\n[other]\r\n# end\r\n",
        "servers = { old = { command = \"a\" } }\n",
        "servers.old.command = \"a\"\ntext = \"\"\"\r\n[servers.new]\r\n\"\"\"\n",
    ] {
        let written = with_server(Format::Toml, text);
        assert!(only_adds_to(text, &written), "{text:?} became {written:?}");
    }
}

#[test]
fn what_a_client_would_reject_does_not_parse() {
    for text in ["{", "[]", "{\"a\":1,}", "{a:1}", "{\"a\":1} x", "{\"a\":1 \"b\":2}", "// c\n{}"] {
        assert!(file(Format::Json).parse(Some(text)).is_err(), "{text}");
    }
}

fn objects() -> impl Strategy<Value = Value> {
    let object = |values| {
        prop::collection::btree_map("[a-c]", values, 0..4).prop_map(|members| json!(members))
    };
    let leaf = prop_oneof![(0..3).prop_map(Value::from), "[x\"\n]{0,2}".prop_map(Value::from)];
    let value = leaf.prop_recursive(3, 16, 3, move |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from), object(inner)]
    });
    object(value.boxed())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_json_can_be_rewritten_into_any_other(before in objects(), after in objects(), pretty: bool) {
        let text = if pretty { format!("{before:#}") } else { before.to_string() };
        let written = file(Format::Json).rewrite(Some(&text), &before, &after).unwrap();
        prop_assert_eq!(serde_json::from_str::<Value>(&written).unwrap(), after);
    }
}
