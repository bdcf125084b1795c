"""A scratch home in which the built tools and the real clients run with a cleared environment."""

import argparse
import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from model_server import Exchange, Json, ModelServer, Reply

# All that the clients and the scripted commands need. No scheduler is among them.
SYSTEM_PROGRAMS = ["bash", "cat", "env", "git", "node", "sh", "sleep"]
ISOLATED = "RATCHET_TEST_ISOLATED"


def expect(condition: object, claim: str, evidence: object = "") -> None:
    """Prints a claim that holds, and stops at one that does not."""
    if not condition:
        sys.exit(f"FAILED  {claim}\n{evidence}")
    print(f"ok      {claim}", flush=True)


def parse_arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("tools", type=Path, help="the folder with the built ratchet and atlas")
    parser.add_argument("prefix", type=Path, help="where npm installed this folder's package.json")
    return parser.parse_args()


def leave_the_network() -> None:
    """Restarts this script with loopback as its only network, where the system allows that."""
    if ISOLATED in os.environ:
        set_flags, up_and_running = 0x8914, 0x41
        with socket.socket() as handle:
            fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up_and_running))
        return
    unshare = ["unshare", "--map-root-user", "--net"]
    if shutil.which("unshare") and subprocess.run([*unshare, "true"]).returncode == 0:
        os.execvpe("unshare", [*unshare, sys.executable, *sys.argv], {**os.environ, ISOLATED: "1"})


class Sandbox:
    """`home` holds a repository, `project`, where every command runs. `bin` is the whole PATH."""

    def __init__(self, root: Path, tools: Path) -> None:
        self.home, self.bin, self.tools = root / "home", root / "bin", tools.resolve()
        self.project = self.home / "shop"
        for folder in (self.project, self.bin, root / "tmp"):
            folder.mkdir(parents=True)
        for name in SYSTEM_PROGRAMS:
            if found := shutil.which(name):
                (self.bin / name).symlink_to(found)
        self.environment = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "TMPDIR": str(root / "tmp"),
            "SHELL": str(self.bin / "bash"),
            "TZ": "UTC",
        }
        self.run("git", "init", "--quiet")

    def write(self, path: Path, text: str, executable: bool = False) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if executable else 0o644)

    def run(self, *command: str | Path, stdin: str = "", **variables: str) -> str:
        """The standard output of a command that must succeed."""
        done = subprocess.run(
            command,
            cwd=self.project,
            env={**self.environment, **variables},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=180,
        )
        if done.returncode != 0:
            sys.exit(f"FAILED  {command} exited {done.returncode}\n{done.stdout}\n{done.stderr}")
        return done.stdout

    def ratchet(self, *arguments: str, stdin: str = "") -> Json:
        """The JSON that a verb answers with."""
        answer: Json = json.loads(
            self.run(self.tools / "ratchet", *arguments, "--json", stdin=stdin)
        )
        return answer


@contextmanager
def scratch(tools: Path) -> Iterator[Sandbox]:
    """`tools` is the folder that holds the built ratchet and atlas."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        yield Sandbox(Path(root).resolve(), tools)


class Client:
    """A real client from `prefix`, where npm has installed this folder's package.json."""

    name: str

    def __init__(self, sandbox: Sandbox, server: ModelServer, prefix: Path) -> None:
        self.sandbox, self.server = sandbox, server
        self.program = prefix.resolve() / "node_modules/.bin" / self.name
        self.set_up()

    def set_up(self) -> None:
        (self.sandbox.home / f".{self.name}").mkdir(exist_ok=True)

    def launch(self) -> tuple[list[str], dict[str, str]]:
        """The arguments before the prompt, and the variables."""
        raise NotImplementedError

    def proxy(self) -> dict[str, str]:
        """The server refuses to be one, so nothing leaves even without a namespace."""
        return {"HTTPS_PROXY": self.server.url, "NO_PROXY": "127.0.0.1"}

    def converse(self, prompt: str, *script: Reply) -> list[Exchange]:
        """Runs one session to its end, and returns what it sent to the model."""
        before, (arguments, variables) = len(self.server.exchanges), self.launch()
        self.server.script.extend(script)
        self.sandbox.run(self.program, *arguments, "--", prompt, **variables, **self.proxy())
        return self.server.exchanges[before:]


class Claude(Client):
    name = "claude"

    def launch(self) -> tuple[list[str], dict[str, str]]:
        allowed = "Bash,Read,Write,Edit,mcp__ratchet,mcp__atlas"
        return ["--print", "--model", "claude-sonnet-4-5", "--allowedTools", allowed], {
            "ANTHROPIC_BASE_URL": self.server.url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }


class Codex(Client):
    name = "codex"

    def set_up(self) -> None:
        config = f"""\
model = "gpt-5.5"
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{self.server.url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
"""
        self.sandbox.write(self.sandbox.home / ".codex/config.toml", config)

    def launch(self) -> tuple[list[str], dict[str, str]]:
        # A person would trust the hooks under /hooks. The commands are the script's own.
        flags = ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
        return ["exec", *flags], {"SCRIPTED_KEY": "scripted"}
