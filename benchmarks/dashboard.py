"""Pages over 200 series of 1,000 nights: `python -m benchmarks.dashboard [--postgres]`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path

import requests
from playwright.sync_api import sync_playwright

from benchmarks.common import start_django
from tests.support.browser import QUIET, chromium
from tests.support.services import Postgres
from tests.support.site import Site

REQUESTS = 20
_SETTLE_SECONDS = 5
CHART = "/api/v1/projects/generated/chart/"
_VIEWS = [
    *("", "python=all", "stack=arch", "stack=binary"),
    "python=all&since=" + str(date.today() - timedelta(days=100)),  # the most that is drawn whole
    *(f"binary=generated/lib/libpart3.so{more}" for more in ("", "&python=all")),
]
PATHS = [
    *("/", "/incidents/", "/incidents/1/", "/activity/", "/builds/latest-1/", "/outlines/1/"),
    *(f"/projects/generated/?{view}" for view in (*_VIEWS, "python=all&as=table")),
    *("/projects/generated/variants/", "/projects/generated/variants/?python=all"),
    *("/compare/?old=latest-1&new=latest-7", "/metrics"),
    *(f"{CHART}?outlines=true&{view}" for view in _VIEWS),
    *("/api/v1/series/", "/api/v1/builds/", "/api/v1/series/1/history/?by=arch"),
]
_MARKS = "['sketched', 'drawn'].map((n) => performance.getEntriesByName(n)[0].startTime / 1000)"


def answer_times(url, path):
    times = []
    for _ in range(REQUESTS + 1):
        start = time.perf_counter()
        requests.get(url + path, timeout=60).raise_for_status()
        times.append((time.perf_counter() - start) * 1000)
    return times[1:]


def seconds_to_draw(playwright, url):
    """From navigation with an empty cache, until the lines show and until Plotly has drawn.

    Playwright attaches only afterwards: while it listens, V8 parses Plotly three more times.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        options = ["--headless", "--no-sandbox", "--remote-debugging-port=0", *QUIET]
        options += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        command = [chromium(), *options, f"--user-data-dir={profile}", "about:blank"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                time.sleep(_SETTLE_SECONDS)
                port = Path(profile, "DevToolsActivePort").read_text().split()[0]
                control = f"http://127.0.0.1:{port}"
                requests.put(f"{control}/json/new?{url}", timeout=60).raise_for_status()
                time.sleep(_SETTLE_SECONDS)
                pages = playwright.chromium.connect_over_cdp(control).contexts[0].pages
                return next(page for page in pages if "/projects/" in page.url).evaluate(_MARKS)
            finally:
                process.terminate()


def main(stack):
    variables = {"CELERY_BROKER_URL": "memory://"}  # a web process alone
    if "--postgres" in sys.argv:
        postgres = Postgres()
        stack.callback(postgres.remove)
        variables["DATABASE_URL"] = postgres.new_database()
    site = stack.enter_context(
        Site(stack.enter_context(tempfile.TemporaryDirectory()), **variables)
    )
    site.run("migrate")
    start_django(site.env)
    from django.db import connection

    from benchmarks.generate import generate

    generate(1000, series=int(os.environ.get("SERIES", 200)), outlines=100)
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would have, over the years
    site.serve()
    for path in PATHS:
        times = answer_times(site.url, path)
        print(
            f"{path:80} median {statistics.median(times):4.0f} ms  p95 {sorted(times)[-2]:4.0f} ms",
            flush=True,
        )
    playwright = stack.enter_context(sync_playwright())
    for query in ("", "?python=all", "?stack=binary"):
        times = [
            seconds_to_draw(playwright, f"{site.url}/projects/generated/{query}") for _ in range(5)
        ]
        lines, whole = (statistics.median(column) for column in zip(*times, strict=True))
        print(f"chart {query:12} lines shown {lines:.2f} s, interactive {whole:.2f} s")


if __name__ == "__main__":
    with ExitStack() as resources:
        main(resources)
