import os
import shutil
import signal
import time
from contextlib import nullcontext
from datetime import timedelta

import pytest
from django.utils import timezone

from ingest.intake import polling
from ingest.models import Build
from ingest.pipeline import work
from ingest.storage.blobs import load_report
from ingest.work import leases, scratch
from ingest.work.measurer import Measurer
from ingest.work.process import process
from sizetrack import cache
from sizetrack.errors import FetchError
from tests.builders.archives import demo_wheel, measure, wheel
from tests.builders.elf import elf
from tests.builders.gpu import code, fatbin, image
from tests.builders.names import release
from tests.support.history import sync, tracked

pytestmark = pytest.mark.django_db


@pytest.fixture
def project(index):
    index.publish(release("1.0"), demo_wheel())
    queued = tracked(index)
    polling.poll(queued)
    return queued


def expire():
    Build.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def test_a_claimed_build_is_nobody_elses_until_its_lease_ends(project):
    assert leases.claim() and not leases.claim()
    expire()
    assert leases.claim().build.attempts == 2


def test_a_worker_that_lost_its_lease_stores_nothing(project, measurer):
    slow = leases.claim()
    expire()
    process(leases.claim(), measurer, lambda *_: None)
    stored = Build.objects.get().measured_at
    process(slow, measurer, lambda *_: None)
    assert Build.objects.get().measured_at == stored


def test_a_build_that_kills_its_worker_fails_after_three_tries(project):
    for _ in range(3):
        assert leases.claim()
        expire()
    assert not leases.claim()
    assert (Build.objects.get().state, Build.objects.get().due_at) == ("failed", None)
    assert "killed" in Build.objects.get().error


def test_a_killed_child_costs_one_try_and_the_next_starts_another(project, measurer):
    def kill(build, stage, share):
        if stage == "downloading":
            return
        os.kill(measurer.start().pid, signal.SIGKILL)

    assert list(work(watch=kill)) == [False]
    assert "killed by signal 9" in Build.objects.get().error
    assert sync(project)


def test_a_build_that_needs_too_much_memory_says_so(index, settings, monkeypatch):
    settings.MEASURE_MEMORY = 250 * 2**20
    entry = bytearray(image("sm_70", {"k": 8_000_000}, "lz4"))
    entry[56:64] = (250 * 2**20).to_bytes(8, "little")  # its expanded size
    index.publish(release("1.0"), elf({".nv_fatbin": fatbin(bytes(entry))}))
    with Measurer() as limited:
        monkeypatch.setattr("ingest.pipeline.Measurer", lambda: nullcontext(limited))
        assert not sync(tracked(index))
    assert "SIZETRACK_MEASURE_MEMORY" in Build.objects.get().error


def test_measuring_has_a_time_limit(project, settings):
    settings.MEASURE_SECONDS = 0
    assert not sync(project)
    assert "SIZETRACK_MEASURE_SECONDS" in Build.objects.get().error


def test_disk_room_is_checked_before_downloading(project, index, monkeypatch):
    full = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert not sync(project)
    assert ("not enough room" in Build.objects.get().error, index.downloads) == (True, [])


def test_an_interruption_gives_the_build_back_untried(project):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(work(watch=interrupt))
    assert list(Build.objects.values_list("state", "attempts", "lease")) == [("queued", 0, "")]


def test_leftovers_are_swept_unless_their_build_is_still_wanted(project, settings):
    wanted, left = (
        settings.SCRATCH / f"build-{pk}-{'a' * 16}.sizetrack"
        for pk in (Build.objects.get().pk, 999_999)
    )
    for folder in (wanted, left):
        folder.mkdir()
    scratch.sweep()
    assert (wanted.exists(), left.exists()) == (True, False)
    wanted.rmdir()


@pytest.fixture
def slow_downloads(monkeypatch):
    monkeypatch.setattr("ingest.work.measurer._SLOW_SECONDS", 0)


def test_a_worker_measures_a_binary_before_the_download_ends(
    index, slow_downloads, monkeypatch, tmp_path
):
    monkeypatch.setenv("SIZETRACK_CACHE", str(tmp_path / "cache"))
    data = wheel({"lib.so": elf({".text": code("f", 2**23)}), "rest": code("rest", 2**24)})
    index.publish(release("1.0"), data)
    polling.poll(tracked(index))
    was_early = []

    def await_the_binary(build, stage, share):
        if stage == "downloading" and 0.7 < share < 1 and not was_early:
            deadline = time.monotonic() + 60
            while not cache.used_bytes() and time.monotonic() < deadline:
                time.sleep(0.01)
            was_early.append(cache.used_bytes() > 0)

    with Measurer() as measurer:
        assert process(leases.claim(), measurer, await_the_binary)
    assert was_early == [True]
    assert load_report(Build.objects.get()) == measure(data, release("1.0"))


@pytest.mark.parametrize("restarts", [False, True])
def test_a_head_start_survives_a_broken_download(project, index, slow_downloads, restarts):
    index.ignores_ranges = restarts
    index.files[release("1.0")].faults = ["cut"]
    assert sync(project)
    assert load_report(Build.objects.get()) == measure(demo_wheel(), release("1.0"))


def test_a_download_that_is_given_up_leaves_nothing_to_the_next_build(
    slow_downloads, measurer, tmp_path
):
    first, second = tmp_path / "first", tmp_path / "second"
    first.write_bytes(demo_wheel())
    second.write_bytes(wheel({"other.py": "pass"}))
    with pytest.raises(FetchError), measurer.overlapping("first.whl", "") as arriving:
        arriving(first, first.stat().st_size)
        raise FetchError("The link went down.")
    found = measurer.measure(second, "second.whl", "", tmp_path / "report", lambda share: None)
    assert found == measure(second.read_bytes(), "second.whl")
