"""Since you left: states, labels, the banner, the count and live updates."""

from conftest import PHONE
from playwright.sync_api import expect
from story import Story

EVENING, NIGHT, MORNING = "2027-01-01T23:40:00Z", "2027-01-02T02:00:00Z", "2027-01-02T08:00:00Z"
AUTOMATIC = "[Automatic answer from Away mode, not from the user] Your own recommendation stands:"
REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def task(page, name):
    return page.get_by_role("article").filter(has=page.get_by_role("heading", name=name))


def leave_in_the_evening(world):
    world.now = EVENING
    world.ratchet("run")
    world.serve()
    page = world.screen()
    page.goto("about:blank")
    return page


def test_each_state_shows_with_the_most_urgent_first(world):
    Story(world.home, "done", NIGHT).say("All tests pass.")
    Story(world.home, "busy", "2027-01-02T07:31:00Z").call("Bash", command="make").run("busy")
    Story(world.home, "silent", "2027-01-02T07:29:00Z").call("Bash", command="make").run("busy")
    asking = Story(world.home, "asking", NIGHT, branch="tidy").call("Bash", command="rm -rf dist")
    asking.run("waiting", "permission prompt")
    world.ratchet("run")
    world.serve()
    page = world.screen()

    expect(page.locator("article .state")).to_have_text(
        ["Needs you", "Stuck", "Working", "Finished"]
    )
    expect(page.locator("article h2")).to_have_text(["asking", "silent", "busy", "done"])
    expect(page.locator(".head")).to_contain_text("The last 24 hours")
    for text in ["tidy", "$0.45", "Permission · Bash · rm -rf dist → waiting for you"]:
        expect(task(page, "asking")).to_contain_text(text)
    expect(task(page, "done")).to_contain_text("All tests pass.")
    task(page, "done").get_by_role("link", name="Open agent").click()
    expect(page.locator(".command code")).to_have_text("cd /srv/done && claude --resume done")


def test_each_answer_has_its_label(world):
    world.now = EVENING
    world.ratchet("run")
    world.ratchet("away", "on")
    Story(world.home, "answered", NIGHT).ask("Keep Redis for sessions?", "No, drop it")
    Story(world.home, "automatic", NIGHT).ask("Keep Redis?", f"{AUTOMATIC} No, drop it")
    Story(world.home, "open", NIGHT).ask("Which port?").run("waiting", "input needed")
    Story(world.home, "closed", NIGHT).ask("Which host?")

    def plan(name):
        return Story(world.home, name, NIGHT).call("ExitPlanMode", plan="# Split the cart")

    plan("agreed").result("User has approved your plan.")
    by_hook = {"permissionDecision": {"decision": "accept", "source": "hook"}}
    plan("waved").result("User has approved your plan.", **by_hook)
    plan("refused").result(REFUSAL, is_error=True)
    plan("pending").run("waiting", "permission prompt")
    plan("dropped")
    world.serve(now=MORNING)
    page = world.screen()

    for name, line in {
        "answered": "Question · Keep Redis for sessions? → No, drop it",
        "automatic": "Question · Keep Redis? → Away mode: No, drop it",
        "open": "Question · Which port? → waiting for you",
        "closed": "Question · Which host? → no answer",
        "agreed": "Plan · Split the cart → approved",
        "waved": "Plan · Split the cart → Away mode approved",
        "refused": "Plan · Split the cart → rejected",
        "pending": "Plan · Split the cart → waiting for you",
        "dropped": "Plan · Split the cart → no answer",
    }.items():
        expect(task(page, name).locator(".questions li")).to_have_text([line])


def test_closing_the_banner_on_one_screen_closes_it_on_the_other(world):
    desk = leave_in_the_evening(world)
    Story(world.home, "done", NIGHT).say("Done.")
    Story(world.home, "asking", NIGHT).ask("Which port?").run("waiting", "input needed")
    world.serve(now=MORNING)
    world.show(desk, "/cost")
    phone = world.screen("/history", PHONE)

    text = "While you were away (8 h 20 min): 1 needs you · 1 finished · ~$0.90."
    for page in (desk, phone):
        expect(page.locator(".banner")).to_have_text(f"{text} See what happened")
    phone.get_by_role("button", name="Close the banner").click()
    expect(desk.locator(".banner")).to_have_count(0)
    expect(desk.locator("#menu .count")).to_have_text("2 new")


def test_a_glance_at_night_keeps_the_report_and_leaving_the_page_clears_the_count(world):
    page = leave_in_the_evening(world)
    Story(world.home, "early", "2027-01-02T01:00:00Z").say("Done.")
    world.serve(now=NIGHT)
    world.show(page, "/cost")
    page.goto("about:blank")
    world.serve(now=MORNING)
    world.show(page, "/cost")

    with page.expect_response("**/presence"):
        page.get_by_role("link", name="See what happened").click()
    expect(page.locator(".head")).to_contain_text("1 Jan, 23:40")
    expect(task(page, "early")).to_be_visible()
    with page.expect_response("**/presence"):
        page.reload()
    expect(page.locator("#menu .count")).to_have_text("1 new")
    other = world.screen("/trends")
    expect(other.locator("#menu .count")).to_have_text("1 new")
    page.get_by_role("link", name="Cost").click()
    for screen in (page, other):
        expect(screen.locator("#menu .count, .banner")).to_have_count(0)


def test_a_tab_in_the_background_is_no_presence(world):
    world.ratchet("run")
    world.serve()
    page, sent = world.stranger(), []
    page.on("request", lambda request: sent.append(request.url))
    page.add_init_script("Object.defineProperty(document, 'hidden', {get: () => !window.inFront})")
    page.goto(world.links["url"], wait_until="networkidle")
    assert not [url for url in sent if url.endswith(("/presence", "/events"))]
    with page.expect_response("**/presence"):
        page.evaluate("inFront = true; document.dispatchEvent(new Event('visibilitychange'))")


def test_new_lines_and_states_show_without_a_reload(world):
    world.ratchet("run")
    world.serve()
    page = world.screen()
    expect(page.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    page.evaluate("window.sameDocument = true")

    story = Story(world.home, "shop", "2027-01-02T07:58:00Z").say("Looking at the cart.")
    expect(task(page, "shop")).to_contain_text("Looking at the cart.")
    story.say("Found it.")
    expect(task(page, "shop")).to_contain_text("Found it.")
    story.run("waiting", "input needed")
    expect(page.locator("article .state")).to_have_text("Needs you")
    assert page.evaluate("window.sameDocument")
    world.stop()
    expect(page.locator("#connection")).to_have_text("Offline")
