#!/usr/bin/env python3
"""Measure atlas's recall and speed on real source trees, beside rg and universal-ctags.

Usage: benches/atlas.py SCRATCH [--atlas BINARY] [--only recall|speed|fetch] [TREE...]

The trees come from PyPI, npm, crates.io and Debian 12, through pip, npm, cargo and
apt-get, and stay in SCRATCH. Needs Linux, rg and universal-ctags.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NAMES_RANKED = 200
NAMES_TIMED = 15
ABSENT_WORD = "flux_capacitor_overload"
# What ctags calls functions, types and methods. "member" is a method in Python alone.
KINDS = {
    "function", "func", "method", "singletonMethod", "methodSpec", "generator", "getter",
    "setter", "class", "struct", "union", "enum", "interface", "annotation", "typedef",
    "type", "talias", "alias",
}  # fmt: skip


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, check=True, capture_output=True)
    return done.stdout.decode(errors="replace")


def from_pypi(package: str, into: Path) -> None:
    name = package.split("==")[0]
    run("pip", "download", "--no-deps", "--no-binary", name, package, cwd=into)
    run("tar", "xf", next(into.glob("*.tar.gz")), "--strip-components=1", cwd=into)


def from_npm(package: str, into: Path) -> None:
    run("npm", "pack", package, cwd=into)
    run("tar", "xf", next(into.glob("*.tgz")), "--strip-components=1", cwd=into)


def from_crates(package: str, into: Path) -> None:
    run("cargo", "init", "--name", "fetch", "--vcs", "none", cwd=into)
    run("cargo", "add", package, cwd=into)
    run("cargo", "vendor", cwd=into)


def from_debian(package: str, into: Path) -> None:
    run("apt-get", "download", package, cwd=into)
    run("dpkg-deb", "-x", next(into.glob("*.deb")), ".", cwd=into)
    for sources in into.glob("usr/lib/jvm/openjdk-*/**/src.zip"):
        if not sources.is_symlink():
            shutil.unpack_archive(sources, into)


@dataclass(frozen=True)
class Tree:
    name: str
    language: str
    suffix: str
    fetch: Callable[[str, Path], None]
    package: str
    folder: str


TREES = [
    Tree("django", "Python", ".py", from_pypi, "django==5.1.4", "."),
    Tree("tokio", "Rust", ".rs", from_crates, "tokio@=1.42.0", "vendor/tokio"),
    Tree("effect", "TypeScript", ".ts", from_npm, "effect@3.12.0", "src"),
    Tree("webpack", "JavaScript", ".js", from_npm, "webpack@5.97.1", "lib"),
    Tree("go-net", "Go", ".go", from_debian, "golang-1.19-src", "usr/share/go-1.19/src/net"),
    Tree("jdk-java", "Java", ".java", from_debian, "openjdk-17-source", "java.base/java"),
    Tree("libgit2", "C", ".c", from_crates, "libgit2-sys@=0.17.0", "vendor/libgit2-sys/libgit2"),
    Tree("rocksdb", "C++", ".cc", from_crates, "librocksdb-sys@=0.16.0", "vendor/librocksdb-sys/rocksdb"),
    Tree("pythonnet", "C#", ".cs", from_pypi, "pythonnet==3.0.5", "."),
    Tree("activerecord", "Ruby", ".rb", from_debian, "ruby-activerecord", "usr/share/rubygems-integration"),
]  # fmt: skip


def fetched(tree: Tree, scratch: Path) -> Path:
    root = scratch / "trees" / tree.name
    if not root.exists():
        with tempfile.TemporaryDirectory(dir=scratch) as download:
            tree.fetch(tree.package, Path(download))
            archives = shutil.ignore_patterns("*.tar.gz", "*.tgz")
            shutil.copytree(Path(download, tree.folder), root, symlinks=True, ignore=archives)
        run("git", "init", "-q", cwd=root)
    return root


@dataclass(frozen=True)
class Tag:
    name: str
    file: str
    line: int


def is_mislabelled(entry: dict[str, Any]) -> bool:
    """ctags calls a JavaScript object literal a class, and TypeScript's `import {type T}` a type."""
    line = entry.get("pattern", "")
    if entry["language"] == "JavaScript":
        return entry["kind"] == "class" and not re.search(r"\b(class|function)\b", line)
    return entry["language"] == "TypeScript" and bool(line.startswith("/^import "))


@dataclass(frozen=True)
class Bench:
    tree: Tree
    root: Path
    atlas: Path
    home: Path

    @property
    def env(self) -> dict[str, str]:
        return {"HOME": str(self.home), "PATH": os.environ["PATH"]}

    def ask(self, *arguments: str) -> Any:
        return json.loads(run(self.atlas, "--json", *arguments, cwd=self.root, env=self.env))

    def timed(self, *command: str | Path) -> float:
        """Seconds for the whole process, with its output read from a pipe."""
        start = time.perf_counter()
        subprocess.run(
            command, cwd=self.root, env=self.env, check=False,
            stdin=subprocess.DEVNULL, capture_output=True,
        )  # fmt: skip
        return time.perf_counter() - start

    def ctags(self) -> tuple[list[Tag], set[Tag]]:
        """The tags that count for recall, and every tag, in the files that rg lists."""
        listing = self.home / "files"
        listing.write_text(run("rg", "--files", cwd=self.root, env=self.env))
        options = ["--output-format=json", "--fields=+nl", "--extras=-{anonymous}"]
        options.append("--pattern-length-limit=0")
        counted, every = [], set()
        for line in run("ctags", *options, "-L", listing, cwd=self.root).splitlines():
            entry = json.loads(line)
            if "line" not in entry:
                continue
            # ctags keeps the interface in the name of a C# method such as `IList.Add`.
            name = entry["name"].split(".")[-1] if entry["language"] == "C#" else entry["name"]
            tag = Tag(name, entry["path"], entry["line"])
            every.add(tag)
            ours = entry["language"] == self.tree.language or (
                self.tree.language == "C" and tag.file.endswith(".h")
            )
            method = (entry["language"], entry["kind"]) == ("Python", "member")
            if ours and (entry["kind"] in KINDS or method) and not is_mislabelled(entry):
                counted.append(tag)
        return counted, every


