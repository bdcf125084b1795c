"""Writes a Claude Code session line by line, as the client would."""

import json
import os
from datetime import datetime, timedelta

# $3 and $15 a million tokens, so each response costs 30 + 15 cents.
MODEL = "claude-sonnet-4-5"
USAGE = {"input_tokens": 100_000, "cache_read_input_tokens": 0, "output_tokens": 10_000}


class Story:
    def __init__(self, home, session, start, cwd=None, branch="main"):
        self.home, self.session, self.lines = home, session, 0
        self.cwd, self.branch = cwd or f"/srv/{session}", branch
        self.now = datetime.fromisoformat(start)
        self.path = home / f".claude/projects/p/{session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def at(self, time):
        self.now = datetime.fromisoformat(time)
        return self

    def write(self, **record):
        self.lines += 1
        self.now += timedelta(seconds=1)
        record |= {
            "uuid": f"{self.session}-{self.lines}",
            "timestamp": self.now.isoformat(),
            "sessionId": self.session,
            "cwd": self.cwd,
            "gitBranch": self.branch,
        }
        with self.path.open("a") as file:
            file.write(json.dumps(record) + "\n")
        return self

    def prompt(self, text):
        return self.write(type="user", message={"role": "user", "content": text})

    def respond(self, block, stop_reason):
        message = {"id": f"msg-{self.session}-{self.lines}", "role": "assistant", "model": MODEL}
        message |= {"content": [block], "stop_reason": stop_reason, "usage": USAGE}
        return self.write(type="assistant", message=message)

    def say(self, text):
        return self.respond({"type": "text", "text": text}, "end_turn")

    def call(self, tool, **arguments):
        self.call_id = f"call-{self.session}-{self.lines}"
        block = {"type": "tool_use", "id": self.call_id, "name": tool, "input": arguments}
        return self.respond(block, "tool_use")

    def result(self, text, is_error=False, **record):
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": text}
        content = [block | {"is_error": is_error}]
        return self.write(type="user", message={"role": "user", "content": content}, **record)

    def ask(self, question, answer=None):
        self.call("AskUserQuestion", questions=[{"question": question}])
        if answer:
            self.result("Answered.", toolUseResult={"answers": {question: answer}})
        return self

    def run(self, status, waiting_for=None):
        """Lists the session as running. The test's own process stands in for the client's."""
        state = {"pid": os.getpid(), "sessionId": self.session, "cwd": self.cwd, "status": status}
        state |= {"waitingFor": waiting_for, "statusUpdatedAt": int(self.now.timestamp() * 1000)}
        folder = self.home / ".claude/sessions"
        folder.mkdir(exist_ok=True)
        (folder / f"{self.session}.json").write_text(json.dumps(state))
        return self
