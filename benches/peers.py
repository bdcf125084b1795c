#!/usr/bin/env python3
"""Time ratchet beside ccusage, tokscale and agentsview on one home, in one run.

Usage: benches/peers.py HOME PEERS [--ratchet BINARY] [--rounds N] [--without PEER]...

HOME holds Claude Code and Codex transcripts and is only read. PEERS is a folder with the three
programs. Each program gets a cleared environment, a scratch home and no network. Needs Linux,
`unshare`, GNU `time`, and room beside HOME for the stores. Prints a Markdown table.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

OFFLINE = {
    "TOKSCALE_PRICING_CACHE_ONLY": "1",
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
    "AGENTSVIEW_NO_DAEMON": "1",
}
QUICK_ROUNDS = 15
LINES_A_TURN = 6
VERBS = ["daily", "monthly", "session", "blocks", "hotspots", "report", "search test"]
CCUSAGE = "daily --json --offline"


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mb: float

    def __str__(self) -> str:
        if self.seconds < 0.0005:
            return "<1 ms"
        return f"{self.seconds:.2f} s" if self.seconds >= 0.5 else f"{self.seconds * 1000:.0f} ms"


def median(samples: Sequence[Sample]) -> Sample:
    """The median time, with the highest peak."""
    return Sample(statistics.median(s.seconds for s in samples), max(s.peak_mb for s in samples))


class Bench:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.store = self.home / ".ratchet"
        self.source_bytes = 0
        self.store_bytes: dict[str, int] = {}

    def warm(self) -> None:
        """Reading everything once puts it in the page cache for whoever goes first."""
        self.source_bytes = sum(len(path.read_bytes()) for path in self.home.rglob("*.jsonl"))

    def chill(self) -> None:
        """Takes the transcripts out of the page cache, as on a real first run."""
        os.sync()
        for path in self.home.rglob("*.jsonl"):
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def time(self, program: Path, arguments: str, *, peer: bool = False) -> Sample:
        isolation = [shutil.which("unshare") or "unshare", "--net", "--map-root-user"]
        command = [*(isolation if peer else []), str(program), *arguments.split()]
        environment = {"HOME": str(self.home), "TZ": "UTC", **OFFLINE}
        # A child of this process would report this one's memory as its own peak.
        measured = [shutil.which("time") or "time", "--format=%M", *command]
        started = time.perf_counter()
        done = subprocess.run(
            measured,
            env=environment,
            cwd=self.home,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=False,
        )
        seconds = time.perf_counter() - started
        if done.returncode:
            raise SystemExit(f"{program.name} {arguments}: {done.stderr.decode()}")
        return Sample(seconds, int(done.stderr.split()[-1]) / 1000)

    def first_run(self, ratchet: Path) -> Sample:
        shutil.rmtree(self.store, ignore_errors=True)
        os.sync()
        return self.time(ratchet, "run")

    def note_store(self, name: str) -> None:
        self.store_bytes[name] = sum(size_of(file) for file in self.store.glob("*.redb"))

    def growing_session(self) -> Callable[[], None]:
        """Cuts a large session short. Each call of the result gives a turn of it back."""
        sessions = sorted(self.home.glob(".claude/projects/*/*.jsonl"), key=size_of)
        path = sessions[len(sessions) * 9 // 10]
        lines = path.read_bytes().splitlines(keepends=True)
        held_back = lines[-3 * QUICK_ROUNDS * LINES_A_TURN :]
        path.unlink()  # It is a hard link into the caller's home.
        path.write_bytes(b"".join(lines[: -len(held_back)]))

        def grow() -> None:
            with path.open("ab") as file:
                file.writelines(held_back[:LINES_A_TURN])
            del held_back[:LINES_A_TURN]
            time.sleep(0.05)

        return grow


def label(name: str) -> str:
    """A command as code, and what follows its first comma as prose."""
    command, comma, remark = name.partition(",")
    return f"`{command}`{comma}{remark}"


def size_of(path: Path) -> int:
    files = [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
    return sum(file.stat().st_size for file in files)


def measure(
    bench: Bench, ratchet: Path, peers: Path, rounds: int, without: Sequence[str]
) -> dict[str, Sample]:
    def repeat(times: int, sample: Callable[[], Sample]) -> Sample:
        return median([sample() for _ in range(times)])

    def peer(command: str) -> Callable[[], Sample]:
        name, arguments = command.split(maxsplit=1)
        return lambda: bench.time(peers / name, arguments, peer=True)

    def ours(arguments: str, before: Callable[[], None] = lambda: None) -> Callable[[], Sample]:
        def sample() -> Sample:
            before()
            return bench.time(ratchet, arguments)

        return sample

    grow = bench.growing_session()
    ccusage = peer(f"ccusage {CCUSAGE}")
    # They take turns, so that a change in the machine's mood hits both.
    pairs = [(ccusage(), bench.first_run(ratchet)) for _ in range(rounds)]
    results = {
        "ccusage daily": median([theirs for theirs, _ in pairs]),
        "ratchet run, the first": median([first for _, first in pairs]),
        "ratchet run, nothing new": repeat(QUICK_ROUNDS, ours("run")),
        "ratchet run, one session grew": repeat(QUICK_ROUNDS, ours("run", grow)),
        "ratchet daily, one session grew": repeat(QUICK_ROUNDS, ours("daily", grow)),
    }
    ours("search test")()
    for verb in VERBS:
        results[f"ratchet {verb}"] = repeat(QUICK_ROUNDS, ours(verb))
    bench.note_store("ratchet, after all those runs")
    results["ratchet replay"] = repeat(rounds, ours("replay"))
    if "tokscale" not in without:
        tokscale = peer("tokscale models --json --no-spinner")
        results["tokscale models, the first"] = tokscale()
        results["tokscale models"] = repeat(rounds, tokscale)
    if "agentsview" not in without:
        results["agentsview sync, the first"] = peer("agentsview sync")()
        usage = peer("agentsview usage daily --json --all --offline --no-sync")
        results["agentsview usage daily"] = repeat(rounds, usage)
    return results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("peers", type=Path)
    parser.add_argument("--ratchet", type=Path, default=Path("target/release/ratchet"))
    parser.add_argument("--rounds", type=int, default=5, help="of what is timed beside the peers")
    parser.add_argument(
        "--without", action="append", default=[], choices=["tokscale", "agentsview"]
    )


def report(home: Path, options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(dir=home.resolve().parent) as scratch:
        bench = Bench(Path(scratch) / "home")
        shutil.copytree(home, bench.home, copy_function=os.link)
        bench.warm()
        programs = options.ratchet.resolve(), options.peers.resolve()
        results = measure(bench, *programs, options.rounds, options.without)
        bench.note_store("ratchet, after the replays too")
        stores = {**bench.store_bytes, "agentsview": size_of(bench.home / ".agentsview")}
        index = size_of(bench.store / "search")
    baseline = results["ccusage daily"].seconds
    print("| Command | Time | Speed against `ccusage daily` | Peak memory |\n|---|--:|--:|--:|")
    for name, it in results.items():
        print(f"| {label(name)} | {it} | {baseline / it.seconds:.2f}× | {it.peak_mb:.0f} MB |")
    print(f"\nThe source is {bench.source_bytes / 1e9:.2f} GB.")
    for name, size in stores.items():
        if size:
            print(f"The store of {name}: {size / bench.source_bytes:.1%} of that.")
    print(f"The search index adds {index / bench.source_bytes:.1%}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    add_arguments(parser)
    options = parser.parse_args()
    report(options.home, options)


if __name__ == "__main__":
    main()
