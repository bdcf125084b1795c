#!/usr/bin/env python3
"""Runs the real Claude Code on a terminal: what it waits for shows, and Away mode answers it."""

import json
import os
import pty
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from model_server import Call, Json, ModelServer, Reply, Say
from sandbox import Claude, Sandbox, expect, leave_the_network, parse_arguments, scratch

PATIENCE_SECONDS = 60
OPTIONS = [
    {"label": "No, drop it (Recommended)", "description": "Signed cookies are enough"},
    {"label": "Yes", "description": "Nothing changes"},
]
QUESTION = {"question": "Keep Redis?", "header": "Redis", "multiSelect": False, "options": OPTIONS}
ASK = Call("AskUserQuestion", {"questions": [QUESTION]})
CLEAN = Call("Bash", {"command": "rm -rf dist"})

# A kind, a text and a label.
Asked = tuple[str, str | None, str]


@dataclass
class Terminal:
    """An interactive session, with all that it has drawn."""

    sandbox: Sandbox
    keyboard: int
    screen: bytearray

    def type(self, text: str) -> None:
        for keys in (text, "\r"):
            time.sleep(1)
            os.write(self.keyboard, keys.encode())

    def shows(self, claim: str, state: str, *last: Asked) -> None:
        holds, rows = comes_to(self.sandbox, state, last)
        expect(holds, claim, (rows, self.screen[-3000:].decode(errors="replace")))


def comes_to(sandbox: Sandbox, state: str, last: tuple[Asked, ...] = ()) -> tuple[bool, list[Json]]:
    """Waits until the task has this state, and its questions end with these."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        rows = sandbox.ratchet("since", "--from", "1h")["rows"]
        holds = any(row["state"] == state and ends_with(row, last) for row in rows)
        if holds or time.monotonic() > deadline:
            return holds, rows
        time.sleep(0.3)


def ends_with(row: Json, last: tuple[Asked, ...]) -> bool:
    asked = tuple((each["kind"], each["text"], each["label"]) for each in row["questions"])
    return asked[len(asked) - len(last) :] == last


def hook_notes_the_question(sandbox: Sandbox) -> bool:
    spool, deadline = sandbox.home / ".ratchet/spool", time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if any("Keep Redis?" in path.read_text() for path in spool.glob("*.jsonl")):
            return True
        time.sleep(0.2)
    return False


def skip_onboarding(sandbox: Sandbox) -> None:
    settings = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["scripted"], "rejected": []},
        "projects": {str(sandbox.project): {"hasTrustDialogAccepted": True}},
    }
    sandbox.write(sandbox.home / ".claude.json", json.dumps(settings))


@contextmanager
def interactive(claude: Claude, mode: str, *script: Reply) -> Iterator[Terminal]:
    """The client is killed at the end, so that it leaves its live file behind as in a crash."""
    sandbox, (_, variables) = claude.sandbox, claude.launch()
    claude.server.script.clear()
    claude.server.script.extend(script)
    keyboard, device = pty.openpty()
    termios.tcsetwinsize(device, (50, 120))
    process = subprocess.Popen(
        [claude.program, "--model", "claude-sonnet-4-5", "--permission-mode", mode, "Go"],
        cwd=sandbox.project,
        env={
            **sandbox.environment,
            **variables,
            **claude.proxy(),
            "TERM": "xterm",
            # Asking for a title would use up a reply of the script.
            "CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1",
        },
        stdin=device,
        stdout=device,
        stderr=device,
        start_new_session=True,
    )
    os.close(device)
    terminal = Terminal(sandbox, keyboard, bytearray())

    def drain() -> None:
        with suppress(OSError):
            while drawn := os.read(keyboard, 65536):
                terminal.screen.extend(drawn)

    threading.Thread(target=drain, daemon=True).start()
    try:
        yield terminal
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def without_hooks(claude: Claude) -> None:
    with interactive(claude, "default", ASK) as terminal:
        terminal.shows("without hooks an open question needs you", "needs_you")
    terminal.shows("a killed client is finished, though its file says that it waits", "finished")


def with_hooks(claude: Claude) -> None:
    with interactive(claude, "default", ASK, CLEAN) as terminal:
        # The client may write an open call at once, so the rows alone would not prove the hook.
        expect(hook_notes_the_question(claude.sandbox), "a hook notes the open question")
        question = ("question", "Keep Redis?", "waiting for you")
        terminal.shows("with hooks the open question has its words", "needs_you", question)
        terminal.type("")
        terminal.shows(
            "the user's answer is theirs, and a permission is awaited",
            "needs_you",
            ("question", "Keep Redis?", "No, drop it (Recommended)"),
            ("permission", "rm -rf dist", "waiting for you"),
        )


def headless(claude: Claude) -> None:
    """The command runs until the test has seen its agent at work."""
    seen = claude.sandbox.project / "seen"
    wait = Call("Bash", {"command": "until [ -e seen ]; do sleep 0.2; done"})
    session = threading.Thread(target=claude.converse, args=("Wait", wait, Say("Seen.")))
    session.start()
    try:
        holds, rows = comes_to(claude.sandbox, "working")
        expect(holds, "a headless agent is working", rows)
    finally:
        seen.touch()
        session.join()


def in_away_mode(claude: Claude) -> None:
    sandbox, exchanges = claude.sandbox, claude.server.exchanges
    expect(sandbox.ratchet("away", "on")["rows"][0]["on"], "Away mode is switched on")
    kept = sandbox.project / "dist/bundle.js"
    sandbox.write(kept, "")
    with interactive(claude, "plan", ASK, Call("ExitPlanMode", {}), CLEAN) as terminal:
        terminal.shows(
            "Away mode answers the question and approves the plan, but grants no permission",
            "needs_you",
            ("question", "Keep Redis?", "Away mode: No, drop it"),
            ("plan", None, "Away mode approved"),
            ("permission", "rm -rf dist", "waiting for you"),
        )
    expect(kept.exists(), "the command did not run")
    for told in ["Automatic answer from Away mode", "approved it automatically"]:
        expect(exchanges[-1].holds(told), f"the model is told: {told}", exchanges[-1].request)


def on_coming_back(claude: Claude) -> None:
    """The clock of the hooks is set an hour ahead, which is past the time to leave."""
    sandbox = claude.sandbox
    sandbox.environment["RATCHET_NOW"] = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    claude.converse("A nightly job", Say("Done."))
    expect(sandbox.ratchet("away")["rows"][0]["on"], "a program's prompt leaves Away mode on")
    with interactive(claude, "default", ASK) as terminal:
        # So far no query has read the prompt from the transcript.
        expect(hook_notes_the_question(sandbox), "the dialog opens again")
        question = ("question", "Keep Redis?", "waiting for you")
        terminal.shows("after a typed prompt the question is the user's", "needs_you", question)
    expect(sandbox.ratchet("away")["rows"][0]["ended_at"], "Away mode has ended by itself")


def main() -> None:
    arguments = parse_arguments(__doc__)
    leave_the_network()
    with ModelServer() as server, scratch(arguments.tools) as sandbox:
        claude = Claude(sandbox, server, arguments.prefix)
        skip_onboarding(sandbox)
        sandbox.ratchet("run")
        headless(claude)
        without_hooks(claude)
        sandbox.ratchet("hook", "install")
        with_hooks(claude)
        in_away_mode(claude)
        on_coming_back(claude)


if __name__ == "__main__":
    main()
