"""The project's chart and its variants, by touch and by keyboard."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.builders.archives import demo_wheel
from tests.builders.names import day_of, release
from tests.support.browser import JUMP_NIGHTS, centre

pytestmark = pytest.mark.xdist_group("browser")

MARKERS = "#chart [class*=tracejumps] .point"


def test_the_figures_are_a_table_and_a_download_with_the_same_filters(page):
    page.goto(f"/projects/long/?variant=cu110&stack=binary&since={day_of(-2)}")
    page.get_by_role("radio", name="Chart").press("ArrowRight")
    expect(page.locator("#figures tbody tr")).to_have_count(3)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download these figures").click()
    headers, *rows = csv.reader(download.value.path().read_text().splitlines())
    assert [row[3] for row in rows] == [str(day_of(night)) for night in (-2, -1, 0)]
    assert [int(row[4]) for row in rows] == [sum(map(int, row[5:])) for row in rows]
    assert "demo/libdemo.so" in headers
    page.get_by_role("radio", name="Table").press("ArrowLeft")
    expect(page.locator("#chart .legend")).to_be_visible()


@pytest.mark.parametrize("view", ["", "?stack=binary"])
def test_a_tap_near_a_marker_opens_that_jump(phone, long_build, view):
    for index, (night, aside) in enumerate(zip(JUMP_NIGHTS, (-8, 0, 8), strict=True)):
        phone.goto(f"/projects/long/{view}")
        expect(phone.locator("#chart")).to_have_attribute("aria-busy", "false")
        x, y = centre(phone.locator(MARKERS).nth(index))
        phone.touchscreen.tap(x + aside, y)
        expect(phone).to_have_url(re.compile(rf"/compare/.*&new={long_build(night)}&"))


def test_many_layers_leave_room_for_the_plot_and_can_be_told_apart(phone):
    phone.goto("/projects/long/?stack=binary")
    expect(phone.locator("#chart")).to_have_attribute("aria-busy", "false")
    assert phone.locator("#chart .nsewdrag").bounding_box()["height"] >= 250
    names = phone.locator("#chart .legendtext").all_text_contents()
    colours = phone.locator("#chart .legendpoints path").evaluate_all(
        "e => e.map(p => p.style.fill)"
    )
    assert len(set(names)) == len(set(colours)) == len(names) > 14


def test_a_date_can_be_typed_key_by_key(open_page):
    page = open_page(locale="en-US")
    page.goto("/projects/long/?since=2020-11-10")
    page.locator("[name=since]").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("2")
    expect(page).to_have_url(re.compile("since=2020-11-02"))
    page.keyboard.press("Tab")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("25", delay=300)
    expect(page).to_have_url(re.compile("since=2020-11-25"))
    expect(page.locator("[name=since]")).to_have_value("2020-11-25")


def test_live_progress_goes_on_beside_a_focused_control(page, server, index):
    index.publish(release("1.0"), demo_wheel()).faults = ["stall"]
    server.run("track", "live", "--index", index.simple, "--package", "demo")
    page.goto("/activity/")
    control = page.locator("#live a, #live button").first
    control.focus()
    page.locator("#live h1").evaluate("heading => heading.firstChild.data = 'stale'")
    expect(page.locator("#live h1")).to_contain_text("Activity")
    expect(control).to_be_focused()
    index.closing.set()


def test_an_open_list_stays_open_when_its_page_is_updated(page):
    page.goto("/projects/long/")
    page.get_by_text("Badges for a README").click()
    page.get_by_role("radio", name="Download").press("ArrowRight")
    expect(page).to_have_url(re.compile("size=installed"))
    page.get_by_role("button", name="Copy as Markdown").first.click()
    assert "/badge/?size=installed" in page.evaluate("navigator.clipboard.readText()")


def test_another_channel_brings_all_its_variants_and_its_newest_version(page):
    page.goto("/projects/long/")
    page.get_by_label("Channel").select_option("release")
    expect(page.locator("[name=variant]:checked")).to_have_count(3)
    page.goto("/projects/long/variants/")
    expect(page.locator(".bars .absent")).to_have_text("cpunot built")
    page.get_by_label("Version").select_option(index=2)
    expect(page.locator(".bars .lane")).to_have_count(2)
    page.get_by_label("Channel").select_option("release")
    expect(page.locator(".bars li")).to_have_count(3)


def test_a_library_that_has_left_can_be_followed_and_the_table_agrees(page):
    page.goto("/projects/long/")
    expect(page.locator("#jumps")).to_contain_text("It recovered")
    expect(page.locator(MARKERS)).to_have_count(page.locator("#jumps tbody tr").count())
    page.get_by_label("Follow").select_option("demo/lib/libnccl.so")
    expect(page.locator("#jumps tbody tr")).to_have_count(2)
    expect(page.locator(MARKERS)).to_have_count(2)
    page.locator(MARKERS).last.hover(force=True)
    expect(page.locator("#chart .hoverlayer")).to_contain_text(
        page.locator("#jumps td.delta").first.inner_text()
    )


def test_the_forecast_has_a_key(page):
    page.goto("/projects/long/")
    expect(page.locator("#chart .legend")).to_contain_text("forecast")
