"""Browsers keep cookies by host, so another server on this one must be sent nothing of use."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from test_pairing import LAN, pair

SELF_SIGN = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=neighbour"]


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.heard.append(f"{self.path}\n{self.headers}")
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<h1>A project</h1>")

    def log_message(self, *_):
        pass


@pytest.fixture
def neighbour():
    """A project's own server, on another port of 127.0.0.1."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.heard = []
        yield server
        server.shutdown()


def assert_learns_nothing(neighbour, scheme, page):
    threading.Thread(target=neighbour.serve_forever, daemon=True).start()
    address = f"{scheme}://127.0.0.1:{neighbour.server_port}"
    dashboard, home = page.url, page.url.split("/")[3]
    [cookie] = page.context.cookies()
    # This one shows that cookies do cross ports, and that the neighbour would have heard ours.
    page.evaluate("document.cookie = 'everywhere=1; Path=/'")

    page.evaluate("address => location.assign(address)", address)
    expect(page.get_by_role("heading", name="A project")).to_be_visible()
    seen = [page.evaluate("document.referrer + document.cookie")]
    for path in ["/history", "/api/sessions", "/" + "0" * len(home) + "/"]:
        page.goto(address + path)
    heard = "\n".join(neighbour.heard + seen)
    assert "everywhere=1" in heard
    assert cookie["value"] not in heard
    assert home not in heard

    bare = dashboard.split(home)[0]
    assert page.goto(bare).status == 401
    assert page.url == bare
    assert page.goto(dashboard).status == 200


def test_another_port_is_sent_neither_the_cookie_nor_the_address(world, neighbour):
    world.ratchet("run")
    world.serve()
    assert_learns_nothing(neighbour, "http", world.screen("/history"))


def test_nor_does_a_paired_phone_send_them(world, neighbour, tmp_path):
    world.ratchet("run")
    world.serve(*LAN)
    phone = pair(world, world.links["pairing_url"], "Phone")
    # A `Secure` cookie goes to any port that speaks TLS.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    key = tmp_path / "neighbour.pem"
    subprocess.run([*SELF_SIGN, "-keyout", key, "-out", key], check=True, capture_output=True)
    tls.load_cert_chain(key)
    neighbour.socket = tls.wrap_socket(
        neighbour.socket, server_side=True, do_handshake_on_connect=False
    )
    assert_learns_nothing(neighbour, "https", phone)


def test_a_bookmark_outlives_a_restart_and_a_second_sign_in(world):
    world.ratchet("run")
    world.serve()
    page = world.screen("/cost")
    bookmark = page.url
    world.serve()
    assert page.goto(bookmark).status == 200

    # As from a link in a web page, which a strict cookie does not follow.
    page.goto(f"data:text/html,<a href='{world.links['url']}'>Dashboard</a>")
    page.get_by_role("link").click()
    expect(page.get_by_role("heading", name="Since you left")).to_be_visible()
    assert page.goto(bookmark).status == 200
    assert len(world.ratchet("devices")["rows"]) == 1
