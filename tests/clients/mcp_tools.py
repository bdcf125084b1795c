#!/usr/bin/env python3
"""Lists and calls every tool of both servers with the official MCP client, in both protocol eras."""

import argparse
import asyncio
import json
from pathlib import Path

from mcp.types import TextContent
from model_server import Json
from sandbox import Sandbox, expect, scratch

from mcp import Client, StdioServerParameters

MODES = ["legacy", "auto", "2026-07-28"]
TOOL_COUNTS = {"ratchet": 20, "atlas": 1}
# Claude Code puts a longer result in a file.
MAX_RESULT_CHARS = 45_000


async def call_every_tool(sandbox: Sandbox, server: str, mode: str, required: Json) -> None:
    launch = StdioServerParameters(
        command=str(sandbox.tools / server),
        args=["mcp-server"],
        env=sandbox.environment,
        cwd=sandbox.project,
    )
    async with Client(launch, mode=mode, read_timeout_seconds=60) as client:
        tools = (await client.list_tools()).tools
        problems = []
        for tool in tools:
            arguments = {name: required[name] for name in tool.input_schema.get("required", [])}
            result = await client.call_tool(tool.name, arguments)
            text = "".join(part.text for part in result.content if isinstance(part, TextContent))
            answered = not result.is_error and json.loads(text) == result.structured_content
            read_only = tool.annotations and tool.annotations.read_only_hint
            if not (answered and read_only and len(text) < MAX_RESULT_CHARS):
                problems.append((tool.name, len(text), text[:400]))
    enough = len(tools) >= TOOL_COUNTS[server]
    expect(enough and not problems, f"{server}, {mode}: all {len(tools)} tools answer", problems)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder with the built ratchet and atlas")
    parser.add_argument("home", type=Path, help="a home folder whose transcripts have a hotspot")
    arguments = parser.parse_args()
    with scratch(arguments.tools) as sandbox:
        sandbox.write(sandbox.project / "cart.py", "def total(items):\n    return sum(items)\n")
        sandbox.ratchet("run", "--home", str(arguments.home.resolve()))
        sandbox.write(sandbox.home / ".ratchet/config.toml", '[mcp]\nshare = ["*"]\n')
        hotspot = sandbox.ratchet("query", "hotspots")["rows"][0]["id"]
        required = {"id": hotspot, "path": "cart.py", "query": "total", "words": "test"}
        for server in TOOL_COUNTS:
            for mode in MODES:
                asyncio.run(call_every_tool(sandbox, server, mode, required))


if __name__ == "__main__":
    main()
