"""What differs between browsers: history, date fields and pointers, in Firefox and WebKit."""

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput

from tests.support import engines
from tests.support.browser import JUMP_NIGHTS
from tests.support.services import eventually

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module", params=[engines.firefox, engines.webkit])
def driver(request):
    with request.param() as running:
        running.set_window_size(1200, 950)
        yield running


def has(driver, selector):
    """In one step: WebKit's driver fails on an element that goes while it is being found."""
    return driver.execute_script("return !!document.querySelector(arguments[0])", selector)


def find(driver, selector):
    eventually(lambda: has(driver, selector), selector)
    return driver.find_element("css selector", selector)


def test_back_and_forward_bring_the_view_of_their_address(driver, server):
    driver.get(f"{server.url}/projects/long/")
    find(driver, "[name=stack]").send_keys("a")  # WebKit goes back only to what a user did
    find(driver, "[name=series]")
    driver.back()
    eventually(lambda: not has(driver, "[name=series]"), "the first view")
    assert find(driver, "[name=stack]").get_property("value") == ""
    driver.forward()
    find(driver, "[name=series]")
    assert find(driver, "[name=stack]").get_property("value") == "arch"


def test_a_date_can_be_typed_key_by_key(driver, server):
    driver.get(f"{server.url}/projects/long/?since=2020-11-10")
    driver.execute_script("arguments[0].focus()", find(driver, "[name=since]"))
    ActionChains(driver).send_keys(Keys.TAB, "2").pause(0.7).send_keys("5").perform()
    eventually(lambda: "since=2020-11-25" in driver.current_url, "the typed day", 20)


def test_a_press_beside_a_marker_opens_that_jump(driver, server, long_build):
    driver.get(f"{server.url}/projects/long/")
    marker = find(driver, "#chart[aria-busy=false] [class*=tracejumps] .point")
    box = driver.execute_script("return arguments[0].getBoundingClientRect().toJSON()", marker)
    # WebKitGTK's driver has no touch.
    kind, aside = ("touch", 14) if driver.name == "firefox" else ("mouse", 7)
    actions = ActionBuilder(driver, mouse=PointerInput(kind, kind))
    x, y = box["x"] + box["width"] / 2 + aside, box["y"] + box["height"] / 2
    actions.pointer_action.move_to_location(x, y).pause(0.3).pointer_down().pointer_up()
    actions.perform()
    eventually(lambda: f"&new={long_build(JUMP_NIGHTS[0])}&" in driver.current_url, "the jump", 20)
