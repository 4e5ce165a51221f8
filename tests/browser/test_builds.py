"""The build and compare pages."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import JUMP_NIGHTS

pytestmark = pytest.mark.xdist_group("browser")


def test_kernels_are_searched_by_the_names_shown(page, long_build):
    page.goto(f"/builds/{long_build(0)}/?tab=kernels")
    page.get_by_role("searchbox").fill("unsigned char")
    page.keyboard.press("Enter")
    expect(page.locator("#items td.name")).to_have_text(["void fill<unsigned char>()"])


def test_the_first_build_of_a_series_is_paired_with_no_stranger(page, long_build):
    page.goto(f"/builds/{long_build(-59)}/")
    page.get_by_role("link", name="Compare…").click()
    expect(page.locator(".notice")).to_contain_text("the first in its series")
    page.wait_for_load_state()
    page.get_by_label("Old series").select_option(index=0)
    expect(page.locator("h1")).to_have_text(re.compile(r"demo: demo .*→\s+long: demo", re.S))


def test_a_selected_binary_survives_the_picker_or_says_why_not(page, long_build):
    old, new = long_build(JUMP_NIGHTS[0] - 1), long_build(JUMP_NIGHTS[0])
    page.goto(f"/compare/?old={old}&new={new}&binary=demo/lib/libnccl.so")
    page.get_by_text("Pick other builds").click()
    page.get_by_label("New build").select_option(str(long_build(JUMP_NIGHTS[0] + 1)))
    expect(page).to_have_url(re.compile(f"binary=.*new={long_build(JUMP_NIGHTS[0] + 1)}"))
    page.get_by_label("New build").select_option(str(long_build(0)))
    expect(page.locator(".notice").first).to_contain_text("compares the whole builds")


def test_lists_tell_files_apart_sort_by_download_and_explain_brackets(page, long_build):
    page.goto(f"/builds/{long_build(0)}/?tab=symbols")
    expect(page.locator("#items")).to_contain_text("backend_number_3/_core.so")
    page.goto(f"/builds/{long_build(0)}/?tab=files")
    page.get_by_role("link", name="Download", exact=True).click()
    expect(page.locator("th[aria-sort=descending]")).to_have_text("Download")
    page.goto(f"/builds/{long_build(0)}/")
    expect(page.locator("#components")).to_contain_text("[own] is the project's own code")
    page.goto(f"/builds/{long_build(0)}/?tab=advice&drop_arch=sm_70")
    page.get_by_role("radio", name="Download").press("ArrowRight")
    expect(page).to_have_url(re.compile("drop_arch=sm_70.*rank=installed"))
