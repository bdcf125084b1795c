#!/usr/bin/env python3
"""Checks DuckDB's sums over each format of the export against `query usage`."""

import argparse
import math
import re
from pathlib import Path

import duckdb
from sandbox import expect, scratch

SUMS = [
    *("requests", "input_tokens", "cache_read_tokens", "cache_write_tokens"),
    *("cache_write_1h_tokens", "output_tokens", "cost_usd", "list_cost_usd", "unpriced_requests"),
]
PARQUET = "read_parquet('fleet/requests/*/*.parquet', hive_partitioning = true)"
MANUAL = Path(__file__).parents[2] / "docs/export.md"


def same(ours: float | None, theirs: float | None) -> bool:
    """Counts are equal and null only equals null. A sum of doubles may differ in its last digits."""
    if isinstance(ours, float) and theirs is not None:
        return math.isclose(ours, theirs, rel_tol=1e-12)
    return ours == theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder with the built ratchet")
    parser.add_argument("corpus", type=Path, help="homes, as <harness>/<name>")
    arguments = parser.parse_args()
    offline = {"autoinstall_known_extensions": "false"}
    with scratch(arguments.tools) as sandbox, duckdb.connect(config={**offline}) as database:
        database.execute(f"SET file_search_path = '{sandbox.project}'")
        for home in sorted(arguments.corpus.resolve().glob("*/*/")):
            sandbox.ratchet("ingest", "--home", str(home))
        sandbox.ratchet("run")
        for table in ("requests", "actions", "signatures"):
            sandbox.ratchet("export", table, "--format", "parquet", "-o", f"fleet/{table}")
        for name in ("requests.csv", "requests.jsonl"):
            sandbox.ratchet("export", "requests", "-o", name)

        for source, by in [
            *((PARQUET, by) for by in ("month", "model", "harness", "project", "machine")),
            ("read_csv('requests.csv', sample_size = -1)", "model"),
            ("read_json('requests.jsonl', sample_size = -1)", "model"),
        ]:
            columns = ", ".join(f"sum({name})" for name in SUMS)
            rows = database.sql(f"SELECT {by}, {columns} FROM {source} GROUP BY ALL").fetchall()
            theirs = {key: sums for key, *sums in rows}
            usage = sandbox.ratchet("query", "usage", "--by", by)["rows"]
            ours = {row["key"]: [row[name] for name in SUMS] for row in usage}
            equal = ours.keys() == theirs.keys() and all(
                all(map(same, ours[key], theirs[key])) for key in ours
            )
            claim = f"{source.split('(')[0]}: the sums of {len(ours)} rows by {by} are equal"
            expect(ours and equal, claim, (ours, theirs))

        for example in re.findall(r"```sql\n(.*?)```", MANUAL.read_text(), re.DOTALL):
            expect(database.sql(example).fetchall(), "the manual's example has rows", example)


if __name__ == "__main__":
    main()
