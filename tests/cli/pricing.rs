//! Rates that users add, and what they do to requests that are already in the log.

use ratchet::demo::{Billed, Dialect, Script};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, at, caveats};

/// A store with a request for a million input tokens on 1 June and another on 1 December.
fn used(model: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for day in ["2026-06-01", "2026-12-01"] {
        let mut script =
            Script::new(Dialect::Claude, day, "/srv/app", at(&format!("{day}T10:00:00Z")));
        sandbox.save(
            script
                .model(model)
                .prompt("Go")
                .bill(Billed { input: 1_000_000, ..Billed::default() })
                .say("Done"),
        );
    }
    sandbox.ok(&["run"]);
    sandbox
}

fn costs(sandbox: &Sandbox) -> Value {
    sandbox.rows(&["query", "usage"]).iter().map(|row| row["cost_usd"].clone()).collect()
}

#[test]
fn an_unknown_model_costs_null_until_the_config_gives_it_a_rate() {
    let sandbox = used("acme-1");
    let usage = sandbox.json(&["query", "usage"]);
    assert_eq!(
        (&usage["totals"]["cost_usd"], &usage["totals"]["cost_basis"]),
        (&Value::Null, &json!("unpriced"))
    );
    assert_eq!(caveats(&usage), ["UNPRICED_PRESENT"]);

    sandbox.write(
        ".ratchet/config.toml",
        "\u{feff}[[rates]]\r\nmodel = \"Acme-1\"\r\ninput = 3\r\noutput = 9\r\n",
    );
    assert_eq!(costs(&sandbox), json!([3.0, 3.0]));
    sandbox.write(".ratchet/config.toml", "[aliases]\nacme-1 = \"claude-haiku-4-5\"\n");
    assert_eq!(costs(&sandbox), json!([1.0, 1.0]));
    sandbox.write(".ratchet/config.toml", "");
    assert_eq!(costs(&sandbox), json!([null, null]));
    sandbox.ok(&["verify"]);
}

#[test]
fn a_price_change_from_a_date_leaves_earlier_requests_alone() {
    let sandbox = used("claude-haiku-4-5");
    sandbox.write(
        ".ratchet/config.toml",
        "[[rates]]\nmodel = \"claude-haiku-4-5\"\nfrom = 2026-09-01\ninput = 0.5\noutput = 1\n",
    );
    assert_eq!(sandbox.json(&["price"])["totals"]["priced"], 1);
    assert_eq!(costs(&sandbox), json!([1.0, 0.5]));
}

#[test]
fn an_import_prices_what_was_unpriced_and_keeps_the_dated_rates() {
    let sandbox = used("acme-1");
    let rate = json!({ "input_cost_per_token": 2.5e-6, "output_cost_per_token": 1e-5 });
    let file = sandbox.write("prices.json", json!({ "acme-1": rate, "gpt-5": rate }).to_string());
    let totals = sandbox.json(&["rates", "import", file.to_str().unwrap()])["totals"].take();
    assert_eq!(totals, json!({ "imported": 1, "built_in": 1, "skipped": 0, "priced": 2 }));
    assert_eq!(costs(&sandbox), json!([2.5, 2.5]));
    assert_eq!(sandbox.rows(&["rates", "--model", "acme"])[0]["card"], "imported");
    assert!(
        sandbox
            .fails(1, &["rates", "import", sandbox.write("notes.json", "[]").to_str().unwrap()])
            .contains("not LiteLLM's")
    );
}

#[test]
fn a_mistake_in_the_config_is_named() {
    let sandbox = used("acme-1");
    for (config, cause) in [
        ("[[rates]]\nmodel = \"a\"\ninput = 1\noutptu = 2\n", "line 4"),
        ("[[rates]]\nmodel = \"a\"\ninput = -1\noutput = 2\n", "line 3"),
        ("[aliases]\nacme-1 = \"claude-haiku-45\"\n", "claude-haiku-4-5"),
    ] {
        sandbox.write(".ratchet/config.toml", config);
        let error = sandbox.fails(1, &["price"]);
        assert!(error.contains("config.toml") && error.contains(cause), "{error}");
    }
}
