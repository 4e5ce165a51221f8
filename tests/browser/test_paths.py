"""The main paths through the dashboard, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.builders.archives import demo_wheel
from tests.builders.names import release
from tests.support.index import Index

pytestmark = pytest.mark.xdist_group("browser")  # they share one server


def test_from_the_overview_to_a_jump_and_its_evidence(page):
    page.goto("/")
    page.locator(".aside [href='/projects/demo/']").click()
    jump = page.locator("#chart .scatterlayer .trace").last.locator(".point")
    jump.hover(force=True)
    expect(page.locator("#chart .hoverlayer")).to_contain_text("The new sm_80 added")
    jump.click(force=True)
    expect(page.locator(".summary")).to_contain_text("the new sm_80 added")
    expect(page.locator("#cause-1")).to_contain_text("demo::add")
    page.get_by_role("button", name="Copy as Markdown").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert "| The new sm_80 added" in page.evaluate("navigator.clipboard.readText()")
    page.get_by_role("link", name="Swap").click()
    expect(page.locator(".summary")).to_contain_text("dropping sm_80 saved")


def test_a_chart_view_has_an_address_and_its_labels_stay_text(page):
    page.goto("/projects/demo/")
    page.get_by_label("Stack by").select_option("binary")
    expect(page).to_have_url(re.compile("stack=binary"))
    page.reload()
    expect(page.locator("#chart .legend")).to_contain_text("href='x'>%{y}<b>")
    expect(page.locator("#chart a")).to_have_count(0)


def test_ticking_an_arch_by_keyboard_shows_the_new_size(page):
    page.goto("/builds/latest-1/?tab=advice")
    page.locator("[name=drop_arch][value=sm_80]").press("Space")
    expect(page.locator("#what-if")).to_contain_text("2.50 MB less")
    expect(page.locator("[name=drop_arch][value=sm_80]")).to_be_focused()
    expect(page).to_have_url(re.compile("drop_arch=sm_80"))


def test_a_project_is_previewed_added_and_measured(page, index):
    index.speaks_json = True
    index.publish(release("7.0"), demo_wheel())
    page.goto("/settings/")
    form = page.locator("#add")
    for label, value in {
        "Project": "second",
        "Packages": "demo",
        "Package index": index.simple,
    }.items():
        form.get_by_label(label, exact=True).fill(value)
    form.get_by_role("button", name="Preview").click()
    expect(form.locator("output")).to_contain_text("This would download 1 file, ")
    assert index.downloads == []
    form.get_by_role("button", name="Add and download").click()
    expect(page.get_by_text("7.0 · cp38")).to_be_visible()


def test_a_build_is_uploaded(page):
    page.goto("/settings/")
    form = page.locator("#upload")
    form.get_by_label("Project").fill("uploads")
    form.locator("[type=file]").set_input_files(
        {"name": release("8.0"), "mimeType": "application/zip", "buffer": demo_wheel()}
    )
    form.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator("#treemap")).to_contain_text("libdemo.so")


def test_a_rule_is_corrected_replayed_and_added(page):
    page.goto("/projects/demo/settings/")
    page.get_by_text("Add a rule", exact=True).click()
    page.get_by_text("New ceiling rule").click()
    form = page.locator("[name=new-rule][open] form")
    form.get_by_label("Limit", exact=True).fill("1,5MB")
    form.get_by_role("button", name="Replay").click()
    expect(form.locator(".problem")).to_contain_text("The comma")
    page.problems.clear()  # the browser logs that 400
    form.locator("[name=limit]").fill("1.5GB")
    form.get_by_role("button", name="Replay").click()
    expect(form.locator("output")).to_contain_text("It would have fired 0 times")
    form.get_by_role("button", name="Add rule").click()
    expect(page.locator("#rules")).to_contain_text("passes the ceiling of 1.50 GB")


def test_an_incident_is_accepted_with_a_reason(page):
    page.goto("/incidents/?kind=step&project=demo")
    page.get_by_role("link", name="download size grew").click()
    page.get_by_label("Why is this fine?").fill("A100 support.")
    page.get_by_role("button", name="Accept").click()
    expect(page.locator(".facts")).to_contain_text("by ada, just now: A100 support.")


def test_a_source_is_edited_and_its_deletion_says_what_goes(page, server):
    page.goto("/projects/demo/settings/")
    sources = page.locator("#sources")
    sources.get_by_text("Edit", exact=True).first.click()
    sources.get_by_label("File names that match").first.fill("*linux*")
    sources.get_by_role("button", name="Save the source").first.click()
    expect(sources.locator("code").first).to_have_text("*linux*")
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    sources.get_by_role("button", name="Delete").first.click()
    assert "3 builds with their reports" in asked[0]


def test_a_large_first_download_is_confirmed(page, server):
    with Index() as index:
        for version in range(60):
            index.publish(release(f"1.{version}"), b"")
        page.goto("/settings/")
        form = page.locator("#add form")
        form.get_by_label("Project").fill("large")
        form.get_by_label("Or a page of links").fill(f"{index.url}/links.html")
        form.get_by_label("Past builds for each series").fill("60")
        page.on("dialog", lambda dialog: dialog.dismiss())
        form.get_by_role("button", name="Add and download").click()
        expect(form.locator("output")).to_contain_text("Nothing was added")
    assert "large" not in [project["name"] for project in server.api("projects/")["results"]]


def test_the_api_browser_is_served_locally(page):
    page.goto("/api/v1/docs/")
    expect(page.get_by_text("/api/v1/compare/")).to_be_visible()
