"""axe's rules for WCAG 2.1 A and AA, on every kind of page."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("browser")

RULES = {
    "light": {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]},
    "dark": {"type": "rule", "values": ["color-contrast", "link-in-text-block"]},  # all that differ
}


def test_no_page_breaks_a_rule(page, long_build):
    axe, broken = Axe(), []
    for path in (
        *("/", "/incidents/", "/incidents/1/", "/activity/", "/settings/", "/sign-in/"),
        *(f"/projects/long/{view}" for view in ("", "?as=table", "variants/", "settings/")),
        *(f"/builds/{long_build(0)}/?tab={tab}" for tab in ("", "advice&target=50kB", "kernels")),
        f"/compare/?old={long_build(-59)}&new={long_build(0)}",
    ):
        page.emulate_media(color_scheme="light")
        page.goto(path)
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        page.locator("details:not([name])").evaluate_all("all => all.forEach(d => d.open = true)")
        for scheme, rules in RULES.items():
            page.emulate_media(color_scheme=scheme)
            expect(page.locator("[aria-busy=true]")).to_have_count(0)
            found = axe.run(page, options={"runOnly": rules, "resultTypes": ["violations"]})
            for rule in found.response["violations"]:
                broken.append((path, scheme, rule["id"], rule["nodes"][0]["html"][:150]))
    assert broken == []