def recall(bench: Bench) -> list[str]:
    counted, every = bench.ctags()
    found = set()
    for row in bench.ask("file", "--limit", "0", "--outline", "")["rows"]:
        # ctags sometimes points at a modifier or return type on a neighbouring line.
        for line in range(row["line"] - 2, row["line"] + 3):
            found.add(Tag(row["name"].replace(" ", ""), row["file"], line))
    missed = [t for t in counted if Tag(t.name.replace(" ", ""), t.file, t.line) not in found]
    names = random.Random(1).sample(sorted({tag.name for tag in counted}), NAMES_RANKED)
    misranked = []
    for name in names:
        first = bench.ask("lookup", "--", name)["rows"][:1]
        if not any(Tag(name, row["file"], row["line"]) in every for row in first):
            misranked.append(f"{name}: {first}")
    report = [f"{t.file}:{t.line} {t.name}" for t in missed] + misranked
    (bench.home.parent / f"{bench.tree.name}.missed").write_text("\n".join(report) + "\n")
    return [
        f"{len(counted):,}",
        f"{1 - len(missed) / len(counted):.1%}",
        f"{1 - len(misranked) / len(names):.1%}",
    ]


def cold_build(bench: Bench) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    shutil.rmtree(bench.home / ".cache", ignore_errors=True)
    peak = bench.home / "peak"
    seconds = bench.timed("/usr/bin/time", "-f%M", "-o", peak, bench.atlas, "build")
    return seconds, int(peak.read_text()) / 1024


def after_edits(bench: Bench, files: Sequence[str]) -> tuple[float, float]:
    """Median seconds of a lookup just after an edit, and of the same lookup when warm."""
    edited, warm = [], []
    for file in files:
        path = bench.root / file
        original = path.read_bytes()
        word = bench.ask("file", file)["rows"][-1]["name"]
        path.write_bytes(b"\n" + original)
        edited.append(bench.timed(bench.atlas, "lookup", "--", word))
        path.write_bytes(original)
        time.sleep(0.05)
        bench.ask("stats")
        warm.append(bench.timed(bench.atlas, "lookup", "--", word))
    return statistics.median(edited), statistics.median(warm)


def beside_rg(bench: Bench, words: Sequence[str]) -> tuple[float, float]:
    """Median seconds of atlas and of rg, run turn about."""
    rg = shutil.which("rg") or "rg"
    pairs = [
        (bench.timed(bench.atlas, "lookup", "--", word), bench.timed(rg, "-nF", "--", word))
        for word in words
    ]
    ours, theirs = zip(*pairs, strict=True)
    return statistics.median(ours), statistics.median(theirs)


def speed(bench: Bench) -> list[str]:
    seconds, megabytes = min(cold_build(bench) for _ in range(2))
    ctags = bench.timed("ctags", "-R", "-f", bench.home / "tags")
    totals = bench.ask("stats")["totals"]
    tags = [tag for tag in bench.ctags()[0] if tag.file.endswith(bench.tree.suffix)]
    sample = random.Random(2).sample(sorted(tags, key=str), NAMES_TIMED)
    files = random.Random(3).sample(sorted({tag.file for tag in tags}), NAMES_TIMED)
    warm, rg = beside_rg(bench, [tag.name for tag in sample] * 2)
    absent, rg_absent = beside_rg(bench, [ABSENT_WORD] * NAMES_TIMED)
    edited, unedited = after_edits(bench, files)
    return [
        f"{totals['files']:,}",
        f"{seconds:.2f} s",
        f"{ctags:.2f} s",
        f"{totals['parsed_lines'] / seconds:,.0f}",
        f"{megabytes:.0f} MB",
        f"{warm * 1000:.1f} ms",
        f"{rg * 1000:.1f} ms",
        f"{rg / warm:.1f}×",
        f"{rg_absent / absent:.1f}×",
        f"{edited / unedited:.1f}×",
    ]


TABLES = {
    "recall": (recall, ["ctags finds", "atlas finds", "Defining line first"]),
    "speed": (speed, [
        "Files", "Cold build", "ctags", "Lines/s", "Peak", "Lookup", "`rg -n`", "Lead",
        "Lead, absent word", "After an edit",
    ]),
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("trees", nargs="*")
    parser.add_argument("--atlas", type=Path, default=Path("target/release/atlas"))
    parser.add_argument("--only", choices=[*TABLES, "fetch"])
    arguments = parser.parse_intermixed_args()
    scratch = arguments.scratch.resolve()
    home = scratch / "home"
    home.mkdir(parents=True, exist_ok=True)
    benches = [
        Bench(tree, fetched(tree, scratch), arguments.atlas.resolve(), home)
        for tree in TREES
        if tree.name in arguments.trees or not arguments.trees
    ]
    for name, (measure, columns) in TABLES.items():
        if arguments.only in (None, name):
            print("\n| Tree | Language |", " | ".join(columns), "|")
            print("|---|---|" + "--:|" * len(columns))
            for bench in benches:
                cells = [bench.tree.name, bench.tree.language, *measure(bench)]
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
