"""Browser tests: the built ratchet in a scratch home, looked at through Chromium.

RATCHET_TOOLS names the folder of the binary, and `chromium` must be on the PATH.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

DESKTOP = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 844}
NO_BACKGROUND_TRAFFIC = ["--disable-quic", "--disable-sync", "--no-proxy-server"]

# A debug build on a busy machine is slow. Speed is for benches/dashboard.py to judge.
expect.set_options(timeout=20_000)


class World:
    """A home, a clock, and at most one server."""

    def __init__(self, root, browser):
        self.home, self.browser = root.resolve(), browser
        self.program = Path(os.environ["RATCHET_TOOLS"]).resolve() / "ratchet"
        self.now = "2027-01-02T08:00:00Z"
        self.server, self.port, self.contexts, self.complaints = None, "0", [], []

    def environment(self):
        home = str(self.home)
        return {"HOME": home, "TMPDIR": home, "PATH": home, "TZ": "UTC", "RATCHET_NOW": self.now}

    def ratchet(self, *arguments):
        command = [self.program, *arguments, "--json"]
        return json.loads(subprocess.check_output(command, env=self.environment(), cwd=self.home))

    def serve(self, *arguments, now=None):
        """Starts the server, or starts it again at a later time on the same port."""
        self.stop()
        self.now = now or self.now
        command = [self.program, *(arguments or ["serve"]), "--port", self.port, "--json"]
        self.server = subprocess.Popen(command, env=self.environment(), stdout=subprocess.PIPE)
        self.links = json.loads(self.server.stdout.readline())
        self.origin = self.links["url"].split("/?")[0]
        self.port = self.origin.rsplit(":", 1)[1]

    def stop(self):
        if self.server:
            self.server.terminate()
            self.server.communicate(timeout=30)
            assert self.server.returncode == 0
            self.server = None

    def stranger(self, viewport=DESKTOP, **options):
        """A browser that has not signed in."""
        context = self.browser.new_context(viewport=viewport, ignore_https_errors=True, **options)
        self.contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("dialog", lambda dialog: self.complaints.append("a script ran"))
        page.on("console", self.hear)
        return page

    def screen(self, path="/", viewport=DESKTOP, **options):
        page = self.stranger(viewport, **options)
        self.show(page, path)
        return page

    def show(self, page, path):
        """Opens a page, and waits until the server knows that it is in front.

        From then on `pages` is the address that all of them lie below.
        """
        token = self.links["url"].split("?")[1]
        with page.expect_response("**/presence"):
            page.goto(f"{self.origin}{path}{'&' if '?' in path else '?'}{token}")
        self.pages = "/".join(page.url.split("/")[:4])

    def hear(self, message):
        if "Content Security Policy" in message.text:
            self.complaints.append(message.text)


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium")
    assert program, "install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=NO_BACKGROUND_TRAFFIC)


@pytest.fixture
def world(tmp_path, browser):
    world = World(tmp_path, browser)
    yield world
    for context in world.contexts:
        context.close()
    world.stop()
    assert world.complaints == []
