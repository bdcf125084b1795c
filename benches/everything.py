#!/usr/bin/env python3
"""Time every verb, MCP tool, hook and page on homes of every shape, beside the peers.

Usage: benches/everything.py CORPUS PEERS [--ratchet BINARY] [--home NAME]... [--without PEER]...

CORPUS holds real homes under `claude/` and `codex/`, and is only read. The homes are built from it
one at a time in --scratch, where the largest needs 40 GB. Needs Linux. Prints Markdown tables.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import peers
from dashboard import Server, pages
from homes import HOMES, Corpus, append
from peers import Bench, Sample, median

from hooks import Mcp, hook_calls

ROUNDS = 7
# A command is repeated only while its rounds have taken less than this.
SECONDS_EACH = 1.5
QUICK = [
    *("run", "daily", "weekly", "monthly", "session --limit 20", "blocks", "since", "hotspots"),
    *("hotspots --since 30d", "explain {hotspot}", "findings", "fixes", "trends", "report"),
    *("brief {project}", "grade", "intent -p {project}", "receipt", "rates", "enabled", "events"),
    *("status", "log", "search test", "show {session}", "query requests --session {session}"),
    *("query timeline --session {session}", "query who --path {project} --at {moment}"),
    *(f"query {name} --limit 20" for name in ["sessions", "signatures", "intents", "background"]),
    *(f"query {name}" for name in ["coverage", "orientation", "skills"]),
    *("ingest", "normalize", "price", "sweep", "checkpoint", "touch a.rs", "hook bake"),
    "fix {hotspot} --note done",
]
WHOLE_STORE = [
    *("replay", "verify", "normalize --rescan", "export requests", "backup {out}"),
    *("restore {session} --to {out}", "merge {other}", "forget --session {session} --yes"),
]

Row = tuple[str, Sample]


def repeated(sample: Callable[[], Sample]) -> Sample:
    samples = [sample()]
    while len(samples) < ROUNDS and sum(it.seconds for it in samples) < SECONDS_EACH:
        samples.append(sample())
    return median(samples)


def timed(work: Callable[[], object]) -> Sample:
    """Of work in a process that outlives it, whose peak is not known."""
    started = time.perf_counter()
    work()
    return Sample(time.perf_counter() - started, 0)


class Home:
    def __init__(self, ratchet: Path, scratch: Path) -> None:
        self.ratchet, self.scratch = ratchet, scratch
        self.bench = Bench(scratch / "home")
        self.environment = {"HOME": str(self.bench.home), "TZ": "UTC"}
        self.names: dict[str, str] = {}

    def time(self, arguments: str) -> Sample:
        return self.bench.time(self.ratchet, arguments.format(**self.names))

    def run(self, *arguments: str, handed: object = None) -> bytes:
        return subprocess.run(
            [self.ratchet, *arguments],
            input=json.dumps(handed).encode(),
            env=self.environment,
            stdout=subprocess.PIPE,
            check=True,
        ).stdout

    def rows(self, query: str) -> list[dict[str, Any]]:
        return list(json.loads(self.run("query", *query.split()))["rows"])

    def fill(self, name: str, corpus: Corpus, ccusage: Callable[[], Sample]) -> Iterator[Row]:
        runs = []
        for file in HOMES[name](corpus):
            append(self.bench.home, file)
            if name.endswith("runs"):
                runs.append(self.time("run"))
        self.bench.warm()
        if not runs:
            yield "run, the first", self.bench.first_run(self.ratchet)
            self.bench.chill()
            yield "run, the first, from disk", self.bench.first_run(self.ratchet)
            self.bench.chill()
            yield "ccusage daily, from disk", ccusage()

    def choose_examples(self) -> Path:
        """The Claude Code session with the most requests, and the commonest hotspot."""
        session = max(self.rows("sessions --harness claude"), key=lambda row: row["requests"])
        self.names = {
            "session": session["session_id"],
            "project": session["project"],
            "moment": session["last_activity"],
            "hotspot": self.rows("hotspots --limit 1")[0]["id"],
            "out": str(self.scratch / "out"),
            "other": str(self.scratch / "other"),
        }
        return next(self.bench.home.glob(f".claude/projects/*/{session['session_id']}.jsonl"))

    def after_growth(self, transcript: Path) -> Iterator[Row]:
        with transcript.open("rb") as lines:
            response, numbers = next(line for line in lines if b'"msg_' in line), count()

        def grown(verb: str) -> Sample:
            with transcript.open("ab") as file:
                file.write(b"\n" + response.replace(b'"msg_', b'"msg_new%d' % next(numbers)))
            time.sleep(0.05)
            return self.time(verb)

        for verb in ["daily", "search test", "run"]:
            yield f"{verb}, a session grew", repeated(partial(grown, verb))

    def tools(self) -> Iterator[Row]:
        required = {"id": "{hotspot}", "path": "{project}", "words": "test", "session": "{session}"}
        (self.bench.store / "config.toml").write_text('[mcp]\nshare = ["*"]\n')
        with Mcp(self.ratchet, self.environment) as mcp:
            for tool in mcp.request("tools/list")["tools"]:
                needed = tool["inputSchema"].get("required", [])
                arguments = {name: required[name].format(**self.names) for name in needed}
                call = partial(mcp.request, "tools/call", name=tool["name"], arguments=arguments)
                name = tool["name"].removeprefix("ratchet_")
                yield f"{name}, over MCP", repeated(partial(timed, call))

    def pages(self) -> Iterator[Row]:
        with Server(self.ratchet, self.environment) as server:
            for name, path in pages(server, self.names["session"]).items():
                yield f"{name}, the page", repeated(partial(timed, partial(server.text, path)))

    def measure(self, name: str, corpus: Corpus, programs: Path) -> Iterator[Row]:
        ccusage = partial(self.bench.time, programs / "ccusage", peers.CCUSAGE, peer=True)
        yield from self.fill(name, corpus, ccusage)
        yield "ccusage daily", repeated(ccusage)
        transcript = self.choose_examples()
        yield "search, the first", self.time("search test")
        for verb in QUICK:
            yield verb, repeated(partial(self.time, verb))
        yield from self.after_growth(transcript)
        self.bench.note_store("ratchet")
        for hook, handed in hook_calls(self.names["project"], self.bench.home, transcript).items():
            yield hook, repeated(partial(timed, partial(self.run, *hook.split(), handed=handed)))
        yield from self.tools()
        yield from self.pages()
        for file in corpus.copy(0xFFFF // 100):
            append(self.scratch / "elsewhere", file)
        self.time(f"run --home {self.scratch / 'elsewhere'} --data-dir {{other}}")
        for verb in WHOLE_STORE:
            yield verb, self.time(verb)
            shutil.rmtree(self.names["out"], ignore_errors=True)


def label(command: str) -> str:
    for name, shown in {"out": "DIR", "other": "STORE", "moment": "TIME"}.items():
        command = command.replace(f"{{{name}}}", shown)
    return peers.label(command.format(hotspot="ID", session="ID", project="P"))


def table(columns: dict[str, dict[str, str]]) -> None:
    print(f"\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in dict.fromkeys(row for cells in columns.values() for row in cells):
        print(f"| {row} | {' | '.join(cells.get(row, '') for cells in columns.values())} |")


def sizes(bench: Bench, samples: dict[str, Sample]) -> dict[str, str]:
    ours = {name: it.peak_mb for name, it in samples.items() if not name.startswith("ccusage")}
    first, hungriest = ours.get("run, the first"), max(ours, key=ours.__getitem__)
    return {
        "Source": f"{bench.source_bytes / 1e9:.2f} GB",
        "Store": f"{bench.store_bytes['ratchet'] / bench.source_bytes:.0%}",
        "Peak of the first run": f"{first:.0f} MB" if first else "",
        "Median peak of the verbs": f"{statistics.median(filter(None, ours.values())):.0f} MB",
        "Highest peak": f"{ours[hungriest]:.0f} MB, `{hungriest.split()[0].rstrip(',')}`",
        "Peak of `ccusage daily`": f"{samples['ccusage daily'].peak_mb:.0f} MB",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--home", action="append", choices=list(HOMES), dest="homes")
    parser.add_argument("--scratch", type=Path, default=Path(tempfile.gettempdir()))
    peers.add_arguments(parser)
    options = parser.parse_args()
    corpus, times, summaries = Corpus(options.corpus), {}, {}
    for name in options.homes or HOMES:
        with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
            home, samples = Home(options.ratchet.resolve(), Path(scratch)), {}
            for command, sample in home.measure(name, corpus, options.peers.resolve()):
                print(f"{name}: {command}: {sample} {sample.peak_mb:.0f} MB", file=sys.stderr)
                samples[command] = sample
            times[name] = {label(command): str(it) for command, it in samples.items()}
            summaries[name] = sizes(home.bench, samples)
            if name == "2 GB" and options.rounds:
                shutil.rmtree(home.bench.store)
                peers.report(home.bench.home, options)
    table(summaries)
    table(times)


if __name__ == "__main__":
    main()
