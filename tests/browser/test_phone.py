"""At 390 px, nothing on any page is cut off, hidden or unlabelled."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("browser")

FAULTS = Path(__file__).with_name("faults.js").read_text()
TABS = ("", "advice&target=50kB", "footprint", "families", "kernels", "units", "symbols", "files")
VIEWS = ("", "?as=table&stack=arch", "?stack=binary", "?channel=release", "variants/", "settings/")


def test_no_page_cuts_off_or_hides_anything(phone, server):
    def first(route, **filters):
        return server.api(f"{route}/", project="mixed", **filters)["results"][0]["id"]

    new, outline = first("builds", state="measured"), first("outlines", queued="false")
    faults = []
    for path in (
        *("/", "/incidents/", "/activity/", "/settings/", "/sign-in/", "/nowhere/"),
        *(f"/projects/mixed/{view}" for view in VIEWS),
        *(f"/builds/{pk}/?tab={tab}" for pk in (new, 3) for tab in TABS),
        *(f"/builds/{first('builds', state='failed')}/", f"/outlines/{outline}/"),
        *(f"/incidents/{first('incidents', kind='step')}/", "/projects/demo/?stack=binary"),
        *("/compare/?old=1&new=3", f"/compare/?old=outline-{outline}&new={new}"),
    ):
        phone.goto(path)
        expect(phone.locator("[aria-busy=true]")).to_have_count(0)
        phone.locator("details:not([name])").evaluate_all("all => all.forEach(d => d.open = true)")
        phone.evaluate(
            "Promise.all([...document.images].map(i => (i.loading = 'eager', i.decode())))"
        )
        faults += [(path, fault) for fault in phone.evaluate(FAULTS)[:3]]
    phone.problems.clear()  # the 404
    assert faults == []


def test_the_check_sees_each_kind_of_fault(phone):
    phone.goto("/projects/mixed/?as=table&stack=arch")
    phone.add_style_tag(
        content=""".tabs { flex-wrap: nowrap; overflow: auto; gap: 9rem }
        td::before { content: none !important }
        select { appearance: auto; width: 3rem !important }"""
    )
    assert {fault.split(":")[0] for fault in phone.evaluate(FAULTS)} >= {
        "cut",
        "unlabelled",
        "menu",
    }
