#!/usr/bin/env python3
"""Wires ratchet into the real Claude Code and Codex, and checks what reaches a scripted model."""

import json
from dataclasses import asdict, fields

from model_server import Bill, Call, Exchange, ModelServer, Say
from sandbox import (
    Claude,
    Client,
    Codex,
    Sandbox,
    expect,
    leave_the_network,
    parse_arguments,
    scratch,
)

MAKE = """#!/bin/sh
case "$*" in
  "test") echo "make: *** DATABASE_URL is not set" >&2; exit 2 ;;
  *) sleep 0.2; echo "3 passed" ;;
esac
"""
PATCH = "*** Begin Patch\n*** Add File: tax.py\n+RATE = 0.2\n*** End Patch\n"


def work_before_ratchet(sandbox: Sandbox, claude: Claude) -> None:
    """Leaves a history with a file that is read, an edit and a trap."""
    cart = sandbox.project / "cart.py"
    sandbox.write(sandbox.bin / "make", MAKE, executable=True)
    sandbox.write(cart, "def total(items):\n    return 0\n")
    sandbox.write(
        sandbox.project / "main.py", "import cart\n\nif __name__ == '__main__':\n    pass\n"
    )
    exchanges = claude.converse(
        "Fix the total",
        Call("Read", {"file_path": str(cart)}),
        Call("Edit", {"file_path": str(cart), "old_string": "0", "new_string": "sum(items)"}),
        Call("Bash", {"command": "make test"}),
        Call("Bash", {"command": "make test DB=memory"}),
        Say("Fixed."),
    )
    expect(not exchanges[0].holds("<ratchet-orient>"), "there is no packet before the wiring")


def check_session(client: Client, exchanges: list[Exchange], replies: int) -> None:
    name, first, last = client.name, exchanges[0], exchanges[-1]
    for text in ["<ratchet-orient>", "`make test DB=memory` worked", "`cart.py`: imported by 1"]:
        expect(first.holds(text), f"{name}: the first request holds {text}", first.request)
    expect(last.holds('"working_set_total":1'), f"{name}: ratchet_brief answers", last.request)
    expect(last.holds("def total(items)"), f"{name}: atlas_lookup answers", last.request)
    silent = len(exchanges) == replies and not last.holds("since the last checkpoint")
    expect(silent, f"{name}: stop-check costs no model turn", len(exchanges))


def check_receipt(sandbox: Sandbox, client: Client, expected: dict[str, bool]) -> None:
    rows = sandbox.ratchet("checkpoint")["rows"]
    found = {row["path"]: row["changed_after_test"] for row in rows}
    expect(found == expected, f"{client.name}: the receipt knows what followed the test", rows)


def with_claude(sandbox: Sandbox, claude: Claude) -> None:
    script = [
        Call("Write", {"file_path": str(sandbox.project / "coupon.py"), "content": "OFF = 5\n"}),
        Call("Bash", {"command": "make test DB=memory"}),
        Call("Bash", {"command": "echo 'Coupons' > NOTES.md"}),
        Call("Bash", {"command": "make test"}),
        Call("mcp__ratchet__ratchet_brief", {}),
        Call("mcp__atlas__atlas_lookup", {"query": "total"}),
    ]
    check_session(claude, claude.converse("Add coupons", *script), len(script) + 1)
    check_receipt(sandbox, claude, {"coupon.py": False, "NOTES.md": True})


def with_codex(sandbox: Sandbox, codex: Codex) -> None:
    def shell(line: str) -> Call:
        # A login shell would leave the scratch PATH.
        return Call("exec_command", {"cmd": line, "login": False})

    script = [
        Call("apply_patch", PATCH),
        shell("make test DB=memory"),
        shell("echo 'Tax' >> NOTES.md"),
        shell("make test"),
        Call("ratchet_brief", {}, namespace="mcp__ratchet"),
        Call("atlas_lookup", {"query": "total"}, namespace="mcp__atlas"),
    ]
    check_session(codex, codex.converse("Add tax", *script), len(script) + 1)
    check_receipt(sandbox, codex, {"tax.py": False, "NOTES.md": True})


def check_durations(sandbox: Sandbox) -> None:
    """Claude Code's transcript states none, so those that are stated came through the hook."""
    sandbox.ratchet("run")
    answer = sandbox.ratchet("query", "hotspots")
    details = [caveat["detail"] for caveat in answer["meta"]["caveats"]]
    before_wiring = any(detail.startswith("4 of 10 timed calls") for detail in details)
    expect(before_wiring, "claude: only calls from before the wiring have derived times", details)


def check_status_line(sandbox: Sandbox) -> None:
    """Claude Code draws it only on a terminal, so it is handed the newest transcript here."""
    transcripts = (sandbox.home / ".claude/projects").glob("*/*.jsonl")
    newest = max(transcripts, key=lambda path: path.stat().st_mtime)
    handed = json.dumps({"session_id": newest.stem, "transcript_path": str(newest)})
    shown = sandbox.ratchet("statusline", stdin=handed)["session_list_cost_usd"]
    rows = sandbox.ratchet("query", "sessions")["rows"]
    stored = [row["list_cost_usd"] for row in rows if row["session_id"] == newest.stem]
    expect(shown and [shown] == stored, "the status line is ahead of the store", (shown, stored))


def check_totals(sandbox: Sandbox, server: ModelServer) -> None:
    totals = sandbox.ratchet("run")["totals"]
    bills = [asdict(exchange.bill) for exchange in server.exchanges]
    billed = {field.name: sum(bill[field.name] for bill in bills) for field in fields(Bill)}
    billed["requests"] = len(bills)
    counted = {name: totals[name] for name in billed}
    expect(counted == billed, f"run counts exactly what was billed: {billed}", counted)


def main() -> None:
    arguments = parse_arguments(__doc__)
    leave_the_network()
    with ModelServer() as server, scratch(arguments.tools) as sandbox:
        claude = Claude(sandbox, server, arguments.prefix)
        codex = Codex(sandbox, server, arguments.prefix)
        work_before_ratchet(sandbox, claude)
        sandbox.run(sandbox.tools / "atlas", "build")
        for verb in ("run", "wire --no-schedule", "hook install", "checkpoint"):
            sandbox.ratchet(*verb.split())
        with_claude(sandbox, claude)
        check_durations(sandbox)
        with_codex(sandbox, codex)
        claude.converse("Say hello", Call("Bash", {"command": "echo hello"}), Say("Hello."))
        check_status_line(sandbox)
        check_totals(sandbox, server)


if __name__ == "__main__":
    main()
