"""The address, the controls and the chart always agree."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.builders.archives import demo_wheel
from tests.builders.names import nightly
from tests.support.browser import centre

pytestmark = pytest.mark.xdist_group("browser")


def drawn(page):
    expect(page.locator("#chart")).to_have_attribute("aria-busy", "false")


def query_of(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


def drag(page, start, end):
    box = page.locator("#chart .nsewdrag").first.bounding_box()
    x, y = (box["x"] + box["width"] * share for share in (start, end)), box["y"] + box["height"] / 2
    page.mouse.move(next(x), y)
    page.mouse.down()
    page.mouse.move(next(x), y, steps=5)
    page.mouse.up()


def test_the_legend_works_the_chips_and_the_last_variant_stays(page):
    page.goto("/projects/long/")
    entry = page.locator("#chart .legend .traces", has_text="cpu").locator(".legendtoggle")
    entry.click()
    expect(page).to_have_url(re.compile("variant=cu110"))
    expect(page.get_by_role("checkbox", name="cpu")).not_to_be_checked()
    page.get_by_role("checkbox", name="cu110").click()
    expect(page.get_by_role("checkbox", name="cu110")).to_be_checked()
    page.reload()
    entry.click()
    expect(page.get_by_role("checkbox", name="cpu")).to_be_checked()
    expect(page).not_to_have_url(re.compile("variant="))


@pytest.mark.parametrize(
    ("project", "ends"), [("long", ("since", "until")), ("mixed", ("first", "last"))]
)
def test_a_zoom_is_the_range_of_the_controls_and_can_be_undone(page, project, ends):
    page.goto(f"/projects/{project}/?channel={'release' * (project == 'mixed')}")
    drawn(page)
    drag(page, 0.25, 0.5)
    expect(page).to_have_url(re.compile(f"{ends[0]}=.*{ends[1]}="))
    page.goto(page.url)
    for name in ends:
        expect(page.locator(f"[name={name}]")).to_have_value(query_of(page)[name])
    drawn(page)
    assert page.evaluate("chart.data[0].x[0]") == query_of(page)[ends[0]]
    page.get_by_role("link", name="Show the whole history").click()
    expect(page.locator(f"[name={ends[0]}]")).to_have_value("")


def test_an_address_names_what_the_page_chose(page):
    page.goto("/projects/long/variants/")
    expect(page).to_have_url(re.compile(r"version=2\.0\.dev"))
    page.goto("/compare/?old=latest-1&new=latest-1")
    expect(page).to_have_url(re.compile(r"old=\d+&new=\d+$"))
    page.get_by_label("New series").select_option(
        label="long: demo cpu cp38 linux-x86_64 (nightly)"
    )
    expect(page).to_have_title(re.compile("and long: demo .* cpu"))
    assert query_of(page)["new"].isdigit()


def test_hovering_inside_a_band_names_that_band(page):
    page.goto("/projects/long/?stack=arch")
    drawn(page)
    for arch in ("sm_70", "sm_75"):
        index = page.evaluate("name => chart.data.findIndex(trace => trace.name === name)", arch)
        page.mouse.move(
            *centre(page.locator("#chart .trace.bars").nth(index).locator(".point").nth(3))
        )
        expect(page.locator("#chart .hoverlayer")).to_contain_text(arch)


def test_planning_keeps_the_ticks_and_shows_a_mistake_beside_its_field(page, long_build):
    page.goto(f"/builds/{long_build(0)}/?tab=advice&drop_arch=sm_75&rank=installed")
    page.locator("[name=keep_arch][value=sm_70]").check()
    expect(page).to_have_url(re.compile("keep_arch=sm_70"))
    for typed, problems in (("100", 1), ("90kB", 0)):
        page.locator("[name=target]").fill(typed)
        page.get_by_role("button", name="Plan").click()
        expect(page).to_have_url(re.compile(f"target={typed}"))
        expect(page.locator("label:has([name=target]) .problem")).to_have_count(problems)
        expect(page.locator("[name=target]")).to_have_value(typed)
        expect(page.locator("[name$=_arch]:checked, [value=installed]:checked")).to_have_count(3)
    page.problems.clear()  # the browser logs that 400


def test_a_chart_whose_server_is_away_says_so_and_tries_again(page):
    page.route("**/chart/*", lambda route: route.fulfill(status=502, body="<html>Bad Gateway"))
    page.goto("/projects/long/")
    expect(page.locator("#chart")).to_contain_text("The server did not answer")
    page.unroute("**/chart/*")
    expect(page.locator("#chart .legend")).to_be_visible()
    page.problems.clear()


def test_gaps_are_drawn_and_are_measured_while_the_page_is_open(page, server, tmp_path):
    for night in range(-13, 1):
        (tmp_path / nightly(night)).write_bytes(demo_wheel(gpu=20_000 if night < -1 else 2_000_000))
    server.run("track", "open", "--links", tmp_path)
    page.goto("/projects/open/?binary=demo/libdemo.so")
    expect(page.locator("#jumps td.prose")).to_contain_text("In the whole build: ")
    gaps = page.locator("#chart [class*=tracegaps] .point")
    expect(gaps).to_have_count(4)
    page.get_by_role("button", name="Measure them").click()
    expect(gaps).to_have_count(0)
    expect(page.locator("#unmeasured")).to_have_count(0)
