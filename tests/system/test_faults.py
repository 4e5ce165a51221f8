"""Real Postgres, Redis, beat and prefork workers, with one fault after another.

Each fault strikes a night on which the wheel grows. After each, every build must be stored
exactly once, and the night's alert delivered.
"""

import resource
import signal
import sys
from itertools import count
from pathlib import Path

import psycopg
import pytest
import requests
from celery import Celery

from ingest.runners.jobs import JOBS
from tests.builders.archives import demo_wheel
from tests.builders.gpu import code
from tests.builders.names import nightly
from tests.support.services import eventually
from tests.support.site import Site

QUICK = {
    "SIZETRACK_TICK_SECONDS": "1",
    "SIZETRACK_POLL_SECONDS": "1",
    "SIZETRACK_LEASE_SECONDS": "6",
    "SIZETRACK_RETRY_SECONDS": "1",
    "SIZETRACK_STALL_SECONDS": "3",
}


class Cluster:
    def __init__(self, site, index, slack, postgres, broker):
        self.site, self.index, self.slack, self.postgres, self.broker = (
            site,
            index,
            slack,
            postgres,
            broker,
        )
        self._nights = count(1)

    def start(self):
        self.index.publish(nightly(0), demo_wheel())
        self.site.run("track", "demo", "--index", self.index.simple, "--package", "demo")
        self.site.start("beat")
        self.site.start("worker", "--queues", "celery")
        self.start_measurer()
        eventually(lambda: self.sql("SELECT 1 FROM ingest_build WHERE judged"), "the first build")

    def start_measurer(self):
        self.measurer = self.site.start("worker", "--queues", "measure", "--concurrency", "1")

    def grow(self, **options):
        self.night = next(self._nights)
        data = demo_wheel(extra={"data": code("data", 2_500_000 * self.night)})
        self.index.publish(nightly(self.night), data, **options)

    def await_download(self):
        eventually(lambda: (nightly(self.night), 0) in self.index.downloads, "the download")

    def connect(self):
        return psycopg.connect(self.site.env["DATABASE_URL"])

    def sql(self, query):
        with self.connect() as connection:
            return connection.execute(query).fetchall()

    def check(self):
        sent = "SELECT 1 FROM ingest_delivery WHERE state = 'sent'"
        eventually(lambda: len(self.sql(sent)) == self.night, f"the alert of night {self.night}")
        builds = self.sql(
            "SELECT filename, state, (SELECT count(*) FROM ingest_breakdown WHERE build_id = b.id) "
            "FROM ingest_build b ORDER BY position"
        )
        assert builds == [(nightly(night), "measured", 4) for night in range(self.night + 1)]
        assert len(self.slack.messages) == self.night


def no_fault(cluster):
    cluster.grow()


def worker_killed_in_mid_download(cluster):
    cluster.grow(faults=["stall"])
    scratch = cluster.site.home / "scratch"
    eventually(lambda: any(path.stat().st_size for path in scratch.glob("build-*/file")), "a part")
    cluster.site.kill(cluster.measurer)
    cluster.start_measurer()
    cluster.check()
    assert cluster.index.downloads[-1][1] > 0, "the download should have been resumed"


def worker_killed_in_mid_store(cluster):
    with cluster.connect() as blocker:
        blocker.execute("LOCK ingest_breakdown IN SHARE MODE")
        cluster.grow()
        waiting = (
            "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'ingest_breakdown'::regclass"
        )
        eventually(lambda: cluster.sql(waiting), "the store to begin")
        cluster.site.kill(cluster.measurer)
    cluster.start_measurer()


def download_stalled(cluster):
    cluster.grow(faults=["stall"])


def redis_flushed_and_restarted(cluster):
    cluster.grow(faults=["stall"])
    cluster.await_download()
    cluster.broker.client.flushall()
    cluster.broker.stop()
    cluster.broker.start()


def postgres_restarted(cluster):
    cluster.grow(faults=["stall"])
    cluster.await_download()
    cluster.postgres.restart()


