"""axe's rules for WCAG 2.1 A and AA, on every kind of page."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("browser")

RULES = {
    "light": {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]},
    "dark": {"type": "rule", "values": ["color-contrast", "link-in-text-block"]},  # all that differ
}


@pytest.mark.parametrize("scheme", RULES)
def test_no_page_breaks_a_rule(open_page, long_build, scheme):
    page, broken = open_page(color_scheme=scheme), []
    options = {"runOnly": RULES[scheme], "resultTypes": ["violations"]}
    for path in (
        *("/", "/incidents/", "/incidents/1/", "/activity/", "/settings/", "/sign-in/"),
        *(f"/projects/long/{view}" for view in ("", "?as=table", "variants/", "settings/")),
        *(f"/builds/{long_build(0)}/?tab={tab}" for tab in ("", "advice&target=50kB", "kernels")),
        f"/compare/?old={long_build(-59)}&new={long_build(0)}",
    ):
        page.goto(path)
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        page.locator("details:not([name])").evaluate_all("all => all.forEach(d => d.open = true)")
        for rule in Axe().run(page, options=options).response["violations"]:
            broken.append((path, rule["id"], rule["nodes"][0]["html"][:150]))
    assert broken == []
