"""A phone's way in and out. The "network" is loopback."""

import hashlib
import ssl
from urllib.parse import urlsplit

from conftest import PHONE
from playwright.sync_api import expect

LAN = ["serve", "--lan", "--lan-address", "127.0.0.1"]


def pair(world, link, name):
    phone = world.stranger(PHONE)
    phone.goto(link)
    phone.get_by_label("Name").fill(name)
    phone.get_by_role("button", name="Pair").click()
    expect(phone.get_by_role("heading", name="Since you left")).to_be_visible()
    return phone


def test_a_code_pairs_one_phone_until_it_is_revoked(world):
    world.ratchet("run")
    world.serve(*LAN)
    desk = world.screen("/devices")
    desk.get_by_role("button", name="Pair a phone").click()
    expect(desk.get_by_role("img", name="QR code")).to_be_visible()
    link = desk.locator(".invitation code").inner_text()
    phone = pair(world, link, "Kitchen <b>phone")

    cookie = next(cookie for cookie in phone.context.cookies() if cookie["secure"])
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
    assert cookie["value"] not in (world.home / ".ratchet/devices.json").read_text()
    expect(desk.locator(".device").first).to_contain_text("Kitchen <b>phone")
    expect(desk.locator(".invitation")).to_have_count(0)
    assert world.stranger().goto(link).status == 401

    phone.get_by_role("link", name="Devices").click()
    expect(phone.get_by_role("button", name="Revoke")).to_have_count(1)
    expect(phone.get_by_role("button", name="Pair a phone")).to_have_count(0)
    desk.get_by_role("button", name="Revoke Kitchen").click()
    expect(phone.get_by_role("heading", name="This device is not paired")).to_be_visible()


def test_the_network_takes_no_token_and_the_command_line_revokes(world):
    world.ratchet("run")
    world.serve(*LAN)
    lan = urlsplit(world.links["pairing_url"])
    token = world.links["url"].split("=")[1]
    stranger = world.stranger()
    for path in ["/", f"/?token={token}", f"/pair?code={token}", "/api/usage", "/events"]:
        assert stranger.goto(f"https://{lan.netloc}{path}").status == 401, path

    certificate = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate((lan.hostname, lan.port)))
    fingerprint = hashlib.sha256(certificate).digest().hex(" ").upper()
    assert world.links["fingerprint"] == fingerprint

    phone = pair(world, lan.geturl(), "Phone")
    [device] = world.ratchet("devices")["rows"]
    assert (device["name"], device["paired"]) == ("Phone", True)
    world.ratchet("devices", "revoke", device["id"])
    expect(phone.get_by_role("heading", name="This device is not paired")).to_be_visible()

    world.port = "0"
    world.serve(*LAN)
    assert world.links["fingerprint"] == fingerprint