def tasks_delivered_twice_to_two_pollers_and_two_workers(cluster):
    extra = cluster.site.start("worker")
    cluster.grow(listed=False)
    with Celery(broker=cluster.broker.url, set_as_current=False, fixups=[]) as app:
        eventually(lambda: len(app.control.ping(timeout=0.5)) == 3, "the extra worker")
        rival = cluster.site.start("sync")
        cluster.index.files[nightly(cluster.night)].listed = True
        while rival.poll() is None:
            for job in [*JOBS.values()] * 2:
                app.send_task("sizetrack.run", [job.name], queue=job.celery_queue, expires=1)
            app.control.ping(timeout=0.5)
    cluster.check()
    cluster.site.kill(extra)


def scratch_disk_full(cluster):
    """Writes fail as on a full disk, through a limit on file size."""
    parent = cluster.measurer.pid
    worker = int(Path(f"/proc/{parent}/task/{parent}/children").read_text())
    resource.prlimit(worker, resource.RLIMIT_FSIZE, (500_000, resource.RLIM_INFINITY))
    cluster.grow()
    failure = "SELECT 1 FROM ingest_build WHERE error LIKE 'The download cannot be written%'"
    eventually(lambda: cluster.sql(failure), "the failure")
    resource.prlimit(worker, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's writes")
def test_every_build_is_stored_once_and_every_alert_delivered(
    tmp_path, index, slack, postgres, broker
):
    variables = {"DATABASE_URL": postgres.new_database(), "CELERY_BROKER_URL": broker.url}
    with Site(tmp_path, **QUICK, **variables, SIZETRACK_SLACK_WEBHOOK_URL=slack.webhook) as site:
        cluster = Cluster(site, index, slack, postgres, broker)
        cluster.start()
        for fault in (
            no_fault,
            worker_killed_in_mid_download,
            worker_killed_in_mid_store,
            download_stalled,
            scratch_disk_full,
            tasks_delivered_twice_to_two_pollers_and_two_workers,
            redis_flushed_and_restarted,
            postgres_restarted,
        ):
            print(fault.__name__)
            fault(cluster)
            cluster.check()
        eventually(
            lambda: not list((site.home / "scratch").glob("build-*")), "a clean scratch disk"
        )


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_the_embedded_server_takes_up_the_build_it_was_stopped_in(site, index, slack, how):
    site.env |= {"SIZETRACK_SLACK_WEBHOOK_URL": slack.webhook, "SIZETRACK_POLL_SECONDS": "1"}
    index.publish(nightly(0), demo_wheel())
    site.run("track", "demo", "--index", index.simple, "--package", "demo")
    server = site.serve()
    eventually(lambda: site.api("builds/", state="measured")["count"], "the first build")
    index.publish(nightly(1), demo_wheel(extra={"data": code("data", 3_000_000)}), faults=["stall"])
    eventually(lambda: (nightly(1), 0) in index.downloads, "the download")
    server.send_signal(how)
    server.wait()
    site.serve()
    eventually(lambda: slack.messages, "the alert")
    assert [build["state"] for build in site.api("builds/")["results"]] == ["measured"] * 2


def test_an_alert_outlives_a_process_killed_while_sending(site, index, slack):
    site.env |= {"SIZETRACK_SLACK_WEBHOOK_URL": slack.webhook, "SIZETRACK_LEASE_SECONDS": "3"}
    site.run("track", "demo", "--index", index.simple, "--package", "demo", "--match", "demo-*")
    index.publish(nightly(0), demo_wheel())
    site.run("sync")
    index.publish(nightly(1), demo_wheel(archs=("sm_70",)))
    slack.replies = ["stall"]
    sender = site.start("sync")
    eventually(lambda: slack.posts, "the first attempt")
    site.kill(sender)
    site.run("sync")
    assert [text.partition("\n")[0] for text in slack.texts] == ["demo: lost sm_75 (T4, RTX 20)"]


def test_without_a_network_the_demo_says_so_and_still_serves(site, index):
    index.down = True
    server = site.serve("--demo", PIP_INDEX_URL=index.simple)
    eventually(lambda: "answered 503" in server.log.read_text(), "the complaint")
    assert "A source of cupy has a problem" in requests.get(site.url, timeout=60).text
