"""Forms that write, and the list of incidents."""

import pytest
from playwright.sync_api import expect

from tests.builders.names import day_of
from tests.support.browser import JUMP_NIGHTS, PASSWORD

pytestmark = pytest.mark.xdist_group("browser")


def test_a_test_message_goes_to_the_typed_address_and_a_failure_looks_like_one(page, slack):
    page.goto("/projects/long/settings/")
    form = page.locator("#alerts form.fields")
    for address, outcome in ((f"{slack.url}/wrong", "failed"), (slack.webhook, "arrived")):
        form.get_by_label("Address").fill(address)
        form.get_by_role("button", name="Send a test message").click()
        expect(form.locator("output")).to_contain_text(f"{outcome}.slack: ")
        expect(form.locator("output.error")).to_have_count(int(outcome == "failed"))
    assert len(slack.messages) == 1
    page.reload()
    expect(page.locator("#alerts")).to_contain_text("Nowhere yet")


def test_a_preview_that_failed_looks_like_it_and_errors_name_the_forms_fields(page, index):
    index.down = True
    page.goto("/settings/")
    form = page.locator("#add form")
    form.get_by_label("Project").fill("broken")
    form.get_by_label("Or a page of links").fill(f"{index.url}/links.html")
    form.get_by_role("button", name="Preview").click()
    expect(form.locator("output.error")).to_contain_text("Failed: ")
    form.get_by_label("Or a page of links").fill("ftp://127.0.0.1/")
    form.get_by_role("button", name="Preview").click()
    expect(form.locator("label:has([name=links]) .problem")).to_be_visible()
    page.problems.clear()  # the browser logs that 400


def test_the_default_ceiling_takes_what_its_form_suggests(page, server):
    server.run("track", "rules", "--links", server.home)
    page.goto("/projects/rules/settings/")
    rule = page.locator("#rules > details.rule", has_text="Ceiling:")
    expected = {"850MB": "download size passes the ceiling of 850 MB", "pypi": "PyPI's default"}
    rule.locator("summary").click()
    for typed, text in expected.items():
        rule.get_by_label("Limit", exact=True).fill(typed)
        rule.get_by_role("button", name="Save").click()
        expect(rule.locator("output")).to_have_text("Saved.")
        expect(rule.locator("summary")).to_contain_text(text)
    rule.get_by_label("Limit", exact=True).fill("850")
    rule.get_by_role("button", name="Save").click()
    expect(rule.locator("label:has([name=limit]) .problem")).to_contain_text("850 has no unit")
    expect(page.locator("[name=min_bytes]").first).to_have_value("1MB")
    page.problems.clear()


def test_a_double_click_makes_one_token_which_is_listed_at_once(page):
    page.goto("/settings/")
    page.locator("#tokens").get_by_label("Name").fill("clicked twice")
    page.get_by_role("button", name="Create a token").dblclick(delay=200)
    expect(page.locator("#token-list")).to_contain_text("clicked twice")
    page.reload()
    expect(page.get_by_text("clicked twice")).to_have_count(1)


def test_after_an_expired_sign_in_the_same_form_can_be_sent(page):
    page.goto("/settings/")
    page.locator("#tokens").get_by_label("Name").fill("late")
    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Create a token").click()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in again").click()
    opened.value.fill("[name=username]", "ada")
    opened.value.fill("[name=password]", PASSWORD)
    opened.value.keyboard.press("Enter")
    expect(opened.value.get_by_role("button", name="Sign out")).to_be_visible()
    page.get_by_role("button", name="Create a token").click()
    expect(page.locator("#token-list")).to_contain_text("late")
    page.problems.clear()  # the 401


def test_incidents_are_sorted_and_name_their_series(page):
    page.goto("/incidents/?project=long&kind=step")
    first = page.locator(".rows li small").first
    expect(first).to_contain_text(f"{day_of(JUMP_NIGHTS[2])}")
    page.get_by_label("Sort by").select_option(label="oldest first")
    expect(first).to_contain_text(f"{day_of(JUMP_NIGHTS[0])}")
    expect(first).to_contain_text("demo cu110 cp38 linux-x86_64")


def test_a_source_that_cannot_be_listed_is_not_saved(page, server, index):
    page.goto("/settings/")
    form = page.locator("#add form")
    form.get_by_role("button", name="Add and download").click()
    expect(form.locator("label:has([name=project]) .problem")).to_have_text(
        "This cannot be left empty."
    )
    form.locator("[name=project]").fill("mistyped")
    form.locator("[name=index]").fill(f"{index.url}/simpel")
    form.get_by_role("button", name="Add and download").click()
    expect(form.locator(".problem")).to_contain_text("answered 403")
    expect(form.locator("[name=index]")).to_be_focused()
    assert "mistyped" not in [project["name"] for project in server.api("projects/")["results"]]


def test_the_keyboard_stays_on_a_series_that_is_retired(page):
    page.goto("/projects/mixed/settings/")
    button = page.locator("#series li").last.get_by_role("button")
    for text in ("Restore", "Retire"):
        button.press("Enter")
        expect(button).to_have_text(text)
        expect(button).to_be_focused()
