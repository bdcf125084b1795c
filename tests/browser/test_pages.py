"""Every page at both widths, what can be done on them, and text that must stay text."""

import os
import re
from pathlib import Path

import pytest
from conftest import DESKTOP, PHONE
from playwright.sync_api import expect
from story import Story

MARKUP = "<img src=x onerror=alert(1)>\"'<b id=evil>"
LISTS = ["/", "/cost?since=all", "/hotspots", "/trends", "/projects", "/history", "/devices"]


def tour(world, page):
    """Opens each page of the menu and the first row of each, and yields at every one."""
    for path in LISTS:
        assert page.goto(world.pages + path).status == 200, path
        yield path
        if page.locator("main [data-row]").count():
            row = page.locator("main [data-row]").first.get_attribute("href")
            assert page.goto(world.origin + row).status == 200, row
            yield row


def assert_fits(page, path):
    overflow = page.evaluate("document.documentElement.scrollWidth - innerWidth")
    assert overflow <= 0, path
    expect(page.locator("h1")).to_have_count(1)
    home = "/" + page.url.split("/")[3]
    for name in ["href", "src", "action"]:
        expect(page.locator(f"[{name}^='/']:not([{name}^='{home}/'])"), path).to_have_count(0)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_page_of_the_sample_fits_and_loads_nothing_from_elsewhere(world, viewport):
    world.serve("demo", "--serve")
    page, requested = world.screen(viewport=viewport), []
    page.on("request", lambda request: requested.append(request.url))
    for path in tour(world, page):
        assert_fits(page, path)
    assert all(url.startswith(world.pages) for url in requested)
    world.stop()
    assert list(world.home.iterdir()) == []


def test_every_page_of_real_transcripts_fits_a_phone(world):
    home = Path(os.environ["RATCHET_CORPUS"]) / "claude/entireio+cli"
    world.ratchet("run", "--home", home)
    world.serve()
    page = world.screen(viewport=PHONE)
    for path in tour(world, page):
        assert_fits(page, path)


def test_an_empty_store_and_a_wrong_address_say_what_is_the_matter(world):
    world.ratchet("run")
    world.serve()
    page = world.screen()
    for path in tour(world, page):
        expect(page.locator(".empty h2"), path).to_have_count(1)
    assert page.goto(world.pages + "/cost?since=soon").status == 400
    expect(page.locator("main")).to_contain_text("soon is not a date")
    assert page.goto(world.pages + "/nowhere").status == 404
    expect(page.get_by_role("link", name="History")).to_be_visible()


def test_markup_in_a_transcript_a_branch_or_a_path_stays_text(world):
    for index, day in enumerate(["2026-12-30", "2026-12-31", "2027-01-02"]):
        story = Story(world.home, f"s{index}", f"{day}T07:30:00Z", f"/srv/{MARKUP}", MARKUP)
        story.prompt(MARKUP).ask(MARKUP, MARKUP)
        for _ in range(3):
            story.call("Read", file_path=f"{story.cwd}/{MARKUP}").result("1\tsame")
        story.call("Edit", file_path=f"{story.cwd}/{MARKUP}").result("Edited.")
        story.write(type="pr-link", prUrl="javascript:alert(1)").say(MARKUP)
    world.ratchet("run")
    world.serve()
    # Without the policy, so that it is the escaping which is tested.
    page = world.screen(bypass_csp=True)
    for path in tour(world, page):
        expect(page.locator("img, #evil, a[href^=javascript]"), path).to_have_count(0)
        if path != "/devices":
            expect(page.locator("main"), path).to_contain_text(MARKUP)
    page.goto(world.pages + "/history")
    page.get_by_role("searchbox").fill(MARKUP)
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("q="))
    expect(page.get_by_role("searchbox")).to_have_value(MARKUP)
    expect(page.locator("img, #evil")).to_have_count(0)


def rereading(world):
    for day in ["2026-12-28", "2026-12-29", "2026-12-30"]:
        story = Story(world.home, day, f"{day}T10:00:00Z", "/srv/shop").prompt("Fix the cart")
        for _ in range(3):
            story.call("Read", file_path="/srv/shop/cart.ts").result("1\tsame")
        story.prompt("Thanks").say("Done.")
    world.ratchet("run")
    world.serve()
    page = world.screen("/hotspots")
    page.get_by_role("link", name="Repeat cart.ts").click()
    return page, story


def test_a_contest_on_the_page_is_one_for_the_command_line(world):
    page, story = rereading(world)
    page.get_by_label("What disproves it").fill("The file is generated")
    with page.expect_response(lambda response: response.request.resource_type == "fetch"):
        story.say("A live update must not take away what was typed.")
    page.get_by_role("button", name="Contest for good").click()

    expect(page.get_by_role("status").filter(has_text="Contested")).to_be_visible()
    expect(page.get_by_role("button", name="Contest for good")).to_have_count(0)
    findings = world.ratchet("findings", "--all")["rows"]
    repeat = next(row for row in findings if row["kind"] == "REPEAT")
    assert (repeat["status"], repeat["reason"]) == ("contested", "The file is generated")


def test_a_fix_is_declared_and_evidence_leads_to_its_step(world):
    page, _ = rereading(world)
    page.get_by_label("What changed").fill("Summed it up in AGENTS.md")
    page.get_by_role("button", name="Declare the fix").click()
    expect(page.locator(".fix")).to_contain_text("Too early")
    assert [fix["note"] for fix in world.ratchet("fixes")["rows"]] == ["Summed it up in AGENTS.md"]

    page.locator("a[href*='line=']").first.click()
    expect(page.locator("#here .friction").first).to_contain_text("Repeat")
    expect(page.locator(".turn > header .number")).to_have_text(["$1.35", "$0.45"])


def test_the_keyboard_reaches_pages_rows_charts_and_search(world):
    world.serve("demo", "--serve")
    page = world.screen()
    page.keyboard.type("gc")
    page.wait_for_url("**/cost")
    page.locator(".column").first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#tooltip")).to_contain_text("5 Dec 2026")
    page.keyboard.press("/")
    page.wait_for_url("**/history#search")
    expect(page.get_by_role("searchbox")).to_be_focused()
    for key in ["Escape", "j", "j", "k", "Enter"]:
        page.keyboard.press(key)
    page.wait_for_url("**/sessions/*")


def test_the_theme_follows_the_system_until_it_is_switched(world):
    world.serve("demo", "--serve")
    page = world.screen(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 20, 23)")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 246, 244)")
