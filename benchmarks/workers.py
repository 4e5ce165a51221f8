"""Builds an hour on Postgres and Celery, from a loopback index: `python -m benchmarks.workers`.

`--small` instead runs 2,000 small builds, and shows the rate as history grows.
"""

import sys
import tempfile
import time
from contextlib import ExitStack

import psycopg
from celery import Celery

from benchmarks.common import SIZETRACK, real_wheel, timed
from tests.builders.archives import demo_wheel
from tests.builders.names import nightly
from tests.support.index import Index
from tests.support.services import Postgres, Redis, eventually
from tests.support.site import Site

REAL = [
    *((f"cupy-cuda{cuda}", "8.2.0") for cuda in (102, 110, 111)),
    ("mxnet-cu110", "1.9.1"),
    ("torch", "2.0.0"),
    ("torch", "1.7.0"),
]


def run(files, workers, postgres, redis):
    """Seconds from being listed until each build was stored."""
    database = postgres.new_database()
    variables = {
        "DATABASE_URL": database,
        "CELERY_BROKER_URL": redis.url,
        "SIZETRACK_TICK_SECONDS": "2",
    }
    with tempfile.TemporaryDirectory() as home, Site(home, **variables) as site, Index() as index:
        for name, data in files.items():
            index.publish(name, data)
        site.run("migrate")
        site.start("worker", "--queues", "celery")
        for _ in range(workers):
            site.start("worker", "--queues", "measure", "--concurrency", "1")
        with Celery(broker=redis.url, fixups=[]) as app:
            eventually(lambda: len(app.control.ping()) == workers + 1, "the workers")
        site.run("track", "bench", "--links", f"{index.url}/links.html", "--last", 10_000)
        site.start("beat")
        with psycopg.connect(database, autocommit=True) as connection:
            query = (
                "SELECT extract(epoch FROM measured_at - seen_at) FROM ingest_build "
                "WHERE state = 'measured' ORDER BY 1"
            )
            while len(rows := connection.execute(query).fetchall()) < len(files):
                time.sleep(1)
    return [float(seconds) for (seconds,) in rows]


def real(postgres, redis):
    wheels = [real_wheel(*wheel) for wheel in REAL]
    files = {wheel.name: wheel.read_bytes() for wheel in wheels}
    alone = sum(timed([*SIZETRACK, "measure", wheel, "--json"])[0] for wheel in wheels)
    print(f"measuring alone: {alone:.1f} s, {len(files) * 3600 / alone:.0f} builds an hour")
    for workers in (1, 2):
        seconds = run(files, workers, postgres, redis)[-1]
        print(
            f"{workers} worker(s): {seconds:.1f} s ({seconds / alone - 1:+.0%}), "
            f"{len(files) * 3600 / seconds:.0f} builds an hour"
        )


def small(postgres, redis):
    wheels = [demo_wheel(host=20_000 + 8 * night) for night in range(500)]
    files = {
        nightly(-night, variant): data
        for night, data in enumerate(wheels)
        for variant in ("cpu", "cu126", "cu128", "cu130")
    }
    stored = run(files, 1, postgres, redis)
    for start in range(0, len(stored), 500):
        print(
            f"builds {start + 1} to {start + 500}: "
            f"{(stored[start + 499] - stored[start]) / 499 * 1000:.0f} ms each"
        )


if __name__ == "__main__":
    with ExitStack() as stack:
        services = Postgres(), Redis()
        stack.callback(services[0].remove)
        stack.callback(services[1].stop)
        (small if "--small" in sys.argv else real)(*services)
