//! The formats that the demo writes.

use ratchet::demo::{Dialect, Script};

use super::*;

fn told_in(dialect: Dialect) -> Sandbox {
    let mut script = Script::new(dialect, SESSION, CWD, START);
    script.prompt(PROMPT);
    for act in story() {
        script.bill(BILLED).act(act);
    }
    script.bill(BILLED).say(REPLY);
    let sandbox = Sandbox::new();
    sandbox.save(&script);
    sandbox
}

#[test]
fn claude_code_conforms() {
    let records = Records { durations: Some(Provenance::Derived), cost_basis: "list" };
    check(&told_in(Dialect::Claude), "claude", records);
}

#[test]
fn codex_conforms() {
    let records = Records { durations: Some(Provenance::HarnessStated), cost_basis: "list" };
    check(&told_in(Dialect::Codex), "codex", records);
}
