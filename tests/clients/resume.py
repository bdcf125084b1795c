#!/usr/bin/env python3
"""Has the real Claude Code resume a session that was deleted and then restored."""

import shutil

from model_server import Call, ModelServer, Say
from sandbox import Claude, expect, leave_the_network, parse_arguments, scratch


class Resuming(Claude):
    session: str

    def launch(self) -> tuple[list[str], dict[str, str]]:
        arguments, variables = super().launch()
        return [*arguments, "--resume", self.session], variables


def main() -> None:
    arguments = parse_arguments(__doc__)
    leave_the_network()
    with ModelServer() as server, scratch(arguments.tools) as sandbox:
        Claude(sandbox, server, arguments.prefix).converse(
            "The harbour is called Stromness",
            Call("Bash", {"command": "echo $((6 * 7)) boats"}),
            Say("I will remember it."),
        )
        sandbox.ratchet("run")
        shutil.rmtree(sandbox.home / ".claude/projects")

        client = Resuming(sandbox, server, arguments.prefix)
        client.session = sandbox.ratchet("query", "sessions")["rows"][0]["session_id"]
        sandbox.ratchet("restore", client.session)
        request = client.converse("Which harbour?", Say("Stromness."))[0]
        for text in ["is called Stromness", "42 boats", "I will remember it."]:
            expect(request.holds(text), f"the resumed session sends `{text}`", request.request)
        totals = sandbox.ratchet("run")["totals"]
        expect(totals["requests"] == len(server.exchanges), "each request counts once", totals)


if __name__ == "__main__":
    main()
