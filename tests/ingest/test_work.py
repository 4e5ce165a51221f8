import os
import shutil
import signal
from datetime import timedelta

import pytest
from django.utils import timezone

from ingest.intake import polling
from ingest.models import Build
from ingest.pipeline import work
from ingest.storage.blobs import load_report
from ingest.work import scratch
from ingest.work.builds import BUILDS, process
from ingest.work.measurer import Measurer
from tests.builders.archives import demo_wheel, measure
from tests.builders.elf import elf
from tests.builders.gpu import fatbin, image
from tests.builders.names import release
from tests.support.history import sync, tracked

pytestmark = pytest.mark.django_db


@pytest.fixture
def project(index, monkeypatch):
    monkeypatch.setattr("ingest.pipeline.Measurer", Measurer)
    index.publish(release("1.0"), demo_wheel())
    queued = tracked(index)
    polling.poll(queued)
    return queued


def expire():
    Build.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def test_a_worker_that_lost_its_lease_stores_nothing(project, measurer):
    (slow,) = BUILDS.claim()
    expire()
    process(*BUILDS.claim(), measurer, lambda *_: None)
    stored = Build.objects.get().measured_at
    process(slow, measurer, lambda *_: None)
    assert Build.objects.get().measured_at == stored


def test_a_build_that_kills_its_worker_fails_after_three_tries(project):
    for _ in range(3):
        assert BUILDS.claim()
        expire()
    assert list(work()) == [False]
    assert (Build.objects.get().state, Build.objects.get().due_at) == ("failed", None)
    assert "killed" in Build.objects.get().error


def test_a_killed_child_costs_one_try_and_the_next_starts_another(project, measurer, monkeypatch):
    monkeypatch.setattr("ingest.pipeline.Measurer", lambda: measurer)

    def kill(build, stage, share):
        if stage == "downloading":
            return
        os.kill(measurer.start().process.pid, signal.SIGKILL)

    assert list(work(watch=kill)) == [False]
    assert "killed by signal 9" in Build.objects.get().error
    assert sync(project)


def test_a_build_that_needs_too_much_memory_says_so(index, settings, monkeypatch):
    settings.MEASURE_MEMORY = 250 * 2**20
    entry = bytearray(image("sm_70", {"k": 8_000_000}, "lz4"))
    entry[56:64] = (250 * 2**20).to_bytes(8, "little")  # its expanded size
    index.publish(release("1.0"), elf({".nv_fatbin": fatbin(bytes(entry))}))
    monkeypatch.setattr("ingest.pipeline.Measurer", Measurer)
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


@pytest.mark.parametrize("restarts", [False, True])
def test_a_broken_download_gives_the_same_report(project, index, restarts):
    index.ignores_ranges = restarts
    index.files[release("1.0")].faults = ["cut"]
    assert sync(project)
    assert load_report(Build.objects.get()) == measure(demo_wheel(), release("1.0"), trials=True)
