"""The cost of one more build, and of doing nothing: `python -m benchmarks.judging [--postgres]`."""

import os
import statistics
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from benchmarks.common import start_django
from tests.builders.archives import demo_wheel, measure
from tests.support.services import Postgres
from tests.support.site import Site

IDLE_SECONDS = 120


def time_one_more(nights):
    from msgspec import structs

    from benchmarks.generate import generate
    from ingest.intake.pushes import push_report
    from ingest.pipeline import judge_and_announce

    project = generate(nights, f"history{nights}", series=1)
    latest, report = project.series.get().latest, measure(demo_wheel())
    seconds = []
    for night in range(1, 31):
        day = date.today() + timedelta(days=night)
        name = latest.filename.replace(f"{latest.day:%Y%m%d}", f"{day:%Y%m%d}")
        same_size = structs.replace(report, filename=name, download_bytes=latest.download_bytes)
        start = time.perf_counter()
        push_report(project, same_size, "", False)
        judge_and_announce(project)
        seconds.append(time.perf_counter() - start)
    print(
        f"One more build after {nights:,}: {statistics.median(seconds) * 1000:.0f} ms", flush=True
    )


def time_idle(site):
    from benchmarks.generate import generate

    generate(10_000)
    site.run("thin")
    server = site.serve()
    time.sleep(10)
    before = cpu_seconds(server.pid)
    time.sleep(IDLE_SECONDS)
    share = (cpu_seconds(server.pid) - before) / IDLE_SECONDS
    print(f"An idle server with 200,000 builds: {share:.2%} of a core")


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    postgres = Postgres() if "--postgres" in sys.argv else None
    variables = {"DATABASE_URL": postgres.new_database()} if postgres else {}
    try:
        with tempfile.TemporaryDirectory() as home, Site(home, **variables) as site:
            site.run("migrate")
            start_django(variables | {"SIZETRACK_HOME": home})
            time_one_more(100)
            time_one_more(10_000)
            time_idle(site)
    finally:
        if postgres:
            postgres.remove()
