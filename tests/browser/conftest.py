"""One real server for all browser tests.

`demo` has three nights and odd names. `long` has two variants of 60 nights and a few releases.
`mixed` has long names, outlines and a build that failed.
"""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.builders.archives import demo_wheel
from tests.builders.gpu import Unit, library
from tests.builders.names import day_of, nightly, release
from tests.support.browser import JUMP_NIGHTS, PASSWORD, launch
from tests.support.index import Index
from tests.support.site import Site

ODD_NAME = "<a href='x'>%{y}<b>" + "W" * 200
LONG_NAME = "k" * 20_000

expect.set_options(timeout=30_000)


def night_of_long(night):
    """libnccl.so is there from the first jump to the second, and the third adds many parts."""
    extra = {}
    if JUMP_NIGHTS[0] <= night < JUMP_NIGHTS[1]:
        extra["demo/lib/libnccl.so.2"] = library(Unit("reduce", {"ncclAllReduce": 30_000}))
    if night >= JUMP_NIGHTS[2]:
        for part in range(14):
            extra[f"demo/backend_number_{part}/_core.so"] = library(host={f"f{part}": 5000})
        extra["demo/libtyped.so"] = library(Unit("fill", {"_Z4fillIhEvv": 900, "_Z3addIiEvv": 800}))
    return demo_wheel(host=20_000 + 16 * (night + 59), extra=extra)


def add_long(site, folder):
    for night in range(-59, 1):
        (folder / nightly(night)).write_bytes(night_of_long(night))
        if night < 0:
            (folder / nightly(night, "cpu")).write_bytes(demo_wheel(gpu=100))
    for variant in ("cu102", "cu110", "cu111"):
        (folder / release("1.0", variant)).write_bytes(demo_wheel(gpu=50_000))
    site.run("track", "long", "--links", folder, "--last", 100)
    steps = re.findall(r"([0-9]+)  step .*download", site.run("rule", "long").stdout)
    site.run("rule", "long", "--change", steps[0], "--threshold", "5kB")
    site.run("sync", "long")


def add_mixed(site, folder):
    tags = "cp313-cp313t-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl"
    for number in range(13):
        data = demo_wheel(gpu=20_000 if number < 11 else 2_000_000)
        night = f"2.11.0.dev{day_of(number - 12):%Y%m%d}0312"
        for version in (night, f"1.{number}"):
            (folder / f"torch_geometric_kernels-{version}+cu126-{tags}").write_bytes(data)
        data = b"<html>" if number == 12 else demo_wheel()
        (folder / f"torch_geometric_kernels-{night}+cpu.cxx11.abi-{tags}").write_bytes(data)
    site.run("track", "mixed", "--links", folder)
    site.run("rule", "mixed", "--add", "ceiling", "--limit", "pypi-max")
    site.run("sync", "mixed", status=1)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    odd = {f"{ODD_NAME}.so": library(Unit("odd", {LONG_NAME: 900_000}))}
    with Site(tmp_path_factory.mktemp("browser")) as site, Index() as index:
        site.run("track", "demo", "--index", index.simple, "--package", "demo")
        for nights in ([0, 1], [2]):
            for night in nights:
                archs = ("sm_70", "sm_75", "sm_80") if night == 2 else ("sm_70", "sm_75")
                index.publish(nightly(night), demo_wheel(archs=archs, gpu=2_500_000, extra=odd))
            site.run("sync")
        add_long(site, tmp_path_factory.mktemp("long"))
        add_mixed(site, tmp_path_factory.mktemp("mixed"))
        site.log = site.serve().log
        yield site


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def signed_in(server):
    with sync_playwright() as playwright:
        return set_up(server, launch(playwright))


def set_up(server, browser):
    page = browser.new_page()
    page.goto(re.search(r"http\S+set-up\S+", server.log.read_text())[0])
    for name, value in {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}.items():
        page.fill(f"[name={name}]", value)
    page.get_by_role("button", name="Create and sign in").click()
    expect(page.get_by_role("heading", name="Settings")).to_be_visible()
    return page.context.storage_state()


@pytest.fixture
def open_page(server, signed_in, browser):
    """Opens a signed-in page that may log no error and ask no other server."""
    contexts, problems = [], []

    def elsewhere(url):
        return url.startswith("http") and not url.startswith(server.url)

    def open_one(**options):
        context = browser.new_context(
            base_url=server.url,
            storage_state=signed_in,
            permissions=["clipboard-read", "clipboard-write"],
            **options,
        )
        context.on("request", lambda asked: elsewhere(asked.url) and problems.append(asked.url))
        contexts.append(context)
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.problems = problems
        return page

    yield open_one
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture
def phone(open_page):
    return open_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)


@pytest.fixture(scope="session")
def long_build(server):
    """The id of a night of `long`."""
    builds = server.api("builds/", project="long", page_size=200)["results"]
    ids = {build["filename"]: build["id"] for build in builds}
    return lambda night, variant="cu110": ids[nightly(night, variant)]
